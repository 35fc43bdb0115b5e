package page

import (
	"cmp"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// Bars is a ranking, drawn as horizontal bars on one scale.
type Bars struct{ Rows []Bar }

// Bar is one row of Bars.
type Bar struct {
	Label     string
	Value     float64
	Low, High float64 // the range of the measurements behind Value, drawn as a whisker unless they are equal
	Text      string  // shown after the bar; Value if empty
	Share     string  // on a Page: shown after Text
	Indent    bool    // on a Page: a part of the row above
	Heading   string  // on a Sheet: begins a group of rows
	Colour    int
}

// Counted returns the bar of n things out of total.
func Counted[N ~int | ~int64 | ~uint64](label string, n, total N) Bar {
	return Bar{Label: label, Value: float64(n), Text: text.Count(n), Share: text.Percent(text.Ratio(n, total))}
}

type barView struct {
	Bar
	Width, From, To percent // the bar, and the ends of its whisker
	Top             int     // on a Sheet, in pixels
}

// End is where the row's text may begin.
func (b barView) End() percent { return max(b.Width, b.To) }

func (b Bars) view() (view, error) { return view{Bars: b.rows(), numbers: b.numbers()}, nil }

func (b Bars) rows() (rows []barView) {
	longest := 0.0
	for _, row := range b.Rows {
		longest = max(longest, length(row.Value), length(row.High))
	}
	for _, row := range b.Rows {
		row.Colour = colour(row.Colour)
		row.Text = cmp.Or(row.Text, figure(row.Value))
		rows = append(rows, barView{Bar: row, Width: extent(row.Value, longest), From: extent(row.Low, longest), To: extent(row.High, longest)})
	}
	return rows
}

// length returns what can be drawn of v: nothing, if it is negative or not finite.
func length(v float64) float64 {
	if !finite(v) {
		return 0
	}
	return max(v, 0)
}

// extent returns the size of a bar, keeping a tiny value distinct from none.
func extent(v, full float64) percent {
	const sliver = 0.6
	if length(v) == 0 {
		return 0
	}
	return percent(max(v/full*100, sliver))
}
