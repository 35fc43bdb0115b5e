package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// charts returns an SVG file for each chart that has figures.
func (r *record) charts() (files []file) {
	if g := r.headline(); g != nil {
		sheet := r.sheet([]*group{g}, "Crawling with "+text.Plural(g.Sockets, "socket")+" waiting", text.Plural(g.Nodes, "node")+"; lower is better")
		sheet.Panels = []page.Panel{
			{Title: "CPU per node", Bars: page.Bars{Rows: g.bars(CPUPerNode, " µs")}},
			{Title: "Peak memory", Bars: page.Bars{Rows: g.bars(PeakMemory, " MB")}},
		}
		files = append(files, file{headlineFile, sheet.Write})
	}
	if len(r.Groups) > 1 {
		files = append(files,
			file{cpuFile, r.sweepSheet(CPUPerNode, "CPU per node", "Microseconds, user and kernel; lower is better").Write},
			file{memoryFile, r.sweepSheet(PeakMemory, "Peak memory", "Megabytes resident; lower is better").Write},
			file{rateFile, r.sweepSheet(DiscoveredRate, "Nodes discovered a second", "Higher is better").Write})
	}
	return files
}

// headline returns the group that best compares the engines, if there is one.
func (r *record) headline() *group {
	if r.Preset != sweep && len(r.Groups) > 0 && len(r.Groups[0].Rows) > 1 {
		return r.Groups[0]
	}
	return commonStep(r.named(sweep))
}

// sheet returns an empty sheet that says how the groups were measured.
func (r *record) sheet(groups []*group, title, caption string) *page.Sheet {
	sheet := &page.Sheet{
		Title:    title,
		Subtitle: fmt.Sprintf("%s. Simulated network on loopback, %s.", caption, r.method()),
		Footer:   [2]string{1: r.Hardware.String()},
	}
	var rows []*row
	for _, g := range groups {
		rows = append(rows, g.Rows...)
	}
	var marks []string
	if slices.ContainsFunc(rows, func(row *row) bool { return row.faults() > 0 }) {
		marks = append(marks, "* a run crashed or was wrong")
	}
	if slices.ContainsFunc(rows, (*row).fellShort) {
		marks = append(marks, "† never held that many sockets")
	}
	sheet.Note = strings.Join(marks, "; ")
	return sheet
}

// sweepSheet shows a metric at each socket budget.
func (r *record) sweepSheet(m Metric, title, caption string) *page.Sheet {
	sheet := r.sheet(r.Groups, title+", by socket budget", caption)
	panel := page.Panel{Title: r.Groups[0].network()}
	for _, g := range r.Groups {
		bars := g.bars(m, "")
		bars[0].Heading = text.Plural(g.Sockets, "socket")
		panel.Bars.Rows = append(panel.Bars.Rows, bars...)
	}
	sheet.Panels = []page.Panel{panel}
	return sheet
}

// network says how the nodes behave.
func (s Scenario) network() string {
	if s.Name == sweep {
		return fmt.Sprintf("nodes that answer after %v", s.delay)
	}
	return s.Profile + " profile"
}

// bars returns the median and range of each contender.
func (g *group) bars(m Metric, unit string) (bars []page.Bar) {
	for _, row := range g.Rows {
		bar := page.Bar{Label: row.Name, Colour: colourOf(row.Name), Text: "no result"}
		if figure, ok := row.Figures[m]; ok {
			bar.Value, bar.Low, bar.High = figure.Median, figure.Min, figure.Max
			bar.Text = text.Number(figure.Median) + unit
		}
		if row.faults() > 0 {
			bar.Text += " *"
		}
		if row.fellShort() {
			bar.Text += " †"
		}
		bars = append(bars, bar)
	}
	return bars
}

// fellShort reports whether a row that has figures never reached its socket count.
func (r *row) fellShort() bool { return len(r.Figures) > 0 && !r.Reached }

// colourOf gives a contender the same colour in every chart.
func colourOf(name string) int {
	if colour, ok := map[string]int{reactor: page.Blue, goroutine: page.Orange, thread: page.Pink, other: page.Green}[name]; ok {
		return colour
	}
	return page.Grey
}
