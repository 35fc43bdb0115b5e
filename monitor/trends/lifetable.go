package trends

import (
	"math"
	"time"
)

const (
	// Ages are kept in bins that grow by 9% each, from a millisecond to 35 years.
	binsPerDoubling = 8
	bins            = 40*binsPerDoubling + 1
	// fewestEnds is how many sessions must have ended in a band of ages for its rate to mean something.
	fewestEnds = 10
)

// lifeTable estimates how long sessions last. For each age it holds the time for
// which sessions of that age were watched, and how many of them ended then. A
// session adds only the ages at which it was watched, so it biases nothing by
// being found late, crossing a gap, or not having ended.
type lifeTable struct {
	// Time watched, as differences: a stretch adds all ages up to its end, less those up to its start.
	reached [bins]float64 // stretches that stop in the bin
	partial [bins]float64 // the seconds that they spend in it
	ends    [bins]int
	ended   int
	oldest  float64 // seconds
}

// binStart returns the least age in a bin, in seconds.
func binStart(bin int) float64 {
	if bin == 0 {
		return 0
	}
	return math.Exp2(float64(bin-1)/binsPerDoubling) / 1000
}

func binOf(age time.Duration) int {
	if age < time.Millisecond {
		return 0
	}
	return min(1+int(binsPerDoubling*math.Log2(1000*age.Seconds())), bins-1)
}

// watched adds a stretch in which a session was watched, between two ages.
func (t *lifeTable) watched(from, to time.Duration) {
	t.addUpTo(to, +1)
	t.addUpTo(from, -1)
	t.oldest = max(t.oldest, to.Seconds())
}

func (t *lifeTable) addUpTo(age time.Duration, sign float64) {
	bin := binOf(age)
	t.reached[bin] += sign
	t.partial[bin] += sign * (age.Seconds() - binStart(bin))
}

// end adds a session that ended while it was watched.
func (t *lifeTable) end(age time.Duration) {
	t.ends[binOf(age)]++
	t.ended++
}

// band is a range of ages in which sessions are taken to end at a constant rate.
type band struct {
	from, to float64 // seconds
	watched  float64 // seconds
	ends     int
}

func (b band) rate() float64 { return float64(b.ends) / b.watched }

// curve is the estimate: bands from age 0 to the oldest that was watched. The share
// of sessions that outlast an age is e to the minus their hazard: the rates summed up to it.
type curve []band

// curve joins bins until each band has enough ends. The first so reaches back to
// age 0, over the ages that are too young to be seen. It is nil if too few have ended.
func (t *lifeTable) curve() (c curve) {
	if t.ended < fewestEnds {
		return nil
	}
	enough := max(fewestEnds, int(math.Sqrt(float64(t.ended))))
	var next band
	passing := 0.0 // the stretches that span the whole bin
	for bin := 0; bin < bins && binStart(bin) <= t.oldest; bin++ {
		passing -= t.reached[bin]
		next.to = min(binStart(bin+1), t.oldest)
		next.watched += t.partial[bin] + passing*(binStart(bin+1)-binStart(bin))
		next.ends += t.ends[bin]
		if (next.ends >= enough || next.to == t.oldest) && next.watched > 1e-6 {
			c = append(c, next)
			next = band{from: next.to}
		}
	}
	return c
}

// ageAt returns the age at which the hazard reaches the given one, and the
// hazard's variance there. The age is nil if no session was watched for so long.
func (c curve) ageAt(hazard float64) (age *float64, variance float64) {
	for _, b := range c {
		width := b.to - b.from
		last := b.rate()*width >= hazard
		if last {
			width = hazard / b.rate()
		}
		perEnd := width / b.watched
		variance += float64(b.ends) * perEnd * perEnd
		if last {
			return new(rounded(b.from + width)), variance
		}
		hazard -= b.rate() * width
	}
	return nil, variance
}

// quantile returns the length by which the given share of sessions has ended, or nil.
func (c curve) quantile(share float64) *float64 {
	age, _ := c.ageAt(-math.Log(1 - share))
	return age
}

// medianBounds returns the median's 95% confidence interval. Either end may be nil.
func (c curve) medianBounds() (low, high *float64) {
	median, variance := c.ageAt(math.Ln2)
	if median == nil {
		return nil, nil
	}
	factor := math.Exp(1.96 * math.Sqrt(variance) / math.Ln2)
	low, _ = c.ageAt(math.Ln2 / factor)
	high, _ = c.ageAt(math.Ln2 * factor)
	return low, high
}

// survival is the share of sessions that last longer than some time.
type survival struct {
	Seconds float64 `json:"seconds"`
	Share   float64 `json:"share"`
}

// points returns the curve at the end of each band.
func (c curve) points() []survival {
	points, hazard := []survival{}, 0.0
	for _, b := range c {
		hazard += b.rate() * (b.to - b.from)
		points = append(points, survival{rounded(b.to), rounded(math.Exp(-hazard))})
	}
	return points
}

// rounded drops digits that no estimate has.
func rounded(x float64) float64 { return math.Round(x*1e4) / 1e4 }
