package graph

import (
	"iter"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

const (
	batchSize  = 64      // sources searched at once, a bit each
	minBatches = 2       // however large the graph
	pathBudget = 1 << 28 // nodes and links read, over all batches

	wideFrontier = 64 // a frontier is wide if it has over one node in so many
)

// Paths describes the shortest paths between connected pairs of nodes.
type Paths struct {
	// Sampled means that paths were followed from only some nodes, so that
	// Mean and Lengths are estimates and Diameter is a lower bound.
	Sampled  bool          `json:"sampled"`
	Sources  int           `json:"sources"` // the nodes they were followed from
	Mean     float64       `json:"mean"`
	Diameter int           `json:"diameter"`
	Lengths  []LengthCount `json:"lengths"` // rising from 1
}

// LengthCount is how many unordered pairs of nodes are one distance apart.
type LengthCount struct {
	Length int     `json:"length"`
	Pairs  int64   `json:"pairs"`
	Share  float64 `json:"share"` // of the connected pairs
}

// affordableSources allows for a batch reading the whole graph at every step
// or, in a deeper graph than that, once for each of its sources.
func (g *Graph) affordableSources(depth int) int {
	cost := int64(len(g.start)+len(g.adjacent)) * int64(min(depth+1, batchSize))
	batches := min(int(pathBudget/cost), g.Len()/batchSize+1) // more would have no sources
	return batchSize * max(minBatches, batches)
}

// paths searches from at most limit nodes, and scales what it finds to the
// graph's number of connected pairs.
func (g *Graph) paths(limit int, pairs int64) Paths {
	sources, sampled := g.sources(limit)
	batches := slices.Collect(slices.Chunk(sources, batchSize))
	searchers := inParallel(len(batches), func(jobs iter.Seq[int]) *searcher {
		s := newSearcher(g)
		for job := range jobs {
			s.search(batches[job])
		}
		return s
	})
	var all reach
	for _, s := range searchers {
		all.merge(s.reach)
	}
	var found, hops int64
	for i, n := range all.counts {
		found += n
		hops += n * int64(i+1)
	}
	p := Paths{
		Sampled: sampled, Sources: len(sources), Mean: text.Ratio(hops, found),
		Diameter: len(all.counts), Lengths: make([]LengthCount, len(all.counts)),
	}
	for i, n := range all.counts {
		part := text.Ratio(n, found)
		p.Lengths[i] = LengthCount{i + 1, int64(math.Round(part * float64(pairs))), part}
	}
	if sampled {
		p.Diameter = max(p.Diameter, searchers[0].doubleSweep(all.farthest))
	}
	return p
}

// sources returns the nodes that have links, or a fixed random choice of them
// if there are more than limit.
func (g *Graph) sources(limit int) (nodes []uint32, sampled bool) {
	random := rand.New(rand.NewPCG(1, 1))
	linked := 0
	for _, v := range g.order().nodes {
		if g.degree(v) == 0 {
			continue
		}
		linked++
		if linked <= limit {
			nodes = append(nodes, v)
		} else if i := random.IntN(linked); i < limit {
			nodes[i] = v
		}
	}
	slices.Sort(nodes) // so that a batch reads the graph in order
	return nodes, linked > limit
}

// reach is what some searches found, whatever their order.
type reach struct {
	counts   []int64 // counts[i] paths have i+1 hops
	farthest uint32  // the lowest rank in the graph's order that ends one of the longest
}

func (r *reach) merge(other reach) {
	if more := len(other.counts) - len(r.counts); more > 0 {
		r.counts = append(r.counts, make([]int64, more)...)
		r.farthest = other.farthest
	} else if more == 0 {
		r.farthest = min(r.farthest, other.farthest)
	}
	for i, n := range other.counts {
		r.counts[i] += n
	}
}

// searcher runs a batch of breadth-first searches as one. Those that come to
// a node in the same step share one reading of its list.
type searcher struct {
	reach
	graph          *Graph
	seen           []uint64 // the searches that had come to each node before this step
	arriving       []uint64 // those that come in it, and any of seen
	frontier, next []uint32
	carried        []uint64 // the searches at each node of frontier
}

func newSearcher(g *Graph) *searcher {
	n := g.Len()
	return &searcher{
		graph: g, seen: make([]uint64, n), arriving: make([]uint64, n),
		frontier: make([]uint32, 0, n), next: make([]uint32, 0, n), carried: make([]uint64, 0, n),
	}
}

// search adds the paths from a batch of sources to s.reach.
func (s *searcher) search(sources []uint32) {
	clear(s.seen)
	clear(s.arriving)
	s.frontier = append(s.frontier[:0], sources...)
	s.carried = s.carried[:0]
	for i, v := range sources {
		s.seen[v] = 1 << i
		s.carried = append(s.carried, 1<<i)
	}
	var r reach
	for found := s.step(); found > 0; found = s.step() {
		r = reach{append(r.counts, found), s.lowestRank()}
	}
	s.merge(r)
}

func (s *searcher) lowestRank() uint32 {
	ranks, lowest := s.graph.order().ranks, uint32(math.MaxUint32)
	for _, v := range s.frontier {
		lowest = min(lowest, ranks[v])
	}
	return lowest
}

// step moves every search on by a hop, and returns how many paths end there.
func (s *searcher) step() (found int64) {
	if len(s.frontier) > len(s.seen)/wideFrontier {
		s.expandWide()
	} else {
		s.expandNarrow()
	}
	s.frontier, s.next, s.carried = s.next, s.frontier[:0], s.carried[:0]
	for _, u := range s.frontier {
		fresh := s.arriving[u] &^ s.seen[u]
		s.seen[u] |= fresh
		s.carried = append(s.carried, fresh)
		found += int64(bits.OnesCount64(fresh))
	}
	return found
}

// expandNarrow fills next in a time that depends only on the frontier.
func (s *searcher) expandNarrow() {
	for i, v := range s.frontier {
		for _, u := range s.graph.Neighbours(v) {
			if s.carried[i]&^s.seen[u] != 0 {
				if s.arriving[u]&^s.seen[u] == 0 {
					s.next = append(s.next, u)
				}
				s.arriving[u] |= s.carried[i]
			}
		}
	}
}

// expandWide fills next by a pass over all nodes. That leaves the loop over links
// without a branch, so that its cache misses overlap.
func (s *searcher) expandWide() {
	arriving := s.arriving
	for i, v := range s.frontier {
		carried := s.carried[i]
		for _, u := range s.graph.Neighbours(v) {
			arriving[u] |= carried
		}
	}
	for u, searches := range arriving {
		if searches&^s.seen[u] != 0 {
			s.next = append(s.next, uint32(u))
		}
	}
}

// doubleSweep returns a lower bound on the diameter: the longest path from
// the node that is farthest from that of a rank.
func (s *searcher) doubleSweep(rank uint32) int {
	for range 2 {
		s.reach = reach{}
		s.search([]uint32{s.graph.order().nodes[rank]})
		rank = s.farthest
	}
	return len(s.counts)
}
