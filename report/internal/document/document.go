// Package document lays a crawl's findings out once, to be written as text or as a page.
package document

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/stats"
)

// Crawl is what a report tells of. Its sentences are ready to be shown.
type Crawl struct {
	*stats.Findings
	Network   string // "" for Gnutella
	Simulated bool
	Origin    []string // when, from where and how
	Notes     []string
	Failure   string
	Elapsed   time.Duration
}

// WriteText writes the report for a terminal.
func (c Crawl) WriteText(w io.Writer) error {
	p := page.Page{Sections: append(c.sections(), textOnly(page.Sentences(c.Origin))), Notes: c.notes()}
	return p.WriteText(w)
}

// Page returns the same report, led by the overlay and its discovery.
func (c Crawl) Page(overlay Overlay, visits iter.Seq[Visit]) *page.Page {
	overlay.hub = c.hub()
	p := &page.Page{Title: cmp.Or(c.Network, "Gnutella") + " crawl", Failure: c.Failure, Figures: c.figures(), Notes: c.notes()}
	p.Subtitle = strings.Join(append(c.Origin, fmt.Sprintf("Took %v.", c.Elapsed.Round(100*time.Millisecond))), " ")
	if c.Simulated {
		p.Title = "Simulated " + p.Title
	}
	if c.Discovered > 0 {
		p.Parts = c.statusParts()
		p.Sections = slices.Concat(overlay.sections(c.member()), []page.Section{c.discoverySection(visits)}, c.sections())
	}
	return p
}

func (c Crawl) notes() []string {
	if !c.Simulated {
		return c.Notes
	}
	return append([]string{"This network was simulated. Nothing here describes the real " + cmp.Or(c.Network, "Gnutella") + " network."}, c.Notes...)
}

// sections returns what both the text and the page have. The figures that the classic form requires come first, in its order.
func (c Crawl) sections() []page.Section {
	return slices.Concat(
		[]page.Section{c.statusSection()}, leadingFileSections(c.Files),
		[]page.Section{textOnly(append(c.totals(), fileTotals(c.Files)...)), c.agentSection()},
		c.serventSections(), c.topologySections(), fileSections(c.Files), c.placeSections())
}

// textOnly is for what the page shows in another way.
func textOnly(content page.Legible) page.Section {
	return page.Section{Content: page.Sentences{}, InText: content}
}

// Gnutella2 is that network's name in [Crawl.Network].
const Gnutella2 = "Gnutella2"

// HasRoles reports whether the network is one whose roles and vendors are known.
func (c Crawl) HasRoles() bool { return c.Network == "" || c.Network == Gnutella2 }

// hub returns the network's word for a node that carries leaves.
func (c Crawl) hub() string {
	if c.Network == Gnutella2 {
		return "hub"
	}
	return "ultrapeer"
}

// member returns the word for one who may have two addresses.
func (c Crawl) member() string {
	if c.HasRoles() {
		return "servent"
	}
	return "node"
}

func (c Crawl) totals() page.Sentences {
	answered := text.Count(c.Answered) + " answered"
	if byUDP := c.Transports[node.UDP.String()]; byUDP > 0 {
		answered += " (" + text.Count(byUDP) + " by UDP)"
	}
	parts := []string{answered, text.Plural(c.DistinctIPs, "distinct IP")}
	if c.Servents < c.Discovered {
		parts = append(parts, text.Plural(c.Servents, c.member())+" ("+text.Count(c.Discovered-c.Servents)+" with two addresses)")
	}
	if c.HasRoles() {
		parts = append(parts, text.Plural(c.Ultrapeers, c.hub()))
	}
	if c.Links != nil {
		parts = append(parts, text.Plural(*c.Links, "link"))
	}
	return page.Sentences{
		fmt.Sprintf("Discovered %s in %s s: %s nodes/s", text.Plural(c.Discovered, "node"), text.Number(c.Seconds), text.Number(c.Rate)),
		strings.Join(parts, "; "),
	}
}

// figures leaves out those that the crawl found nothing for.
func (c Crawl) figures() []page.Figure {
	t := c.Topology
	figures := []page.Figure{
		{Label: "Nodes discovered", Value: text.Count(c.Discovered), Detail: "addresses, on " + text.Plural(c.DistinctIPs, "IP") + "; " + text.Number(c.Rate) + " a second"},
		{Label: "Answered", Value: text.Count(c.Answered), Detail: text.Percent(text.Ratio(c.Answered, c.Discovered)) + " of the addresses"},
	}
	if c.Answered == 0 {
		figures[0].Detail = "" // a bootstrap node is not discovered at any rate
	}
	if c.Servents < c.Discovered {
		figures = append(figures, page.Figure{
			Label: "Servents", Value: text.Count(c.Servents), Detail: text.Count(c.Discovered-c.Servents) + " with two addresses",
		})
	}
	if c.HasRoles() && c.Ultrapeers > 0 {
		label := strings.ToUpper(c.hub()[:1]) + c.hub()[1:] + "s"
		figures = append(figures, page.Figure{Label: label, Value: text.Count(c.Ultrapeers), Detail: "and " + leafCount(c.Leaves) + ", counting servents"})
	}
	if t.Links > 0 {
		paths := page.Figure{Label: "Mean path", Value: fmt.Sprintf("%.2f", t.Paths.Mean), Detail: fmt.Sprint("diameter ", t.Paths.Diameter)}
		if t.Paths.Sampled {
			paths.Detail = fmt.Sprint("sampled; diameter at least ", t.Paths.Diameter)
		}
		figures = append(figures, page.Figure{Label: "Links", Value: text.Count(t.Links), Detail: "between " + c.member() + "s, in " + text.Plural(t.Components, "component")}, paths)
	}
	if f := c.Files; f != nil && f.Nodes > 0 {
		figures = append(figures, page.Figure{
			Label: "Files listed", Value: text.Count(f.Count), Detail: roughBytes(f.Bytes) + " on " + text.Plural(f.Nodes, c.member()),
		})
	}
	return figures
}

// briefVendors is how many fit on one line.
const briefVendors = 3

// WriteBrief writes the headline figures and the notes in a dozen lines.
func (c Crawl) WriteBrief(w io.Writer) error {
	statuses := c.statusTable()
	statuses.Rows = slices.DeleteFunc(statuses.Rows, func(row []string) bool { return row[0][0] == ' ' || row[1] == "0" })
	var vendors []string
	for _, v := range c.Vendors[:min(len(c.Vendors), briefVendors)] {
		vendors = append(vendors, v.Vendor+" "+text.Percent(v.Share))
	}
	var last page.Sentences
	if c.HasRoles() && len(vendors) > 0 {
		last = append(last, "Commonest vendors: "+strings.Join(vendors, ", "))
	}
	if f := c.Files; f != nil && f.Nodes > 0 {
		last = append(last, listed(f))
	}
	p := page.Page{Sections: []page.Section{textOnly(c.totals()), textOnly(statuses), textOnly(append(last, c.Notes...))}}
	return p.WriteText(w)
}
