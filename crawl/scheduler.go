package crawl

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/gnutella/rest"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// scheduler joins the frontier to the observers: addresses come out of the one,
// and results go to both. It is an engine.Queue, and runs on the engine's goroutine.
type scheduler struct {
	index      *node.Index
	servents   *gnutella.Servents
	frontier   *frontier.Frontier
	observers  *observers
	book       *rest.Book
	restLook   time.Duration
	full       bool
	peerRole   node.Role
	unfinished map[netip.AddrPort]*node.Result // by earlier runs

	origin   time.Time // when the crawl would have begun, had it never paused
	now      time.Time // as of the result in hand
	cutLists int       // by the crawl's end
	dropped  int       // mentions of nodes beyond MaxNodes
	unheeded int       // and of those beyond what one voice may add
	ids      []node.ID // scratch

	named   []bool          // by ID: a neighbour has given its agent in this run
	namings []report.Naming // scratch
}

// newScheduler carries on from whatever the record holds.
func newScheduler(config *Config, record *report.Crawl, unfinished []*node.Result, observers *observers, now time.Time) *scheduler {
	s := &scheduler{index: record.Index(), servents: record.Servents(), observers: observers, origin: now.Add(-record.Run.Elapsed), now: now}
	s.book, s.restLook, s.full = config.newBook(), cmp.Or(config.restLook, restLook), config.Report.Full
	if config.Protocol.Network().Tiered {
		s.peerRole = node.Ultrapeer
	}
	s.unfinished = map[netip.AddrPort]*node.Result{}
	for _, r := range unfinished {
		s.unfinished[r.Addr] = r
	}
	s.frontier = frontier.New(s.index, frontier.Config{
		Policy: config.Policy, PerIP: config.perIP(), MaxNodes: max(config.MaxNodes, 0), SkipLeaves: config.SkipLeaves,
		Changed: s.heard,
	})
	// A leaf that was queued although leaves were skipped must have been hinted at.
	skippedBefore := previousRun(record.Run.Origin).Settings.SkipLeaves
	for id := range node.ID(s.index.Len()) {
		last := record.Outcome(id)
		s.frontier.Restore(record.ListedAs(id), last, skippedBefore && (last == node.Queued || last == node.Resting || last == node.SetAside))
	}
	s.frontier.RestoreLinks(record.Listed)
	for _, seed := range config.Seeds {
		if !s.frontier.Seed(seed...) {
			s.dropped++
		}
	}
	return s
}

// previousRun returns the run before the latest, or the only one.
func previousRun(o report.Origin) report.Origin {
	o.Resumed = o.Resumed[:max(len(o.Resumed)-1, 0)]
	return o.Latest()
}

func (s *scheduler) heard(id node.ID, role node.Role, untried node.Outcome) {
	s.observers.heard(s.now, report.Hearsay{ID: id, Addr: s.index.Addr(id), Role: role, Untried: untried, At: s.now.Sub(s.origin)})
}

func (s *scheduler) Next(now time.Time) (engine.Job, engine.Wait) {
	if wait, behind := s.observers.wait(now); behind {
		return engine.Job{}, wait
	}
	addr, wait := s.nextRested(now)
	s.observers.status.aside.Store(int64(s.frontier.Aside()))
	if !addr.IsValid() {
		return engine.Job{}, wait
	}
	return s.job(addr), wait
}

func (s *scheduler) job(addr netip.AddrPort) engine.Job {
	job := engine.Job{Addr: addr, Known: s.unfinished[addr], NoBrowse: s.full && !s.book.MayBrowse(addr)}
	switch may, was := s.frontier.MaySetAside(addr); {
	case was:
		job.Turn = engine.SecondTurn
	case may && job.Known == nil:
		job.Turn = engine.FirstTurn
	}
	if job.Known != nil && !job.NoBrowse {
		s.book.Browsing(job.Known)
	}
	return job
}

// Announce takes the node's neighbours. A servent is browsed at one of its addresses only.
func (s *scheduler) Announce(now time.Time, r *node.Result, _ node.Checkpoint) (goOn bool) {
	s.now = now
	id, numbered := s.number(r.Addr)
	peers, leaves := s.addNeighbours(r)
	goOn = !numbered || s.match(id, r, peers, leaves)
	if goOn && s.full {
		s.book.Browsing(r)
	}
	return goOn
}

// number returns the ID of a node that has answered. One of a bootstrap name's
// addresses gets it here, unless MaxNodes keeps it waiting for its result.
func (s *scheduler) number(addr netip.AddrPort) (node.ID, bool) {
	if _, known := s.index.Lookup(addr); !known {
		s.frontier.Add(nil, []netip.AddrPort{addr}, node.RoleUnknown)
	}
	return s.index.Lookup(addr)
}

// match looks for the node's twin, and reports whether the servent's files belong at this address.
func (s *scheduler) match(id node.ID, r *node.Result, peers, leaves []node.ID) (ownsFiles bool) {
	if len(peers) == len(r.Peers) && len(leaves) == len(r.Leaves) { // a part of the lists is no evidence
		s.servents.Match(id, r, peers, leaves)
	}
	return s.servents.ClaimFiles(id)
}

func (s *scheduler) Finish(now time.Time, r *node.Result) {
	s.now = now
	s.book.End(r)
	if r.Outcome == node.SetAside {
		s.frontier.SetAside(r.Addr)
		return
	}
	id, isNode := s.frontier.Done(r.Addr, r.Outcome.Connected() || r.Outcome == node.Interrupted)
	if !isNode {
		return
	}
	s.frontier.Credit(id, r.Outcome)
	v := report.Visit{Result: r, ID: id, Start: max(now.Sub(s.origin)-r.Elapsed, 0), Seen: now}
	v.PeerIDs, v.LeafIDs = s.addNeighbours(r)
	if ignored := len(r.Peers) + len(r.Leaves) + len(r.Hints) - len(s.ids); s.frontier.Spent(r.Addr.Addr()) {
		s.unheeded += ignored
	} else {
		s.dropped += ignored
	}
	if ownsFiles := s.match(id, r, v.PeerIDs, v.LeafIDs); !ownsFiles {
		r.Share = nil // a cluster's worker could not know
	}
	if twin, paired := s.servents.Twin(id); paired {
		v.Twin, v.TwinID = s.index.Addr(twin), twin
	}
	if r.Outcome.Connected() && r.Share.Interrupted() {
		s.cutLists++
	}
	if len(v.PeerIDs) < len(r.Peers) || len(v.LeafIDs) < len(r.Leaves) {
		r.Peers = slices.DeleteFunc(r.Peers, s.isDropped)
		r.Leaves = slices.DeleteFunc(r.Leaves, s.isDropped)
	}
	s.observers.visited(now, v)
}

// isDropped reports whether a listed address was ignored.
func (s *scheduler) isDropped(addr netip.AddrPort) bool {
	_, known := s.index.Lookup(addr)
	return !known
}

// addNeighbours returns IDs that are valid until it is called again.
func (s *scheduler) addNeighbours(r *node.Result) (peers, leaves []node.ID) {
	speaker := r.Addr.Addr()
	s.ids = s.frontier.AddFrom(speaker, s.ids[:0], r.Peers, s.peerRole)
	peerCount := len(s.ids)
	s.ids = s.frontier.AddFrom(speaker, s.ids, r.Leaves, node.Leaf)
	linkCount := len(s.ids)
	s.ids = s.frontier.AddFrom(speaker, s.ids, r.Hints, node.RoleUnknown)
	s.nameLeaves(r)
	return s.ids[:peerCount], s.ids[peerCount:linkCount]
}

// nameLeaves passes on the first word on each leaf's agent.
func (s *scheduler) nameLeaves(r *node.Result) {
	if len(r.LeafAgents) == 0 {
		return
	}
	s.named = append(s.named, make([]bool, s.index.Len()-len(s.named))...)
	s.namings = s.namings[:0]
	for _, leaf := range r.LeafAgents {
		if id, known := s.index.Lookup(leaf.Addr); known && !s.named[id] {
			s.named[id] = true
			s.namings = append(s.namings, report.Naming{ID: id, Agent: leaf.Agent})
		}
	}
	if len(s.namings) > 0 {
		s.observers.named(s.now, s.namings)
	}
}

func (s *scheduler) Len() (waiting, out int) { return s.frontier.Waiting(), s.frontier.Active() }

func (s *scheduler) Drained() bool { return s.frontier.Waiting() == 0 && s.frontier.Active() == 0 }
