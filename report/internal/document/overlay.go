package document

import (
	"fmt"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/graph"
	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/internal/rows"
)

// Overlay is the graph and the nodes, which only a page draws.
type Overlay struct {
	Graph     *graph.Graph
	Servents  rows.Table // by vertex
	Nodes     rows.Table // by rank, which is in order of address
	Vertex    func(rank uint32) uint32
	Rank      func(vertex uint32) uint32
	Anonymous bool // no address is to be shown

	hub string // the network's word for the role [node.Ultrapeer]
}

// attributes returns the table's, as a reader wants them.
func (o Overlay) attributes(t rows.Table) (attributes []graph.Attribute) {
	for _, a := range t.Attributes() {
		switch a.Name {
		case "role":
			attributes = append(attributes, o.inOwnWords(a))
		case "files":
			attributes = append(attributes, listAttributes(t)...)
		default:
			attributes = append(attributes, a)
		}
	}
	return attributes
}

// inOwnWords gives each role the network's own word.
func (o Overlay) inOwnWords(role graph.Attribute) graph.Attribute {
	return graph.Attribute{Name: role.Name, Text: func(v uint32) string {
		if word := role.Text(v); word != node.Ultrapeer.String() {
			return word
		}
		return o.hub
	}}
}

// listAttributes returns how many files a node listed, and how its list ended.
// A partial list has its count too, since the longest are the likeliest to be cut.
func listAttributes(t rows.Table) []graph.Attribute {
	files := t.Attribute("files") // its Number makes the column sort as one
	files.Text = func(v uint32) string {
		switch s := t.Node(int(v)).Shared; {
		case s == nil || !s.HasCount():
			return ""
		case s.Outcome == node.ListWhole:
			return text.Count(s.Count)
		default:
			return text.Count(s.Count) + " (partial)"
		}
	}
	ending := graph.Attribute{Name: "list", Text: func(v uint32) string {
		if s := t.Node(int(v)).Shared; s != nil {
			return s.Outcome.String()
		}
		return ""
	}}
	return []graph.Attribute{files, ending}
}

func (o Overlay) sections(member string) (sections []page.Section) {
	var drawn []uint32
	if o.Graph.Edges() > 0 {
		drawn = o.Graph.Sample(drawnNodes)
		sections = append(sections, o.overlaySection(drawn, member))
	}
	if !o.Anonymous {
		sections = append(sections, o.nodeSection(drawn))
	}
	return sections
}

// What a page holds at most, so that it opens in a few seconds.
const (
	drawnNodes = 3000
	drawnLinks = 30_000
	tableRows  = 20_000
	cellBytes  = 200 // of a node's headers
)

// overlaySection draws the vertices in sample. In a summary, a dot tells only its status and its links.
func (o Overlay) overlaySection(sample []uint32, member string) page.Section {
	g := o.Graph
	var attributes []graph.Attribute
	if !o.Anonymous {
		attributes = o.attributes(o.Servents.Without(rows.Headers))
	}
	network := page.Network{Total: g.Len(), Unit: member}
	for status := range node.StatusUntried + 1 {
		network.Groups = append(network.Groups, status.String())
		network.Colours = append(network.Colours, statusColour(status))
	}
	for _, a := range attributes {
		network.Fields = append(network.Fields, a.Name)
	}
	drawn := make(map[uint32]uint32, len(sample))
	for i, v := range sample {
		drawn[v] = uint32(i)
		n, degree := o.Servents.Node(int(v)), len(g.Neighbours(v))
		dot := page.Node{Label: fmt.Sprint("node ", i+1), Group: int(n.Outcome.Status()), Weight: float64(degree), Links: degree, Values: values(attributes, v)}
		if !o.Anonymous {
			dot.Label = n.Addr.String()
			if n.Twin.IsValid() {
				dot.Alias = n.Twin.String()
			}
		}
		network.Nodes = append(network.Nodes, dot)
	}
	var edges [][2]uint32
	for from, v := range sample {
		for _, neighbour := range g.Neighbours(v) {
			if to, ok := drawn[neighbour]; ok && uint32(from) < to {
				edges = append(edges, [2]uint32{uint32(from), to})
			}
		}
	}
	for _, i := range evenly(len(edges), drawnLinks) {
		network.Edges = append(network.Edges, edges[i])
	}
	section := page.Section{
		Title: "The overlay", Caption: "Every node.", Content: network,
		Base: text.Plural(g.Len(), member) + " and " + text.Plural(g.Edges(), "link") + "; a link is seen only if one of its ends sent a list",
	}
	if len(network.Edges) < g.Edges() || len(sample) < g.Len() {
		section.Approximate = "only a sample around the largest hubs is drawn"
		section.Caption = fmt.Sprintf("A sample: %s of %s and %s of %s.", text.Count(len(sample)), text.Plural(g.Len(), member),
			text.Count(len(network.Edges)), text.Plural(g.Edges(), "link"))
	}
	section.Caption += " Colour shows the status."
	return section
}

// nodeSection has a row for each address, where the overlay has a dot for each servent.
func (o Overlay) nodeSection(drawn []uint32) page.Section {
	g, attributes := o.Graph, o.attributes(o.Nodes.Without(rows.Headers|rows.Twins))
	if o.Nodes.Has&rows.Twins != 0 {
		attributes = append(attributes, o.Nodes.Attribute("same_as"))
	}
	if o.Nodes.Has&rows.Headers != 0 {
		attributes = append(attributes, graph.Attribute{Name: "headers", Text: func(rank uint32) string { return headersCell(o.Nodes.Node(int(rank)).Remarks.Get().Headers) }})
	}
	attributes = slices.Insert(attributes, 0, graph.Attribute{Name: "links", Number: func(rank uint32) (float64, bool) {
		return float64(len(g.Neighbours(o.Vertex(rank)))), true
	}})
	ranks := o.tableRanks(drawn)
	attributes = slices.DeleteFunc(attributes, func(a graph.Attribute) bool {
		return !slices.ContainsFunc(ranks, func(rank uint32) bool { return value(a, rank) != "" })
	})
	if i := slices.IndexFunc(attributes, func(a graph.Attribute) bool { return a.Name == "agent" }); i >= 0 {
		agent := attributes[i] // which a phone then shows beside the address
		attributes = slices.Insert(slices.Delete(attributes, i, i+1), 0, agent)
	}
	table := page.Table{
		Headings: []string{"address"}, Search: true, OpensNodes: true, Unit: "address",
		Aliases: []string{"hostname"}, Filters: []string{"status", "reason", "role", "agent", "list", "country"},
	}
	for _, a := range attributes {
		if a.Number != nil {
			a.Name = ">" + a.Name
		}
		table.Headings = append(table.Headings, a.Name)
	}
	for _, rank := range ranks {
		table.Rows = append(table.Rows, append([]string{o.Nodes.Node(int(rank)).Addr.String()}, values(attributes, rank)...))
		table.Links = append(table.Links, o.undrawnLinks(o.Vertex(rank), drawn))
	}
	section := page.Section{Title: "Nodes", Caption: "Every address.", Wide: true, Content: table}
	if len(ranks) < o.Nodes.Len {
		section.Caption = fmt.Sprintf("A sample of %s out of %s: those that are drawn, and others evenly spaced by address. The other formats hold them all.",
			text.Count(len(ranks)), text.Plural(o.Nodes.Len, "node"))
	}
	if len(drawn) > 0 {
		section.Caption += " A row opens its node in the graph."
	}
	return section
}

// undrawnLinks returns the neighbours of a vertex that the graph cannot tell of.
func (o Overlay) undrawnLinks(v uint32, drawn []uint32) []page.Links {
	if _, isDrawn := slices.BinarySearch(drawn, v); isDrawn || len(drawn) == 0 {
		return nil
	}
	links := page.Links{Title: "Neighbours"}
	for _, neighbour := range o.Graph.Neighbours(v) {
		links.Add(o.Servents.Node(int(neighbour)).Addr.String())
	}
	return []page.Links{links}
}

// tableRanks returns the nodes that get a row, in order: all that are drawn, and as many others as fit.
func (o Overlay) tableRanks(drawn []uint32) (ranks []uint32) {
	for _, v := range drawn {
		ranks = append(ranks, o.Rank(v))
	}
	var others []uint32
	for rank := range uint32(o.Nodes.Len) {
		if _, isDrawn := slices.BinarySearch(ranks, rank); !isDrawn {
			others = append(others, rank)
		}
	}
	for _, i := range evenly(len(others), tableRows-len(drawn)) {
		ranks = append(ranks, others[i])
	}
	slices.Sort(ranks)
	return ranks
}

// headersCell returns the start of the headers, without those that the page shows in other ways.
func headersCell(headers node.Headers) string {
	var parts []string
	for name, value := range headers.All() {
		if !slices.Contains([]string{"user-agent", "peers", "leaves", "x-live-since"}, strings.ToLower(name)) {
			parts = append(parts, name+": "+value)
		}
	}
	cell := strings.Join(parts, "; ")
	if len(cell) > cellBytes {
		return strings.ToValidUTF8(cell[:cellBytes], "") + "…"
	}
	return cell
}

func values(attributes []graph.Attribute, v uint32) []string {
	list := make([]string, len(attributes))
	for i, a := range attributes {
		list[i] = value(a, v)
	}
	return list
}

func value(a graph.Attribute, v uint32) string {
	if a.Text != nil {
		return a.Text(v)
	}
	if n, known := a.Number(v); known {
		return fmt.Sprintf("%.0f", n)
	}
	return ""
}

// evenly picks up to most of the indexes below n, evenly spaced.
func evenly(n, most int) []int {
	picked := make([]int, min(n, most))
	for i := range picked {
		picked[i] = int(int64(i) * int64(n) / int64(len(picked)))
	}
	return picked
}
