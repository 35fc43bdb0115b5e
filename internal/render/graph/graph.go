// Package graph measures and samples large undirected graphs, and writes
// graphs in the formats of other tools. Nodes are numbers: it does not know
// what they stand for.
package graph

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sync"
)

// Graph is an undirected graph of the nodes 0 to Len()-1, in 8 bytes a node
// and 8 an edge. It never changes, so goroutines may share it.
type Graph struct {
	start    []int // v's neighbours are adjacent[start[v]:start[v+1]]
	adjacent []uint32

	ordering sync.Once
	ordered  order
}

// Len returns the number of nodes.
func (g *Graph) Len() int { return len(g.start) - 1 }

// Edges returns the number of edges.
func (g *Graph) Edges() int { return len(g.adjacent) / 2 }

// Neighbours returns v's neighbours in rising order. The slice is the graph's
// own and must not be changed.
func (g *Graph) Neighbours(v uint32) []uint32 {
	return slices.Clip(g.adjacent[g.start[v]:g.start[v+1]])
}

// Arc numbers an edge as seen from one end. The number is below twice
// [Graph.Edges], so that a slice can hold what is known of each.
func (g *Graph) Arc(from, to uint32) int {
	i, _ := slices.BinarySearch(g.Neighbours(from), to)
	return g.start[from] + i
}

// ArcPairs yields the two arcs of each edge, that from its lower end first.
// It searches for neither, so it is several times faster than [Graph.Arc].
func (g *Graph) ArcPairs() iter.Seq2[int, int] {
	return func(yield func(up, down int) bool) {
		next := slices.Clone(g.start) // each node's first arc that is still to come
		for v := range g.Len() {
			for up := next[v]; up < g.start[v+1]; up++ {
				u := g.adjacent[up]
				if !yield(up, next[u]) {
					return
				}
				next[u]++
			}
		}
	}
}

// Induced returns the graph of the nodes that keep accepts, renumbered in the
// same order. If that is all of them, it returns g.
func (g *Graph) Induced(keep func(v uint32) bool) *Graph {
	const dropped = math.MaxUint32
	numbers := make([]uint32, g.Len())
	nodes := 0
	for v := range uint32(g.Len()) {
		numbers[v] = dropped
		if keep(v) {
			numbers[v] = uint32(nodes)
			nodes++
		}
	}
	if nodes == g.Len() {
		return g
	}
	most := 0
	for v := range uint32(g.Len()) {
		if numbers[v] != dropped {
			most += g.degree(v)
		}
	}
	part := &Graph{start: make([]int, 1, nodes+1), adjacent: make([]uint32, 0, most)}
	for v := range uint32(g.Len()) {
		if numbers[v] == dropped {
			continue
		}
		for _, u := range g.Neighbours(v) {
			if numbers[u] != dropped {
				part.adjacent = append(part.adjacent, numbers[u])
			}
		}
		part.start = append(part.start, len(part.adjacent))
	}
	return part
}

func (g *Graph) degree(v uint32) int { return g.start[v+1] - g.start[v] }

type component struct {
	size  int
	depth int    // hops from its first node to the farthest
	hub   uint32 // a node of the highest degree
}

// components returns the connected components, largest first.
func (g *Graph) components() []component {
	var all []component
	seen := make([]bool, g.Len())
	queue := make([]uint32, 0, g.Len())
	for _, first := range g.order().nodes {
		if seen[first] {
			continue
		}
		seen[first] = true
		queue = append(queue[:0], first)
		hub := first
		depth, levelEnd := 0, 1
		for i := 0; i < len(queue); i++ {
			if i == levelEnd {
				depth++
				levelEnd = len(queue)
			}
			v := queue[i]
			if g.degree(v) > g.degree(hub) {
				hub = v
			}
			for _, u := range g.Neighbours(v) {
				if !seen[u] {
					seen[u] = true
					queue = append(queue, u)
				}
			}
		}
		all = append(all, component{len(queue), depth, hub})
	}
	slices.SortFunc(all, func(a, b component) int { return cmp.Or(b.size-a.size, cmp.Compare(a.hub, b.hub)) })
	return all
}
