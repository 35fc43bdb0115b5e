package page_test

import (
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/internal/render/page"
)

func TestText(t *testing.T) {
	chart := page.Lines{Series: []page.Series{{Points: [][2]float64{{1, 2}}}}}
	table := page.Table{Headings: []string{"name", ">size"}, Rows: [][]string{{"a\x1b[2J", "1,000"}}}
	part := page.Counted("busy", 5, 2000)
	part.Indent = true
	p := page.Page{
		Title: "A report", Subtitle: "Of today.", Failure: "disk\afull", TextWidth: 40,
		Figures: []page.Figure{{Label: "Nodes", Value: "2,000", Detail: "in all"}, {Label: "Answered", Value: "7"}},
		Notes:   []string{"A note that is too long to stand on one line of forty."},
		Sections: []page.Section{
			{Title: "Statuses", Base: "all", Approximate: "a bit", Content: page.Bars{Rows: []page.Bar{page.Counted("failed", 1000, 2000), part}}},
			{Title: "Files", Caption: "The largest.", Content: table},
			{Title: "Ages", Content: chart, InText: page.Sentences{"Median 3.", "", "Mean 4."}},
			{Title: "Only words", Caption: "Nothing else."},
			{Title: "A chart", Content: chart},
			{Title: "An empty table", Content: page.Table{Headings: table.Headings}},
			{Title: "A long list", Content: table, PageOnly: true},
		},
	}
	const want = `A report
Of today.

Statuses
failed  1,000  50.0%
  busy      5   0.2%
Base: all. Approximate: a bit.

Files
The largest.
name       size
a\x1b[2J  1,000

Ages
Median 3.
Mean 4.

Only words
Nothing else.

Nodes     2,000  in all
Answered      7

A note that is too long to stand on one
line of forty.

This run failed: disk\afull
`
	var got strings.Builder
	if err := p.WriteText(&got); err != nil || got.String() != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, &got, want)
	}
}
