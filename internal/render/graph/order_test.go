package graph

import (
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestAGraphMeasuresTheSameUnderOtherNumbers(t *testing.T) {
	const nodes = 1000
	for seed, links := range []int{3000, 6000, 15000} {
		edges := randomEdges(uint64(seed), nodes, links)
		numbers := rand.New(rand.NewPCG(uint64(seed), 2)).Perm(nodes)
		a := New(nodes, edges)
		b := New(nodes, func(yield func(uint32, uint32) bool) {
			edges(func(from, to uint32) bool { return yield(uint32(numbers[from]), uint32(numbers[to])) })
		})
		measure := func(g *Graph) []any { return []any{g.Measure(), g.Robustness(), g.paths(batchSize, 1)} }
		if got, want := measure(b), measure(a); !reflect.DeepEqual(got, want) {
			t.Errorf("with %d links, got\n%v, want\n%v", links, got, want)
		}
	}
}
