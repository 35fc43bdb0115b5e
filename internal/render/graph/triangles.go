package graph

import (
	"iter"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// clustering returns the number of triangles and the mean clustering coefficient.
func (g *Graph) clustering() (triangles int, mean float64) {
	const nodesPerJob = 256
	counts := inParallel((g.Len()+nodesPerJob-1)/nodesPerJob, func(jobs iter.Seq[int]) []int {
		c := triangleCounter{graph: g, corners: make([]int, g.Len()), marks: make([]uint64, g.Len()/64+1)}
		for job := range jobs {
			for v := job * nodesPerJob; v < min((job+1)*nodesPerJob, g.Len()); v++ {
				c.countUnder(uint32(v))
			}
		}
		return c.corners
	})
	corners, sum := 0, 0.0
	for _, v := range g.order().nodes { // since the order of a sum shows in its last digits
		at := 0
		for _, count := range counts {
			at += count[v]
		}
		corners += at
		sum += text.Ratio(2*at, int64(g.degree(v))*int64(g.degree(v)-1))
	}
	return corners / 3, text.Ratio(sum, g.Len())
}

type triangleCounter struct {
	graph   *Graph
	corners []int    // the triangles found at each node
	marks   []uint64 // the members of lesser, a bit each so as to stay in cache
	degrees []int    // of the neighbours
	lesser  []uint32
	closers []uint32 // those of lesser with a neighbour numbered below them
}

// countUnder counts the triangles in which v has the highest degree, ties
// going to the higher number. An edge thus costs the degree of its smaller
// end, and a hub's list is not read once for each of its leaves.
func (c *triangleCounter) countUnder(v uint32) {
	g, marks := c.graph, c.marks
	degree := g.degree(v)
	// Without a branch that depends on them, the degrees are fetched from memory together.
	degrees := c.degrees[:0]
	for _, u := range g.Neighbours(v) {
		degrees = append(degrees, g.degree(u))
	}
	c.degrees, c.lesser = degrees, c.lesser[:0]
	for i, u := range g.Neighbours(v) {
		if d := degrees[i]; d < degree || d == degree && u < v {
			c.lesser = append(c.lesser, u)
			marks[u/64] |= 1 << (u % 64)
		}
	}
	// So are the lists, by this short loop.
	c.closers = c.closers[:0]
	for _, u := range c.lesser {
		if g.adjacent[g.start[u]] < u {
			c.closers = append(c.closers, u)
		}
	}
	for _, u := range c.closers {
		found := 0
		for _, w := range g.Neighbours(u) {
			if w > u {
				break
			}
			if marks[w/64]&(1<<(w%64)) != 0 {
				c.corners[w]++
				found++
			}
		}
		if found > 0 {
			c.corners[u] += found
			c.corners[v] += found
		}
	}
	for _, u := range c.lesser {
		marks[u/64] = 0
	}
}
