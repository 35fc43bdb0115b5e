package bench

import (
	"fmt"
	"io"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

const lineWidth = 80

// WriteText writes what the benchmark shows, and the table of its rows.
func (r *Results) WriteText(w io.Writer) error { return r.record.page().WriteText(w) }

// WriteHTML writes the same as one page that works offline, with a curve for each figure by sockets.
func (r *Results) WriteHTML(w io.Writer) error { return r.record.page().Write(w) }

func (r *record) page() *page.Page {
	p := &page.Page{
		Warning:   r.Warning,
		Title:     fmt.Sprintf("The %s benchmark", r.Preset),
		Subtitle:  fmt.Sprintf("A simulated network on loopback: %s. Measured with %s.", r.method(), r.machine()),
		Notes:     faults(r.Groups),
		TextWidth: lineWidth,
	}
	for _, note := range r.Notes {
		p.Notes = append(p.Notes, "Note: "+note+".")
	}
	if len(r.Groups) == 0 {
		p.Subtitle = "Nothing was measured."
		return p
	}
	p.Sections = []page.Section{{Title: "Findings", Wide: true, Content: page.Sentences(r.Findings)}}
	if steps := r.named(sweep); len(steps) > 0 {
		p.Title = "How this machine scales with sockets"
		p.Subtitle = fmt.Sprintf("Simulated loopback %s: %s. Measured with %s.", steps[0].network(), r.method(), r.machine())
		p.Sections = append(p.Sections,
			r.chart("Speed", steps, DiscoveredRate, "nodes a second"),
			r.chart("The slowest visits", steps, latencyP99, "p99 ms"),
			r.chart("The cost of a node", steps, CPUPerNode, "CPU µs a node"),
			r.chart("Context switches", steps, switchesPerNode, "switches a node"),
			r.chart("The process's memory", steps, PeakMemory, "peak resident MB"),
			r.chart("The kernel's memory", steps, kernelMemory, "MB while every socket waits"),
			r.chart("Sockets held", steps, peakSockets, "most open at once, by the kernel's count"))
	}
	p.Sections = append(p.Sections, r.speedTable(), r.costTable())
	return p
}

// chart shows the curves of one figure, with what they rest on.
func (r *record) chart(title string, steps []*group, m Metric, label string) page.Section {
	fewest, most := steps[0].Nodes, steps[0].Nodes
	for _, g := range steps {
		fewest, most = min(fewest, g.Nodes), max(most, g.Nodes)
	}
	section := page.Section{
		Title: title, Caption: r.Warning, Content: curves(steps, m, label),
		Base:        "crawls of " + text.Plural(most, "simulated node"),
		Approximate: "runs vary, and each mark is the median of " + text.Count(r.Repeats),
	}
	if fewest < most {
		section.Base = fmt.Sprintf("crawls of %s to %s simulated nodes", text.Count(fewest), text.Count(most))
	}
	if r.Repeats == 1 {
		section.Approximate = "runs vary, and each mark is a single one"
	}
	return section
}

// curves plots each contender's medians against the sockets that it was given.
func curves(steps []*group, m Metric, label string) page.Lines {
	lines := page.Lines{XLabel: "sockets", YLabel: label, LogX: true, Marks: true}
	for _, name := range contenders(steps) {
		curve := page.Series{Name: name}
		for _, g := range steps {
			if figure, ok := g.row(name).Figures[m]; ok {
				curve.Points = append(curve.Points, [2]float64{float64(g.Sockets), figure.Median})
			}
		}
		lines.Series = append(lines.Series, curve)
		lines.Colours = append(lines.Colours, colourOf(name))
	}
	return lines
}
