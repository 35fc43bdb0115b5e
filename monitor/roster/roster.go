// Package roster makes a monitor's decisions: whom to check and when, when to
// crawl, when a session starts or ends, and when the monitor itself is blind.
// It has no sockets, file or clock, and belongs to one goroutine.
package roster

import (
	"container/heap"
	"math"
	"net/netip"
	"time"
	"unique"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/node"
)

// shortestStall is the longest that a busy machine may keep us waiting unremarked.
const shortestStall = time.Second

// Config holds a roster's rules.
type Config struct {
	Every    time.Duration // between the starts of two crawls
	Probe    time.Duration // between two checks of a live node
	Timeout  time.Duration // the longest that a connect may take
	Full     bool          // list files, as often as servents allow
	MaxNodes int           // on the roster; 0 for no limit

	Allows  func(netip.Addr) bool // until [Roster.Narrow] replaces it
	Network Network
	Record  func(Change)
}

// Past is what earlier runs leave to this one.
type Past struct {
	Seen   Time    // the last moment of the last run; none if this is the first
	Swept  Time    // the start of the last whole crawl; none if this run may reach nodes that it could not
	Nodes  []Known // those that may still need checks
	Rounds []Round // in order: at least the latest that connected to a node, the latest full one of those, and the latest whole one
}

// Known is a node from an earlier run, with its last session. If that has not
// ended, its EndAfter is the latest time at which the node is known to have been up.
type Known struct {
	Addr  netip.AddrPort
	Agent string
	Session
}

// Horizon returns the time before which a session's end leaves its node no place in a [Past].
func Horizon(now Time) Time { return now.Add(-forgetAfter) }

// Roster is the nodes that are up or lately were.
type Roster struct {
	config Config
	timing timing
	calendar

	members map[netip.AddrPort]*member
	agenda  agenda
	// The members that wait for a socket. Those that are up go first.
	urgent, idle []*member
	paths        [audit.Zones]path
	joined       int

	now     Time
	wokeAt  Time // when the last gap of all zones ended
	stopped Gap  // the time since the last run, until it is over
}

// member is a node on the roster.
type member struct {
	addr  netip.AddrPort
	agent unique.Handle[string]

	up                bool
	startAfter, start Time // of its latest session
	liveSince         node.UnixTime
	lastUp, lastDown  Time // when it last answered, and last failed a check
	left              Time // when its latest session ended

	check
}

// New returns a roster that carries on from the past.
func New(config Config, past Past, now Time) *Roster {
	r := &Roster{config: config, timing: timingOf(config.Probe, config.Timeout), members: map[netip.AddrPort]*member{}, now: now, wokeAt: now}
	for z := range audit.Zones {
		r.paths[z].zone = z
	}
	if past.Seen != 0 {
		r.stopped = Gap{Start: past.Seen, Cause: Stopped}
		config.Record(r.stopped)
	}
	if len(past.Nodes) > 0 { // any of them may have been pinged at the last moment
		r.wokeAt = max(now, past.Seen.Add(r.timing.pingRest))
	}
	for _, round := range past.Rounds {
		r.remember(round)
	}
	for _, known := range past.Nodes {
		r.restore(known)
	}
	r.sweep(past.Swept)
	return r
}

func (r *Roster) restore(k Known) {
	if k.EndedBy == Excluded { // nothing is known of it since, so it is as a stranger
		return
	}
	if !r.config.Allows(k.Addr.Addr()) {
		if k.End == 0 {
			k.End, k.EndedBy = k.EndAfter, Excluded
			r.config.Record(Down{k.Addr, k.Session})
		}
		return
	}
	m := r.add(k.Addr)
	m.agent = unique.Make(k.Agent)
	m.startAfter, m.start, m.liveSince = k.StartAfter, k.Start, k.LiveSince
	m.lastUp, m.lastDown, m.left = k.EndAfter, k.End, k.End
	if k.End != 0 {
		r.schedule(m, r.wokeAt.Add(r.spread(r.backoff(m))))
		return
	}
	m.up = true
	r.pathTo(m).live++
	r.pathTo(m).addWitness(m)
	r.schedule(m, r.wokeAt.Add(r.spread(r.config.Probe)))
}

// Narrow drops the nodes that a stricter policy does not allow. Their sessions
// end as excluded, when they were last known to be up.
func (r *Roster) Narrow(now Time, allows func(netip.Addr) bool) {
	r.advance(now)
	r.config.Allows = allows
	for z := range r.paths {
		r.paths[z].added = 0 // the witnesses are chosen afresh, from those that stay
	}
	for addr, m := range r.members {
		switch allowed := allows(addr.Addr()); {
		case allowed && m.up:
			r.pathTo(m).addWitness(m)
		case !allowed && m.up:
			r.end(m, m.lastUp, m.lastUp, Excluded)
			r.forget(m)
		case !allowed:
			r.forget(m)
		}
	}
	for z := range r.paths {
		if p := &r.paths[z]; p.added == 0 { // with no one to ask, silence is no outage
			p.wanted = 0
		}
	}
}

// forget takes a member off the roster. The queues pass over one that is resting.
func (r *Roster) forget(m *member) {
	m.stage = resting
	if m.place != unscheduled {
		r.unschedule(m)
	}
	delete(r.members, m.addr)
}

func (r *Roster) add(addr netip.AddrPort) *member {
	m := &member{addr: addr, agent: unique.Make(""), check: check{place: unscheduled}}
	r.members[addr] = m
	r.pathTo(m).reached = true
	return m
}

// spread returns a part of d. Successive ones lie evenly in it, however many there are.
func (r *Roster) spread(d time.Duration) time.Duration {
	r.joined++
	_, part := math.Modf(float64(r.joined) * math.Phi)
	return time.Duration(part * float64(d))
}

// Now returns the latest time that the roster was told.
func (r *Roster) Now() Time { return r.now }

// Resumes returns when checks begin: after a restart, not before every node has had its rest.
func (r *Roster) Resumes() Time { return r.wokeAt }

// Tick does what is due. It must be called several times a second, and in a probe interval.
func (r *Roster) Tick(now Time) {
	r.advance(now)
	if r.stopped.Start != 0 {
		return
	}
	for z := range r.paths {
		r.tend(&r.paths[z])
	}
	for len(r.agenda) > 0 && r.agenda[0].wake <= now {
		if acted := r.act(r.agenda[0]); !acted {
			break
		}
	}
	r.urgent = r.dial(r.urgent)
	r.idle = r.dial(r.idle)
}

// advance sets the time. Whoever calls first after a stall notices it.
func (r *Roster) advance(now Time) {
	before := r.now
	r.now = now
	switch {
	case r.stopped.Start != 0 && now >= r.wokeAt:
		r.postpone(now.Sub(r.wokeAt))
		r.stopped.End = now
		r.config.Record(r.stopped)
		r.stopped = Gap{}
	case r.stopped.Start == 0 && now.Sub(before) > shortestStall:
		r.postpone(now.Sub(before))
		r.config.Record(Gap{Start: before, End: now, Cause: Stalled})
	}
}

// postpone follows a gap. It keeps the checks spread, where they would all be due at once.
func (r *Roster) postpone(d time.Duration) {
	r.wokeAt = r.now
	for _, m := range r.agenda {
		m.wake = m.wake.Add(d)
	}
	for _, m := range r.members {
		m.due = m.due.Add(d)
	}
	for z := range r.paths {
		r.paths[z].woke(r.now)
	}
}

// Live returns the nodes that are up.
func (r *Roster) Live() []netip.AddrPort {
	var live []netip.AddrPort
	for addr, m := range r.members {
		if m.up {
			live = append(live, addr)
		}
	}
	return live
}

// Status is a roster at one moment.
type Status struct {
	Live, Down int
	Waiting    int // checks that wait for a socket, or for the rate limit
	Crawling   bool
	Blind      bool // most live nodes are in a gap
}

// Status returns the roster's state.
func (r *Roster) Status() Status {
	s := Status{Waiting: len(r.urgent) + len(r.idle), Crawling: r.crawling, Blind: r.stopped.Start != 0 || r.mainPath().down()}
	for z := range r.paths {
		s.Live += r.paths[z].live
	}
	s.Down = len(r.members) - s.Live
	return s
}

// agenda is a heap of the members that wait for a time.
type agenda []*member

const unscheduled = -1

func (r *Roster) wakeAt(m *member, at Time) {
	m.wake = at
	if m.place == unscheduled {
		heap.Push(&r.agenda, m)
	} else {
		heap.Fix(&r.agenda, int(m.place))
	}
}

func (r *Roster) unschedule(m *member) { heap.Remove(&r.agenda, int(m.place)) }

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].wake < a[j].wake }

func (a agenda) Swap(i, j int) {
	a[i], a[j] = a[j], a[i]
	a[i].place, a[j].place = int32(i), int32(j)
}

func (a *agenda) Push(m any) {
	m.(*member).place = int32(len(*a))
	*a = append(*a, m.(*member))
}

func (a *agenda) Pop() any {
	last := len(*a) - 1
	m := (*a)[last]
	(*a)[last] = nil
	*a = (*a)[:last]
	m.place = unscheduled
	return m
}
