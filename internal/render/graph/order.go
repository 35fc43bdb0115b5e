package graph

import (
	"cmp"
	"iter"
	"slices"
)

// orderHops is how far around a node its place in the order looks. Each hop reads every link.
const orderHops = 3

// order lists the nodes by what the graph looks like around each, and ranks undoes that. Whatever
// samples nodes or breaks ties goes by it, so that a graph measures the same under other numbers,
// as in an anonymised copy. Only nodes that look alike go by number, and most of those are interchangeable.
type order struct{ nodes, ranks []uint32 }

func (g *Graph) order() *order {
	g.ordering.Do(func() {
		looks := g.looks()
		o := order{make([]uint32, g.Len()), make([]uint32, g.Len())}
		for v := range o.nodes {
			o.nodes[v] = uint32(v)
		}
		slices.SortFunc(o.nodes, func(a, b uint32) int { return cmp.Or(cmp.Compare(looks[a], looks[b]), cmp.Compare(a, b)) })
		for rank, v := range o.nodes {
			o.ranks[v] = uint32(rank)
		}
		g.ordered = o
	})
	return &g.ordered
}

// looks hashes each node's surroundings, as the Weisfeiler–Leman test does.
func (g *Graph) looks() []uint64 {
	const nodesPerJob = 4096
	looks := make([]uint64, g.Len())
	for v := range looks {
		looks[v] = uint64(g.degree(uint32(v)))
	}
	shown := make([]uint32, g.Len()) // to neighbours: half as wide, to stay in cache
	for range orderHops {
		for v, look := range looks {
			looks[v] = scramble(look)
			shown[v] = uint32(looks[v])
		}
		inParallel((g.Len()+nodesPerJob-1)/nodesPerJob, func(jobs iter.Seq[int]) (none struct{}) {
			for job := range jobs {
				for v := job * nodesPerJob; v < min((job+1)*nodesPerJob, g.Len()); v++ {
					var around uint64
					for _, u := range g.Neighbours(uint32(v)) {
						around += uint64(shown[u])
					}
					looks[v] += scramble(around)
				}
			}
			return none
		})
	}
	return looks
}

// scramble is a step of SplitMix64.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
