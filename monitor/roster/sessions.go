package roster

import (
	"net/netip"
	"unique"

	"github.com/netcrawl/netcrawl/node"
)

// Sighting is a node's answer to a crawl.
type Sighting struct {
	Addr      netip.AddrPort
	Asked     Time // when the visit began
	Agent     string
	LiveSince node.UnixTime
}

// Sighted takes a node's answer to a crawl.
func (r *Roster) Sighted(now Time, s Sighting) {
	r.advance(now)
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
		r.arrive(m, s.LiveSince)
	case s.LiveSince == 0, s.LiveSince == m.liveSince:
	case m.liveSince == 0:
		m.liveSince = s.LiveSince
		r.config.Record(Dated{m.addr, m.session()})
	default:
		r.restart(m, s.LiveSince)
	}
	m.lastUp = max(m.lastUp, s.Asked)
	if s.Agent != "" && s.Agent != m.agent.Value() {
		m.agent = unique.Make(s.Agent)
		r.config.Record(Named{m.addr, now, s.Agent})
	}
}

// arrive begins the session of a node that a crawl found.
func (r *Roster) arrive(m *member, liveSince node.UnixTime) {
	r.begin(m, liveSince)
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

// restart splits a session at the time that the servent gives, if our own clock allows that.
func (r *Roster) restart(m *member, liveSince node.UnixTime) {
	at := TimeOf(liveSince.Time())
	after := at
	if at <= m.start || at > r.now {
		at, after = max(r.now, m.start+1), m.start
	}
	r.end(m, after, at, Restarted)
	r.open(m, after, at, liveSince)
}

func (r *Roster) open(m *member, after, at Time, liveSince node.UnixTime) {
	m.up, m.startAfter, m.start, m.liveSince = true, after, at, liveSince
	m.lastUp = max(m.lastUp, at)
	r.zoneOf(m.addr).live++
	r.config.Record(Up{m.addr, m.session()})
}

func (r *Roster) end(m *member, after, at Time, why Ending) {
	s := m.session()
	s.EndAfter, s.End, s.EndedBy = after, at, why
	m.up, m.accepts, m.left = false, false, at
	r.zoneOf(m.addr).live--
	r.config.Record(Down{m.addr, s})
}

func (m *member) session() Session {
	return Session{StartAfter: m.startAfter, Start: m.start, LiveSince: m.liveSince}
}
