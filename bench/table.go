package bench

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// WriteText writes the sweep as one table and what follows from it, and the
// snapshot as sentences.
func (r *Results) WriteText(w io.Writer) error {
	var b strings.Builder
	if r.record.Preset == snapshot {
		r.record.writeSnapshot(&b)
	} else {
		r.record.writeSweep(&b)
	}
	for _, note := range r.record.Notes {
		fmt.Fprintf(&b, "\n%s", wrap("Note: "+note+"."))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// A grid is a table for the terminal or for the page.
type grid page.Table

func (g grid) String() string {
	table := text.NewTable(g.Headings...)
	for _, cells := range g.Rows {
		table.Row(cells...)
	}
	return table.String()
}

func (r *record) method() string {
	if r.Repeats == 1 {
		return "one run each"
	}
	return fmt.Sprintf("median and range of %d runs", r.Repeats)
}

type column struct {
	heading string
	cell    func(*group, *row) string // empty if there is no figure
}

func whole(x float64) string { return text.Count(int(x + 0.5)) }

func percentage(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func socketsCell(g *group, _ *row) string { return text.Count(g.Sockets) }

func medianCell(m Metric, format func(float64) string) func(*group, *row) string {
	return func(_ *group, r *row) string {
		if figure, ok := r.Figures[m]; ok {
			return format(figure.Median)
		}
		return ""
	}
}

func openCell(g *group, r *row) string {
	cell := medianCell(peakSockets, whole)(g, r)
	if cell != "" && !r.Reached {
		return "*" + cell
	}
	return cell
}

// tabulate lays out the groups' rows, without the columns that none fills.
func tabulate(columns []column, groups []*group) grid {
	shown := slices.DeleteFunc(columns, func(c column) bool {
		return !slices.ContainsFunc(groups, func(g *group) bool {
			return slices.ContainsFunc(g.Rows, func(r *row) bool { return c.cell(g, r) != "" })
		})
	})
	var table grid
	for _, c := range shown {
		table.Headings = append(table.Headings, c.heading)
	}
	for _, g := range groups {
		for _, r := range g.Rows {
			var cells []string
			for _, c := range shown {
				cells = append(cells, cmp.Or(c.cell(g, r), "-"))
			}
			table.Rows = append(table.Rows, cells)
		}
	}
	return table
}

// faults describes the runs that crashed or were wrong. Those of a row that say the same share a line.
func faults(groups []*group) (lines []string) {
	for _, g := range groups {
		for _, r := range g.Rows {
			for i, this := range r.Runs {
				same := func(that run) bool { return that.String() == this.String() }
				if !this.right() && slices.IndexFunc(r.Runs, same) == i {
					lines = append(lines, fmt.Sprintf("%v, %s, %d of %s: %s",
						g.Scenario, r.Name, r.count(same), text.Plural(len(r.Runs), "run"), text.Terminal(this.String())))
				}
			}
		}
	}
	return lines
}
