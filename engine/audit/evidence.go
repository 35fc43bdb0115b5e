package audit

import (
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// Rechecked takes how a second try ended: any outcome that is no failure will do for an
// answer. If it reports true, the case is closed, and the second try counts in its place.
func (a *Audit[T]) Rechecked(c *Case[T], outcome node.Outcome, now time.Time) (overturned bool) {
	l := a.lineOf(c.Failure)
	c.rechecks++
	l.tries++
	l.overturned[l.tries%lastTries] = Failure{}
	c.stage, c.confirmedAt = confirmed, now
	step := a.Window / 5 // with a random part, or trouble that keeps a beat would spoil each try
	c.notBefore = now.Add(step<<c.rechecks + time.Duration(a.dice.Float64()*float64(step)))
	tooHurried := timedOut(outcome) && c.Outcome.Connected() == outcome.Connected() && c.To.Sub(c.From) > c.Hurry/2
	if Agree(c.Outcome, outcome) || tooHurried {
		if c.rechecks < a.Tries {
			l.pick(c)
		}
		return false
	}
	if !IsFailure(outcome) || outcome.Connected() && !c.Outcome.Connected() { // a dead node may fail one way and then another
		l.overturned[l.tries%lastTries] = c.Failure
	}
	l.pickAround(c)
	a.weigh(l, c, now)
	if timedOut(outcome) && (c.Outcome.Connected() || !outcome.Connected()) {
		a.close(c, Spoiled) // it was hurried, so it cannot count in place of the first
		return false
	}
	c.stage = closed
	a.held--
	return true
}

// pickAround has the case's neighbours tried too.
func (l *line[T]) pickAround(c *Case[T]) {
	at := slices.Index(l.cases, c)
	pick := func(from, step int) (left int) {
		left = reach
		for i := from; left > 0 && i >= 0 && i < len(l.cases); i += step {
			if l.cases[i].stage == unpicked {
				l.pick(l.cases[i])
				left--
			}
		}
		return left
	}
	pick(at, -1)
	l.owed = max(l.owed, pick(at, +1))
}

// answered returns how many voices have answered among the last so many tries of
// failures near t, and when those failures were.
func (a *Audit[T]) answered(l *line[T], tries int, t time.Time) (count int, when Span) {
	var voices []netip.AddrPort
	when = Span{t, t}
	for back := range min(tries, l.tries) {
		f := l.overturned[(l.tries-back)%lastTries]
		if f.Addr.IsValid() && f.struck().Sub(t).Abs() < a.Window && !slices.Contains(voices, a.path.voice(f.Addr)) {
			voices = append(voices, a.path.voice(f.Addr))
			when = Span{earlier(when.From, f.struck()), later(when.To, f.struck())}
		}
	}
	return len(voices), when
}

// weigh takes an overturned case as evidence against the path.
func (a *Audit[T]) weigh(l *line[T], c *Case[T], now time.Time) {
	if voices, when := a.answered(l, lastTries, c.struck()); voices >= doubtVoices {
		l.doubt(Span{when.From.Add(-a.Window), when.To.Add(a.Window)})
	}
	a.path.lock(now)
	defer a.path.mu.Unlock()
	w := a.path.to(ZoneOf(c.Addr))
	if c.sampled && !c.Later && !a.path.spoils(w, c.Failure) {
		a.surprises++
	}
	if voices, when := a.answered(l, veryLastTries, c.struck()); voices >= troubleVoices {
		w.troubles.add(when)
		w.throttle.troubled(when, now)
	}
}

// doubt has all the failures of that time tried, whatever earlier tries have confirmed.
func (l *line[T]) doubt(when Span) {
	l.owed = lastTries
	for _, c := range l.cases {
		switch {
		case c.stage == out, c.stage == closed, !when.touches(c.exposure()):
		case c.rechecks < maxRechecks:
			l.pick(c)
		default:
			c.confirmedAt = time.Time{}
		}
	}
}

// Doubtful returns how many of the failures that stand may be wrong, at 95%. Each
// wrong one had a chance of one in a gap to be sampled, so the surprises bound
// their number. Where there were any, or the path is lossy, a second try may have been spoiled too.
func (a *Audit[T]) Doubtful() float64 {
	// The upper limit of a Poisson mean, by Wilson and Hilferty's approximation.
	n := float64(a.surprises + 1)
	limit := max(n*math.Pow(1-1/(9*n)+1.645/(3*math.Sqrt(n)), 3), 3)
	unchecked := float64(a.unsampled)
	if a.surprises > 0 || a.lossy {
		unchecked += limit
	}
	return min(limit*float64(a.gap()), unchecked) + float64(a.unaudited)
}
