package watch

import "time"

const (
	slowest = 5 // connections a second
	// The wait before the rate is raised begins at the first, and doubles whenever a raise ends in loss.
	firstRaise   = 2 * time.Second
	longestRaise = 2 * time.Minute
	// hopeless is how often losses may force a cut near the slowest rate, before
	// they are taken to be the path's nature.
	hopeless = 3
	// history is how many seconds of connects are counted.
	history = 16
)

// throttle slows dialling while a NAT or a rate limit on the way drops
// connections. It knows that by the live nodes that accept only a second SYN.
type throttle struct {
	rate float64   // connections a second; 0 for no limit
	next time.Time // when the next dial is due

	cutAt, changedAt time.Time
	trial            tally // of the connects dialled at the present rate
	binding          bool  // it has made a dial wait
	raised           bool  // since the last cut
	raiseEvery       time.Duration
	slowCuts         int

	seconds [history]second
}

// tally counts connects that succeeded, and those of them that needed a second SYN.
type tally struct{ connects, resent int }

func (t *tally) add(resent bool) {
	t.connects++
	if resent {
		t.resent++
	}
}

type second struct {
	unix     int64
	dialled  tally // the connects that began in it
	accepted int   // those that ended in it
}

func (t *throttle) at(when time.Time) *second {
	unix := when.Unix()
	s := &t.seconds[unix%history]
	if s.unix != unix {
		*s = second{unix: unix}
	}
	return s
}

// futile reports whether slowing has been given up, because it did not stop the losses.
func (t *throttle) futile() bool { return t.slowCuts >= hopeless }

// admit allows a burst of 20 ms, so that a timer that fires late still keeps up the rate.
func (t *throttle) admit(now time.Time) (retry time.Time) {
	if t.rate == 0 {
		return time.Time{}
	}
	if now.Before(t.next) {
		t.binding = true
		return t.next
	}
	t.next = later(t.next, now.Add(-20*time.Millisecond)).Add(time.Duration(float64(time.Second) / t.rate))
	return time.Time{}
}

// connected counts a connect, and reports whether it shows that connections are being dropped.
func (t *throttle) connected(dialled, now time.Time, resent bool) (lossy bool) {
	t.at(now).accepted++
	if t.futile() || now.Sub(dialled) > history/2*time.Second {
		return false
	}
	if dialled.Before(t.cutAt) {
		return resent // but the rate has been cut for that
	}
	t.at(dialled).dialled.add(resent)
	t.trial.add(resent)
	if !resent || !t.beyondChance(dialled) {
		return false
	}
	if t.rate > 0 && t.rate <= 4*slowest {
		t.slowCuts++
	}
	t.cut(now)
	return true
}

// beyondChance reports whether more is lost than the few in a hundred that any
// path loses: in the 4 s of connects up to then, or at a rate that is on trial.
func (t *throttle) beyondChance(then time.Time) bool {
	var sum tally
	for back := range time.Duration(4) {
		s := t.at(then.Add(-back * time.Second))
		sum.connects += s.dialled.connects
		sum.resent += s.dialled.resent
		if sum.resent >= 5+sum.connects/10 {
			return true
		}
	}
	return t.rate > 0 && t.trial.resent >= 4+t.trial.connects/16
}

// cut halves the rate, and goes no faster than half of what lately got through.
func (t *throttle) cut(now time.Time) {
	if t.futile() {
		t.set(0, now)
		return
	}
	through := 0
	for back := range time.Duration(4) {
		through = max(through, t.at(now.Add(-back*time.Second)).accepted)
	}
	rate := float64(through)
	if t.rate > 0 {
		rate = min(rate, t.rate)
	}
	t.set(max(rate/2, slowest), now)
	if t.raised {
		t.raiseEvery *= 2
	}
	t.raiseEvery = min(max(t.raiseEvery, firstRaise), longestRaise)
	t.cutAt, t.raised = now, false
	for i := range t.seconds {
		t.seconds[i].dialled = tally{}
	}
}

// review tries a higher rate if the present one holds dialling back without
// loss, and lifts a limit that has long held nothing back.
func (t *throttle) review(now time.Time) {
	age := now.Sub(t.changedAt)
	if t.rate == 0 || age < t.raiseEvery || t.trial.resent > t.trial.connects/16 {
		return
	}
	switch {
	case t.binding && t.raiseEvery == firstRaise: // the path's limit has not been found yet
		t.set(t.rate*2, now)
	case t.binding:
		t.set(t.rate*1.25, now)
	case age > longestRaise:
		*t = throttle{}
		return
	default:
		return
	}
	t.raised = true
	if t.rate > 8*slowest {
		t.slowCuts = 0
	}
}

func (t *throttle) set(rate float64, now time.Time) {
	t.rate, t.changedAt = rate, now
	t.trial, t.binding = tally{}, false
}
