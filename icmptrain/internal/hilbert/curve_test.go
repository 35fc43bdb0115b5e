package hilbert

import (
	"image"
	"testing"
)

func TestTheCurveFillsItsBoxInStepsOfOne(t *testing.T) {
	for power := range 11 {
		l := newLayout(1 << power)
		box := image.Rect(0, 0, 1<<((power+1)/2), 1<<(power/2))
		seen := map[image.Point]bool{}
		for i := range 1 << power {
			p := l.at(i)
			if step := p.Sub(l.at(max(i-1, 0))); seen[p] || !p.In(box) || i > 0 && step.X*step.X+step.Y*step.Y != 1 {
				t.Fatalf("cell %d of 2^%d is at %v, a step of %v", i, power, p, step)
			}
			seen[p] = true
		}
	}
}

// Labels are laid out apart from cells, so the two must agree at every scale.
func TestAQuarterLiesInTheCellThatHoldsIt(t *testing.T) {
	for power := range 9 {
		coarse, fine := newLayout(1<<power), newLayout(4<<power)
		for i := range 4 << power {
			if inner, outer := fine.box(i, baseWidth), coarse.box(i/4, baseWidth); !inner.In(outer) {
				t.Fatalf("cell %d of 2^%d is at %v, outside %v", i, power+2, inner, outer)
			}
		}
	}
}
