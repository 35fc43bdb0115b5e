package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

const lineWidth = 80

// writeSweep writes one table and the answer, within lineWidth.
func (r *record) writeSweep(b *strings.Builder) {
	if len(r.Groups) == 0 {
		b.WriteString("Nothing was measured.\n")
		return
	}
	b.WriteString(wrap(r.sweepMethod()) + wrap(r.Hardware.String()))
	fmt.Fprintf(b, "\n%v\n%s", tabulate(sweepColumns(), r.Groups), wrap(r.sweepLegend()))
	r.writeFindings(b)
}

func (r *record) writeFindings(b *strings.Builder) {
	for _, fault := range faults(r.Groups) {
		b.WriteString(wrap("! " + fault))
	}
	for _, paragraph := range r.Findings {
		b.WriteString("\n" + wrap(paragraph))
	}
}

func (r *record) sweepMethod() string {
	return fmt.Sprintf("Simulated loopback %s: %s.", r.Groups[0].network(), r.method())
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

// wrap breaks a paragraph into lines of lineWidth.
func wrap(paragraph string) string {
	var lines, line string
	for word := range strings.FieldsSeq(paragraph) {
		longer := strings.TrimSpace(line + " " + word)
		if line != "" && utf8.RuneCountInString(longer) > lineWidth {
			lines += line + "\n"
			longer = word
		}
		line = longer
	}
	return lines + line + "\n"
}
