package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/netcrawl/netcrawl/webmap/store"
)

const (
	damping = 0.85
	// Each round shrinks the error by damping, so this takes at most 150.
	rankTolerance = 1e-10
)

// pageRank returns ranks that sum to 1, given each domain's number of links.
// A link counts once however many pages repeat it, so that a footer weighs no
// more than a citation. A domain without links shares its rank among all.
func pageRank(out []int, links []store.Link) []float64 {
	n := float64(len(out))
	rank, next := slices.Repeat([]float64{1 / n}, len(out)), make([]float64, len(out))
	for change := 1.0; change > rankTolerance; rank, next = next, rank {
		clear(next)
		passed := 0.0
		for _, link := range links {
			share := damping * rank[link.From] / float64(out[link.From])
			next[link.To] += share
			passed += share
		}
		change = 0
		for v := range next {
			next[v] += (1 - passed) / n
			change += math.Abs(next[v] - rank[v])
		}
	}
	return rank
}

// top returns the places of the n highest scores. Ties keep their order.
func top[S cmp.Ordered](scores []S, n int) []uint32 {
	places := identity(len(scores))
	slices.SortFunc(places, func(a, b uint32) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	return places[:min(n, len(places))]
}
