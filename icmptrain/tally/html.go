package tally

import (
	"bytes"
	"io"

	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// pageRows is how many rows of a long table the page holds.
const pageRows = 1000

// WriteHTML writes the summary as one page, with the map if the tally has one,
// and with blocks the best /24s.
func (t *Tally) WriteHTML(w io.Writer, notes []string, blocks bool) error {
	s := t.summarize(pageRows)
	probes := s.Records - s.Unmatched - s.Duplicates
	p := page.Page{Title: "Internet census", Subtitle: s.headline(), Notes: s.notes(notes), Figures: []page.Figure{
		{Label: "Records", Value: text.Count(s.Records)},
		{Label: "Availability", Value: share(t.echoes, probes), Detail: text.Count(t.echoes) + " of " + text.Plural(int(probes), "probe")},
		{Label: "Responsive addresses", Value: text.Count(s.Responders)},
		{Label: "Responsive /24s", Value: text.Count(s.Responsive), Detail: "of " + text.Count(s.Probed) + " probed"},
	}}
	if s.Survey != nil {
		p.Title = "Internet survey"
		p.Figures = append(p.Figures, page.Figure{Label: "/24s that went dark", Value: text.Count(s.Survey.DarkBlocks), Detail: "in " + text.Plural(len(s.Survey.Rounds), "round")})
		p.Sections = s.Survey.sections()
	}
	if t.picture != nil {
		var png bytes.Buffer
		if err := t.picture.WritePNG(&png, "", len(notes) > 0); err != nil {
			return err
		}
		p.Sections = append(p.Sections, page.Section{Title: "Address map", Caption: t.picture.Advice(), Wide: true,
			Content: page.Image{PNG: png.Bytes(), Alt: "Availability of " + t.picture.frame.String() + " along a Hilbert curve"}})
	}

	var classBars, bandBars page.Bars
	for class, n := range s.counts {
		classBars.Rows = append(classBars.Rows, bar(classLabel(icmptrain.Class(class)), n, s.Records))
	}
	for _, b := range s.Bands {
		bandBars.Rows = append(bandBars.Rows, bar(b.label, b.Blocks, s.Probed))
	}
	p.Sections = append(p.Sections,
		page.Section{Title: "Replies", Base: "the records, " + text.Count(s.Records) + " in all", Content: classBars},
		page.Section{Title: "Availability by /24", Caption: "Blocks, by the share of their probes that drew an echo reply.",
			Base: text.Plural(int(s.Probed), "probed block"), Content: bandBars},
		page.Section{Title: "ICMP types and codes" + cut(len(s.Kinds), pageRows, "commonest", "json"), Wide: true, Content: s.kindTable(pageRows)})
	if s.RTT != nil {
		p.Figures = append(p.Figures, page.Figure{Label: "Median round trip", Value: milliseconds(s.RTT.P50) + " ms", Detail: "within 0.2%"})
		p.Sections = append(p.Sections,
			page.Section{Title: "Round trips", Caption: rttCaption, Content: s.rttTable()},
			page.Section{Title: "Echo replies within a round trip", Content: t.rttCurve(),
				Base: "the echo replies, " + text.Count(t.echoes) + " in all", Approximate: "times are within 0.2%"})
	}
	if blocks {
		p.Sections = append(p.Sections, page.Section{Title: "Blocks" + cut(int(s.Probed), pageRows, "most available", "csv"), Wide: true, Content: s.blockTable()})
	}
	return p.Write(w)
}

func bar(label string, n, total uint64) page.Bar {
	return page.Bar{Label: label, Value: float64(n), Text: text.Count(n) + " (" + share(n, total) + ")"}
}

func (t *Tally) rttCurve() page.Lines {
	curve := page.Series{Name: "echo replies"}
	for percent := 1.0; percent < 100; percent++ {
		curve.Points = append(curve.Points, [2]float64{float64(max(t.quantile(percent/100), 1)) / 1000, percent})
	}
	return page.Lines{XLabel: "milliseconds", YLabel: "percent", LogX: true, Series: []page.Series{curve}}
}
