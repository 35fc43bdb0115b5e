package roster

import (
	"net/netip"
	"time"
	"unique"

	"github.com/netcrawl/netcrawl/node"
)

// Sighting is a node's answer to a crawl.
type Sighting struct {
	Addr      netip.AddrPort
	Asked     Time // when the visit began
	Agent     string
	Role      node.Role
	LiveSince node.UnixTime

	SameAs     netip.AddrPort // of an IPv6 address, the servent's IPv4 one, if the crawl matched them
	Overlooked bool           // the last whole crawl may have had no way to hear of it
}

// Sighted takes a node's answer to a crawl.
func (r *Roster) Sighted(now Time, s Sighting) {
	r.advance(now)
	if r.isTwin(s) {
		return
	}
	m := r.members[s.Addr]
	full := r.config.MaxNodes > 0 && len(r.members) >= r.config.MaxNodes
	if m == nil && (full || !r.config.Allows(s.Addr.Addr())) { // its answer may have crossed a denial
		return
	}
	if m == nil {
		m = r.add(s.Addr)
	}
	r.path.Answered(s.Addr, node.TCP, s.Asked.UTC(), now.UTC())
	switch {
	case s.Asked < m.lastDown: // a check has newer word
		return
	case !m.up:
		r.arrive(m, s)
	case s.LiveSince == 0, s.LiveSince == m.liveSince:
	case m.liveSince == 0:
		m.liveSince = s.LiveSince
		r.config.Record(Dated{m.addr, m.session()})
	default:
		r.restart(m, s.LiveSince)
	}
	m.lastUp, m.spoke = max(m.lastUp, s.Asked), max(m.spoke, s.Asked)
	if s.LiveSince != 0 {
		m.told = max(m.told, s.Asked)
	}
	if s.Role != node.RoleUnknown && s.Role != m.role {
		m.role = s.Role
		r.recount(m)
		r.config.Record(Cast{m.addr, s.Role})
	}
	if s.Agent != "" && s.Agent != m.agent.Value() {
		m.agent = unique.Make(s.Agent)
		r.recount(m)
		r.config.Record(Named{m.addr, now, s.Agent})
	}
}

// arrive begins the session of a node that a crawl found.
func (r *Roster) arrive(m *member, s Sighting) {
	if s.Overlooked {
		r.open(m, m.lastDown, r.now, s.LiveSince)
	} else {
		r.begin(m, s.LiveSince)
	}
	m.due = r.now.Add(r.spread(r.config.Probe))
	if m.stage != pinged && m.stage != dialling {
		r.schedule(m, m.due)
	}
}

// begin begins the session of a node that was just found. It was not there for
// its last check, nor for the last whole crawl, which would have begun its session.
func (r *Roster) begin(m *member, liveSince node.UnixTime) {
	r.open(m, max(m.lastDown, r.zoneOf(m.addr).sweptFrom), r.now, liveSince)
}

// restart splits a session at the second that the servent gives, if our own clock allows that.
// The checks since it last told its old start may have been answered by either process.
func (r *Roster) restart(m *member, liveSince node.UnixTime) {
	after := TimeOf(liveSince.Time())
	at := min(after.Add(time.Second), r.now)
	if at <= m.told || after > r.now {
		after, at = m.told, max(r.now, m.told+1)
	}
	r.end(m, m.told, at, Restarted)
	r.open(m, max(after, m.told), at, liveSince)
}

// Miss is a crawl's visit that was accepted, and got no valid answer.
type Miss struct {
	Addr  netip.AddrPort
	Asked Time
}

// Missed takes a miss that the crawl's audit let stand. It outranks the checks that were
// only accepted. A busy servent may hang up on one crawl, so it takes two to end a session.
func (r *Roster) Missed(now Time, miss Miss) {
	r.advance(now)
	switch m := r.members[miss.Addr]; {
	case m == nil, !m.up, miss.Asked <= m.spoke, !r.watchedSince(r.zoneOf(m.addr), miss.Asked):
	case m.missed <= m.spoke:
		m.missed = miss.Asked
	default:
		m.lastDown = miss.Asked
		r.end(m, m.spoke, m.missed, Left)
	}
}

// isTwin reports whether the sighting is of a servent that is watched at its IPv4 address. A crawl
// may fail to match the two, if a neighbour comes or goes between its visits, so pairs are remembered.
func (r *Roster) isTwin(s Sighting) bool {
	if main := r.members[s.SameAs]; main != nil {
		r.unpair(main)
		main.twin, r.twins[s.Addr] = new(s.Addr), main
	}
	main := r.twins[s.Addr]
	if main == nil || !main.up {
		return false
	}
	r.zoneOf(s.Addr).reached = true
	if m := r.members[s.Addr]; m != nil {
		if since := max(m.start, main.start); m.up { // it has counted twice since then
			r.end(m, since, since, Excluded)
		}
		r.forget(m)
	}
	return true
}

func (r *Roster) unpair(m *member) {
	if m.twin != nil && r.twins[*m.twin] == m {
		delete(r.twins, *m.twin)
	}
}

func (r *Roster) open(m *member, after, at Time, liveSince node.UnixTime) {
	m.up, m.startAfter, m.start, m.liveSince = true, after, at, liveSince
	m.lastUp, m.spoke, m.told = max(m.lastUp, at), max(m.spoke, at), at
	r.recount(m)
	r.zoneOf(m.addr).live++
	r.config.Record(Up{m.addr, m.session()})
}

func (r *Roster) end(m *member, after, at Time, why Ending) {
	s := m.session()
	s.EndAfter, s.End, s.EndedBy = after, at, why
	m.up, m.accepts, m.left = false, false, at
	r.recount(m)
	r.zoneOf(m.addr).live--
	r.config.Record(Down{m.addr, s})
}

func (m *member) session() Session {
	return Session{StartAfter: m.startAfter, Start: m.start, LiveSince: m.liveSince}
}
