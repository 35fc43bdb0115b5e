package tally

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// How many rows of a long table are shown.
const (
	textRows = 25
	pageRows = 1000
)

// WriteText writes the summary for a terminal, and with blocks the best /24s.
func (t *Tally) WriteText(w io.Writer, notes []string, blocks bool) error {
	return t.page(textRows, notes, blocks).WriteText(w)
}

// WriteHTML writes the summary as one page, with the map if the tally has one,
// and with blocks the best /24s.
func (t *Tally) WriteHTML(w io.Writer, notes []string, blocks bool) error {
	if t.picture == nil {
		return t.page(pageRows, notes, blocks).Write(w)
	}
	var png bytes.Buffer
	if err := t.picture.WritePNG(&png, "", len(notes) > 0); err != nil {
		return err
	}
	picture := page.Section{
		Title: "Address map", Caption: t.picture.Advice(), Wide: true,
		Content: page.Image{PNG: png.Bytes(), Alt: "Availability of " + t.picture.frame.String() + " along a Hilbert curve"},
	}
	return t.page(pageRows, notes, blocks, picture).Write(w)
}

// page builds the report, with its tables cut to so many rows.
func (t *Tally) page(rows int, notes []string, blocks bool, pictures ...page.Section) *page.Page {
	s := t.summarize(rows)
	p := &page.Page{Title: "Internet census", Subtitle: s.headline(), Notes: s.notes(notes)}
	if s.Records == 0 {
		return p
	}
	probes := s.Records - s.Unmatched - s.Duplicates
	p.Figures = []page.Figure{
		{Label: "Records", Value: text.Count(s.Records)},
		{Label: "Availability", Value: share(t.echoes, probes), Detail: text.Count(t.echoes) + " of " + text.Plural(int(probes), "probe")},
		{Label: "Responsive addresses", Value: text.Count(s.Responders)},
		{Label: "Responsive /24s", Value: text.Count(s.Responsive), Detail: "of " + text.Count(s.Probed) + " probed"},
	}
	if s.Survey != nil {
		p.Title = "Internet survey"
		p.Figures = append(p.Figures, page.Figure{Label: "/24s that went dark", Value: text.Count(s.Survey.DarkBlocks), Detail: "in " + text.Plural(len(s.Survey.Rounds), "round")})
		p.Sections = s.Survey.sections(rows)
	}
	p.Sections = slices.Concat(p.Sections, pictures, s.countSections(rows))
	if s.RTT != nil {
		p.Figures = append(p.Figures, page.Figure{Label: "Median round trip", Value: milliseconds(s.RTT.P50) + " ms", Detail: "within 0.2%"})
		p.Sections = append(p.Sections,
			page.Section{Title: "Round trips", Caption: "Of echo replies, in milliseconds. Percentiles are approximate, within 0.2%.", Content: s.rttTable()},
			page.Section{Title: "Echo replies within a round trip", Content: t.rttCurve(),
				Base: "the echo replies, " + text.Count(t.echoes) + " in all", Approximate: "times are within 0.2%"})
	}
	if blocks {
		p.Sections = append(p.Sections, page.Section{Title: "Blocks" + cut(int(s.Probed), rows, "most available", "csv"), Wide: true, Content: s.blockTable()})
	}
	return p
}

func (s *summary) countSections(rows int) []page.Section {
	var classes, bands page.Bars
	for class, n := range s.counts {
		classes.Rows = append(classes.Rows, page.Counted(classLabel(icmptrain.Class(class)), n, s.Records))
	}
	for _, b := range s.Bands {
		bands.Rows = append(bands.Rows, page.Counted(b.label, b.Blocks, s.Probed))
	}
	return []page.Section{
		{Title: "Replies", Base: "the records, " + text.Count(s.Records) + " in all", Content: classes},
		{
			Title: "Availability by /24", Caption: "Blocks, by the share of their probes that drew an echo reply.",
			Base: text.Plural(int(s.Probed), "probed block"), Content: bands,
		},
		{Title: "ICMP types and codes" + cut(len(s.Kinds), rows, "commonest", "json"), Wide: true, Content: s.kindTable(rows)},
	}
}

func (t *Tally) rttCurve() page.Lines {
	curve := page.Series{Name: "echo replies"}
	for percent := 1.0; percent < 100; percent++ {
		curve.Points = append(curve.Points, [2]float64{float64(max(t.quantile(percent/100), 1)) / 1000, percent})
	}
	return page.Lines{XLabel: "milliseconds", YLabel: "percent", LogX: true, Series: []page.Series{curve}}
}

// cut says that a table shows only some of its rows, and which format has the rest.
func cut(rows, shown int, which, format string) string {
	if rows <= shown {
		return ""
	}
	return fmt.Sprintf(": the %s %s of %s (--format %s lists all)", text.Count(shown), which, text.Count(rows), format)
}

func (s *summary) headline() string {
	if s.Records == 0 {
		return "No records."
	}
	var versions []string
	for _, version := range slices.Sorted(maps.Keys(s.Versions)) {
		versions = append(versions, "v"+strconv.Itoa(version))
	}
	return fmt.Sprintf("%s (%s), %s", text.Plural(int(s.Records), "record"), strings.Join(versions, ", "), period(s.First, s.Last))
}

func period(first, last time.Time) string {
	return first.Format(time.DateTime) + " to " + last.Format(time.DateTime) + " UTC"
}

func (s *summary) notes(others []string) []string {
	others = slices.Concat(s.caveats, others)
	if s.Unmatched == 0 {
		return others
	}
	return append([]string{text.Plural(int(s.Unmatched), "record") + " matched no probe: counted by class and type, but in no /24 or round trip."}, others...)
}

func share(n, total uint64) string { return text.Percent(text.Ratio(n, total)) }

func classLabel(class icmptrain.Class) string {
	if class == icmptrain.NoReply {
		return "no reply"
	}
	return class.String()
}

func (s *summary) kindTable(rows int) page.Table {
	table := page.Table{Headings: []string{">type", ">code", "meaning", ">records", ">share"}}
	for _, k := range s.Kinds[:min(rows, len(s.Kinds))] {
		table.Rows = append(table.Rows, []string{
			strconv.Itoa(int(k.Type)), strconv.Itoa(int(k.Code)), k.Meaning, text.Count(k.Count), share(k.Count, s.Records),
		})
	}
	return table
}

func milliseconds(microseconds uint32) string { return text.Number(float64(microseconds) / 1000) }

func (s *summary) rttTable() page.Table {
	var row []string
	for _, rtt := range []uint32{s.RTT.Min, s.RTT.P25, s.RTT.P50, s.RTT.P75, s.RTT.P90, s.RTT.P95, s.RTT.P99, s.RTT.Max} {
		row = append(row, milliseconds(rtt))
	}
	return page.Table{Headings: []string{">min", ">p25", ">p50", ">p75", ">p90", ">p95", ">p99", ">max"}, Rows: [][]string{row}}
}

func (s *summary) blockTable() page.Table {
	table := page.Table{Search: true, Headings: []string{"prefix", ">probes", ">positive", ">negative", ">no reply", ">other", ">hosts", ">availability"}}
	for _, b := range s.best {
		row := []string{b.prefix().String(), text.Count(b.total())}
		for _, n := range b.counts {
			row = append(row, text.Count(n))
		}
		table.Rows = append(table.Rows, append(row, text.Count(b.responders), text.Percent(b.availability())))
	}
	return table
}
