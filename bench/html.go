package bench

import (
	"fmt"
	"io"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// WriteHTML writes one page that works offline, with a curve for each figure by sockets, and the tables.
func (r *Results) WriteHTML(w io.Writer) error {
	record := r.record
	p := page.Page{
		Title:    fmt.Sprintf("The %s benchmark", record.Preset),
		Subtitle: fmt.Sprintf("A simulated network on loopback: %s. %v.", record.method(), record.Hardware),
		Notes:    faults(record.Groups),
	}
	for _, note := range record.Notes {
		p.Notes = append(p.Notes, "Note: "+note+".")
	}
	if steps := record.named(sweep); len(steps) > 0 {
		p.Title = "How this machine scales with sockets"
		p.Subtitle = fmt.Sprintf("%s %v.", record.sweepMethod(), record.Hardware)
		p.Sections = record.sweepSections(steps)
	} else {
		p.Sections = []page.Section{
			{Title: "Findings", Caption: strings.Join(record.Findings, " "), Wide: true, Content: page.Table(tabulate(sweepColumns(), record.Groups))},
		}
	}
	return p.Write(w)
}

func (r *record) sweepSections(steps []*group) []page.Section {
	a := r.answer()
	chart := func(title, caption string, m Metric, label string) page.Section {
		section := r.chart(title, steps, m, label)
		section.Caption = caption
		return section
	}
	return []page.Section{
		{Title: "Where each engine stops", Caption: strings.Join(a.scaling, " "), Wide: true},
		chart("Speed", a.speed, DiscoveredRate, "nodes a second"),
		chart("The cost of a node", a.node, CPUPerNode, "CPU µs a node"),
		chart("The cost of a socket", a.socket, PeakMemory, "peak resident MB"),
		chart("Sockets held", "The most that were open at once, as the kernel counted them.", peakSockets, "sockets open"),
		{Title: "Every row", Caption: r.sweepLegend(), Wide: true, Content: page.Table(tabulate(sweepColumns(), steps))},
	}
}

// chart shows the curves of one figure, with what they rest on.
func (r *record) chart(title string, steps []*group, m Metric, label string) page.Section {
	fewest, most := steps[0].Nodes, steps[0].Nodes
	for _, g := range steps {
		fewest, most = min(fewest, g.Nodes), max(most, g.Nodes)
	}
	section := page.Section{
		Title: title, Content: curves(steps, m, label),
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
