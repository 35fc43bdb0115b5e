package stats

import (
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// Distribution is how a quantity, such as an age, is spread over servents. It is exact.
type Distribution struct {
	Nodes  int     `json:"nodes"` // those for which it is known
	Mean   float64 `json:"mean"`
	Median float64 `json:"median"`
	Max    uint64  `json:"max"`
	CCDF   []Tail  `json:"ccdf"` // at the least value above 0, at round values, and at Max
}

// Tail is a point of a complementary distribution: the nodes that reach a value.
type Tail struct {
	AtLeast uint64  `json:"at_least"`
	Nodes   int     `json:"nodes"`
	Share   float64 `json:"share"`
}

// newDistribution sorts the values. The rising steps are where its points may lie.
func newDistribution(values, steps []uint64) Distribution {
	n := len(values)
	d := Distribution{Nodes: n, CCDF: []Tail{}}
	if n == 0 {
		return d
	}
	slices.Sort(values)
	sum := 0.0 // hostile sizes could overflow an integer
	for _, v := range values {
		sum += float64(v)
	}
	d.Mean, d.Median, d.Max = sum/float64(n), (float64(values[(n-1)/2])+float64(values[n/2]))/2, values[n-1]
	if d.Max == 0 {
		return d
	}
	zeros, _ := slices.BinarySearch(values, 1)
	least := values[zeros]
	between := slices.DeleteFunc(slices.Clone(steps), func(step uint64) bool { return step <= least || step >= d.Max })
	for _, value := range slices.Compact(slices.Concat([]uint64{least}, between, []uint64{d.Max})) {
		below, _ := slices.BinarySearch(values, value)
		d.CCDF = append(d.CCDF, Tail{value, n - below, text.Ratio(n-below, n)})
	}
	return d
}

// roundSteps returns 1, 2, 5, 10, 20 and so on.
func roundSteps() (steps []uint64) {
	for power := uint64(1); power <= 1e18; power *= 10 {
		steps = append(steps, power, 2*power, 5*power)
	}
	return steps
}
