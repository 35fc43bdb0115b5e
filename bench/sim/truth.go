package sim

import (
	"iter"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// Truth yields what a TCP crawl from [Network.Bootstrap] must find: first that
// node, then each other one after a node that names it. If full is set, those
// that may be browsed have a Share; a dual-stack servent at its first address only.
// Ultrapeers then also have LeafAgents, as if no datagram were lost.
// A result's slices are valid only until the next yield. With churn, it is the truth of the first instant.
func (n *Network) Truth(full bool) iter.Seq[node.Result] { return n.TruthAt(n.Started(), full) }

// TruthAt is [Network.Truth] for a crawl that is made at t, and takes no time.
func (n *Network) TruthAt(t time.Time, full bool) iter.Seq[node.Result] {
	return func(yield func(node.Result) bool) {
		w := n.world.at(t.Sub(n.Started()))
		s := trueCrawl{world: w, nodes: make([]progress, n.world.graph.Len())}
		s.discover(bootstrap, []id{bootstrap})
		for len(s.queue) > 0 {
			at := s.queue[0]
			s.queue = s.queue[1:]
			r := s.visit(at)
			if p := &s.nodes[at.node]; full && !p.browsed && w.up(at.node) && w.behaviour(at.node).serves() {
				p.browsed = true
				r.Share = s.browse(at.node)
				r.Agent = w.agent(at.node).String() // from the Server header, if not before
			}
			if full && !at.six && len(r.Leaves) > 0 && !w.gnutella2 {
				r.LeafAgents = w.leafAgents(at.node)
			}
			if !yield(r) {
				return
			}
		}
	}
}

// trueCrawl is a breadth-first crawl of the world that needs no sockets.
type trueCrawl struct {
	world *world
	nodes []progress
	queue []address

	addrs []netip.AddrPort
	files []node.File
	name  []byte
}

// progress is how far the crawl has come with one servent.
type progress struct{ knownFour, knownSix, browsed bool }

// address is one of a node's two.
type address struct {
	node id
	six  bool
}

func (s *trueCrawl) visit(at address) node.Result {
	w, i := s.world, at.node
	f, g := w.behaviour(i), w.greeting(i)
	if !w.up(i) && f != refuses {
		f, g = unreachable, greeting{}
	}
	r := node.Result{Addr: w.addr(i), Outcome: f.outcome(), Code: g.code}
	if g.late {
		r.Outcome = node.OtherNetwork
	}
	if at.six {
		r.Addr = w.sixAddr(i)
	}
	if g.since {
		r.LiveSince = w.liveSince(i)
	}
	switch {
	case f == notGnutella:
		r.Remarks = node.NewRemarks(httpStatus, "")
	case f == malformed:
		r.Remarks = node.NewRemarks(badStatus, "")
	case !f.crawled():
		r.Remarks = node.NewRemarks(g.text, "")
	}
	if g.code != 0 {
		r.Transport = node.TCP
	}
	if g.agent {
		r.Agent = w.agent(i).String()
	}
	if g.role {
		r.Role = w.role(i)
	}
	s.addrs = s.addrs[:0]
	switch {
	case f == lists:
		peers, leaves := w.tiers(i)
		r.Peers, r.Leaves = s.discover(i, peers), s.discover(i, leaves)
	case f == ordinary && !w.gnutella2:
		r.Hints = s.discover(i, w.neighbours(i))
	case g.hints:
		r.Hints = s.discover(i, w.appendHints(nil, i))
	}
	if w.gnutella2 {
		correctForGnutella2(&r, f)
	}
	return r
}

// leafAgents returns what node i's answer by UDP says of its leaves.
func (w *world) leafAgents(i id) (named []node.LeafAgent) {
	_, leaves := w.tiersByUDP(i)
	for _, leaf := range leaves {
		named = append(named, node.LeafAgent{Addr: w.addr(leaf), Agent: w.agent(leaf).String()})
	}
	return named
}

// discover returns the addresses that lister gives for nodes, and queues those that are new.
func (s *trueCrawl) discover(lister id, nodes []id) []netip.AddrPort {
	if len(nodes) == 0 {
		return nil
	}
	first := len(s.addrs)
	for _, i := range nodes {
		addr := s.world.listedAddr(lister, i)
		s.addrs = append(s.addrs, addr)
		known := &s.nodes[i].knownFour
		if addr.Addr().Is6() {
			known = &s.nodes[i].knownSix
		}
		if !*known {
			*known = true
			s.queue = append(s.queue, address{i, addr.Addr().Is6()})
		}
	}
	return slices.Clip(s.addrs[first:])
}

func (s *trueCrawl) browse(i id) *node.Share {
	sh := s.world.share(i)
	result := &node.Share{Outcome: sh.outcome, Code: 200}
	switch sh.outcome {
	case node.BrowseDisabled:
		result.Code = 403
	case node.BrowseRateLimited:
		result.Code = 429
	}
	if sh.outcome != node.ListWhole && !s.world.gnutella2 {
		result.PongCount, result.HasPongCount = sh.files, true
	}
	s.files = s.files[:0]
	for cursor := s.world.catalogue.fileCursor(i, sh.files); cursor.taken < sh.listed; {
		f := cursor.next()
		s.name = f.appendName(s.name[:0])
		s.files = append(s.files, node.File{Name: strings.ToValidUTF8(string(s.name), "\uFFFD"), Size: f.size, SHA1: f.sha1})
		result.Files = s.files
	}
	return result
}
