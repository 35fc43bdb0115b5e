package report

import (
	"bufio"
	"encoding/csv"
	"strconv"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// writeCSV writes one table: the domains, or else the summary.
func (r *Report) writeCSV(out *bufio.Writer) {
	w := csv.NewWriter(out)
	defer w.Flush()
	if r.options.Summary {
		_ = w.WriteAll(r.Summary.records())
		return
	}
	_ = w.Write([]string{"name", "status", "detail", "pages", "in_links", "out_links", "pagerank", "links_to"})
	links := r.links
	for v, d := range r.domains {
		targets := make([]string, r.out[v])
		for i := range targets {
			targets[i] = r.domains[links[i].To].Name
		}
		links = links[len(targets):]
		_ = w.Write([]string{
			text.Cell(d.Name), text.Cell(string(d.Status)), text.Cell(d.Detail), strconv.Itoa(d.Pages), strconv.Itoa(r.in[v]), strconv.Itoa(r.out[v]),
			strconv.FormatFloat(r.rank[v], 'g', 6, 64), text.Cell(strings.Join(targets, " ")),
		})
	}
}

func (s *Summary) records() [][]string {
	records := [][]string{
		{"figure", "value"},
		{"stage", string(s.Stage)},
		{"ended", string(s.Ended)},
		{"seconds", strconv.FormatFloat(s.Seconds, 'f', 3, 64)},
		{"domains", strconv.Itoa(s.Domains)},
		{"links", strconv.Itoa(s.Links)},
		{"gone_links", strconv.Itoa(s.GoneLinks)},
		{"pages", strconv.Itoa(s.Pages)},
		{"cut_short", strconv.Itoa(s.CutShort)},
	}
	for _, status := range s.statuses() {
		records = append(records, []string{"statuses." + string(status), strconv.Itoa(s.Statuses[status])})
	}
	return records
}
