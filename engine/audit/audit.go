// Package audit tells trouble on our side from a fact about a node. It does not ask
// what went wrong, but measures whether the failures are true:
//
//   - A [Path] is proven by a valid answer. When none comes, it is checked with
//     controls: nodes that lately answered must still accept. If they do not, that is an outage.
//   - An [Audit] holds each failure until a sample of those like it has failed again on
//     a proven path. A second try that ends otherwise has its neighbours tried too. If
//     several do, that time was an outage as well, and all that failed in it is made again.
//
// The package has no sockets and no clock.
package audit

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

const (
	// One failure in a gap is sampled. The gap grows by one with each so many, up to the widest.
	failuresPerGap = 64
	widestGap      = 32
	// reach is how many failures on each side of an overturned one are tried too. So
	// where more than one in twice that many is wrong, all are tried.
	reach = 16
	// Churn explains one answer among the last tries of failures that were near in time. With
	// doubtVoices the path may be spoiling second tries too, so all are made again, ever later.
	// With troubleVoices among the very last, that time was an outage.
	doubtVoices   = 2
	lastTries     = 64
	troubleVoices = 4
	veryLastTries = 16
	// After maxRechecks, a failure stands as one that could not be audited.
	maxRechecks = 6
	// What a try has confirmed waits for depth more tries, or for the audit's Window, in case those cast doubt.
	depth         = 2 * lastTries
	defaultWindow = 5 * time.Second
	// releaseEvery spares most reviews a look at every case.
	releaseEvery = 250 * time.Millisecond
	// stale, and the time that answers take, is the age at which a proof is too old for a second try.
	stale = 2 * time.Second
)

// Verdict is what to do about a failure.
type Verdict uint8

// The verdicts.
const (
	Stands  Verdict = iota // it is a fact about the node
	Recheck                // try it again within its Hurry, and tell [Audit.Rechecked]
	Spoiled                // we may have caused it: make the visit again, as a new one
)

// Case is a failure under audit, with whatever its owner keeps of it.
type Case[T any] struct {
	Failure
	Item  T
	Hurry time.Duration // a live node's time; set with the verdict Recheck

	stage       stage
	listed      bool // in its line's pending
	sampled     bool // picked by chance, and not for its neighbour
	rechecks    int
	notBefore   time.Time // of its next try
	confirmedAt time.Time // or zero, for one that cannot be audited
}

// Confirmed reports, of a case that stands, whether its own second try bore it out.
func (c *Case[T]) Confirmed() bool { return !c.confirmedAt.IsZero() }

type stage uint8

const (
	unpicked stage = iota
	picked         // it waits for a proof of the path
	out            // being tried again
	confirmed
	closed
)

// line is the failures of one zone and kind, in the order that they came.
type line[T any] struct {
	cases   []*Case[T]
	pending []*Case[T] // those that are picked or out, and perhaps some that were at the last review
	from    time.Time  // no case began earlier
	skip    int        // failures until the next that is sampled
	owed    int        // the next so many are picked for a neighbour

	overturned [lastTries]Failure // a ring of the latest tries; zero for one that got no further
	tries      int
}

// pick has the case tried again.
func (l *line[T]) pick(c *Case[T]) {
	c.stage = picked
	if !c.listed {
		c.listed = true
		l.pending = append(l.pending, c)
	}
}

// Audit holds failures until they can be believed. It belongs to one goroutine.
type Audit[T any] struct {
	// Window is how near in time failures must be to bear on each other, and so how long
	// one waits after its second try. The fewer tries there are in a second, the longer it should be.
	Window time.Duration
	// Tries is how often a failure must recur, ever later, before it stands. It is 1 at first.
	Tries int

	path   *Path
	widest int
	judge  func(*Case[T], Verdict)
	dice   *rand.Rand

	lines      [Zones][2 * kinds]line[T]
	held, seen int
	released   time.Time

	// For the bound on wrong failures.
	surprises int  // samples that were overturned, outside known trouble
	unsampled int  // failures that stand on the word of others
	unaudited int  // those that stand because no node had answered
	lossy     bool // second tries were made while trouble recurred
}

// New returns an audit that gives its verdicts to judge, which may call only Withdraw.
// With all set, every failure is tried again, and not just a sample.
func New[T any](path *Path, all bool, judge func(*Case[T], Verdict), now time.Time) *Audit[T] {
	a := &Audit[T]{Window: defaultWindow, Tries: 1, path: path, widest: widestGap, judge: judge, dice: rand.New(rand.NewPCG(uint64(now.UnixNano()), 0))}
	if all {
		a.widest = 1
	}
	return a
}

// Len returns how many failures are held, with those that are being tried again.
func (a *Audit[T]) Len() int { return a.held }

func (a *Audit[T]) gap() int { return min(max(a.seen/failuresPerGap, 1), a.widest) }

func (a *Audit[T]) lineOf(f Failure) *line[T] {
	k := kindOf(f.Outcome)
	if f.Later {
		k += kinds
	}
	return &a.lines[ZoneOf(f.Addr)][k]
}

// mayAskAgain is false of a node that answered, and may have had the request that failed.
func (f Failure) mayAskAgain() bool {
	return !f.Later || f.Outcome != node.Interrupted && !f.Outcome.Connected()
}

// Add takes a failure.
func (a *Audit[T]) Add(f Failure, item T) {
	a.path.mu.Lock()
	w := a.path.to(ZoneOf(f.Addr))
	if !f.Later && !f.Repeat && f.Outcome.Connected() {
		w.wronged(a.path.voice(f.Addr), f.Span)
	}
	troubled := w.throttle.binding
	a.path.mu.Unlock()
	c, l := &Case[T]{Failure: f, Item: item}, a.lineOf(f)
	a.held++
	a.seen++
	if len(l.cases) == 0 || f.From.Before(l.from) {
		l.from = f.From
	}
	l.cases = append(l.cases, c)
	c.sampled = l.skip == 0
	if c.sampled || troubled || l.owed > 0 || !f.mayAskAgain() {
		l.pick(c)
	}
	l.skip, l.owed = l.skip-1, max(l.owed-1, 0)
	if c.sampled {
		l.skip = a.dice.IntN(2*a.gap() - 1)
	}
}

// Review gives the verdicts that are in. A failure that has waited for so long is not
// left to wait for the next sample; with no patience, it is taken that no more will come.
func (a *Audit[T]) Review(now time.Time, patience time.Duration) {
	if a.held == 0 {
		return
	}
	var spoiled, recheck []*Case[T]
	a.path.lock(now)
	pending := false
	for z := range Zones {
		for k := range a.lines[z] {
			for _, c := range a.examine(&a.lines[z][k], a.path.to(z), now, patience) {
				switch c.stage {
				case closed:
					spoiled = append(spoiled, c)
				case out:
					recheck = append(recheck, c)
				}
			}
			pending = pending || len(a.lines[z][k].pending) > 0
		}
	}
	a.path.mu.Unlock()
	for _, c := range spoiled {
		a.close(c, Spoiled)
	}
	for _, c := range recheck {
		a.judge(c, Recheck)
	}
	if last := patience == 0 && !pending; last || now.Sub(a.released) >= releaseEvery {
		a.released = now
		a.eachLine(func(l *line[T]) { a.release(l, now, last) })
	}
}

// IsClosed reports whether the case has had its last verdict.
func (c *Case[T]) IsClosed() bool { return c.stage == closed }

func (c *Case[T]) pending() bool { return c.stage == picked || c.stage == out }

func (a *Audit[T]) eachLine(do func(*line[T])) {
	for z := range a.lines {
		for k := range a.lines[z] {
			if l := &a.lines[z][k]; len(l.cases) > 0 {
				do(l)
			}
		}
	}
}

// examine moves the line's cases on, and returns those that it has closed or sent out.
func (a *Audit[T]) examine(l *line[T], w *way, now time.Time, patience time.Duration) (moved []*Case[T]) {
	waiting := len(l.cases)
	for waiting > 0 && l.cases[waiting-1].stage == unpicked {
		waiting--
	}
	if waiting < len(l.cases) && now.Sub(l.cases[waiting].To) >= patience {
		l.pick(l.cases[len(l.cases)-1])
	}
	tooOld := now.Add(-stale - 2*w.answerTime.Duration)
	cases := l.pending // on a sound path, nothing moves the others
	if w.down() || a.path.spoils(w, Failure{Span: Span{l.from, now}}) {
		cases = l.cases
	}
	for _, c := range cases {
		switch {
		case c.stage == out, c.stage == closed:
		case w.known && (w.down() && c.stage != confirmed || a.path.spoils(w, c.Failure)):
			l.pick(c)
			if w.down() || now.Sub(c.To) > blur { // or the next visit would be within the same trouble's reach
				c.stage = closed
				moved = append(moved, c)
			}
		case c.stage != picked:
		case now.Before(c.notBefore):
		case !w.known: // there is nothing to check the path with, unless a node yet answers
			if now.Sub(c.To) >= patience {
				c.stage = confirmed
			}
		case !c.mayAskAgain():
			if w.proves(c.To, now) {
				c.stage, c.confirmedAt = confirmed, now
			}
		case w.proves(later(c.struck(), tooOld), now):
			c.stage, c.Hurry = out, min(shortestHurry+2*w.answerTime.Duration, longestHurry)+c.Slack
			a.lossy = a.lossy || w.throttle.rate > 0
			moved = append(moved, c)
		}
	}
	l.pending = slices.DeleteFunc(l.pending, func(c *Case[T]) bool {
		c.listed = c.pending()
		return !c.listed
	})
	return moved
}

// spoils reports whether known trouble touches the failure.
func (p *Path) spoils(w *way, f Failure) bool {
	s := f.exposure()
	return w.troubles.touch(s) || p.stalls.touch(s) || w.down() && !s.To.Before(w.outage.from)
}

// release lets the start of the line stand, as far as its tries vouch for it.
func (a *Audit[T]) release(l *line[T], now time.Time, last bool) {
	l.cases = slices.DeleteFunc(l.cases, func(c *Case[T]) bool { return c.stage == closed })
	end := slices.IndexFunc(l.cases, (*Case[T]).pending)
	if end < 0 {
		end = len(l.cases)
	}
	for tries := 0; end > 0; end-- {
		if c := l.cases[end-1]; c.stage == confirmed {
			if last || tries == depth || now.Sub(c.confirmedAt) >= a.Window {
				break
			}
			tries++
		}
	}
	audited := false
	for _, c := range slices.Backward(l.cases[:end]) {
		if c.stage == confirmed {
			audited = !c.confirmedAt.IsZero()
		}
		switch {
		case c.Later:
		case !audited:
			a.unaudited++
		case c.stage == unpicked:
			a.unsampled++
		}
	}
	for _, c := range l.cases[:end] {
		a.close(c, Stands)
	}
	l.cases = slices.Delete(l.cases, 0, end)
	l.from = now
	for _, c := range l.cases {
		l.from = earlier(l.from, c.From)
	}
}

func (a *Audit[T]) close(c *Case[T], verdict Verdict) {
	c.stage = closed
	a.held--
	a.judge(c, verdict)
}

// Withdraw closes a case whose second try cannot be made here.
func (a *Audit[T]) Withdraw(c *Case[T]) {
	c.stage = closed
	a.held--
}

// Close ends the audit early. What no try has vouched for is spoiled, but for the
// failure of a later exchange, which is less than what the node has answered.
func (a *Audit[T]) Close(now time.Time) {
	a.eachLine(func(l *line[T]) {
		var spoiled []*Case[T]
		a.path.lock(now)
		for _, c := range l.cases {
			switch w := a.path.to(ZoneOf(c.Addr)); {
			case c.stage == closed:
			case w.known && a.path.spoils(w, c.Failure):
				c.stage = closed
				spoiled = append(spoiled, c)
			case c.Later, !w.known:
				c.stage = confirmed
			case c.pending():
				c.stage = closed
				spoiled = append(spoiled, c)
			}
		}
		a.path.mu.Unlock()
		a.release(l, now, true)
		for _, c := range append(spoiled, l.cases...) {
			a.close(c, Spoiled)
		}
		l.cases, l.pending = nil, nil
	})
}
