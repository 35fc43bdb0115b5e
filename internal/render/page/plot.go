package page

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Lines is a chart of one or more series. A point that is not finite, or not positive on a logarithmic axis, is left out.
type Lines struct {
	XLabel, YLabel string
	LogX, LogY     bool
	Dots           bool      // mark the points, and do not join them
	Marks          bool      // mark the points, and join them too
	Clock          bool      // x is in seconds since 1970, and is shown as a time in UTC
	Tabled         bool      // the values are given on hover, and in a table
	Covers         []float64 // the x axis reaches these too, so that a break at either end shows
	Events         Events    // marked with upright lines
	Series         []Series
	Colours        []int // of each series; Blue without one. Series of one colour differ in their dashes and marks.
}

// Series is a named run of (x, y) points.
type Series struct {
	Name   string
	Points [][2]float64
}

// Break returns a point that is not drawn, and that the line does not cross.
func Break() [2]float64 { return [2]float64{math.NaN(), math.NaN()} }

func isBreak(p [2]float64) bool { return math.IsNaN(p[0]) && math.IsNaN(p[1]) }

// Columns is a histogram, with a label for each value.
type Columns struct {
	XLabel, YLabel string
	Labels         []string
	Values         []float64
	Tabled         bool // the values are given in a table too
}

// plotView is a chart with axes. Places count from the top left corner.
type plotView struct {
	XLabel, YLabel string
	Scale          string
	XTicks, YTicks []tick
	Series         []seriesView
	Columns        []columnView
	Values         *valuesView
	EventName      string
	Events         []dot
	Slanted        bool // the labels along the bottom are too long to stand side by side
}

type seriesView struct {
	Name    string
	Colour  int
	Pattern int      // of its dashes and marks
	Line    []string // the points of each polyline, in a box of plotWidth by plotHeight
	Dots    []dot
}

// The size in pixels of a saved chart's area, as assets/chart.tmpl and assets/saved.tmpl have it. A page stretches it.
const plotWidth, plotHeight = 760, 320

// patterns is how many assets/plot.css has.
const patterns = 4

// Square reports whether the series is marked with squares, and not with circles.
func (s seriesView) Square() bool { return s.Pattern >= patterns/2 }

type dot struct {
	X, Y percent
	Tip  string
}

type columnView struct {
	X, Y, Width, Height percent
	Tip                 string
}

func (l Lines) view() (view, error) {
	drawn := make([][][2]float64, len(l.Series))
	for i, series := range l.Series {
		drawn[i] = slices.DeleteFunc(slices.Clone(series.Points), func(p [2]float64) bool {
			return !isBreak(p) && (!plottable(p[0], l.LogX) || !plottable(p[1], l.LogY))
		})
	}
	var xs, ys []float64
	for _, p := range slices.DeleteFunc(slices.Concat(drawn...), isBreak) {
		xs, ys = append(xs, p[0]), append(ys, p[1])
	}
	if len(xs) == 0 {
		return view{}, nil
	}
	xs = slices.Concat(xs, l.Covers, l.Events.At)
	x, y := fitAxis(xs, l.LogX), fitAxis(ys, l.LogY)
	plot := &plotView{XLabel: l.XLabel, YLabel: l.YLabel, Scale: l.scale(), XTicks: x.ticks(), YTicks: upwards(y.ticks())}
	if l.Clock {
		x, plot.XTicks = clockAxis(slices.Min(xs), slices.Max(xs))
	}
	if l.Tabled {
		plot.Values = l.values(drawn, x)
	}
	plot.EventName = l.Events.Name
	for _, at := range l.Events.At {
		plot.Events = append(plot.Events, dot{X: x.place(at), Tip: l.spellX(at) + ": " + l.Events.Name})
	}
	var uses [Grey + 1]int // of each colour
	for i, points := range drawn {
		series := seriesView{Name: l.Series[i].Name, Colour: Blue}
		if i < len(l.Colours) {
			series.Colour = colour(l.Colours[i])
		}
		series.Pattern = uses[series.Colour] % patterns
		uses[series.Colour]++
		joined := !l.Dots && len(points) > 1
		var line strings.Builder
		for _, p := range points {
			if isBreak(p) {
				line.WriteString("\n")
				continue
			}
			left, top := x.place(p[0]), 100-y.place(p[1])
			if l.Marks || !joined {
				series.Dots = append(series.Dots, dot{left, top, l.spellX(p[0]) + ": " + figure(p[1])})
			}
			if joined {
				fmt.Fprintf(&line, "%.1f,%.1f ", left*plotWidth/100, top*plotHeight/100)
			}
		}
		series.Line = strings.FieldsFunc(line.String(), func(r rune) bool { return r == '\n' })
		plot.Series = append(plot.Series, series)
	}
	return view{Plot: plot, numbers: l.numbers()}, nil
}

func (l Lines) scale() string {
	switch {
	case l.LogX && l.LogY:
		return "both axes logarithmic"
	case l.LogX:
		return "logarithmic across, linear up"
	case l.LogY:
		return "linear across, logarithmic up"
	}
	return "both axes linear"
}

func plottable(v float64, log bool) bool { return finite(v) && (!log || v >= 1/largest) }

func fitAxis(values []float64, log bool) axis {
	if log {
		return logAxis(slices.Min(values), slices.Max(values))
	}
	a := linearAxis(slices.Min(values), slices.Max(values))
	if slices.ContainsFunc(values, func(v float64) bool { return !integer(v) }) {
		return a
	}
	return a.whole()
}

func upwards(ticks []tick) []tick {
	for i := range ticks {
		ticks[i].At = 100 - ticks[i].At
	}
	return ticks
}

func (c Columns) view() (view, error) {
	if len(c.Labels) != len(c.Values) {
		return view{}, fmt.Errorf("%d labels for %d columns", len(c.Labels), len(c.Values))
	}
	if len(c.Values) == 0 {
		return view{}, nil
	}
	const (
		maxLabels = 14
		maxRunes  = 44 // along the bottom of a chart on a phone
	)
	heights := make([]float64, len(c.Values))
	for i, v := range c.Values {
		heights[i] = length(v)
	}
	y := fitAxis(heights, false)
	plot := &plotView{XLabel: c.XLabel, YLabel: c.YLabel, Scale: "heights are linear, from zero", YTicks: upwards(y.ticks())}
	slot := 100 / percent(len(heights))
	width := min(slot*0.78, 14)
	stride := int(math.Ceil(float64(len(heights)) / maxLabels))
	widest := 0
	for i, label := range c.Labels {
		middle := slot * (percent(i) + 0.5)
		height := extent(heights[i], y.high)
		tip := label + ": " + figure(c.Values[i])
		plot.Columns = append(plot.Columns, columnView{middle - width/2, 100 - height, width, height, tip})
		if i%stride == 0 {
			plot.XTicks = append(plot.XTicks, tick{middle, label})
			widest = max(widest, len([]rune(label)))
		}
	}
	if c.Tabled {
		plot.Values = &valuesView{Headings: []string{c.XLabel, c.YLabel}}
		for i, label := range c.Labels {
			plot.Values.Rows = append(plot.Values.Rows, []string{label, figure(c.Values[i])})
		}
	}
	plot.Slanted = (widest+1)*len(plot.XTicks) > maxRunes
	return view{Plot: plot, numbers: c.numbers()}, nil
}
