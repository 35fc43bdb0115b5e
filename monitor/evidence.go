package monitor

import (
	"net/netip"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// refusalsInAWholeRound is the share of answers that may say that we ask too often.
const refusalsInAWholeRound = 0.1

// mostParents is far more than any servent keeps.
const mostParents = 100

// listers is the nodes that named neighbours to a crawl.
type listers map[netip.AddrPort]struct{}

// evidence turns one crawl's visits into what the roster is told.
type evidence struct {
	before  listers // of this run's last whole crawl; nil if there was none
	listers listers
	marks   []marks // by ID

	reached [audit.Zones]bool // a node of the zone answered
	refused int               // as too frequent
	parents int               // the ultrapeers that gave a list at an IPv4 address, and so each once
	held    []roster.Sighting // of IPv6 addresses, whose twins may yet answer
	misses  []roster.Miss
}

// marks is what a crawl showed of one address.
type marks struct {
	answered bool
	listed   bool  // as a neighbour
	parents  uint8 // of those that evidence counts, that listed it as a leaf
	inView   bool  // a chain of listings leads to it from one that the crawl before had too
}

func (e *evidence) marksOf(id node.ID) *marks {
	for len(e.marks) <= int(id) {
		e.marks = append(e.marks, marks{})
	}
	return &e.marks[id]
}

// take notes a visit, and returns its sighting if the roster can be told at once.
func (e *evidence) take(v report.Visit, asked roster.Time) (_ roster.Sighting, ready bool) {
	if v.Transport == node.Unanswered {
		if v.Outcome.Connected() {
			e.misses = append(e.misses, roster.Miss{Addr: v.Addr, Asked: asked})
		}
		return roster.Sighting{}, false
	}
	e.marksOf(v.ID).answered, e.reached[audit.ZoneOf(v.Addr)] = true, true
	if v.Outcome == node.RateLimited {
		e.refused++
	}
	_, listedBefore := e.before[v.Addr]
	inView := e.before == nil || listedBefore || e.marks[v.ID].inView
	for _, ids := range [...][]node.ID{v.PeerIDs, v.LeafIDs} {
		for _, id := range ids {
			m := e.marksOf(id)
			m.listed, m.inView = true, m.inView || inView
		}
	}
	if len(v.PeerIDs)+len(v.LeafIDs) > 0 {
		e.listers[v.Addr] = struct{}{}
		e.noteParent(v)
	}
	s := roster.Sighting{Addr: v.Addr, Asked: asked, Agent: v.Agent, Role: v.Role, LiveSince: v.LiveSince, Overlooked: !inView}
	if v.Addr.Addr().Is6() && v.LiveSince != 0 {
		e.held = append(e.held, s)
		return s, false
	}
	return s, true
}

func (e *evidence) noteParent(v report.Visit) {
	if v.Role != node.Ultrapeer || v.Addr.Addr().Is6() {
		return
	}
	e.parents++
	for _, id := range v.LeafIDs {
		e.marks[id].parents = min(e.marks[id].parents+1, mostParents)
	}
}

// rest returns what had to wait for the crawl's end. A miss counts only if other nodes
// of its zone answered, since the crawl had nothing else to audit it against.
func (e *evidence) rest(record *report.Crawl) (n news) {
	for _, s := range e.held {
		id, _ := record.Index().Lookup(s.Addr)
		if main := record.Servents().Main(id); main != id {
			s.SameAs = record.Index().Addr(main)
		}
		n.sightings = append(n.sightings, s)
	}
	for _, miss := range e.misses {
		if e.reached[audit.ZoneOf(miss.Addr)] {
			n.misses = append(n.misses, miss)
		}
	}
	return n
}

// count returns the servents that answered, those that are present, and an estimate of the other leaves.
func (e *evidence) count(record *report.Crawl) (answering, present roster.ByRole, unlisted int) {
	for id := range node.ID(len(e.marks)) {
		if m, main := e.marks[id], record.Servents().Main(id); main != id {
			whole := e.marksOf(main)
			whole.answered, whole.listed = whole.answered || m.answered, whole.listed || m.listed
			whole.parents = min(whole.parents+m.parents, mostParents)
			e.marks[id] = marks{}
		}
	}
	var leaves [mostParents + 1]int // that are present, by their parents
	for id, m := range e.marks {
		role := record.Role(node.ID(id))
		if m.answered {
			answering[role]++
		}
		if !m.answered && !m.listed {
			continue
		}
		present[role]++
		if role == node.Leaf {
			leaves[m.parents]++
		}
	}
	neverListed := leavesNeverListed(leaves[:], float64(e.parents)/float64(present[node.Ultrapeer]))
	return answering, present, max(neverListed-leaves[0], 0)
}
