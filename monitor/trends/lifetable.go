package trends

import (
	"math"
	"time"
)

const (
	// Ages are kept in bins that grow by 9% each, from about a millisecond to 40 years. One begins at roundAge, the usual floor.
	binsPerDoubling = 8
	bins            = 40*binsPerDoubling + 1
	roundAge        = 10 * time.Minute
	roundBin        = 19*binsPerDoubling + 1
	// fewestEnds is how many sessions must have ended in a band of ages for its rate to mean something.
	fewestEnds = 10
)

// lifeTable estimates how long sessions last. For each age it holds the time for
// which sessions of that age were watched, and how many of them ended then. A
// session adds only the ages at which it was watched, so it biases nothing by
// being found late, crossing a gap, or not having ended.
type lifeTable struct {
	// Time watched, as differences: a stretch adds all ages up to its end, less those up to its start.
	Reached [bins]int64 // stretches that stop in the bin
	Ages    [bins]int64 // the milliseconds at which they do, summed
	Ends    [bins]int
	Oldest  time.Duration
}

// binStart returns the age above which a bin begins, in seconds.
func binStart(bin int) float64 {
	if bin == 0 {
		return 0
	}
	return roundAge.Seconds() * math.Exp2(float64(bin-roundBin)/binsPerDoubling)
}

// binsUpTo returns where an age lies, as a bin and a fraction.
func binsUpTo(age time.Duration) float64 {
	return min(max(roundBin+binsPerDoubling*math.Log2(max(age.Seconds(), 0)/roundAge.Seconds()), 1), bins)
}

func binOf(age time.Duration) int { return int(math.Ceil(binsUpTo(age))) - 1 }

// floor is the first bin that an estimate uses. The estimate is of the sessions that reach it.
type floor int

func floorNear(age time.Duration) floor { return floor(math.Round(binsUpTo(age))) }

func (f floor) seconds() float64 { return binStart(int(f)) }

func (t *lifeTable) add(s stretch) {
	t.addUpTo(s.exit, +1)
	t.addUpTo(s.entry, -1)
	t.Oldest = max(t.Oldest, s.exit)
	if s.ended {
		t.Ends[binOf(s.exit)]++
	}
}

func (t *lifeTable) addUpTo(age time.Duration, sign int64) {
	bin := binOf(age)
	t.Reached[bin] += sign
	t.Ages[bin] += sign * age.Milliseconds()
}

// ended returns how many sessions ended in view, above the floor.
func (t *lifeTable) ended(f floor) (ends int) {
	for _, n := range t.Ends[f:] {
		ends += n
	}
	return ends
}

// band is a range of ages in which sessions are taken to end at a constant rate.
type band struct {
	from, to float64 // seconds
	watched  float64 // seconds
	ends     int
}

func (b band) rate() float64 { return float64(b.ends) / b.watched }

// curve is the estimate: bands from the floor to the oldest that was watched. The share
// of sessions that outlast an age is e to the minus their hazard: the rates summed up to it.
type curve []band

// curve joins bins until each band has enough ends. It is nil if too few have ended.
func (t *lifeTable) curve(f floor) (c curve) {
	ended, oldest := t.ended(f), t.Oldest.Seconds()
	if ended < fewestEnds {
		return nil
	}
	enough := max(fewestEnds, int(math.Sqrt(float64(ended))))
	next := band{from: f.seconds()}
	passing := 0.0 // the stretches that span the whole bin
	for bin := 0; bin < bins && binStart(bin) < oldest; bin++ {
		passing -= float64(t.Reached[bin])
		if bin < int(f) {
			continue
		}
		next.to = min(binStart(bin+1), oldest)
		partial := float64(t.Ages[bin])/1000 - float64(t.Reached[bin])*binStart(bin)
		next.watched += partial + passing*(binStart(bin+1)-binStart(bin))
		next.ends += t.Ends[bin]
		if (next.ends >= enough || next.to == oldest) && next.watched > 1e-6 {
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
