package frontier

import (
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/netcrawl/netcrawl/node"
)

// trial is a frontier, and what it has said and heard of each node.
type trial struct {
	*Frontier
	outcomes map[node.ID]node.Outcome
	links    map[node.ID][]node.ID
}

func newTrial(limit Limit) *trial {
	tr := &trial{outcomes: map[node.ID]node.Outcome{}, links: map[node.ID][]node.ID{}}
	policy := NewPolicy()
	policy.Allow(Range{Kind: Loopback})
	policy.Allow(Range{Kind: Private})
	tr.Frontier = New(node.NewIndex(), Config{
		Policy: policy, PerIP: limit,
		Changed: func(id node.ID, _ node.Role, untried node.Outcome) { tr.outcomes[id] = untried },
	})
	return tr
}

// reply has the speaker list addrs, and returns how many were taken.
func (tr *trial) reply(speaker netip.AddrPort, addrs []netip.AddrPort) int {
	id := tr.Add(nil, []netip.AddrPort{speaker}, node.Ultrapeer)[0]
	tr.links[id] = tr.AddFrom(speaker.Addr(), nil, addrs, node.Ultrapeer)
	return len(tr.links[id])
}

func (tr *trial) resume() {
	tr.Frontier = New(tr.index, tr.config)
	for id := range node.ID(tr.index.Len()) {
		tr.Restore(node.Ultrapeer, tr.outcomes[id], false)
	}
	tr.RestoreLinks(func(id node.ID) []node.ID { return tr.links[id] })
}

// drain makes all the visits, as many at a time as it may.
func (tr *trial) drain(t *testing.T, live ...netip.AddrPort) (counts map[node.Outcome]int) {
	t.Helper()
	for tr.Waiting() > 0 {
		var active []netip.AddrPort
		for addr, ok := tr.Next(); ok; addr, ok = tr.Next() {
			active = append(active, addr)
		}
		if len(active) == 0 && tr.Waiting() > 0 {
			t.Fatalf("stalled with %d waiting", tr.Waiting())
		}
		for _, addr := range active {
			id, _ := tr.Done(addr, true)
			tr.outcomes[id] = node.Refused
			if slices.Contains(live, addr) {
				tr.outcomes[id] = node.Crawled
			}
			tr.Credit(id, tr.outcomes[id])
		}
	}
	counts = map[node.Outcome]int{}
	for _, outcome := range tr.outcomes {
		counts[outcome]++
	}
	return counts
}

func ports(ip string, n int) (all []netip.AddrPort) {
	for i := range n {
		all = append(all, netip.AddrPortFrom(netip.MustParseAddr(ip), uint16(1+i)))
	}
	return all
}

// subnet returns addresses in one /64.
func subnet(n int) (all []netip.AddrPort) {
	for i := range n {
		all = append(all, netip.AddrPortFrom(netip.AddrFrom16([16]byte{0: 0xfd, 14: byte(i >> 8), 15: byte(i)}), 6346))
	}
	return all
}

func TestOnlyAFewDozenDeadPortsOfAVoiceAreDialled(t *testing.T) {
	usual, strangers := Limit{N: 16, SpareLoopback: true}, addrs("10.0.0.1:1 10.0.0.2:1 10.0.0.3:1")
	for name, test := range map[string]struct {
		limit   Limit
		victims []netip.AddrPort
		dialled int
	}{
		"one IP":             {usual, ports("10.9.9.9", 2997), 44},
		"one /64":            {usual, subnet(2997), 44},
		"loopback":           {usual, ports("127.0.0.1", 2997), 2997},
		"loopback, if asked": {Limit{N: 1}, ports("127.0.0.1", 2997), 44},
		"no limit":           {Limit{}, ports("10.9.9.9", 2997), 2997},
	} {
		tr := newTrial(test.limit)
		for i, stranger := range strangers {
			tr.reply(stranger, test.victims[i*999:][:999])
		}
		for run := range 3 {
			if got := tr.drain(t, strangers...); got[node.Refused] != test.dialled || got[node.CrowdedIP] != 2997-test.dialled {
				t.Errorf("%s, run %d: got %v, want %d dialled", name, run, got, test.dialled)
			}
			tr.resume()
		}
		tr.config.PerIP = Limit{}
		if tr.resume(); tr.drain(t)[node.Refused] != 2997 {
			t.Errorf("%s: lifting the limit did not include the rest", name)
		}
	}
}

func TestPortsThatWereSetAsideEarnTheirVoiceNoMoreDials(t *testing.T) {
	stranger, victims := netip.MustParseAddrPort("10.0.0.1:1"), ports("10.9.9.9", 500)
	straight, resumed := newTrial(Limit{N: 4}), newTrial(Limit{N: 4})
	straight.reply(stranger, victims)
	resumed.reply(stranger, victims)
	for range 4 { // runs that end at the first node's second turn
		for addr, ok := resumed.Next(); ok; addr, ok = resumed.Next() {
			if may, _ := resumed.MaySetAside(addr); !may {
				break
			}
			resumed.SetAside(addr)
		}
		resumed.resume()
	}
	if got, want := resumed.drain(t, stranger), straight.drain(t, stranger); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheCapOnVisitsCountsBySubnet(t *testing.T) {
	tr := newTrial(Limit{N: 1})
	tr.Add(nil, subnet(2), node.Ultrapeer)
	tr.Next()
	if addr, ok := tr.Next(); ok {
		t.Errorf("handed out %v too", addr)
	}
}

func TestALabOnOneHostIsCrawledWhole(t *testing.T) {
	for seed := range uint64(50) {
		r, lab := rand.New(rand.NewPCG(seed, 3)), ports("10.9.9.9", 600)
		live := slices.DeleteFunc(slices.Clone(lab), func(netip.AddrPort) bool { return r.IntN(2) == 0 })
		tr := newTrial(Limit{N: 1 + r.IntN(200)})
		tr.reply(lab[0], lab)
		if got := tr.drain(t, live...); got[node.Crawled] != len(live) || got[node.CrowdedIP] > 0 {
			t.Errorf("seed %d: of %d live nodes, got %v", seed, len(live), got)
		}
	}
}

func TestDeadPortsHideNoNodeThatAnotherLists(t *testing.T) {
	stranger, neighbour, all := addrs("10.0.0.1:1")[0], addrs("10.0.0.2:1")[0], ports("10.9.9.9", 1000)
	honest := all[900:901]
	for name, mention := range map[string]func(*trial){
		"while it waits":      func(tr *trial) { tr.reply(neighbour, honest) },
		"once it is refused":  func(tr *trial) { tr.drain(t); tr.reply(neighbour, honest) },
		"before a resumption": func(tr *trial) { tr.reply(neighbour, honest); tr.resume() },
		"as a seed":           func(tr *trial) { tr.Seed(honest...) },
	} {
		tr := newTrial(Limit{N: 16})
		tr.reply(stranger, all)
		mention(tr)
		if got := tr.drain(t, honest...); got[node.Crawled] != 1 {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestOneVoiceAddsOnlySoManyAddresses(t *testing.T) {
	invent := func(reply int) (all []netip.AddrPort) {
		for i := reply * 1000; len(all) < 1000; i++ {
			all = append(all, netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)}), 6346))
		}
		return all
	}
	tr, speakers, added := newTrial(Limit{N: 16}), subnet(300), 0
	for i, speaker := range speakers {
		if added += tr.reply(speaker, invent(i)); i == 150 {
			tr.resume()
		}
	}
	if added != MaxAdded || !tr.Spent(speakers[0].Addr()) {
		t.Errorf("it added %d", added)
	}
	if tr.reply(speakers[0], invent(0)) != 1000 || tr.reply(addrs("192.168.0.1:1")[0], invent(299)) != 1000 {
		t.Error("a link to a known node was dropped, or another voice's word")
	}
	if len(tr.crowds.byVoice) != 1 {
		t.Errorf("%d voices have an account", len(tr.crowds.byVoice))
	}
}
