package audit

import (
	"cmp"
	"net/netip"
	"slices"
	"time"
)

const (
	// Controls go in rounds, each twice the last, so that it takes more than churn to fail them all.
	// The full rounds reach every witness.
	quickRounds = 4
	fullRounds  = 7
	// controlWait, and three round trips, is how long connects may fail before that is an outage.
	controlWait = 750 * time.Millisecond
	// controlRest follows a control that passed, and each control in an outage.
	// In a long one it grows, up to longestRest.
	controlRest = 400 * time.Millisecond
	longestRest = 30 * time.Second
	// While answers are no older than answersFlow, a control waits up to blur for one of them to do instead.
	answersFlow = 100 * time.Millisecond
	// Once shortRun voices in a row have accepted and given no valid answer, an accept proves nothing.
	// A good node is asked again for that only after a longRun, or if no other answer can come.
	shortRun = 3
	longRun  = 16
)

// control is a way to check the path with a witness.
type control uint8

const (
	connect  control = iota // with nothing sent
	greeting                // a second handshake

	controls
)

// pace is how much of a hurry a path's owner is in.
type pace struct {
	// So many rounds of controls must fail, for so long, to make an outage.
	rounds int
	wait   time.Duration
	// The throttle saves up dials for so long, so that an owner who asks late still keeps up the rate.
	burst time.Duration
}

// way is what is known of the path to one zone.
type way struct {
	witnesses Witnesses
	known     bool // one of them has answered, and not just accepted
	accepts   bool // one of them may accept a connection
	throttle  throttle
	troubles  spans

	roundTrip, answerTime average

	// The times at which we sent the latest that was answered, and the latest of that or a connect that passed.
	answered, proved time.Time
	provedAt         time.Time        // when that came back
	run              []netip.AddrPort // the voices that have since accepted, and given no valid answer
	runSpan          Span             // from the first one's dial to the last one's failure

	dialledAt, heardAt time.Time // the latest dial, and the latest accept or answer
	unheard, unproved  time.Time // the first dial since heardAt, and since provedAt; or zero

	doubts [controls]doubt
	outage outage
}

// doubt is the wait for a proof. It is zero if none is wanted.
type doubt struct {
	from, since time.Time // what was sent from then on will do; when that was first wanted
	round       int
	next, ends  time.Time // when the next round is due, and when all will have failed
}

// outage is the present one. It is zero if there is none.
type outage struct {
	from, noticed, nextTrial time.Time
	failed                   control
}

// average follows the latest samples. It is 0 before the first.
type average struct{ time.Duration }

func (a *average) add(sample time.Duration) {
	a.Duration = cmp.Or(a.Duration, sample)
	a.Duration += (sample - a.Duration) / 8
}

func (w *way) down() bool { return !w.outage.noticed.IsZero() }

// proves reports whether something that we sent at t or later has shown the path to
// work. If not, it has that checked.
func (w *way) proves(t, now time.Time) bool {
	proof, by := w.proved, connect
	if len(w.run) >= shortRun || !w.accepts {
		proof, by = w.answered, greeting
	}
	if !w.down() && proof.Before(t) {
		w.want(by, t, now)
	}
	return !w.down() && !proof.Before(t)
}

// want asks for a proof that is sent from then on. No control could give one from the future.
func (w *way) want(by control, from, now time.Time) {
	if d := &w.doubts[by]; d.since.IsZero() {
		d.from, d.since = earlier(from, now), now
	}
}

func (w *way) hear(now time.Time) {
	w.heardAt, w.unheard = now, time.Time{}
	w.throttle.passed(now)
}

// prove takes a proof, as good as that control, which was sent then. Whoever needs a later one asks again.
func (w *way) prove(by control, sent, now time.Time) {
	w.hear(now)
	if w.down() && by >= w.outage.failed && !sent.Before(w.outage.from) {
		w.troubles.add(Span{w.outage.from, now})
		w.throttle.troubled(Span{w.outage.from, now}, now)
		w.outage, w.doubts = outage{}, [controls]doubt{}
	}
	for c := range by + 1 {
		if !w.down() && !sent.Before(w.doubts[c].from) {
			w.doubts[c] = doubt{next: w.doubts[c].next}
		}
	}
	w.proved = later(w.proved, sent)
	if by == greeting || len(w.run) < shortRun {
		w.provedAt, w.unproved = now, time.Time{}
	}
}

// wronged notes a node that accepted, and gave no valid answer.
func (w *way) wronged(voice netip.AddrPort, s Span) {
	if !w.known || s.From.Before(w.answered) || len(w.run) == longRun || slices.Contains(w.run, voice) {
		return
	}
	if len(w.run) == 0 {
		w.runSpan.From = s.From
	}
	w.run, w.runSpan.To = append(w.run, voice), s.To
}

// controls appends the witnesses to check the path with, if that is due. When
// all rounds have failed, an outage begins, no earlier than the given time.
func (w *way) controls(addrs []netip.AddrPort, by control, pace pace, earliest, now time.Time) []netip.AddrPort {
	d := &w.doubts[by]
	if !w.down() && !d.ends.IsZero() && now.After(d.ends) {
		from := later(earliest, later(w.provedAt, w.unproved))
		w.outage = outage{from: from, noticed: now, nextTrial: now.Add(time.Second), failed: by}
	}
	answersWillDo := now.Sub(w.provedAt) < answersFlow && now.Sub(d.since) < blur
	if d.since.IsZero() || answersWillDo || now.Before(d.next) {
		return addrs
	}
	if by == connect && d.round == 0 && w.witnesses.bestIsResting(now) {
		return addrs // or those that have left would fail every round
	}
	count := 1
	if d.round < pace.rounds {
		count <<= d.round
	}
	for i := range count {
		next := w.witnesses.take(now, by == greeting)
		if next == nil {
			break
		}
		steps := time.Duration(pace.rounds + 1)
		wait := pace.wait + 3*w.roundTrip.Duration
		if by == greeting {
			wait = steps * (controlRest + next.took)
		}
		if i == 0 {
			d.round++
			d.next, d.ends = now.Add(wait/steps), cmp.Or(d.ends, now.Add(wait))
		}
		addrs = append(addrs, next.addr)
	}
	if w.down() {
		d.next = later(d.next, now.Add(min(max(controlRest, now.Sub(w.outage.noticed)/256), longestRest)))
	}
	return addrs
}

// outages returns the times of trouble, with the present one up to now.
func (w *way) outages(now time.Time) spans {
	if !w.down() {
		return w.troubles
	}
	all := slices.Clone(w.troubles)
	all.add(Span{w.outage.from, now})
	return all
}
