// Package hilbert draws a run of values along a Hilbert curve, which keeps each
// aligned power of four of them in a square. It knows nothing of addresses.
package hilbert

import (
	"image"
	"math/bits"
)

// layout places n cells, a power of two, from the top left. An even power fills
// a square, and an odd one the top half of a square.
type layout struct {
	order int // the square's side is 1<<order cells
	half  bool
}

func newLayout(n int) layout {
	power := bits.TrailingZeros(uint(n))
	return layout{(power + 1) / 2, power%2 == 1}
}

func (l layout) at(i int) image.Point {
	var x, y int
	for side := 1; side < 1<<l.order; side, i = 2*side, i/4 {
		switch i % 4 {
		case 0:
			x, y = y, x
		case 1:
			y += side
		case 2:
			x, y = x+side, y+side
		default:
			x, y = 2*side-1-y, side-1-x
		}
	}
	if l.half {
		return image.Pt(y, x)
	}
	return image.Pt(x, y)
}

// box returns cell i in a picture of the given width.
func (l layout) box(i, width int) image.Rectangle {
	side := width >> l.order
	return image.Rect(0, 0, side, side).Add(l.at(i).Mul(side))
}
