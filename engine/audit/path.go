package audit

import (
	"cmp"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

const (
	// shortestStall is the longest that a busy machine may keep us waiting unremarked.
	shortestStall = time.Second
	// fresh is how long a packet vouches for the connections that are open.
	fresh = 250 * time.Millisecond
	// longestGrace bounds what trouble on the network adds to one visit.
	longestGrace = 2 * time.Minute
	// A second try has time for two SYNs and a typical answer, up to longestHurry.
	shortestHurry = 1250 * time.Millisecond
	longestHurry  = 2500 * time.Millisecond
	// longestRoundTrip keeps a node that is slow to accept from passing for the path.
	longestRoundTrip = 1500 * time.Millisecond
)

// Path is what is known of the way from this host to the nodes: whether it is proven,
// when it was not, and how fast it may be used. It is safe for concurrent use.
type Path struct {
	timeout time.Duration // 0 if silence alone is not looked into
	pace    pace
	voice   func(netip.AddrPort) netip.AddrPort

	mu       sync.Mutex
	ways     [Zones]way
	lastSeen time.Time // running
	stalls   spans
	wokeAt   time.Time // at the start, or from the last stall
}

// NewPath returns a path that knows no node yet. The shorter a visit's timeout, the sooner
// silence is looked into. Addresses for which voice gives the same count as one in any evidence.
func NewPath(timeout time.Duration, voice func(netip.AddrPort) netip.AddrPort, now time.Time) *Path {
	return &Path{timeout: timeout, pace: pace{quickRounds, controlWait, 20 * time.Millisecond}, voice: voice, lastSeen: now, wokeAt: now}
}

// NewPatientPath returns a path for an owner that is in no hurry. Only a failure has it
// checked, and it takes all the witnesses, failing for about so long, to make an outage.
func NewPatientPath(wait time.Duration, voice func(netip.AddrPort) netip.AddrPort, now time.Time) *Path {
	return &Path{pace: pace{fullRounds, max(wait, controlWait), time.Second / 2}, voice: voice, lastSeen: now, wokeAt: now}
}

// WokeAt returns when the last stall ended, or else when the path was made.
func (p *Path) WokeAt(now time.Time) time.Time {
	p.lock(now)
	defer p.mu.Unlock()
	return p.wokeAt
}

// lock is also the process's pulse: whoever runs first after a stall notices it.
func (p *Path) lock(now time.Time) {
	p.mu.Lock()
	if now.Sub(p.lastSeen) > shortestStall {
		p.woke(Span{p.lastSeen, now})
	}
	p.lastSeen = later(p.lastSeen, now)
}

func (p *Path) woke(stall Span) {
	p.stalls.add(stall)
	p.wokeAt = stall.To
	for z := range p.ways {
		for c := range controls { // it could hear none of them
			d := &p.ways[z].doubts[c]
			d.round, d.ends = 0, time.Time{}
		}
	}
}

// Slept notes that the machine has just slept, for a time that the clock did not show.
func (p *Path) Slept(length time.Duration, now time.Time) {
	p.lock(now)
	defer p.mu.Unlock()
	if length > shortestStall {
		p.woke(Span{now.Add(-length), now})
	}
}

// to returns the way whose evidence counts for nodes in z. That is z's own, once any node there has answered.
func (p *Path) to(z Zone) *way {
	for other := 0; !p.ways[z].known && other < len(p.ways); other++ {
		if p.ways[other].known {
			return &p.ways[other]
		}
	}
	return &p.ways[z]
}

// Vouch names a node that answered someone else, or an earlier run. It may be dialled to check the path.
func (p *Path) Vouch(addr netip.AddrPort, now time.Time) {
	p.lock(now)
	defer p.mu.Unlock()
	w := &p.ways[ZoneOf(addr)]
	w.witnesses.Add(addr, p.voice(addr), w.answerTime.Duration, now)
	w.known, w.accepts = true, true
	w.roundTrip.Duration = cmp.Or(w.roundTrip.Duration, longestRoundTrip/3)
}

// Narrow drops the witnesses that may no longer be dialled.
func (p *Path) Narrow(allows func(netip.Addr) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for z := range p.ways {
		w := &p.ways[z]
		w.witnesses.list = slices.DeleteFunc(w.witnesses.list, func(known witness) bool { return !allows(known.addr.Addr()) })
		if !w.down() {
			w.doubts = [controls]doubt{}
		}
	}
}

// Knows reports whether any node in addr's zone is known to have answered.
func (p *Path) Knows(addr netip.AddrPort) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ways[ZoneOf(addr)].known
}

// Admit notes a dial to z. If that may not be made yet, it instead returns when to ask again,
// and why. A few dials go through an outage, in case it is only the witnesses that have gone.
func (p *Path) Admit(z Zone, now time.Time) (retry time.Time, _ node.Limit) {
	p.lock(now)
	defer p.mu.Unlock()
	w := p.to(z)
	switch {
	case !w.down():
		retry = w.throttle.admit(now, p.pace.burst)
	case now.Before(w.outage.nextTrial):
		return now.Add(fresh / 5), node.LimitOutage
	default:
		w.outage.nextTrial = now.Add(max(time.Second, now.Sub(w.outage.noticed)/8))
	}
	if retry.IsZero() {
		w.dialledAt = now
		w.unheard, w.unproved = cmp.Or(w.unheard, now), cmp.Or(w.unproved, now)
	}
	return retry, node.LimitLoss
}

// Accepted notes a connect that succeeded. That proves nothing: a portal accepts them all.
func (p *Path) Accepted(addr netip.AddrPort, dialled, now time.Time) {
	p.lock(now)
	defer p.mu.Unlock()
	own := &p.ways[ZoneOf(addr)]
	own.roundTrip.add(min(now.Sub(dialled), longestRoundTrip))
	w := p.to(ZoneOf(addr))
	w.hear(now)
	if w.witnesses.Len() == 0 { // so that its own answer can be waited for through an outage
		w.witnesses.Add(addr, p.voice(addr), 0, now)
		w.accepts = true
	}
}

// AcceptTime returns how long a live node at addr may take to accept, with a SYN lost.
// It reports false if no node of that zone has accepted yet.
func (p *Path) AcceptTime(addr netip.AddrPort) (_ time.Duration, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	roundTrip := p.to(ZoneOf(addr)).roundTrip.Duration
	return shortestHurry + 3*roundTrip, roundTrip > 0
}

// Answered notes a valid answer to a question that was sent then. That proves the path.
func (p *Path) Answered(addr netip.AddrPort, by node.Transport, asked, now time.Time) {
	p.lock(now)
	defer p.mu.Unlock()
	w := &p.ways[ZoneOf(addr)]
	if by != node.UDP || w.witnesses.Len() < MaxWitnesses { // it may not accept, so it displaces none that did
		w.witnesses.Add(addr, p.voice(addr), now.Sub(asked), now)
	}
	w.known = true
	w.accepts = w.accepts || by != node.UDP || w.witnesses.Len() > perVoice
	w.answerTime.add(min(now.Sub(asked), longestHurry))
	w.answered = later(w.answered, asked)
	if !asked.Before(w.runSpan.From) {
		w.run = w.run[:0]
	}
	w.prove(greeting, asked, now)
}

// Passed notes that a witness accepted a control that was dialled then.
func (p *Path) Passed(addr netip.AddrPort, dialled, now time.Time) {
	p.lock(now)
	defer p.mu.Unlock()
	w := &p.ways[ZoneOf(addr)]
	if hadFailed := w.witnesses.ended(addr, true); hadFailed && !w.down() {
		return
	}
	w.prove(connect, dialled, now)
	w.doubts[connect].next = now.Add(controlRest)
}

// Missed notes that a witness failed a control. It must then pass two in a row, since
// a path that lets only a few through would otherwise be proven by luck.
func (p *Path) Missed(addr netip.AddrPort) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ways[ZoneOf(addr)].witnesses.ended(addr, false)
}

// Controls notices outages, and returns the witnesses to connect to now, with nothing
// sent. Each that accepts goes to [Path.Passed]. It must be called several times a second.
func (p *Path) Controls(now time.Time) (addrs []netip.AddrPort) {
	p.lock(now)
	defer p.mu.Unlock()
	for z := range p.ways {
		w := &p.ways[z]
		if w.accepts && p.timeout > 0 && p.isTooQuiet(w, now) {
			w.want(connect, now, now)
		}
		addrs = w.controls(addrs, connect, p.pace, p.wokeAt, now)
	}
	return addrs
}

// Greetings returns the witnesses to ask again now, since only an answer can prove the
// path. With idle, no visit is under way that could bring one.
func (p *Path) Greetings(now time.Time, idle bool) (addrs []netip.AddrPort) {
	p.lock(now)
	defer p.mu.Unlock()
	for z := range p.ways {
		w := &p.ways[z]
		overdue := len(w.run) == longRun && now.Sub(w.runSpan.To) > 2*w.answerTime.Duration
		if idle || overdue || !w.accepts || w.doubts[greeting].round > 0 {
			addrs = w.controls(addrs, greeting, p.pace, p.wokeAt, now)
		}
	}
	return addrs
}

// isTooQuiet reports whether a silence may come to outlast TCP's own retries: that of all
// dials since some time, or that of all connections, for a quarter of the time that they have.
func (p *Path) isTooQuiet(w *way, now time.Time) bool {
	if !w.unheard.IsZero() {
		return now.Sub(later(w.unheard, p.wokeAt)) > min(max(p.timeout/6, fresh), longestHurry)+3*w.roundTrip.Duration
	}
	heardAt := p.wokeAt
	for z := range p.ways {
		heardAt = later(heardAt, p.ways[z].heardAt)
	}
	return now.Sub(w.dialledAt) < p.timeout && now.Sub(heardAt) > max(p.timeout/4, blur)
}

// Grace returns the time that trouble has cost a visit since it began. Outages count twice, and
// so does the time between them: TCP doubles its wait with each try, so a lost reply may
// come that much later. It is not sure if the path may have been broken at due.
func (p *Path) Grace(addr netip.AddrPort, began, due, now time.Time) (grace time.Duration, sure bool) {
	p.lock(now)
	defer p.mu.Unlock()
	w := p.to(ZoneOf(addr))
	if troubles := w.troubles.since(began); len(troubles) > 0 {
		grace = min(2*troubles[len(troubles)-1].To.Sub(later(troubles[0].From, began)), longestGrace)
	}
	sure = !w.down() && (!w.accepts || w.heardAt.After(due.Add(-fresh)))
	if !sure {
		w.want(connect, due, now)
	}
	return grace + p.stalls.after(began), sure
}

// Lost returns for how long since then this host was stalled, or in trouble on the way to addr.
func (p *Path) Lost(addr netip.AddrPort, since, now time.Time) time.Duration {
	p.lock(now)
	defer p.mu.Unlock()
	return p.stalls.after(since) + p.ways[ZoneOf(addr)].troubles.after(since)
}

// Down reports whether z is in an outage, and if so whether another zone has been proven since.
func (p *Path) Down(z Zone) (down, alone bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.to(z)
	for other := 0; w.down() && other < len(p.ways); other++ {
		alone = alone || !p.ways[other].down() && p.ways[other].provedAt.After(w.outage.noticed)
	}
	return w.down(), alone
}

// Trouble returns the time from the first to the last of z's own trouble that ended
// after since, or lasts. It is zero if there was none.
func (p *Path) Trouble(z Zone, since, now time.Time) Span {
	p.lock(now)
	defer p.mu.Unlock()
	w := &p.ways[z]
	var s Span
	if past := w.troubles.since(since); len(past) > 0 {
		s = Span{past[0].From, past[len(past)-1].To}
	}
	if w.down() {
		s = Span{cmp.Or(s.From, w.outage.from), now}
	}
	return s
}

// Findings is what has happened to a path.
type Findings struct {
	Outages []node.Outage // those of several zones at once are one
	Down    bool          // the last has not ended
	Silence time.Duration // since any zone was proven
	Slowed  bool          // dialling, because trouble recurred
}

// Findings sums up the run so far.
func (p *Path) Findings(now time.Time) Findings {
	p.lock(now)
	defer p.mu.Unlock()
	f := Findings{Silence: now.Sub(p.wokeAt)}
	var troubles spans
	for z := range p.ways {
		w := &p.ways[z]
		for _, s := range w.outages(now) {
			troubles.add(s)
		}
		f.Down = f.Down || w.down()
		f.Slowed = f.Slowed || w.throttle.slowed
		f.Silence = min(f.Silence, now.Sub(w.provedAt))
	}
	for cause, all := range map[node.Cause]spans{node.CutOff: troubles, node.Stalled: p.stalls} {
		for _, s := range all {
			seconds := float64(s.To.Sub(s.From).Milliseconds()) / 1000
			f.Outages = append(f.Outages, node.Outage{Start: s.From.UTC().Truncate(time.Millisecond), Seconds: seconds, Cause: cause})
		}
	}
	slices.SortFunc(f.Outages, func(a, b node.Outage) int { return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Cause, b.Cause)) })
	return f
}
