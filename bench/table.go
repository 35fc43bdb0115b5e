package bench

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

func (r *record) method() string {
	if r.Repeats == 1 {
		return "one run each"
	}
	return fmt.Sprintf("median and range of %d runs", r.Repeats)
}

func (r *record) sweepLegend() string {
	legend := "CPU is for one node, and includes the start of the process, which weighs on small rows. " +
		"MB is peak resident size, without the kernel's memory. A row limited by sockets would go faster with more."
	if program := r.Groups[0].row(other).Program; program != "" {
		legend += fmt.Sprintf(" The engine called %s is the reactor of %s.", other, text.Terminal(filepath.Base(program)))
	}
	if r.Repeats == 1 {
		legend += " One run cannot tell a difference from a tie."
	} else {
		legend += " ± is half the range of CPU. Figures whose ranges overlap are a tie."
	}
	if slices.ContainsFunc(r.Groups, func(g *group) bool { return slices.ContainsFunc(g.Rows, (*row).fellShort) }) {
		legend = "* never reached its socket count. " + legend
	}
	return legend
}

func sweepColumns() []column {
	return []column{
		{">sockets", socketsCell},
		{"engine", func(_ *group, r *row) string {
			if r.faults() > 0 {
				return r.Name + "!"
			}
			return r.Name
		}},
		{">open", openCell},
		{">nodes/s", medianCell(DiscoveredRate, text.Number)},
		{">CPU µs", medianCell(CPUPerNode, text.Number)},
		{">±", func(_ *group, r *row) string {
			if cpu := r.Figures[CPUPerNode]; cpu.Min < cpu.Max {
				return percentage((cpu.Max - cpu.Min) / 2 / cpu.Median)
			}
			return ""
		}},
		{">MB", medianCell(PeakMemory, whole)},
		{">threads", medianCell(peakThreads, whole)},
		{"limit", func(_ *group, r *row) string { return string(r.Limit) }},
	}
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
func tabulate(columns []column, groups []*group) page.Table {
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
