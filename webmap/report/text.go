package report

import (
	"bufio"
	"fmt"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// writeText ends with the summary, which is then what a terminal shows.
func (r *Report) writeText(w *bufio.Writer) {
	if !r.options.Summary {
		table := text.NewTable("DOMAIN", "STATUS", ">PAGES", ">IN", ">OUT", "DETAIL")
		for v, d := range r.domains {
			table.Row(d.Name, string(d.Status), text.Count(d.Pages), text.Count(r.in[v]), text.Count(r.out[v]), d.Detail)
		}
		fmt.Fprintln(w, table)
	}
	s := &r.Summary
	if s.Links > 0 && len(s.ByInLinks) > 0 {
		table := text.NewTable(">IN-LINKS", "MOST LINKED TO", ">PAGERANK", "HIGHEST RANKED")
		for i, linked := range s.ByInLinks {
			table.Row(text.Count(linked.InLinks), string(linked.Name), percentage(s.ByPageRank[i].PageRank), string(s.ByPageRank[i].Name))
		}
		fmt.Fprintln(w, table)
	}
	table := text.NewTable(">DOMAINS", ">SHARE", "STATUS")
	for _, status := range s.statuses() {
		table.Row(text.Count(s.Statuses[status]), s.share(status), string(status))
	}
	fmt.Fprintln(w, table)
	fmt.Fprintf(w, "Mapped %s and %s from %s in %s s.\n",
		text.Plural(s.Domains, "domain"), text.Plural(s.Links, "link"), text.Plural(s.Pages, "page"), text.Number(s.Seconds))
	if s.GoneLinks > 0 {
		fmt.Fprintf(w, "Gone since an earlier scan: %s.\n", text.Plural(s.GoneLinks, "link"))
	}
	fmt.Fprintf(w, "Stage: %s (%s).\n", s.Stage, s.stageMeaning())
	for _, note := range s.Notes {
		fmt.Fprintln(w, note)
	}
}

// percentage shows a rank, which is too small for text.Percent in a large map.
func percentage(rank float64) string { return fmt.Sprintf("%.3f%%", 100*rank) }
