package gnutella

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/netcrawl/netcrawl/node"
)

// mixedServents numbers IPv4 addresses with the even IDs, and IPv6 ones with the odd.
func mixedServents(n int) *Servents {
	index := node.NewIndex()
	for i := range n {
		ip := netip.AddrFrom4([4]byte{127, 0, 0, 1})
		if i%2 == 1 {
			ip = netip.IPv6Loopback()
		}
		index.Add(netip.AddrPortFrom(ip, uint16(1+i)))
	}
	return NewServents(index)
}

type claim struct {
	agent         string
	since         node.UnixTime
	peers, leaves []node.ID
}

func (r claim) from(s *Servents, id node.ID) {
	s.Match(id, &node.Result{Agent: r.agent, LiveSince: r.since}, r.peers, r.leaves)
	s.ClaimFiles(id)
}

func TestOnlyAWholeAndEqualReplyMakesTwins(t *testing.T) {
	usual := claim{"a", 1, []node.ID{4, 5}, []node.ID{6}}
	for name, c := range map[string]struct {
		first, second claim
		twins         bool
	}{
		"the same":              {usual, usual, true},
		"in another order":      {usual, claim{"a", 1, []node.ID{5, 4}, []node.ID{6}}, true},
		"another agent":         {usual, claim{"b", 1, []node.ID{4, 5}, []node.ID{6}}, false},
		"another start":         {usual, claim{"a", 2, []node.ID{4, 5}, []node.ID{6}}, false},
		"another peer":          {usual, claim{"a", 1, []node.ID{4, 7}, []node.ID{6}}, false},
		"a leaf less":           {usual, claim{"a", 1, []node.ID{4, 5}, nil}, false},
		"a peer that is a leaf": {usual, claim{"a", 1, []node.ID{4}, []node.ID{5, 6}}, false},
		"no neighbours":         {claim{"a", 1, nil, nil}, claim{"a", 1, nil, nil}, false},
		"no start":              {claim{"a", 0, []node.ID{4}, nil}, claim{"a", 0, []node.ID{4}, nil}, false},
		"no agent":              {claim{"", 1, []node.ID{4}, nil}, claim{"", 1, []node.ID{4}, nil}, false},
	} {
		for first := range node.ID(2) {
			s, second := mixedServents(8), 1-first
			c.first.from(s, first)
			c.second.from(s, second)
			s.Settle()
			if twins := s.Main(1) == 0; twins != c.twins || s.ClaimFiles(second) == twins || !s.ClaimFiles(first) {
				t.Errorf("%s, with %d first: twins is %v", name, first, twins)
			}
		}
	}
}

// Servent k has the IDs 2k and 2k+1, and all give one reply. Some pongs are lost.
func TestLookAlikesAreNeverMixedUpOrLeftOut(t *testing.T) {
	const n = 6
	for seed := range uint64(500) {
		s, dice := mixedServents(n), rand.New(rand.NewPCG(seed, 0))
		var browses [n / 2]int
		lost := 0
		for _, i := range dice.Perm(n) {
			id, r := node.ID(i), &node.Result{Agent: "a", LiveSince: 1}
			if i%2 == 1 && dice.IntN(2) == 0 {
				r.Remarks = r.Remarks.WithPongAddr(s.index.Addr(id - 1))
			} else if i%2 == 1 {
				lost++
			}
			s.Match(id, r, []node.ID{0}, nil)
			if s.ClaimFiles(id) {
				browses[i/2]++
			}
		}
		if s.Len() != n/2+lost {
			t.Fatalf("seed %d: %d servents before the end, with %d pongs lost", seed, s.Len(), lost)
		}
		s.Settle()
		for six, four := range s.Twins() {
			if six != four+1 || s.Main(six) != four {
				t.Fatalf("seed %d: %d is joined to %d", seed, six, four)
			}
		}
		if (s.Len() == n/2) != (lost <= 1) || slices.Min(browses[:]) == 0 || lost <= 1 && slices.Max(browses[:]) > 1 {
			t.Fatalf("seed %d: %d servents, with %d pongs lost, were browsed %v times", seed, s.Len(), lost, browses)
		}
	}
}

func TestRestoredTwinsAreBrowsedOnce(t *testing.T) {
	s := mixedServents(4)
	s.Join(0, 1)
	s.Join(2, 3)
	s.Restore(1, &node.Result{Share: new(node.Share)}, nil, nil)
	s.Restore(3, &node.Result{}, nil, nil) // a kill lost the browse at 2
	if s.ClaimFiles(0) || !s.ClaimFiles(2) {
		t.Error("an address is browsed exactly if its twin has no share")
	}
}
