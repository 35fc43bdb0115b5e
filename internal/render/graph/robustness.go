package graph

import (
	"cmp"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

const (
	maxTrials   = 20
	trialBudget = 1 << 24 // nodes and links read, over all random orders
)

// Robustness is how the largest component shrinks as nodes are removed.
type Robustness struct {
	Trials int       `json:"trials"` // the random orders that were averaged
	Steps  []Removal `json:"steps"`
}

// Removal is the size of the largest component once some nodes are gone.
type Removal struct {
	Share    float64 `json:"share"`     // of the nodes
	Removed  int     `json:"removed"`   // that share, rounded down
	Random   float64 `json:"random"`    // if they are picked at random: a mean, and so an estimate
	ByDegree int     `json:"by_degree"` // if they are those of the highest degree in the whole graph
}

// Robustness removes nodes a percent at a time up to 5%, where a graph of hubs
// falls apart, and then 5% at a time. It is the same on every run and machine.
func (g *Graph) Robustness() Robustness {
	r := Robustness{Trials: min(max(trialBudget/(len(g.start)+len(g.adjacent)), 1), maxTrials)}
	var cuts []int
	for percent := range 100 {
		if percent < 5 || percent%5 == 0 {
			removed := int(int64(g.Len()) * int64(percent) / 100)
			cuts = append(cuts, removed)
			r.Steps = append(r.Steps, Removal{Share: float64(percent) / 100, Removed: removed})
		}
	}
	sizes := make([][]int, 1+r.Trials) // by degree, and then each trial's
	inParallel(len(sizes), func(jobs iter.Seq[int]) (none struct{}) {
		for job := range jobs {
			if job == 0 {
				sizes[job] = g.largestWithout(g.hubsFirst(), cuts)
			} else {
				sizes[job] = g.largestWithout(g.shuffled(uint64(job)), cuts)
			}
		}
		return none
	})
	for i := range r.Steps {
		sum := 0
		for _, trial := range sizes[1:] {
			sum += trial[i]
		}
		r.Steps[i].ByDegree, r.Steps[i].Random = sizes[0][i], text.Ratio(sum, r.Trials)
	}
	return r
}

// hubsFirst orders the nodes by falling degree.
func (g *Graph) hubsFirst() []uint32 {
	order := slices.Clone(g.order().nodes)
	ranks := g.order().ranks
	slices.SortFunc(order, func(a, b uint32) int { return cmp.Or(g.degree(b)-g.degree(a), cmp.Compare(ranks[a], ranks[b])) })
	return order
}

func (g *Graph) shuffled(seed uint64) []uint32 {
	order := slices.Clone(g.order().nodes)
	rand.New(rand.NewPCG(seed, 1)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	return order
}

// largestWithout returns, for each of the rising cuts, the size of the largest
// component without order[:cut]. It puts the nodes back last to first, because
// components are cheap to join and dear to split.
func (g *Graph) largestWithout(order []uint32, cuts []int) []int {
	sizes := make([]int, len(cuts))
	sets := make(forest, g.Len())
	largest, absent := 0, len(order)
	for i, cut := range slices.Backward(cuts) {
		for _, v := range order[cut:absent] {
			sets[v] = -1
			root := v
			for _, u := range g.Neighbours(v) {
				if sets[u] != 0 {
					root = sets.join(root, sets.root(u))
				}
			}
			largest = max(largest, int(-sets[root]))
		}
		sizes[i], absent = largest, cut
	}
	return sizes
}

// forest holds disjoint sets in 4 bytes a node: 0 for a node in no set, minus
// the set's size for its root, and otherwise one more than the node's parent.
type forest []int32

func (f forest) root(v uint32) uint32 {
	for f[v] > 0 {
		parent := uint32(f[v] - 1)
		if f[parent] > 0 {
			f[v] = f[parent] // which shortens the next search
		}
		v = parent
	}
	return v
}

// join takes two roots, and returns the root of their union.
func (f forest) join(a, b uint32) uint32 {
	if a == b {
		return a
	}
	if f[a] > f[b] {
		a, b = b, a
	}
	f[a] += f[b]
	f[b] = int32(a + 1)
	return a
}

// String returns a few of the steps, as a section of a text report.
func (r Robustness) String() string {
	table := text.NewTable(">REMOVED", ">AT RANDOM", ">BY DEGREE")
	for _, step := range r.Steps {
		if slices.Contains([]float64{0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9}, step.Share) {
			table.Row(text.Percent(step.Share), text.Number(step.Random), text.Count(step.ByDegree))
		}
	}
	return "Nodes in the largest component as others are removed (at random: the mean of " + text.Plural(r.Trials, "order") + ")\n" + table.String()
}
