package page

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

const hostile = "</script></title></svg>\"'><img src=x onerror=pwned=1><script>pwned=1</script><!--<script>{{.}}\x1b[2J\r\u202e\u2028\x00\xff"

// sample returns a page with every kind of content, and s in every string.
func sample(tb testing.TB, s string) *Page {
	tb.Helper()
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 1))); err != nil {
		tb.Fatal(err)
	}
	table := Table{Headings: []string{"Name" + s, ">Size" + s, "Kind" + s}, Search: true, Filters: []string{"Kind" + s}}
	table.Links = [][]Links{{{s, []string{s}, 1}}}
	for i := range 40 {
		table.Rows = append(table.Rows, []string{fmt.Sprintf("row-%d %s", i, s), text.Bytes(1 << i), s})
	}
	network := Network{
		Directed: true, Groups: []string{s, s}, Fields: []string{s},
		Nodes: []Node{
			{Label: "hub" + s, Group: Blue, Weight: 3, Values: []string{s}, Alias: "alias" + s},
			{Label: "one" + s, Group: Orange, Weight: 1}, {Label: "two" + s, Group: Orange, Weight: 1},
		},
		Edges: [][2]uint32{{0, 1}, {2, 0}},
	}
	series := []Series{{s, [][2]float64{{1, 1}, {10, 5}}}, {s, [][2]float64{{2, 3}}}}
	p := &Page{Title: s, Subtitle: s, Failure: s, Figures: []Figure{{s, s, s}}, Parts: []Bar{{Label: s, Text: s, Share: s}}, Notes: []string{s}}
	for _, content := range []Content{
		network, table, Bars{[]Bar{{Label: s, Value: 1, Text: s}}}, Image{picture.Bytes(), s},
		Lines{XLabel: s, YLabel: s, Series: series}, Columns{XLabel: s, YLabel: s, Labels: []string{s}, Values: []float64{1}, Tabled: true},
	} {
		p.Sections = append(p.Sections, Section{Title: s, Caption: s, Base: s, Approximate: s, Content: content})
	}
	return p
}

func only(content Content) *Page {
	return &Page{Sections: []Section{{Title: "Only", Content: content}}}
}

func render(tb testing.TB, p *Page) string {
	tb.Helper()
	var out strings.Builder
	if err := p.Write(&out); err != nil {
		tb.Fatal(err)
	}
	return out.String()
}

func elements(t *testing.T, markup string) []*html.Node {
	t.Helper()
	root, err := html.Parse(strings.NewReader(markup))
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(slices.Collect(root.Descendants()), func(n *html.Node) bool { return n.Type != html.ElementNode })
}

// skeleton returns the names of a page's elements and attributes.
func skeleton(t *testing.T, markup string) (names []string) {
	t.Helper()
	for _, e := range elements(t, markup) {
		names = append(names, e.Data)
		for _, a := range e.Attr {
			names = append(names, "@"+a.Key)
		}
	}
	return names
}

func FuzzStringsNeverBecomeMarkupOrControls(f *testing.F) {
	for _, s := range []string{hostile, "<!--", "]]>", "javascript:pwned=1", "&lt;", "\u2066"} {
		f.Add(s)
	}
	plain := render(f, sample(f, "x"))
	f.Fuzz(func(t *testing.T, s string) {
		markup := render(t, sample(t, s+"x"))
		if !slices.Equal(skeleton(t, markup), skeleton(t, plain)) {
			t.Error("the string changed the page's structure")
		}
		hidden := func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
		if !utf8.ValidString(markup) || strings.ContainsFunc(markup, hidden) {
			t.Error("the page holds hidden characters")
		}
	})
}

func TestPolicyAllowsExactlyThePagesOwnCode(t *testing.T) {
	var policy string
	var hashes []string
	for _, e := range elements(t, render(t, sample(t, hostile))) {
		switch {
		case e.Data == "meta" && e.Attr[0].Val == "Content-Security-Policy":
			policy = e.Attr[1].Val
		case e.Data == "style", e.Data == "script" && len(e.Attr) == 0:
			hashes = append(hashes, hashSource(e.FirstChild.Data))
		}
	}
	want := "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; require-trusted-types-for 'script'; " +
		"style-src " + hashes[0] + "; script-src " + strings.Join(hashes[1:], " ")
	if policy != want {
		t.Errorf("policy is\n%s\nwant\n%s", policy, want)
	}
}

func TestOnlyAPageWithAGraphCarriesItsLibrariesAndLicences(t *testing.T) {
	with, without := render(t, sample(t, "x")), render(t, only(Bars{}))
	if n := strings.Count(with, "Permission is hereby granted"); n != 4 || !strings.Contains(with, string(sigmaJS)) {
		t.Errorf("a page with a graph has %d licences, or lacks sigma", n)
	}
	if strings.Contains(without, "graphology") {
		t.Error("a page without a graph carries its libraries")
	}
}

func TestAnEmptySectionIsLeftOut(t *testing.T) {
	for _, content := range []Content{
		Bars{}, Lines{}, Columns{}, Table{}, Network{}, &Image{},
		Lines{LogX: true, Series: []Series{{Points: [][2]float64{{0, 1}}}}},
	} {
		if strings.Contains(render(t, only(content)), "<section") {
			t.Errorf("%#v has a section", content)
		}
	}
}

func TestMalformedContentIsNamedAndNothingIsWritten(t *testing.T) {
	for want, content := range map[string]Content{
		"0 labels for 1 columns":             Columns{Values: []float64{1}},
		"row 1 has 2 cells for 1 headings":   Table{Headings: []string{"a"}, Rows: [][]string{{"a", "b"}}},
		"edge 0-1 is outside the 1 nodes":    Network{Nodes: []Node{{}}, Edges: [][2]uint32{{0, 1}}},
		`node "n" has 1 values for 0 fields`: Network{Nodes: []Node{{Label: "n", Values: []string{"v"}}}},
	} {
		var out bytes.Buffer
		if err := only(content).Write(&out); err == nil || err.Error() != `section "Only": `+want || out.Len() > 0 {
			t.Errorf("got %v after %d bytes, want %s", err, out.Len(), want)
		}
	}
}

func TestAFullDiskIsReported(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	if _, ok := errors.AsType[*os.PathError](only(nil).Write(full)); !ok {
		t.Error("the write error was lost")
	}
}

func TestOddNumbersNeverReachTheMarkup(t *testing.T) {
	for _, v := range []float64{0, -1, math.NaN(), math.Inf(1), math.MaxFloat64, math.SmallestNonzeroFloat64} {
		series := []Series{{Points: [][2]float64{{v, v}, {v, 1}}}}
		for _, content := range []Content{
			Bars{[]Bar{{Value: v}}}, Columns{Labels: []string{"a"}, Values: []float64{v}},
			Lines{Series: series}, Lines{LogX: true, LogY: true, Dots: true, Series: series},
			Network{Nodes: []Node{{Weight: v, Group: -1}}},
		} {
			markup := render(t, only(content))
			body := markup[strings.Index(markup, "<main>"):strings.Index(markup, "</main>")]
			for _, bad := range []string{"NaN%", "Inf%", "NaN,", "Inf,", `width="-`, `height="-`, "ZgotmplZ", " null "} {
				if strings.Contains(body, bad) {
					t.Errorf("%T of %g holds %s", content, v, bad)
				}
			}
		}
	}
}

func TestAnOverlongTableSaysWhatItLeftOut(t *testing.T) {
	rows := append(make([][]string, maxRows), []string{"overflow-row"})
	markup := render(t, only(Table{Headings: []string{"a"}, Rows: rows}))
	if !strings.Contains(markup, "Only the first 50,000 of 50,001 rows") || strings.Contains(markup, "overflow-row") {
		t.Error("the table was not cut, or does not say so")
	}
}

func TestACardWithoutANeighbourFillsItsRow(t *testing.T) {
	cards, err := (&Page{Sections: []Section{{}, {}, {}, {Wide: true}, {}}}).cards()
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []bool{false, false, true, true, true} {
		if cards[i].Wide != want {
			t.Errorf("card %d: wide is %t", i, !want)
		}
	}
}

func TestSeriesOfOneColourDifferInPattern(t *testing.T) {
	two := Series{Points: [][2]float64{{1, 1}, {2, 2}}}
	v, err := Lines{Series: []Series{two, two, two, two}, Colours: []int{Blue, Pink}}.view()
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []int{0, 0, 1, 2} {
		if got := v.Plot.Series[i].Pattern; got != want {
			t.Errorf("series %d has pattern %d, want %d", i, got, want)
		}
	}
}

func TestAChartStatesItsBaseScaleAndAccuracy(t *testing.T) {
	series := []Series{{Points: [][2]float64{{1, 1}}}}
	for want, section := range map[string]Section{
		"Base: b. Scale: linear, from zero. Exact.":                     {Content: Bars{[]Bar{{}}}},
		"Base: b. Scale: both axes logarithmic. Approximate: a sample.": {Content: Lines{LogX: true, LogY: true, Series: series}, Approximate: "a sample"},
		"Base: b. Scale: logarithmic across, linear up. Exact.":         {Content: Lines{LogX: true, Series: series}},
		"Base: b. Scale: linear across, logarithmic up. Exact.":         {Content: Lines{LogY: true, Series: series}},
	} {
		section.Base = "b"
		markup := render(t, &Page{Sections: []Section{section}})
		words := strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(markup, ""))
		if !strings.Contains(strings.Join(words, " "), want) {
			t.Errorf("no chart says %q", want)
		}
	}
}

func TestLinesCanMarkTheirPointsAndChooseColours(t *testing.T) {
	two := Series{Points: [][2]float64{{1, 1}, {2, 2}}}
	v, err := Lines{Marks: true, Series: []Series{two, two}, Colours: []int{Pink}}.view()
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []int{Pink, Blue} {
		if got := v.Plot.Series[i]; got.Colour != want || len(got.Line) != 1 || len(got.Dots) != 2 {
			t.Errorf("series %d: got %+v", i, got)
		}
	}
}

func TestALineDoesNotCrossABreak(t *testing.T) {
	v, _ := Lines{Series: []Series{{Points: [][2]float64{Break(), {0, 1}, {1, 2}, Break(), Break(), {3, 1}, {4, 2}}}}}.view()
	if lines := v.Plot.Series[0].Line; len(lines) != 2 || strings.Contains(strings.Join(lines, ""), "NaN") {
		t.Errorf("drew %q", lines)
	}
}
