package gnutella

import (
	"hash/maphash"

	"github.com/netcrawl/netcrawl/node"
)

// Servents finds the addresses that are one program. A dual-stack servent is
// listed under IPv4 by some neighbours and under IPv6 by others, and gives the
// same reply on both: its two addresses are twins.
//
// A node that gave a start time costs 15 to 30 bytes, and any other nothing.
// Servents is not safe for concurrent use.
type Servents struct {
	index  *node.Index
	seed   maphash.Seed
	single map[fingerprint]node.ID // the first address with each reply, until it has a twin
	pairs  map[node.ID]*pair       // by either address
}

// fingerprint is 64 bits of a hash, in halves so that an ID fits beside it without padding.
type fingerprint [2]uint32

type pair struct {
	four, six node.ID
	browsed   node.ID // the address at which the servent's files are listed
	claimed   bool
}

// NewServents returns one that knows of no twins among the addresses in index.
func NewServents(index *node.Index) *Servents {
	return &Servents{index: index, seed: maphash.MakeSeed(), single: map[fingerprint]node.ID{}, pairs: map[node.ID]*pair{}}
}

// Match takes in a node's reply, and its neighbours as IDs. The node becomes the
// twin of an earlier one of the other family that gave the same agent, start time,
// peers and leaves. Less than all of that is no evidence.
func (s *Servents) Match(id node.ID, r *node.Result, peers, leaves []node.ID) {
	key, ok := s.fingerprint(id, r, peers, leaves)
	if !ok {
		return
	}
	first, known := s.single[key]
	switch {
	case !known, s.pairs[first] != nil:
		s.single[key] = id
	case s.Join(first, id):
		s.ClaimFiles(first)
		delete(s.single, key)
	}
}

// Restore takes in a result of an earlier run, once that run's twins are joined.
// It makes no new ones, but lets a later reply match this one.
func (s *Servents) Restore(id node.ID, r *node.Result, peers, leaves []node.ID) {
	if r.Share != nil {
		s.ClaimFiles(id)
	}
	if key, ok := s.fingerprint(id, r, peers, leaves); ok {
		s.single[key] = id
	}
}

// fingerprint reports false if the reply is no evidence, or the node has its twin.
// The order of the neighbours does not matter.
func (s *Servents) fingerprint(id node.ID, r *node.Result, peers, leaves []node.ID) (fingerprint, bool) {
	if r.LiveSince == 0 || r.Agent == "" || len(peers)+len(leaves) == 0 || s.pairs[id] != nil {
		return fingerprint{}, false
	}
	sum := maphash.String(s.seed, r.Agent) + maphash.Comparable(s.seed, uint64(r.LiveSince))
	for list, ids := range [...][]node.ID{peers, leaves} {
		for _, id := range ids {
			sum += maphash.Comparable(s.seed, uint64(list+1)<<32|uint64(id))
		}
	}
	return fingerprint{uint32(sum), uint32(sum >> 32)}, true
}

// Join makes a and b twins. It reports false if they are of one family, or if either has a twin.
func (s *Servents) Join(a, b node.ID) bool {
	if !s.index.Addr(a).Addr().Is4() {
		a, b = b, a
	}
	if !s.index.Addr(a).Addr().Is4() || s.index.Addr(b).Addr().Is4() || s.pairs[a] != nil || s.pairs[b] != nil {
		return false
	}
	p := &pair{four: a, six: b}
	s.pairs[a], s.pairs[b] = p, p
	return true
}

// ClaimFiles reports whether the servent's files are to be listed at this
// address. Of twins, that is the first to answer.
func (s *Servents) ClaimFiles(id node.ID) bool {
	p := s.pairs[id]
	if p == nil {
		return true
	}
	if !p.claimed {
		p.browsed, p.claimed = id, true
	}
	return p.browsed == id
}

// Twin returns the servent's other address, if it has one.
func (s *Servents) Twin(id node.ID) (node.ID, bool) {
	switch p := s.pairs[id]; {
	case p == nil:
		return 0, false
	case id == p.four:
		return p.six, true
	default:
		return p.four, true
	}
}

// Main returns the address that stands for id's servent: of twins, the IPv4 one.
func (s *Servents) Main(id node.ID) node.ID {
	if p := s.pairs[id]; p != nil {
		return p.four
	}
	return id
}

// Len returns the number of servents: the addresses, less one for each pair.
func (s *Servents) Len() int { return s.index.Len() - len(s.pairs)/2 }
