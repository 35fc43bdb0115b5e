package graph

import (
	"iter"
	"slices"
)

// New returns the graph of the given edges, without repeats and self loops.
// It iterates edges twice, and must be given the same ones both times, with
// every end below nodes.
func New(nodes int, edges iter.Seq2[uint32, uint32]) *Graph {
	g := upward(nodes, edges)
	g.dropRepeats()
	g.mirror()
	return g
}

// upward lists each edge at its lower end only, which halves the sorting. The
// spare capacity is for mirror; what repeats leave of it is never touched.
func upward(nodes int, edges iter.Seq2[uint32, uint32]) *Graph {
	start := make([]int, nodes+1)
	for a, b := range edges {
		if a != b {
			start[min(a, b)]++
		}
	}
	for v := range nodes {
		start[v+1] += start[v]
	}
	adjacent := make([]uint32, start[nodes], 2*start[nodes])
	lists := filler{adjacent: adjacent, first: start}
	for a, b := range edges {
		if a != b {
			lists.prepend(min(a, b), max(a, b))
		}
	}
	lists.flush()
	return &Graph{start: start, adjacent: adjacent}
}

// dropRepeats sorts each list and closes the gaps that repeats leave.
func (g *Graph) dropRepeats() {
	end := 0
	for v := range uint32(g.Len()) {
		list := g.Neighbours(v)
		slices.Sort(list)
		g.start[v] = end
		end += copy(g.adjacent[end:], slices.Compact(list))
	}
	g.start[g.Len()] = end
	g.adjacent = g.adjacent[:end]
}

// mirror lists each edge at its upper end too, in place. Nodes go last to
// first and lists fill from the back, so the lists come out sorted and none
// is overwritten before it has moved.
func (g *Graph) mirror() {
	end := make([]int, len(g.start))
	for _, u := range g.adjacent {
		end[u]++
	}
	lower := 0
	for v := range g.Len() {
		lower += end[v]
		end[v] = lower + g.start[v+1]
	}
	g.adjacent = g.adjacent[:2*lower]
	end[g.Len()] = len(g.adjacent)
	lists := filler{adjacent: g.adjacent, first: end}
	for v := g.Len() - 1; v >= 0; v-- {
		upper := g.Neighbours(uint32(v))
		end[v] -= len(upper)
		moved := g.adjacent[end[v]:][:len(upper)]
		copy(moved, upper)
		for _, u := range moved {
			lists.prepend(u, uint32(v))
		}
	}
	lists.flush()
	g.start = end
}

// fillBatch is enough edges to keep the memory busy, and few enough to stay in the cache.
const fillBatch = 256

// filler fills the nodes' lists from the back, a batch at a time. Finding all of a
// batch's places before storing in any lets the cache misses of each step overlap.
type filler struct {
	adjacent []uint32
	first    []int // by node: where its list starts so far

	waiting           int
	nodes, neighbours [fillBatch]uint32
	places            [fillBatch]int
}

// prepend takes effect by the next flush.
func (f *filler) prepend(node, neighbour uint32) {
	f.nodes[f.waiting], f.neighbours[f.waiting] = node, neighbour
	f.waiting++
	if f.waiting == fillBatch {
		f.flush()
	}
}

func (f *filler) flush() {
	for i, node := range f.nodes[:f.waiting] {
		f.first[node]--
		f.places[i] = f.first[node]
	}
	for i, place := range f.places[:f.waiting] {
		f.adjacent[place] = f.neighbours[i]
	}
	f.waiting = 0
}
