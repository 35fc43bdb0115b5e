package bench

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

func (r *record) method() string {
	if r.Repeats == 1 {
		return "one run each"
	}
	return fmt.Sprintf("median and range of %d runs", r.Repeats)
}

// speedTable says how fast each row went, and why no faster.
func (r *record) speedTable() page.Section {
	legend := []string{"p50 and p99 are the time of a visit that was answered. A row limited by sockets would go faster with more."}
	if slices.ContainsFunc(rowsOf(r.Groups), (*row).fellShort) {
		legend = slices.Insert(legend, 0, "* never reached its socket count.")
	}
	if r.against() != "" {
		legend = append(legend, fmt.Sprintf("The engine called %s is the reactor of %s, version %s.", other, filepath.Base(r.against()), r.OtherVersion))
	}
	if r.Repeats == 1 {
		legend = append(legend, "One run cannot tell a difference from a tie.")
	} else {
		legend = append(legend, "± is half the range. Figures whose ranges overlap are a tie.")
	}
	return r.table("The speed of each row", legend,
		[]column{{">open", openCell}},
		withSpread(">nodes/s", DiscoveredRate, text.Number),
		withSpread(">p50 ms", latencyP50, text.Number),
		withSpread(">p99 ms", latencyP99, text.Number),
		[]column{{"limit", limitCell}})
}

// costTable says what each row took of the processor and of memory.
func (r *record) costTable() page.Section {
	legend := []string{"CPU and context switches are for one node, and include the start of the process, which weighs on small rows."}
	if slices.ContainsFunc(rowsOf(r.Groups), (*row).weighed) {
		legend = append(legend, "MB is the process's peak resident size, and kernel is the MB that the kernel holds besides.", kernelMethod)
	} else {
		legend = append(legend, "MB is the process's peak resident size, without the kernel's memory.")
	}
	return r.table("The cost of each row", legend,
		withSpread(">CPU µs", CPUPerNode, text.Number),
		withSpread(">switches", switchesPerNode, text.Number),
		withSpread(">MB", PeakMemory, whole),
		withSpread(">kernel", kernelMemory, whole),
		[]column{{">threads", medianCell(peakThreads, whole)}})
}

func (r *record) table(title string, legend []string, figures ...[]column) page.Section {
	columns := slices.Concat(figures...)
	apart := []column{{">sockets", socketsCell}, {"engine", engineCell}}
	// It takes both to name a row, and a page pins only its first column.
	joined := []column{{">sockets, engine", func(g *group, r *row) string { return socketsCell(g, r) + " " + engineCell(g, r) }}}
	return page.Section{
		Title: title, Caption: strings.Join(legend, " "), Wide: true, PageOnly: r.Preset == snapshot,
		Content: tabulate(append(joined, columns...), r.Groups, "-"), InText: tabulate(append(apart, columns...), r.Groups, "-"),
	}
}

// withSpread returns the columns of a figure's median, and of half its range.
func withSpread(heading string, m Metric, format func(float64) string) []column {
	return []column{{heading, medianCell(m, format)}, {">±", func(_ *group, r *row) string {
		if figure := r.Figures[m]; figure.Min < figure.Max && figure.Median > 0 {
			return percentage((figure.Max - figure.Min) / 2 / figure.Median)
		}
		return ""
	}}}
}

type column struct {
	heading string
	cell    func(*group, *row) string // empty if there is no figure
}

func whole(x float64) string { return text.Count(int(x + 0.5)) }

func percentage(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func socketsCell(g *group, _ *row) string { return text.Count(g.Sockets) }

func engineCell(_ *group, r *row) string {
	if r.faults() > 0 {
		return r.Name + "!"
	}
	return r.Name
}

func limitCell(_ *group, r *row) string { return string(r.Limit) }

func figureCell(m Metric, format func(Spread) string) func(*group, *row) string {
	return func(_ *group, r *row) string {
		if figure, ok := r.Figures[m]; ok {
			return format(figure)
		}
		return ""
	}
}

func medianCell(m Metric, format func(float64) string) func(*group, *row) string {
	return figureCell(m, func(s Spread) string { return format(s.Median) })
}

func openCell(g *group, r *row) string {
	cell := medianCell(peakSockets, whole)(g, r)
	if cell != "" && !r.Reached {
		return "*" + cell
	}
	return cell
}

// tabulate lays out the groups' rows, without the columns that none fills.
func tabulate(columns []column, groups []*group, blank string) page.Table {
	shown := slices.DeleteFunc(columns, func(c column) bool {
		return !slices.ContainsFunc(groups, func(g *group) bool {
			return slices.ContainsFunc(g.Rows, func(r *row) bool { return c.cell(g, r) != "" })
		})
	})
	var table page.Table
	for _, c := range shown {
		table.Headings = append(table.Headings, c.heading)
	}
	for _, g := range groups {
		for _, r := range g.Rows {
			var cells []string
			for _, c := range shown {
				cells = append(cells, cmp.Or(c.cell(g, r), blank))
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
