package sim

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Lengths is a distribution of sessions. Each has the median of [Config.Churn].
type Lengths string

// The distributions, with how many spells in a hundred last over ten times the median.
const (
	LogNormal    Lengths = "log-normal"   // of sigma 1: one
	Weibull      Lengths = "weibull"      // of shape 0.5: eleven
	HeavyWeibull Lengths = "weibull-0.35" // of shape 0.35: twenty-one
	Pareto       Lengths = "pareto"       // of the second kind, which begins at 0, and of shape 1.5: six
)

// longestSpell keeps every time within what a Duration and a header can hold.
const longestSpell = 10 * 365 * 24 * time.Hour

// The weighted draw goes by a table of hazards: a share of e^-h outlasts the length at h.
const (
	hazardSteps = 4000
	hazardStep  = 0.0075
)

// spellLengths draws the lengths of spells.
type spellLengths struct {
	median    time.Duration
	outlasted func(share float64) float64 // the length that this share outlasts, in medians
	weights   []float64                   // the time spent in spells up to each step of hazard
}

func newSpellLengths(kind Lengths, median time.Duration) (*spellLengths, error) {
	weibull := func(shape float64) func(float64) float64 {
		return func(share float64) float64 { return math.Pow(-math.Log2(share), 1/shape) }
	}
	l := &spellLengths{median: median, weights: make([]float64, hazardSteps+1)}
	switch kind {
	case LogNormal, "":
		l.outlasted = func(share float64) float64 { return math.Exp(math.Sqrt2 * math.Erfinv(1-2*share)) }
	case Weibull:
		l.outlasted = weibull(0.5)
	case HeavyWeibull:
		l.outlasted = weibull(0.35)
	case Pareto:
		l.outlasted = func(share float64) float64 { return (math.Pow(share, -1/1.5) - 1) / (math.Pow(2, 1/1.5) - 1) }
	default:
		return nil, fmt.Errorf("unknown session lengths %q; choose %s, %s, %s or %s", kind, LogNormal, Weibull, HeavyWeibull, Pareto)
	}
	for i := range hazardSteps {
		share := math.Exp(-(float64(i) + 0.5) * hazardStep)
		l.weights[i+1] = l.weights[i] + share*l.at(share).Seconds()
	}
	return l, nil
}

// absences returns log-normal lengths with the same mean, so that a node is up half of the time.
// Drawn like heavy-tailed sessions, many would be over in seconds, which is a restart and no absence.
func (l *spellLengths) absences() *spellLengths {
	plain, _ := newSpellLengths(LogNormal, l.median) // the kind is known
	if l.median == 0 {
		return plain
	}
	scaled, _ := newSpellLengths(LogNormal, time.Duration(float64(l.median)*l.weights[hazardSteps]/plain.weights[hazardSteps]))
	return scaled
}

func (l *spellLengths) at(share float64) time.Duration {
	return time.Duration(min(float64(l.median)*l.outlasted(share), float64(longestSpell)))
}

func (l *spellLengths) draw(d *rng) time.Duration { return l.at(1 - d.float()) }

// drawWeighted returns the length of the spell that an instant falls in. That is a long one more often, in proportion to its length.
func (l *spellLengths) drawWeighted(d *rng) time.Duration {
	weight := d.float() * l.weights[hazardSteps]
	i, _ := slices.BinarySearch(l.weights, weight)
	step := float64(i) - (l.weights[i]-weight)/(l.weights[i]-l.weights[i-1])
	return l.at(math.Exp(-step * hazardStep))
}
