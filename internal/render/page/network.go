package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// Network is a graph to pan, zoom and click. It is laid out as the page is written, and reads well up to about
// 5,000 nodes and 40,000 edges: sample a larger one.
type Network struct {
	Directed bool
	Groups   []string // the legend, by Node.Group
	Colours  []int    // of each group; without one, its index
	Unit     string   // what a node is, for the counts in the legend; "node" if empty
	Total    int      // the nodes of the whole graph, if these are a sample
	Fields   []string // the names of Node.Values
	Nodes    []Node
	Edges    [][2]uint32 // indexes of Nodes; repeats and self loops are dropped
}

// Node is one node of a Network.
type Node struct {
	Label  string
	Group  int
	Weight float64 // its area, relative to the others'
	Values []string
	Alias  string // a second name, for the search and for a row of a Table

	// Its edges in the whole graph, drawn or not. In a directed one, Links are those that leave it.
	Links, InLinks int
}

type networkView struct {
	Legend []legendEntry
	Data   networkData
}

type legendEntry struct {
	Name, Count   string
	Group, Colour int
}

// networkData is what network.js reads.
type networkData struct {
	Directed bool        `json:"directed"`
	Total    int         `json:"total"`
	Groups   []string    `json:"groups"`
	Fields   []string    `json:"fields"`
	Nodes    []nodeData  `json:"nodes"`
	Edges    [][2]uint32 `json:"edges"`
}

type nodeData struct {
	Label   string   `json:"label"`
	Group   int      `json:"group"`
	Colour  int      `json:"colour"`
	X       int      `json:"x"`
	Y       int      `json:"y"`
	Size    float64  `json:"size"` // the radius, from 0 to 1
	Values  []string `json:"values"`
	Alias   string   `json:"alias,omitempty"`
	Links   int      `json:"links"`
	InLinks int      `json:"inLinks,omitempty"`
}

func (n Network) view() (view, error) {
	edges, err := n.distinctEdges()
	if err != nil || len(n.Nodes) == 0 {
		return view{}, err
	}
	heaviest, members := math.SmallestNonzeroFloat64, map[int]int{}
	for _, node := range n.Nodes {
		heaviest = max(heaviest, length(node.Weight))
		members[node.Group]++
	}
	v := &networkView{Data: networkData{
		Directed: n.Directed,
		Total:    max(n.Total, len(n.Nodes)),
		Groups:   inertAll(n.Groups, len(n.Groups)),
		Fields:   inertAll(n.Fields, len(n.Fields)),
		Edges:    edges,
	}}
	for group, name := range n.Groups {
		if members[group] > 0 {
			v.Legend = append(v.Legend, legendEntry{name, n.count(members[group]), group, n.colour(group)})
		}
	}
	for i, at := range layOut(len(n.Nodes), edges) {
		node := n.Nodes[i]
		if len(node.Values) > len(n.Fields) {
			return view{}, fmt.Errorf("node %q has %d values for %d fields", node.Label, len(node.Values), len(n.Fields))
		}
		v.Data.Nodes = append(v.Data.Nodes, nodeData{
			Label: text.Terminal(node.Label), Group: node.Group, Colour: n.colour(node.Group),
			Alias: text.Terminal(node.Alias), Links: node.Links, InLinks: node.InLinks,
			X: int(real(at) * 100), Y: int(imag(at) * 100),
			Size:   math.Round(math.Sqrt(length(node.Weight)/heaviest)*1000) / 1000,
			Values: inertAll(node.Values, len(n.Fields)),
		})
	}
	return view{Network: v, numbers: n.numbers()}, nil
}

func (n Network) count(nodes int) string {
	count := text.Plural(nodes, cmp.Or(n.Unit, "node"))
	if n.Total > len(n.Nodes) {
		return count + " drawn"
	}
	return count
}

func (n Network) colour(group int) int {
	if group >= 0 && group < len(n.Colours) {
		return colour(n.Colours[group])
	}
	return colour(group)
}

// distinctEdges sorts the edges too, so that the picture does not depend on their order.
func (n Network) distinctEdges() ([][2]uint32, error) {
	edges := make([][2]uint32, 0, len(n.Edges))
	for _, e := range n.Edges {
		if max(e[0], e[1]) >= uint32(len(n.Nodes)) {
			return nil, fmt.Errorf("edge %d-%d is outside the %d nodes", e[0], e[1], len(n.Nodes))
		}
		if !n.Directed {
			slices.Sort(e[:])
		}
		if e[0] != e[1] {
			edges = append(edges, e)
		}
	}
	slices.SortFunc(edges, func(a, b [2]uint32) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	return slices.Compact(edges), nil
}
