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

// Config holds a roster's rules.
type Config struct {
	Every    time.Duration // between the starts of two crawls
	Probe    time.Duration // between two checks of a live node
	Timeout  time.Duration // the longest that a connect may take
	Full     bool          // list files, as often as servents allow
	MaxNodes int           // on the roster; 0 for no limit

	Allows  func(netip.Addr) bool               // until [Roster.Narrow] replaces it
	Voice   func(netip.AddrPort) netip.AddrPort // see [audit.NewPath]
	Vendor  func(agent string) string
	Network Network
	Record  func(Change)
}

// Past is what earlier runs leave to this one.
type Past struct {
	Seen   Time    // the last moment of the last run; none if this is the first
	Swept  Time    // the start of the last whole crawl; none if this run may reach nodes that it could not
	Nodes  []Known // those that may still need checks
	Rounds []Round // in order: at least the latest that connected to a node, the latest full one of those, and the latest two whole ones
}

// Known is a node from an earlier run, with its last session. If that has not
// ended, its EndAfter is the latest time at which the node is known to have been up.
type Known struct {
	Addr  netip.AddrPort
	Agent string
	Role  node.Role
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
	twins   map[netip.AddrPort]*member // by their IPv6 addresses
	kinds   kinds
	agenda  agenda
	zones   [audit.Zones]zone
	joined  int

	path  *audit.Path
	audit *audit.Audit[*member]

	now     Time
	wokeAt  Time // when the last gap of all zones ended
	stopped Gap  // the time since the last run, until it is over
}

// member is a node on the roster.
type member struct {
	addr    netip.AddrPort
	twin    *netip.AddrPort // its key in twins, if it has one
	agent   unique.Handle[string]
	role    node.Role
	counted unique.Handle[Kind]

	up                bool
	startAfter, start Time // of its latest session
	liveSince         node.UnixTime
	lastUp, lastDown  Time // when it last answered, and last failed a check
	spoke             Time // when it last answered in its protocol, which an accept is not
	told              Time // when it last gave its liveSince
	missed            Time // when a crawl first missed it since it spoke
	left              Time // when its latest session ended

	check
}

// New returns a roster that carries on from the past.
func New(config Config, past Past, now Time) *Roster {
	r := &Roster{config: config, timing: timingOf(config.Probe, config.Timeout), members: map[netip.AddrPort]*member{}, now: now, wokeAt: now}
	r.twins, r.kinds.counts = map[netip.AddrPort]*member{}, map[Kind]int{}
	r.path = audit.NewPatientPath(3*r.timing.pongWait, config.Voice, now.UTC())
	r.audit = audit.New(r.path, true, r.judge, now.UTC())
	r.audit.Window, r.audit.Tries = r.timing.window, departureTries
	for z := range audit.Zones {
		r.zones[z].Zone = z
	}
	if past.Seen != 0 {
		r.stopped = Gap{Start: past.Seen, Cause: Stopped}
		config.Record(r.stopped)
	}
	if len(past.Nodes) > 0 { // any of them may have been pinged at the last moment
		r.wokeAt = max(now, past.Seen.Add(r.timing.pingRest))
	}
	var latest, lastButOne Time // whole crawls: a live node has spoken since the last but one
	for _, round := range past.Rounds {
		r.remember(round)
		if round.Whole() {
			latest, lastButOne = round.Started, latest
		}
	}
	for _, known := range past.Nodes {
		r.restore(known, lastButOne)
	}
	r.sweep(past.Swept)
	return r
}

func (r *Roster) restore(k Known, spoke Time) {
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
	m.agent, m.role = unique.Make(k.Agent), k.Role
	m.startAfter, m.start, m.liveSince = k.StartAfter, k.Start, k.LiveSince
	m.lastUp, m.lastDown, m.left = k.EndAfter, k.End, k.End
	if k.End != 0 {
		r.schedule(m, r.wokeAt.Add(r.spread(r.backoff(m))))
		return
	}
	m.up, m.spoke, m.told = true, max(k.Start, spoke), max(k.Start, spoke)
	r.recount(m)
	r.zoneOf(m.addr).live++
	r.path.Vouch(m.addr, r.now.UTC())
	r.schedule(m, r.wokeAt.Add(r.spread(r.config.Probe)))
}

// Narrow drops the nodes that a stricter policy does not allow. Their sessions
// end as excluded, when they were last known to be up.
func (r *Roster) Narrow(now Time, allows func(netip.Addr) bool) {
	r.advance(now)
	r.config.Allows = allows
	r.path.Narrow(allows)
	for addr, m := range r.members {
		switch allowed := allows(addr.Addr()); {
		case allowed && m.up:
			r.path.Vouch(addr, now.UTC())
		case !allowed && m.up:
			r.end(m, m.lastUp, m.lastUp, Excluded)
			r.forget(m)
		case !allowed:
			r.forget(m)
		}
	}
}

// forget takes a member off the roster. The queues pass over one that is resting.
func (r *Roster) forget(m *member) {
	r.withdraw(m)
	m.stage = resting
	if m.place != unscheduled {
		heap.Remove(&r.agenda, int(m.place))
	}
	r.unpair(m)
	delete(r.members, m.addr)
}

func (r *Roster) add(addr netip.AddrPort) *member {
	m := &member{addr: addr, agent: unique.Make(""), check: check{place: unscheduled}}
	r.members[addr] = m
	r.zoneOf(addr).reached = true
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
	for len(r.agenda) > 0 && r.agenda[0].wake <= now {
		r.enqueue(heap.Pop(&r.agenda).(*member))
	}
	for z := range r.zones {
		r.recordGaps(&r.zones[z])
	}
	r.audit.Review(now.UTC(), r.timing.window)
	for _, addr := range r.path.Controls(now.UTC()) {
		r.config.Network.Connect(Dial{Addr: addr, At: now, Timeout: r.timing.connectWait, Witness: true})
	}
	for i := range r.zones {
		z := &r.zones[i]
		z.retries = r.serve(z.retries, queued, r.connect)
		z.urgent = r.serve(z.urgent, queued, r.connect)
		z.unpinged = r.serve(z.unpinged, unpinged, r.ping)
		z.idle = r.serve(z.idle, queued, r.connect)
	}
}

// advance sets the time. Whoever calls first after a stall notices it.
func (r *Roster) advance(now Time) {
	before := r.now
	r.now = now
	stalled := TimeOf(r.path.WokeAt(now.UTC())) > before
	switch {
	case r.stopped.Start != 0 && now >= r.wokeAt:
		r.postpone(now.Sub(r.wokeAt))
		r.stopped.End = now
		r.config.Record(r.stopped)
		r.stopped = Gap{}
	case r.stopped.Start == 0 && stalled:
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
}

// Live returns the nodes that are up, and those that only a crawl can tell to be.
func (r *Roster) Live() []netip.AddrPort {
	var live []netip.AddrPort
	for addr, m := range r.members {
		if m.up || m.accepts {
			live = append(live, addr)
		}
	}
	return live
}

// Status is a roster at one moment.
type Status struct {
	Live, Down int          // servents
	Kinds      map[Kind]int // of the live ones; it is never changed
	Waiting    int          // checks that wait for a socket, or for a rate limit
	Crawling   bool
	Blind      bool // most live nodes are in a gap
	Behind     bool // their checks are a whole interval late
}

// Status returns the roster's state.
func (r *Roster) Status() Status {
	main := r.mainZone()
	s := Status{Kinds: r.kinds.show(), Crawling: r.crawling, Blind: r.stopped.Start != 0 || main.inGap()}
	s.Behind = len(main.unpinged) > 0 && r.now.Sub(main.unpinged[0].due) > max(r.config.Probe, PingRest)
	for i := range r.zones {
		z := &r.zones[i]
		s.Live += z.live
		s.Waiting += len(z.retries) + len(z.urgent) + len(z.unpinged) + len(z.idle)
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
