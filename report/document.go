package report

import (
	"io"
	"net/netip"
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/report/internal/document"
	"github.com/netcrawl/netcrawl/report/internal/rows"
)

// document returns the crawl as the text and the page tell it.
func (c *Crawl) document(s *Summary) document.Crawl {
	d := document.Crawl{
		Findings: &s.Findings, Simulated: s.Simulated,
		Origin: s.Run.describe(c.options), Notes: s.Notes, Elapsed: c.Run.Elapsed,
	}
	if s.Run.Settings.Gnutella2() {
		d.Network = document.Gnutella2
	} else if !s.Run.Settings.Gnutella() {
		d.Network = s.Run.Settings.Network
	}
	return d
}

func (o *output) writeText() error {
	summary := o.summarizeMeanwhile()
	if !o.options.Summary && len(o.sorted) > 0 {
		o.table(o.sorted).WriteText(o.Writer, func(i int) netip.AddrPort { return o.index.Addr(o.sorted[i]) }, o.agents.names)
	}
	return o.document(<-summary).WriteText(o.Writer)
}

func (o *output) page() *page.Page {
	d := o.document(o.summarize(true))
	d.Failure = o.options.withhold(o.Failure())
	for i, note := range d.Notes {
		d.Notes[i] = o.options.withhold(note)
	}
	if o.options.Summary {
		d.Notes = slices.Insert(d.Notes, 0, o.Reword("Options.Summary left out the table of nodes, and every address. The figures and charts still count every node."))
	}
	overlay := document.Overlay{
		Graph: o.graph(), Servents: o.table(o.mains()), Nodes: o.table(o.sorted), Anonymous: o.options.Summary,
		Vertex: func(rank uint32) uint32 { return o.vertex(o.sorted[rank]) },
		Rank:   func(vertex uint32) uint32 { return o.rank(o.mains()[vertex]) },
	}
	if !d.HasRoles() {
		overlay.Servents, overlay.Nodes = overlay.Servents.Without(rows.Roles), overlay.Nodes.Without(rows.Roles)
	}
	return d.Page(overlay, o.visits())
}

// WriteBrief writes the headline figures in a dozen lines, for a person at a terminal. Its layout may change.
func (c *Crawl) WriteBrief(w io.Writer) error {
	s := c.Summary()
	if s.Ended == Finished && len(s.Outages) == 0 {
		s.Notes = nil // they are only advice, and the figures stand without them
	}
	return c.document(s).WriteBrief(w)
}
