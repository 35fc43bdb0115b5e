package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/internal/render/graph"
	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// What a page holds at most, so that it opens in a few seconds.
const (
	drawnNodes = 3000
	drawnLinks = 30_000
	tableRows  = 20_000
	cellBytes  = 200 // of a node's headers
)

func (o *output) page() *page.Page {
	s := o.summarize(true)
	p := &page.Page{Title: "Gnutella crawl", Failure: o.options.withhold(o.Failure()), Figures: s.figures(), Notes: o.pageNotes(s)}
	p.Subtitle = strings.Join(append(s.Run.describe(o.options), fmt.Sprintf("Took %v.", o.Run.Elapsed.Round(100*time.Millisecond))), " ")
	if s.Run.Settings.Simulated {
		p.Title = "Simulated Gnutella crawl"
	}
	if len(o.sorted) == 0 {
		return p
	}
	var drawn []uint32
	if o.graph().Edges() > 0 {
		drawn = o.graph().Sample(drawnNodes)
		p.Sections = append(p.Sections, o.overlaySection(drawn))
	}
	if !o.options.Summary {
		p.Sections = append(p.Sections, o.nodeSection(drawn))
	}
	p.Sections = slices.Concat(p.Sections,
		[]page.Section{o.discoverySection(s), s.statusSection(), s.agentSection()},
		s.serventSections(), s.tierSections(), o.fileSections(s.Files), s.placeSections())
	return p
}

func (o *output) pageNotes(s *Summary) (notes []string) {
	if s.Run.Settings.Simulated {
		notes = append(notes, "This network was simulated. Nothing here describes the real Gnutella network.")
	}
	if o.options.Summary {
		notes = append(notes, o.Reword("Options.Summary left out the table of nodes, and every address. The figures and charts still count every node."))
	}
	for _, note := range s.Notes {
		notes = append(notes, o.options.withhold(note))
	}
	return notes
}

// figures leaves out those that the crawl found nothing for.
func (s *Summary) figures() []page.Figure {
	t := s.topology
	figures := []page.Figure{
		{Label: "Nodes discovered", Value: text.Count(s.Discovered), Detail: text.Plural(s.DistinctIPs, "IP") + "; " + text.Number(s.Rate) + " a second"},
		{Label: "Answered", Value: text.Count(s.Answered), Detail: text.Percent(text.Ratio(s.Answered, s.Discovered)) + " of them"},
	}
	if s.Answered == 0 {
		figures[0].Detail = "" // a bootstrap node is not discovered at any rate
	}
	if s.Servents < s.Discovered {
		figures = append(figures, page.Figure{
			Label: "Servents", Value: text.Count(s.Servents), Detail: text.Count(s.Discovered-s.Servents) + " with two addresses",
		})
	}
	if s.Ultrapeers > 0 {
		figures = append(figures, page.Figure{Label: "Ultrapeers", Value: text.Count(s.Ultrapeers), Detail: "and " + leafCount(s.Leaves)})
	}
	if t.Links > 0 {
		paths := page.Figure{Label: "Mean path", Value: fmt.Sprintf("%.2f", t.Paths.Mean), Detail: fmt.Sprint("diameter ", t.Paths.Diameter)}
		if t.Paths.Sampled {
			paths.Detail = fmt.Sprint("sampled; diameter at least ", t.Paths.Diameter)
		}
		figures = append(figures, page.Figure{Label: "Links", Value: text.Count(t.Links), Detail: "in " + text.Plural(t.Components, "component")}, paths)
	}
	if f := s.Files; f != nil && f.Nodes > 0 {
		figures = append(figures, page.Figure{
			Label: "Files listed", Value: text.Count(f.Count), Detail: roughBytes(f.Bytes) + " on " + text.Plural(f.Nodes, "node"),
		})
	}
	return figures
}

// overlaySection draws the vertices in sample. In a summary, a dot tells only its status and its links.
func (o *output) overlaySection(sample []uint32) page.Section {
	g := o.graph()
	var attributes []graph.Attribute
	if !o.options.Summary {
		attributes = o.vertexAttributes()
	}
	network := page.Network{Total: g.Len()}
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
		id, degree := o.mains()[v], len(g.Neighbours(v))
		dot := page.Node{Label: fmt.Sprint("node ", i+1), Group: int(o.Outcome(id).Status()), Weight: float64(degree), Links: degree, Values: values(attributes, v)}
		if !o.options.Summary {
			dot.Label = o.name(v)
			if twin, paired := o.servents.Twin(id); paired {
				dot.Alias = o.index.Addr(twin).String()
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
		Base: text.Plural(g.Len(), "servent") + " and " + text.Plural(g.Edges(), "link") + "; a link is seen only if one of its ends sent a list",
	}
	if len(network.Edges) < g.Edges() || len(sample) < g.Len() {
		section.Approximate = "only a sample around the largest hubs is drawn"
		section.Caption = fmt.Sprintf("A sample: %s of %s and %s of %s.", text.Count(len(sample)), text.Plural(g.Len(), "servent"),
			text.Count(len(network.Edges)), text.Plural(g.Edges(), "link"))
	}
	section.Caption += " Colour shows the status. Choose a node to see its details and its neighbours."
	return section
}

// nodeSection has a row for each address, where the overlay has a dot for each servent.
func (o *output) nodeSection(drawn []uint32) page.Section {
	g, attributes := o.graph(), o.attributes(o.sorted)
	if o.servents.Len() < len(o.sorted) {
		attributes = append(attributes, graph.Attribute{Name: "same_as", Text: func(rank uint32) string { return spell(o.sameAs(o.sorted[rank])) }})
	}
	if o.hasHeaders {
		attributes = append(attributes, graph.Attribute{Name: "headers", Text: func(rank uint32) string { return headersCell(o.headers(o.sorted[rank])) }})
	}
	attributes = slices.Insert(attributes, 0, graph.Attribute{Name: "links", Number: func(rank uint32) (float64, bool) {
		return float64(len(g.Neighbours(o.vertex(o.sorted[rank])))), true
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
		Headings: []string{"address"}, Search: true, OpensNodes: true,
		Aliases: []string{"hostname"}, Filters: []string{"status", "reason", "role", "agent", "country"},
	}
	for _, a := range attributes {
		if a.Number != nil {
			a.Name = ">" + a.Name
		}
		table.Headings = append(table.Headings, a.Name)
	}
	for _, rank := range ranks {
		table.Rows = append(table.Rows, append([]string{o.index.Addr(o.sorted[rank]).String()}, values(attributes, rank)...))
	}
	section := page.Section{Title: "Nodes", Caption: "Every address.", Wide: true, Content: table}
	if len(ranks) < len(o.sorted) {
		section.Caption = fmt.Sprintf("A sample of %s out of %s: those that are drawn, and others evenly spaced by address. The other formats hold them all.",
			text.Count(len(ranks)), text.Plural(len(o.sorted), "node"))
	}
	if len(drawn) > 0 {
		section.Caption += " A row opens its node in the graph."
	}
	return section
}

// tableRanks returns the nodes that get a row, in order: all that are drawn, and as many others as fit.
func (o *output) tableRanks(drawn []uint32) (ranks []uint32) {
	for _, v := range drawn {
		ranks = append(ranks, o.rank(o.mains()[v]))
	}
	var others []uint32
	for rank := range uint32(len(o.sorted)) {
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
