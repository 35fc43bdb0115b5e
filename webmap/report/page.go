package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/graph"
	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/store"
)

// What a page holds at most, so that a browser can open a map of any size.
const (
	maxDrawn  = 3000
	maxListed = 5000

	curvePoints   = 200
	noveltyPoints = 50
)

// WritePage writes the HTML format, with a choice of its own for Options.Summary.
func (r *Report) WritePage(w io.Writer, summary bool) error {
	own := *r
	own.options.Summary = summary
	return own.Write(w, HTML)
}

// overview is the part of the report that the text and the HTML share.
func (r *Report) overview() *page.Page {
	s := &r.Summary
	p := &page.Page{
		Title: "A map of the web", Subtitle: "Which domains link to which, by netcrawl", Notes: s.Notes,
		Figures: []page.Figure{
			{Label: "Domains", Value: text.Count(s.Domains), Detail: text.Count(s.Statuses[webmap.Indexed]) + " indexed"},
			{Label: "Links", Value: text.Count(s.Links), Detail: "from one domain to another"},
			{Label: "Pages", Value: text.Count(s.Pages), Detail: "read in " + text.Number(s.Seconds) + " s"},
			{Label: "Stage", Value: string(s.Stage), Detail: s.stageMeaning()},
		},
	}
	if s.GoneLinks > 0 {
		p.Figures = append(p.Figures, page.Figure{Label: "Links gone", Value: text.Count(s.GoneLinks), Detail: "since an earlier scan"})
	}
	if s.Links > 0 {
		p.Sections = s.rankSections()
	}
	p.Sections = append(p.Sections, s.statusSection())
	return p
}

// writeText lists every domain before the overview, which is then what a terminal shows.
func (r *Report) writeText(w io.Writer) error {
	if !r.options.Summary {
		table := text.NewTable("DOMAIN", "STATUS", ">PAGES", ">IN", ">OUT", "DETAIL")
		for v, d := range r.domains {
			table.Row(d.Name, string(d.Status), text.Count(d.Pages), text.Count(r.in[v]), text.Count(r.out[v]), d.Detail)
		}
		if _, err := fmt.Fprintln(w, table); err != nil {
			return err
		}
	}
	return r.overview().WriteText(w)
}

// page adds to the overview what only a browser shows.
func (r *Report) page() *page.Page {
	p := r.overview()
	if err := r.Failure(); err != nil && r.Summary.Ended != store.Unfinished {
		p.Failure = err.Error()
	}
	if r.isUnreal() {
		p.Title += " under .test" // which a saved chart carries
		p.Notes = append([]string{unrealNote}, p.Notes...)
	}
	var sections []page.Section
	drawn := r.sample()
	if r.options.Summary {
		p.Notes = append([]string{"--summary left out the table of domains. The figures and charts still count every domain."}, p.Notes...)
	} else {
		sections = append(sections, r.listSection(drawn))
	}
	if r.Summary.Links > 0 {
		sections = slices.Concat([]page.Section{r.mapSection(drawn)}, sections, []page.Section{r.growthSection(), r.noveltySection()})
	}
	p.Sections = append(sections, p.Sections...)
	return p
}

// percentage shows a rank, which is too small for text.Percent in a large map.
func percentage(rank float64) string { return fmt.Sprintf("%.3f%%", 100*rank) }

const unrealNote = "This is not the real web: every domain is under .test, as in the one that netcrawl simulates."

func (r *Report) isUnreal() bool {
	isReal := func(d store.Domain) bool { return !strings.HasSuffix(d.Name, ".test") }
	return len(r.domains) > 0 && !slices.ContainsFunc(r.domains, isReal)
}

func (s *Summary) base() string {
	return text.Plural(s.Domains, "domain") + " and " + text.Plural(s.Links, "link")
}

func (s *Summary) rankSections() []page.Section {
	var linked, ranked page.Bars
	for i, d := range s.ByInLinks {
		linked.Rows = append(linked.Rows, page.Bar{Label: string(d.Name), Value: float64(d.InLinks), Text: text.Count(d.InLinks)})
		d = s.ByPageRank[i]
		ranked.Rows = append(ranked.Rows, page.Bar{Label: string(d.Name), Value: d.PageRank, Text: percentage(d.PageRank)})
	}
	return []page.Section{
		{Title: "Most linked to", Caption: "By the number of other domains that link there.", Base: s.base(), Content: linked},
		{
			Title: "Highest PageRank", Caption: "The share of its time that a random reader spends there.", Content: ranked,
			Base: s.base(), Approximate: "ranks are found by iteration, and rounded",
		},
	}
}

func (s *Summary) statusSection() page.Section {
	var statuses page.Bars
	for _, status := range s.statuses() {
		statuses.Rows = append(statuses.Rows, page.Counted(string(status), s.Statuses[status], s.Domains))
	}
	return page.Section{Title: "Statuses", Caption: "How the latest scan of each domain ended.", Base: text.Plural(s.Domains, "domain"), Content: statuses}
}

// sample returns the domains that are drawn, in order.
func (r *Report) sample() []uint32 {
	return graph.New(len(r.domains), func(yield func(a, b uint32) bool) {
		for _, link := range r.links {
			if !yield(link.From, link.To) {
				return
			}
		}
	}).Sample(maxDrawn)
}

func (r *Report) mapSection(drawn []uint32) page.Section {
	network := page.Network{Directed: true, Unit: "domain", Total: len(r.domains), Fields: []string{"Status", "Detail", "Pages", "In-links", "Out-links", "PageRank"}}
	for _, v := range drawn {
		network.Nodes = append(network.Nodes, page.Node{
			Label: r.domains[v].Name, Weight: float64(r.in[v]), Values: r.cells(v), Links: r.out[v], InLinks: r.in[v],
		})
	}
	for _, link := range r.links {
		from, hasFrom := slices.BinarySearch(drawn, link.From)
		to, hasTo := slices.BinarySearch(drawn, link.To)
		if hasFrom && hasTo {
			network.Edges = append(network.Edges, [2]uint32{uint32(from), uint32(to)})
		}
	}
	colour(&network)
	section := page.Section{Title: "The map", Caption: "Every domain and link.", Base: r.Summary.base(), Content: network}
	if len(drawn) < len(r.domains) {
		section.Approximate = "only a sample around the biggest hub is drawn"
		section.Caption = fmt.Sprintf("A sample: %s of %s domains, and the %s between them.",
			text.Count(len(drawn)), text.Count(len(r.domains)), text.Plural(len(network.Edges), "link"))
	}
	section.Caption += " Size shows in-links. A colour is a cluster of domains that link mostly to each other, named after its hub."
	return section
}

// colour gives a group to each of the largest clusters, and one to the rest.
func colour(network *page.Network) {
	colours := []int{page.Orange, page.Green, page.Pink, page.Sky, page.Red, page.Yellow} // blue is the other charts'
	nodes := network.Nodes
	cluster := clusters(len(nodes), network.Edges)
	sizes, hubs := make([]int, len(nodes)), make([]int, len(nodes))
	for v, c := range cluster {
		sizes[c]++
		if sizes[c] == 1 || nodes[v].Weight > nodes[hubs[c]].Weight {
			hubs[c] = v
		}
	}
	largest := slices.DeleteFunc(top(sizes, len(colours)), func(c uint32) bool { return sizes[c] < 2 })
	network.Colours = slices.Concat(colours[:len(largest)], []int{page.Grey})
	for _, c := range largest {
		network.Groups = append(network.Groups, "around "+nodes[hubs[c]].Label)
	}
	for v, c := range cluster {
		nodes[v].Group = slices.Index(largest, c)
		if nodes[v].Group < 0 {
			nodes[v].Group = len(largest)
			network.Groups = append(network.Groups[:len(largest)], "others")
		}
	}
}

func (r *Report) growthSection() page.Section {
	// The domains that no scan found are the ones that the user typed.
	known := len(r.domains)
	for _, scan := range r.scans {
		known -= scan.New
	}
	var (
		found, queued = page.Series{Name: "known"}, page.Series{Name: "queued"}
		read          int
		caption       = "Domains as the map grew."
		reached       = map[store.Stage]bool{store.Growth: true}
	)
	plot := func(x int) {
		found.Points = append(found.Points, [2]float64{float64(x), float64(known)})
		queued.Points = append(queued.Points, [2]float64{float64(x), float64(max(known-read, 0))})
	}
	plot(0)
	step := len(r.scans)/curvePoints + 1
	for i, scan := range r.scans {
		known += scan.New
		if scan.Stage != store.Rescanning {
			read++
		}
		if !reached[scan.Stage] {
			reached[scan.Stage] = true
			caption += fmt.Sprintf(" It first reached %s at scan %s.", scan.Stage, text.Count(i+1))
		}
		if (i+1)%step == 0 || i+1 == len(r.scans) {
			plot(i + 1)
		}
	}
	section := page.Section{
		Title: "Growth", Caption: caption, Base: text.Plural(len(r.scans), "scan"),
		Content: page.Lines{XLabel: "scans", YLabel: "domains", Series: []page.Series{found, queued}},
	}
	if step > 1 {
		section.Approximate = "there is one point for every " + text.Plural(step, "scan")
	}
	return section
}

func (r *Report) noveltySection() page.Section {
	share, scans := page.Series{Name: "new"}, 0
	step := len(r.scans)/noveltyPoints + 1
	for span := range slices.Chunk(r.scans, step) {
		fresh, all := 0, 0
		for _, scan := range span {
			fresh += scan.New
			all += scan.New + scan.Known
		}
		scans += len(span)
		if all > 0 {
			share.Points = append(share.Points, [2]float64{float64(scans), 100 * text.Ratio(fresh, all)})
		}
	}
	return page.Section{
		Title: "New against known", Caption: "The links that led to a new domain. Under half, a map is saturating.",
		Base:    fmt.Sprintf("the links found by %s, %s to a point", text.Plural(len(r.scans), "scan"), text.Count(step)),
		Content: page.Lines{XLabel: "scans", YLabel: "% of links", Series: []page.Series{share}},
	}
}

func (r *Report) listSection(drawn []uint32) page.Section {
	table := page.Table{
		Headings: []string{"Domain", "Status", "Detail", ">Pages", ">In-links", ">Out-links", ">PageRank"},
		Search:   true, Filters: []string{"Status"}, OpensNodes: true, Unit: "domain",
	}
	undrawn := map[uint32][]page.Links{}
	for _, v := range top(r.rank, maxListed) {
		table.Rows = append(table.Rows, append([]string{r.domains[v].Name}, r.cells(v)...))
		if _, isDrawn := slices.BinarySearch(drawn, v); !isDrawn {
			undrawn[v] = []page.Links{{Title: "Links to"}, {Title: "Linked from"}}
		}
		table.Links = append(table.Links, undrawn[v])
	}
	for _, link := range r.links {
		if links := undrawn[link.From]; links != nil {
			links[0].Add(r.domains[link.To].Name)
		}
		if links := undrawn[link.To]; links != nil {
			links[1].Add(r.domains[link.From].Name)
		}
	}
	section := page.Section{Title: "Domains", Caption: "All of them, by PageRank.", Wide: true, Content: table}
	if len(table.Rows) < len(r.domains) {
		section.Caption = fmt.Sprintf("The %s of %s with the highest PageRank. The JSON and CSV reports have all.", text.Count(maxListed), text.Count(len(r.domains)))
	}
	return section
}

func (r *Report) cells(v uint32) []string {
	d := &r.domains[v]
	return []string{string(d.Status), d.Detail, text.Count(d.Pages), text.Count(r.in[v]), text.Count(r.out[v]), percentage(r.rank[v])}
}
