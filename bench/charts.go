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
			{Title: "Peak memory, without the kernel's", Bars: page.Bars{Rows: g.bars(PeakMemory, " MB")}},
		}
		if !slices.ContainsFunc(g.Rows, func(row *row) bool { return len(row.Figures) > 0 && !row.weighed() }) {
			sheet.Panels[1] = page.Panel{Title: "Memory: the process's + the kernel's", Bars: page.Bars{Rows: g.memoryBars()}}
			sheet.Footer[0] += " The kernel's memory: sockets, epoll, threads and their stacks, page tables."
		}
		files = append(files, file{headlineFile, sheet.Write})
	}
	if len(r.Groups) > 1 {
		files = append(files,
			file{cpuFile, r.sweepSheet(CPUPerNode, "CPU per node", "Microseconds, user and kernel; lower is better").Write},
			file{memoryFile, r.sweepSheet(PeakMemory, "Peak memory", "Megabytes resident, without the kernel's; lower is better").Write},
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
		Warning:  r.Warning,
		Title:    title,
		Subtitle: fmt.Sprintf("%s. Simulated network on loopback, %s.", caption, r.method()),
		Footer:   [2]string{"netcrawl " + r.Version + ".", r.Hardware.String()},
	}
	rows := rowsOf(groups)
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
		bars = append(bars, row.bar(row.series(m), text.Number(row.median(m))+unit))
	}
	return bars
}

// memoryBars are as long as the process's memory and the kernel's together.
func (g *group) memoryBars() (bars []page.Bar) {
	for _, row := range g.Rows {
		both := row.series(PeakMemory).plus(row.series(kernelMemory))
		bars = append(bars, row.bar(both, fmt.Sprintf("%s + %s MB", whole(row.median(PeakMemory)), whole(row.median(kernelMemory)))))
	}
	return bars
}

func (r *row) bar(values Series, label string) page.Bar {
	bar := page.Bar{Label: r.Name, Colour: colourOf(r.Name), Text: "no result"}
	if figure, ok := values.Spread(); ok {
		bar.Value, bar.Low, bar.High, bar.Text = figure.Median, figure.Min, figure.Max, label
	}
	if r.faults() > 0 {
		bar.Text += " *"
	}
	if r.fellShort() {
		bar.Text += " †"
	}
	return bar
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
