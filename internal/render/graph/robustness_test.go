package graph

import (
	"encoding/json"
	"math"
	"slices"
	"testing"
)

// measureWithNetworkX takes every node but each tenth, and removes them in each order.
const measureWithNetworkX = `
import json, sys, networkx as nx
given = json.load(sys.stdin)
whole = nx.from_dict_of_lists(dict(enumerate(given["Lists"])))
g = nx.convert_node_labels_to_integers(whole.subgraph(v for v in whole if v % 10), ordering="sorted")
def largest(order):
    left, gone, sizes = g.copy(), 0, []
    for cut in given["Cuts"]:
        left.remove_nodes_from(order[gone:cut])
        gone = cut
        sizes.append(max(map(len, nx.connected_components(left))))
    return sizes
json.dump({
    "nodes": len(g), "links": g.number_of_edges(), "components": nx.number_connected_components(g),
    "triangles": sum(nx.triangles(g).values()) // 3, "mean_clustering": nx.average_clustering(g),
    "ByDegree": largest(sorted(g, key=lambda v: (-g.degree(v), given["Ranks"][v]))),
    "Random": [sum(sizes) / len(sizes) for sizes in zip(*map(largest, given["Orders"]))],
}, sys.stdout)
`

func TestAPartAndItsRobustnessAgreeWithNetworkX(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	needNetworkX(t)
	for name, build := range map[string]func(*testing.T) *Graph{
		"sparse":              func(*testing.T) *Graph { return New(300, randomEdges(1, 300, 330)) },
		"dense":               func(*testing.T) *Graph { return New(200, randomEdges(2, 200, 2000)) },
		"the overlay of 2002": overlayOf2002,
	} {
		t.Run(name, func(t *testing.T) {
			whole := build(t)
			part := whole.Induced(func(v uint32) bool { return v%10 != 0 })
			topology, robustness := part.Measure(), part.Robustness()
			var given struct {
				Lists, Orders [][]uint32
				Cuts          []int
				Ranks         []uint32
			}
			given.Ranks = part.order().ranks
			for v := range uint32(whole.Len()) {
				given.Lists = append(given.Lists, whole.Neighbours(v))
			}
			for trial := range robustness.Trials {
				given.Orders = append(given.Orders, part.shuffled(uint64(trial+1)))
			}
			var byDegree []int
			var random []float64
			for _, step := range robustness.Steps {
				given.Cuts = append(given.Cuts, step.Removed)
				byDegree, random = append(byDegree, step.ByDegree), append(random, step.Random)
			}
			input, _ := json.Marshal(given)
			var want struct {
				Topology
				ByDegree []int
				Random   []float64
			}
			if err := json.Unmarshal([]byte(pipe(t, string(input), python, "-c", measureWithNetworkX)), &want); err != nil {
				t.Fatal(err)
			}
			counts := func(t Topology) [4]int { return [4]int{t.Nodes, t.Links, t.Components, t.Triangles} }
			if counts(topology) != counts(want.Topology) || math.Abs(topology.Clustering-want.Clustering) > 1e-9 {
				t.Errorf("got %+v, want %+v", topology, want.Topology)
			}
			if !slices.Equal(byDegree, want.ByDegree) || !slices.Equal(random, want.Random) {
				t.Errorf("got %v and %v, want %v and %v", byDegree, random, want.ByDegree, want.Random)
			}
		})
	}
}

func TestAStarFallsWithItsHubButRarelyAtRandom(t *testing.T) {
	steps := star(1000).Robustness().Steps
	if steps[0] != (Removal{0, 0, 1000, 1000}) || steps[1].Removed != 10 || steps[1].ByDegree != 1 || steps[1].Random < 900 {
		t.Errorf("got %+v", steps[:2])
	}
	if last := fromPairs(0, nil).Robustness().Steps; last[len(last)-1] != (Removal{Share: 0.95}) {
		t.Errorf("an empty graph gives %+v", last)
	}
}

func TestEachEdgeHasTwoArcsOfItsOwn(t *testing.T) {
	g := New(50, randomEdges(1, 50, 400))
	var want, got [][2]int
	taken := make([]bool, 2*g.Edges())
	for a := range uint32(g.Len()) {
		for _, b := range g.Neighbours(a) {
			arc := g.Arc(a, b)
			if taken[arc] {
				t.Fatalf("%d to %d shares the arc %d", a, b, arc)
			}
			taken[arc] = true
			if a < b {
				want = append(want, [2]int{arc, g.Arc(b, a)})
			}
		}
	}
	for up, down := range g.ArcPairs() {
		got = append(got, [2]int{up, down})
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pairs are %v, want %v", got, want)
	}
}
