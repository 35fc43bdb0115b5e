package overlay

import (
	"math"
	"math/bits"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// fewestLinks is how many a band needs for its rate to be believed.
const fewestLinks = 10

// Fates is what became of links from one snapshot to the next, by age. A link's age is how many snapshots
// it has outlasted since it first appeared. Band 0 is age 0, and each further one begins at twice the age: 1, 2, 4, 8.
type Fates []Band

// Band is the links of some ages.
type Band struct {
	Watched, Ended int
	Seconds        float64 // to the next snapshot, summed over those watched
	Oldest         int
}

// Add takes in more links of a band.
func (f *Fates) Add(band int, b Band) {
	for len(*f) <= band {
		*f = append(*f, Band{})
	}
	sum := &(*f)[band]
	*sum = Band{sum.Watched + b.Watched, sum.Ended + b.Ended, sum.Seconds + b.Seconds, max(sum.Oldest, b.Oldest)}
}

func (f *Fates) note(age int, seconds float64, ended bool) {
	b := Band{Watched: 1, Seconds: seconds, Oldest: age}
	if ended {
		b.Ended = 1
	}
	f.Add(bits.Len(uint(age)), b)
}

// Point is the share of links that are still there, so long after the snapshot in which they first appeared.
type Point struct {
	Seconds float64 `json:"seconds"`
	Share   float64 `json:"share"`
}

// Survival returns a point at the end of each band, as far as enough links were watched.
func (f Fates) Survival() []Point {
	points, at := []Point{}, Point{Share: 1}
	for band, b := range f {
		if b.Watched < fewestLinks {
			break
		}
		steps := float64(b.Oldest + 1 - 1<<band/2)
		at.Seconds += steps * text.Ratio(b.Seconds, b.Watched)
		at.Share *= math.Pow(1-text.Ratio(b.Ended, b.Watched), steps)
		points = append(points, at)
	}
	return points
}

// Median returns the age by which half have gone, taking the rate as even between two points; or nil if more remain.
func Median(survival []Point) *float64 {
	before := Point{Share: 1}
	for _, p := range survival {
		if p.Share <= 0.5 {
			part := math.Log(before.Share/0.5) / math.Log(before.Share/p.Share)
			return new(before.Seconds + part*(p.Seconds-before.Seconds))
		}
		before = p
	}
	return nil
}
