package page

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// Events are places along a chart at which something of one kind happened.
type Events struct {
	Name string
	At   []float64
}

// valuesView is a chart's values, as a table and as bands that show them on hover.
type valuesView struct {
	Headings []string
	Rows     [][]string
	Bands    []columnView
}

// values has a row for each x of any series.
func (l Lines) values(drawn [][][2]float64, x axis) *valuesView {
	v := &valuesView{Headings: []string{l.XLabel}}
	rows := map[float64][]string{}
	for i, points := range drawn {
		name := l.Series[i].Name
		if name == "" {
			name = l.YLabel
		}
		v.Headings = append(v.Headings, name)
		for _, p := range points {
			if isBreak(p) {
				continue
			}
			if rows[p[0]] == nil {
				rows[p[0]] = make([]string, 1+len(drawn))
				rows[p[0]][0] = l.spellX(p[0])
			}
			rows[p[0]][1+i] = figure(p[1])
		}
	}
	xs := slices.Sorted(maps.Keys(rows))
	for i, at := range xs {
		row := rows[at]
		v.Rows = append(v.Rows, row)
		tip := []string{}
		for column, cell := range row {
			if cell != "" {
				tip = append(tip, v.Headings[column]+": "+cell)
			}
		}
		const reach = 3 // so that a band does not stretch across a break
		place := x.place(at)
		left, right := place-reach, place+reach
		if i > 0 {
			left = max(left, (x.place(xs[i-1])+place)/2)
		}
		if i+1 < len(xs) {
			right = min(right, (x.place(xs[i+1])+place)/2)
		}
		v.Bands = append(v.Bands, columnView{X: left, Width: right - left, Tip: strings.Join(tip, " · ")})
	}
	return v
}

func (l Lines) spellX(x float64) string {
	if l.Clock {
		return unix(x).Format(time.DateTime)
	}
	return figure(x)
}

func unix(seconds float64) time.Time { return time.Unix(int64(seconds), 0).UTC() }

// clockAxis covers a range of Unix times, with ticks at round times of day, or at midnights.
func clockAxis(low, high float64) (axis, []tick) {
	const minute, hour, day = 60, 3600, 86400
	const maxTicks = 5 // their labels are wide
	a := axis{low: low, high: max(high, low+1)}
	least := (a.high - a.low) / maxTicks
	step := math.Ceil(least/day) * day
	steps := []float64{1, 2, 5, 10, 30, minute, 2 * minute, 5 * minute, 10 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour}
	if i, _ := slices.BinarySearch(steps, least); i < len(steps) {
		step = steps[i]
	}
	var ticks []tick
	for n := range maxTicks + 1 {
		at := (math.Ceil(low/step) + float64(n)) * step
		layout := time.TimeOnly
		switch {
		case at > a.high:
			return a, ticks
		case math.Mod(at, day) == 0:
			layout = "Jan 2"
		case step >= minute:
			layout = "15:04"
		}
		ticks = append(ticks, tick{a.place(at), unix(at).Format(layout)})
	}
	return a, ticks
}
