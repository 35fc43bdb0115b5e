// Package page draws reports. A [Page] is built once, and written as text or as one HTML file that works offline and can
// reach no network. That file offers each chart as SVG and as CSV.
// A [Sheet] puts the same bar charts in an SVG file. The package knows nothing of their subject.
//
// Any string may come from a stranger. Each is shown with its control characters spelt out, and never becomes markup.
package page

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// Page is a report.
type Page struct {
	Title, Subtitle string
	Failure         string // why the run failed, shown before all else
	Warning         string // why no figure can be trusted, shown before all else in the text too
	Figures         []Figure
	Parts           []Bar    // on a page: what the first figure consists of
	Notes           []string // warnings and caveats, shown under the figures
	Sections        []Section
	TextWidth       int   // where the text wraps its paragraphs; 0 leaves that to the terminal
	Live            *Live // nil for a file
}

// Live makes a page one that is served. It fetches itself again every few seconds, and reaches nothing but its server. It cannot hold a Network.
type Live struct {
	Status  string
	Trouble bool   // the status stands out
	Data    string // the relative URL of the same figures as JSON
}

// Figure is a headline number.
type Figure struct{ Label, Value, Detail string }

// Section is a card. Two neighbours share a row unless one is Wide, as a Network always is.
// One whose Content has nothing to show is left out, and so is a chart in the text, unless it has InText.
//
// Every chart needs a Base. The page puts it under the chart, with the scale and with "exact" or Approximate.
type Section struct {
	Title, Caption string
	Base           string // what was counted, as in "722 nodes that answered"
	Approximate    string // how the values may be off, as in "sizes are within 1%"; empty if they are exact
	Wide           bool
	Content        Content // nil leaves just the title and the caption
	InText         Legible // what the text shows in place of Content
	PageOnly       bool    // the text leaves the section out
}

// Content is Sentences, Bars, Lines, Columns, Table, Network or Image.
type Content interface {
	view() (view, error)
}

// view is content that is ready for its template. At most one exported field is set; none means there is nothing to show.
type view struct {
	Sentences []string
	Bars      []barView
	Plot      *plotView
	Table     *tableView
	Network   *networkView
	Image     *imageView

	numbers [][]string // of a chart, as the records of a CSV file
}

func (v view) empty() bool {
	return v.Sentences == nil && v.Bars == nil && v.Plot == nil && v.Table == nil && v.Network == nil && v.Image == nil
}

// Scale says how a chart turns values into lengths.
func (v view) Scale() string {
	switch {
	case v.Bars != nil:
		return "linear, from zero"
	case v.Plot != nil:
		return v.Plot.Scale
	case v.Network != nil:
		return "a dot grows with its links, but not in proportion; distances measure nothing"
	}
	return ""
}

// Image is a picture, scaled to its card without smoothing.
type Image struct {
	PNG []byte
	Alt string
}

type imageView struct {
	Source template.URL
	Alt    string
}

func (i Image) view() (view, error) {
	if len(i.PNG) == 0 {
		return view{}, nil
	}
	return view{Image: &imageView{dataURL("image/png", i.PNG), i.Alt}}, nil
}

func dataURL(mediaType string, content []byte) template.URL {
	return template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(content))
}

type pageView struct {
	*Page
	Cards  []card
	Assets assets
}

type card struct {
	Section
	View  view
	Files []file // a chart, and its numbers
}

// Write writes the HTML, the same bytes every time. It writes nothing if a section is malformed.
func (p *Page) Write(w io.Writer) error {
	cards, err := p.cards()
	if err != nil {
		return err
	}
	for i := range cards {
		if cards[i].Files, err = cards[i].files(p); err != nil {
			return fmt.Errorf("section %q: %w", cards[i].Title, err)
		}
	}
	return execute(w, "page", pageView{p, cards, assetsFor(cards, p.Live != nil)})
}

// execute writes the named template.
func execute[View pageView | sheetView | savedView](w io.Writer, name string, v View) error {
	funcs := template.FuncMap{"inert": text.Terminal, "count": text.Count[int], "plural": text.Plural}
	markup, err := template.New("page").Funcs(funcs).Parse(pageHTML + chartTemplates + savedTemplate)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := markup.ExecuteTemplate(out, name, v); err != nil {
		return err
	}
	return out.Flush()
}

// cards prepares the sections that have something to show, and widens any that would stand beside a gap.
func (p *Page) cards() ([]card, error) {
	var cards []card
	for _, section := range p.Sections {
		c := card{Section: section}
		if section.Content != nil {
			var err error
			c.View, err = section.Content.view()
			if err != nil {
				return nil, fmt.Errorf("section %q: %w", section.Title, err)
			}
			if c.View.empty() {
				continue
			}
		}
		c.Wide = c.Wide || c.View.Network != nil
		cards = append(cards, c)
	}
	for _, c := range cards {
		if table := c.View.Table; table != nil {
			table.OpensNodes = table.OpensNodes && hasNetwork(cards)
		}
	}
	for i := 0; i < len(cards); i++ {
		if !cards[i].Wide && i+1 < len(cards) && !cards[i+1].Wide {
			i++
		} else {
			cards[i].Wide = true
		}
	}
	return cards, nil
}

func hasNetwork(cards []card) bool {
	return slices.ContainsFunc(cards, func(c card) bool { return c.View.Network != nil })
}

// inertAll prepares strings that reach the page as JSON, where the template cannot do it. It returns exactly n.
func inertAll(values []string, n int) []string {
	shown := make([]string, n)
	for i := range min(n, len(values)) {
		shown[i] = text.Terminal(values[i])
	}
	return shown
}
