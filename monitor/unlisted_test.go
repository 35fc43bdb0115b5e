package monitor

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestLeavesNeverListedAreEstimatedWhateverTheirParents(t *testing.T) {
	const leaves = 50_000
	dice := rand.New(rand.NewPCG(1, 2))
	for _, parents := range [][]int{{1}, {1, 2}, {3}, {2, 3, 4}, {1, 1, 1, 8}} {
		for _, share := range []float64{0.55, 0.65, 0.9, 1} {
			listed := make([]int, 9)
			for i := range leaves {
				lists := 0
				for range parents[i%len(parents)] {
					if dice.Float64() < share {
						lists++
					}
				}
				listed[lists]++
			}
			if got := leavesNeverListed(listed, share); math.Abs(float64(got-listed[0])) > 0.015*leaves {
				t.Errorf("with %v parents, %v of which list: got %d, want %d", parents, share, got, listed[0])
			}
		}
	}
}

func TestNoLeavesAreEstimatedFromFewUltrapeers(t *testing.T) {
	for _, share := range []float64{0, 0.1, 0.5, math.NaN()} {
		if got := leavesNeverListed([]int{0, 100, 10, 1}, share); got != 0 {
			t.Errorf("with a share of %v, got %d", share, got)
		}
	}
}
