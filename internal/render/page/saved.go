package page

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"html/template"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// file is one that a reader can save from the page. It is in the page, so that saving needs no script and no server.
type file struct {
	Name, Kind string
	Source     template.URL
}

// files returns a chart as a picture that stands alone, and its numbers. Other content has none.
func (c card) files(p *Page) ([]file, error) {
	if c.View.numbers == nil {
		return nil, nil
	}
	var picture, numbers bytes.Buffer
	if err := cmp.Or(execute(&picture, "saved", c.saved(p)), csv.NewWriter(&numbers).WriteAll(withAlert(c.View.numbers, p.alert()))); err != nil {
		return nil, err
	}
	words := regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(c.Title), -1)
	name := cmp.Or(strings.Join(words, "-"), "chart")
	return []file{
		{name + ".svg", "SVG", dataURL("image/svg+xml", picture.Bytes())},
		{name + ".csv", "CSV", dataURL("text/csv;charset=utf-8", numbers.Bytes())},
	}, nil
}

// alert says why the page's figures cannot be trusted, or is "". It goes with all that is saved.
func (p *Page) alert() string {
	if p.Failure == "" {
		return p.Warning
	}
	return strings.TrimSpace(p.Warning + " This run failed: " + p.Failure)
}

// withAlert adds a column, since a line above the headings would break a program that reads the file.
func withAlert(records [][]string, alert string) [][]string {
	if alert == "" {
		return records
	}
	marked := [][]string{append(slices.Clone(records[0]), "warning")}
	for _, record := range records[1:] {
		marked = append(marked, append(slices.Clone(record), text.Cell(alert)))
	}
	return marked
}

// A saved chart's layout, in pixels. Its width and margins are a sheet's.
const (
	innerWidth  = sheetWidth - 2*sheetMargin
	lineHeight  = 18
	letterWidth = 7  // more than the mean, since the reader's font cannot be measured
	longestName = 56 // in letters
	graphHeight = 600
)

// savedView is a chart with all that explains it, laid out from the top down.
type savedView struct {
	Title  string
	Style  template.CSS
	Alert  []placed[string] // its lines
	Lines  []placed[string] // of small text
	Key    []placed[keyEntry]
	Bars   []placed[barView]
	Plot   *placed[*plotView]
	Graph  *placed[graphView]
	Height int // so far

	BarWidth int
}

type placed[T any] struct {
	X, Y int
	It   T
}

// keyEntry is a series, a group of nodes, or the events.
type keyEntry struct {
	seriesView
	IsEvent bool
}

func (c card) saved(p *Page) savedView {
	v := savedView{Title: c.Title, Style: plainStyle(chartCSS + plotCSS), Height: 48}
	v.addText(p.alert())
	v.Alert, v.Lines = v.Lines, nil
	if c.Caption != p.Warning {
		v.addText(c.Caption)
	}
	v.Height += lineHeight
	switch {
	case c.View.Plot != nil:
		v.addPlot(c.View.Plot)
	case c.View.Network != nil:
		v.addGraph(c.View.Network)
	default:
		v.addBars(c.View.Bars)
	}
	v.addText(c.method(c.View.Scale()))
	v.addText(p.Title)
	v.Height += sheetMargin
	return v
}

func (v *savedView) addText(paragraph string) {
	for line := range strings.Lines(wrap(paragraph, innerWidth/letterWidth)) {
		v.Height += lineHeight
		v.Lines = append(v.Lines, placed[string]{sheetMargin, v.Height, strings.TrimSpace(line)})
	}
}

// addKey puts the entries side by side, on as many lines as they take.
func (v *savedView) addKey(entries []keyEntry) {
	const swatchWidth = 48 // with the space around it
	left := sheetWidth     // so that the first entry starts a line
	for _, entry := range entries {
		width := swatchWidth + textWidth(entry.Name)
		if left+width > sheetWidth-sheetMargin {
			left = sheetMargin
			v.Height += lineHeight
		}
		v.Key = append(v.Key, placed[keyEntry]{left, v.Height - lineHeight, entry})
		left += width
	}
}

func (v *savedView) addBars(rows []barView) {
	const gap = 24
	rows = slices.Clone(rows)
	var labels, amounts int
	for i, row := range rows {
		rows[i].Label = shorten(row.Label)
		if row.Share != "" {
			rows[i].Text += " · " + row.Share
		}
		labels, amounts = max(labels, textWidth(rows[i].Label)+gap), max(amounts, textWidth(rows[i].Text)+gap)
	}
	v.BarWidth = max(innerWidth-labels-amounts, gap)
	for _, row := range rows {
		v.Bars = append(v.Bars, placed[barView]{sheetMargin + labels, v.Height, row})
		v.Height += rowHeight
	}
}

func (v *savedView) addPlot(plot *plotView) {
	const above, below = 36, 84 // for the axes' names and labels
	var key []keyEntry
	for _, series := range plot.Series {
		if series.Name != "" {
			series.Name = shorten(series.Name)
			key = append(key, keyEntry{seriesView: series})
		}
	}
	if plot.Events != nil {
		key = append(key, keyEntry{seriesView{Name: plot.EventName}, true})
	}
	v.addKey(key)
	v.Plot = &placed[*plotView]{sheetWidth - sheetMargin - plotWidth - lineHeight, v.Height + above, plot}
	v.Height += above + plotHeight + below
}

// graphView is a Network at rest.
type graphView struct {
	Edges   string // the data of one path
	Opacity float64
	Dots    []graphDot
}

type graphDot struct {
	X, Y, Colour int
	Radius       float64
}

func (v *savedView) addGraph(network *networkView) {
	var key []keyEntry
	for _, entry := range network.Legend {
		key = append(key, keyEntry{seriesView: seriesView{Name: shorten(entry.Name) + ": " + entry.Count, Colour: entry.Colour, Dots: []dot{{}}}})
	}
	v.addKey(key)
	v.Graph = &placed[graphView]{sheetWidth / 2, v.Height + graphHeight/2, drawGraph(network.Data)}
	v.Height += graphHeight
}

// drawGraph centres the graph on the origin. The more there is to draw, the smaller the dots and the fainter the links.
func drawGraph(data networkData) graphView {
	const largestRadius = 10
	first := data.Nodes[0]
	left, right, top, bottom := first.X, first.X, first.Y, first.Y
	for _, n := range data.Nodes {
		left, right, top, bottom = min(left, n.X), max(right, n.X), max(top, n.Y), min(bottom, n.Y)
	}
	scale := min((innerWidth-2*largestRadius)/float64(right-left+1), (graphHeight-4*largestRadius)/float64(top-bottom+1))
	radius := min(200/math.Sqrt(float64(len(data.Nodes))), largestRadius)
	graph := graphView{Opacity: math.Round(min(1500/math.Sqrt(float64(len(data.Edges))), 60)) / 100}
	for _, n := range data.Nodes {
		x, y := float64(n.X-(left+right)/2)*scale, float64((top+bottom)/2-n.Y)*scale
		graph.Dots = append(graph.Dots, graphDot{int(x), int(y), n.Colour, math.Round(radius*(3+7*n.Size)) / 10})
	}
	var path strings.Builder
	for _, edge := range data.Edges {
		from, to := graph.Dots[edge[0]], graph.Dots[edge[1]]
		fmt.Fprintf(&path, "M%d %d %d %d", from.X, from.Y, to.X, to.Y)
	}
	graph.Edges = path.String()
	return graph
}

func textWidth(s string) int { return letterWidth * utf8.RuneCountInString(text.Terminal(s)) }

// shorten cuts a name that would leave no room for the chart.
func shorten(name string) string {
	letters := []rune(text.Terminal(name))
	if len(letters) > longestName {
		return string(letters[:longestName-1]) + "…"
	}
	return name
}
