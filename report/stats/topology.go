package stats

import (
	"sync"

	"github.com/netcrawl/netcrawl/internal/render/graph"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// Topology is the shape of the whole overlay, of each tier, and of the core.
type Topology struct {
	graph.Topology
	PeersPerUltrapeer  Tier `json:"peers_per_ultrapeer"`
	LeavesPerUltrapeer Tier `json:"leaves_per_ultrapeer"`
	ParentsPerLeaf     Tier `json:"parents_per_leaf"`
	Core               Core `json:"core"`
}

// Tier is the lengths of one kind of list. It rests on the servents that sent
// theirs: of any other, only the links that its neighbours listed are seen.
type Tier struct {
	Nodes   int                 `json:"nodes"`
	Mean    float64             `json:"mean"`
	Median  float64             `json:"median"`
	Max     int                 `json:"max"`
	Degrees []graph.DegreeCount `json:"degrees"` // those that occur, rising
}

// Core is the graph of the ultrapeers, whether or not they sent their lists.
type Core struct {
	graph.Topology
	Robustness graph.Robustness `json:"robustness"`
}

// Lengths is how many lists have each length.
type Lengths []int

// Add counts one list.
func (c *Lengths) Add(length int) {
	if length >= len(*c) {
		*c = append(*c, make([]int, length+1-len(*c))...)
	}
	(*c)[length]++
}

// Tier returns the statistics of the lists.
func (c *Lengths) Tier() Tier {
	t := Tier{Degrees: []graph.DegreeCount{}}
	var sum int64
	for length, nodes := range *c {
		if nodes > 0 {
			t.Degrees = append(t.Degrees, graph.DegreeCount{Degree: length, Nodes: nodes})
			t.Nodes += nodes
			t.Max = length
			sum += int64(length) * int64(nodes)
		}
	}
	t.Mean, t.Median = text.Ratio(sum, t.Nodes), float64(t.at((t.Nodes-1)/2)+t.at(t.Nodes/2))/2
	return t
}

// at returns the length that has rank others before it, or 0 if there is none.
func (t Tier) at(rank int) int {
	for _, d := range t.Degrees {
		if rank < d.Nodes {
			return d.Degree
		}
		rank -= d.Nodes
	}
	return 0
}

// Measure returns the shape of the overlay and of its core. The tiers are the caller's to fill.
func Measure(whole *graph.Graph, isUltrapeer func(vertex uint32) bool) *Topology {
	t := new(Topology)
	var measuring sync.WaitGroup // each side has stretches that use only one core
	measuring.Go(func() { t.Topology = whole.Measure() })
	ultrapeers := whole.Induced(isUltrapeer)
	t.Core.Robustness = ultrapeers.Robustness()
	measuring.Wait()
	t.Core.Topology = t.Topology
	if ultrapeers != whole {
		t.Core.Topology = ultrapeers.Measure()
	}
	return t
}
