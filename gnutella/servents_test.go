package gnutella

import (
	"math/rand/v2"
	"net/netip"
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
			if twins := s.Main(1) == 0; twins != c.twins || s.ClaimFiles(second) == twins || !s.ClaimFiles(first) {
				t.Errorf("%s, with %d first: twins is %v", name, first, twins)
			}
		}
	}
}

func TestTwinsAreOneToOneAndOfTwoFamilies(t *testing.T) {
	const n = 40
	for seed := range uint64(50) {
		s, dice := mixedServents(n), rand.New(rand.NewPCG(seed, 0))
		for range 2 * n { // so that some answer twice, and differently
			claim{"a", node.UnixTime(1 + dice.IntN(3)), []node.ID{0}, nil}.from(s, node.ID(dice.IntN(n)))
		}
		mains := map[node.ID]bool{}
		for id := range node.ID(n) {
			mains[s.Main(id)] = true
			twin, paired := s.Twin(id)
			if back, _ := s.Twin(twin); paired && (back != id || id%2 == twin%2 || s.Main(id)%2 != 0 || s.ClaimFiles(id) == s.ClaimFiles(twin)) {
				t.Fatalf("seed %d: %d has the twin %d, which has %d", seed, id, twin, back)
			}
		}
		if len(mains) != s.Len() || s.Len() == n {
			t.Errorf("seed %d: %d servents are counted as %d", seed, len(mains), s.Len())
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
