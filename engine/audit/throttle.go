package audit

import "time"

const (
	slowest = 5 // dials a second
	// relapse is how soon after one trouble, beyond the time that it takes to show, another suggests that we cause them.
	relapse = 10 * time.Second
	// longestRaise bounds the wait before a faster rate is tried.
	longestRaise = 5 * time.Minute
)

// throttle slows dialling while trouble recurs, as it does when we fill a NAT's table.
type throttle struct {
	rate    float64   // dials a second; 0 for no limit
	next    time.Time // when the next is due
	binding bool      // it has made one wait, since the last change
	slowed  bool      // ever

	troubledAt time.Time // when trouble last came to light
	changedAt  time.Time
	raiseEvery time.Duration

	second, count, peak int64 // of what came back in a second, since the last cut
}

// passed counts something that came back.
func (t *throttle) passed(now time.Time) {
	if now.Unix() != t.second {
		t.second, t.count = now.Unix(), 0
	}
	t.count++
	t.peak = max(t.peak, t.count)
}

// troubled halves the rate if the trouble is of dials that were made after the last came to light.
func (t *throttle) troubled(s Span, now time.Time) {
	if !s.To.After(t.troubledAt.Add(blur)) {
		return
	}
	lag := now.Sub(s.To)
	if s.From.Sub(t.troubledAt) < relapse+lag+t.raiseEvery {
		rate := float64(t.peak)
		if t.rate > 0 {
			rate = min(rate, t.rate)
		}
		if t.changedAt.After(t.troubledAt) { // a raise has ended in this
			t.raiseEvery *= 2
		}
		t.raiseEvery = min(max(t.raiseEvery, 2*(lag+blur)), longestRaise)
		t.rate, t.peak, t.slowed = max(rate/2, slowest), 0, true
		t.changedAt, t.binding = now, false
	}
	t.troubledAt = now
}

func (t *throttle) admit(now time.Time, burst time.Duration) (retry time.Time) {
	if t.rate == 0 {
		return time.Time{}
	}
	switch age := now.Sub(later(t.changedAt, t.troubledAt)); {
	case age > t.raiseEvery && t.binding:
		t.rate, t.changedAt, t.binding = 1.5*t.rate, now, false
	case age > 2*longestRaise:
		*t = throttle{slowed: true}
		return time.Time{}
	}
	if now.Before(t.next) {
		t.binding = true
		return t.next
	}
	t.next = later(t.next, now.Add(-burst)).Add(time.Duration(float64(time.Second) / t.rate))
	return time.Time{}
}
