package bench

import (
	"fmt"
	"math"
	"slices"
)

// A Series is a figure in each repeat, or NaN in one that lacks it. Two series
// are combined repeat by repeat, since those runs were made one after the other.
type Series []float64

func (r *row) series(m Metric) Series {
	values := make(Series, len(r.Runs))
	for i, run := range r.Runs {
		value, ok := run.Figures[m]
		if !ok {
			value = math.NaN()
		}
		values[i] = value
	}
	return values
}

// Over divides s by t.
func (s Series) Over(t Series) Series { return s.pair(t, func(a, b float64) float64 { return a / b }) }

func (s Series) plus(t Series) Series { return s.pair(t, func(a, b float64) float64 { return a + b }) }

func (s Series) minus(t Series) Series { return s.pair(t, func(a, b float64) float64 { return a - b }) }

func (s Series) pair(t Series, combine func(a, b float64) float64) Series {
	values := make(Series, min(len(s), len(t)))
	for i := range values {
		values[i] = combine(s[i], t[i])
	}
	return values
}

// Spread sums up a figure over the repeats.
type Spread struct {
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
}

// Spread reports false if no repeat has the figure.
func (s Series) Spread() (Spread, bool) {
	values := slices.DeleteFunc(slices.Clone(s), func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
	n := len(values)
	if n == 0 {
		return Spread{}, false
	}
	slices.Sort(values)
	return Spread{Median: (values[(n-1)/2] + values[n/2]) / 2, Min: values[0], Max: values[n-1]}, true
}

func (r *row) spreads() map[Metric]Spread {
	figures := map[Metric]Spread{}
	for _, run := range r.Runs {
		for m := range run.Figures {
			figures[m], _ = r.series(m).Spread()
		}
	}
	return figures
}

// ties reports whether the repeats of two figures overlap, so that neither is surely the greater.
func (s Spread) ties(t Spread) bool { return s.Min <= t.Max && t.Min <= s.Max }

// format returns the median with its unit, and the range if there is one, as in "1.80x (1.75-1.92)".
func (s Spread) format(number func(float64) string, unit string) string {
	if number(s.Min) == number(s.Max) {
		return number(s.Median) + unit
	}
	return fmt.Sprintf("%s%s (%s-%s)", number(s.Median), unit, number(s.Min), number(s.Max))
}

// Among fewer sockets than this, their memory is lost in the noise.
const fewestToWeigh = 2000

// socketMemory returns the bytes that each further socket took between two rows of a contender.
func socketMemory(few, many *row) Series {
	if many.median(peakSockets)-few.median(peakSockets) < fewestToWeigh {
		return nil
	}
	megabytes := many.series(PeakAnonymous).minus(few.series(PeakAnonymous))
	sockets := many.series(peakSockets).minus(few.series(peakSockets))
	return megabytes.pair(sockets, func(megabytes, sockets float64) float64 { return 1e6 * megabytes / sockets })
}

// Series returns a contender's figure in the plan's scenario of that index.
func (r *Results) Series(scenario int, contender string, m Metric) Series {
	return r.record.Groups[scenario].row(contender).series(m)
}

// SocketMemory returns the bytes that each further socket took between two scenarios.
func (r *Results) SocketMemory(few, many int, contender string) Series {
	return socketMemory(r.record.Groups[few].row(contender), r.record.Groups[many].row(contender))
}

// Faulty reports whether any run crashed or was wrong, a baseline's included.
func (r *Results) Faulty() bool { return len(faults(r.record.Groups)) > 0 }
