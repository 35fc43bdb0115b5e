package gnutella

import (
	"hash/maphash"
	"iter"
	"maps"
	"net/netip"
	"slices"

	"github.com/netcrawl/netcrawl/node"
)

// maxAlike is how many addresses with one reply are remembered. Real ones have been four.
const maxAlike = 64

// Servents finds the addresses that are one program. A dual-stack servent is
// listed under IPv4 by some neighbours and under IPv6 by others, and gives the
// same reply on both: its two addresses are twins. But so may two servents that
// started together, and only the pong from the IPv6 address tells them apart.
//
// A node that gave a start time costs 15 to 30 bytes, and any other one byte.
// Servents is not safe for concurrent use.
type Servents struct {
	index *node.Index
	seed  maphash.Seed
	first map[fingerprint]node.ID    // the first address with each reply
	alike map[fingerprint][]node.ID  // all of them, if there are more
	pongs map[node.ID]netip.AddrPort // the address that an IPv6 node's pong gave

	fours, sixes map[node.ID]node.ID // the twins: IPv4 by IPv6, and the reverse
	phantoms     map[node.ID]node.ID // the main address of the servent whose source port it is

	browsed []bool           // by ID: a servent's files are listed there
	doubted map[node.ID]bool // it may have a twin, and each address that could be that is browsed
}

// fingerprint is 64 bits of a hash, in halves so that an ID fits beside it without padding.
type fingerprint [2]uint32

// NewServents returns one that knows of no twins among the addresses in index.
func NewServents(index *node.Index) *Servents {
	return &Servents{
		index: index, seed: maphash.MakeSeed(),
		first: map[fingerprint]node.ID{}, alike: map[fingerprint][]node.ID{}, pongs: map[node.ID]netip.AddrPort{},
		fours: map[node.ID]node.ID{}, sixes: map[node.ID]node.ID{}, phantoms: map[node.ID]node.ID{}, doubted: map[node.ID]bool{},
	}
}

// Match takes in a node's reply, and its neighbours as IDs. The node becomes the twin
// of an earlier one of the other family that gave the same agent, start time, peers and
// leaves, if the pong from the IPv6 one named the other. With no pong, see [Servents.Settle].
func (s *Servents) Match(id node.ID, r *node.Result, peers, leaves []node.ID) {
	var suspects, browsed int
	for _, other := range s.remember(id, r, peers, leaves) {
		four, six, possible := s.mayJoin(id, other)
		if !possible {
			continue
		}
		named, ponged := s.pongs[six]
		if named == s.index.Addr(four) {
			s.Join(four, six)
		} else if !ponged {
			suspects++
			if s.isBrowsed(other) {
				browsed++
			}
		}
	}
	if suspects > 0 && browsed == suspects {
		s.doubted[id] = true
	} else {
		delete(s.doubted, id)
	}
}

// Restore takes in a result of an earlier run, once that run's twins are joined.
// It makes no new ones, but lets a later reply match this one.
func (s *Servents) Restore(id node.ID, r *node.Result, peers, leaves []node.ID) {
	s.remember(id, r, peers, leaves)
	if r.Share != nil {
		s.ClaimFiles(id)
	}
}

// Settle joins each pair that no pong has confirmed or refuted, unless a third
// address could be the twin of either. It is for when no more replies can come.
func (s *Servents) Settle() {
	for _, alike := range s.alike {
		open := slices.DeleteFunc(slices.Clone(alike), func(id node.ID) bool {
			_, paired := s.Twin(id)
			_, ponged := s.pongs[id]
			return paired || ponged
		})
		if len(open) == 2 && len(alike) < maxAlike {
			s.Join(open[0], open[1])
		}
	}
}

// remember returns the addresses that have given this reply, if there are several.
func (s *Servents) remember(id node.ID, r *node.Result, peers, leaves []node.ID) []node.ID {
	key, ok := s.fingerprint(r, peers, leaves)
	if !ok {
		return nil
	}
	if named := r.Remarks.Get().PongAddr; named.IsValid() {
		s.pongs[id] = named
	}
	first, known := s.first[key]
	switch alike := s.alike[key]; {
	case !known:
		s.first[key] = id
	case id == first, slices.Contains(alike, id), len(alike) == maxAlike:
	case alike == nil:
		s.alike[key] = []node.ID{first, id}
	default:
		s.alike[key] = append(alike, id)
	}
	return s.alike[key]
}

// fingerprint reports false if the reply is no evidence.
// The order of the neighbours does not matter.
func (s *Servents) fingerprint(r *node.Result, peers, leaves []node.ID) (fingerprint, bool) {
	if r.LiveSince == 0 || r.Agent == "" || len(peers)+len(leaves) == 0 {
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

// mayJoin puts a and b in order, and reports whether they are of two families and have no twins.
func (s *Servents) mayJoin(a, b node.ID) (four, six node.ID, possible bool) {
	is4 := func(id node.ID) bool { return node.Likeness(s.index.Addr(id).Addr()).Is4() }
	if !is4(a) {
		a, b = b, a
	}
	_, aPaired := s.Twin(a)
	_, bPaired := s.Twin(b)
	return a, b, is4(a) && !is4(b) && !aPaired && !bPaired
}

// Join makes a and b twins. It reports false if they are of one family, or if either has a twin.
func (s *Servents) Join(a, b node.ID) bool {
	four, six, possible := s.mayJoin(a, b)
	if possible {
		s.fours[six], s.sixes[four] = four, six
	}
	return possible
}

// JoinPhantom records that an address is only a source port of the servent at id.
// It comes after all twins are joined, and does nothing if the address has one.
func (s *Servents) JoinPhantom(phantom, id node.ID) {
	if _, paired := s.Twin(phantom); !paired {
		s.phantoms[phantom] = s.Main(id)
	}
}

// ClaimFiles reports whether a servent's files are to be listed at this address. Of
// twins, that is the first to ask. A look-alike that no pong vouches for is
// left out only if its files are listed already, whichever of the others is its twin.
func (s *Servents) ClaimFiles(id node.ID) bool {
	taken := s.doubted[id]
	if twin, paired := s.Twin(id); paired {
		taken = s.isBrowsed(twin)
	}
	if !taken {
		s.browsed = append(s.browsed, make([]bool, s.index.Len()-len(s.browsed))...)
		s.browsed[id] = true
	}
	return s.isBrowsed(id)
}

func (s *Servents) isBrowsed(id node.ID) bool { return int(id) < len(s.browsed) && s.browsed[id] }

// Twin returns the servent's address of the other family, if it has one.
func (s *Servents) Twin(id node.ID) (node.ID, bool) {
	if four, paired := s.fours[id]; paired {
		return four, true
	}
	six, paired := s.sixes[id]
	return six, paired
}

// Twins yields the IPv6 and the IPv4 address of each pair, in no order.
func (s *Servents) Twins() iter.Seq2[node.ID, node.ID] { return maps.All(s.fours) }

// Phantoms yields each phantom and the main address of its servent, in no order.
func (s *Servents) Phantoms() iter.Seq2[node.ID, node.ID] { return maps.All(s.phantoms) }

// Main returns the address that stands for id's servent: of twins, the IPv4 one.
func (s *Servents) Main(id node.ID) node.ID {
	if four, paired := s.fours[id]; paired {
		return four
	}
	if main, isPhantom := s.phantoms[id]; isPhantom {
		return main
	}
	return id
}

// Len returns the number of servents: the addresses, less the phantoms and one of each pair.
func (s *Servents) Len() int { return s.index.Len() - len(s.fours) - len(s.phantoms) }
