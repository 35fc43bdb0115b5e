package frontier

import (
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/node"
)

func onLoopback(config Config) (*Frontier, *node.Index) {
	config.Policy = NewPolicy()
	config.Policy.Allow(Range{Kind: Loopback})
	index := node.NewIndex()
	return New(index, config), index
}

func addrs(list string) (parsed []netip.AddrPort) {
	for word := range strings.FieldsSeq(list) {
		parsed = append(parsed, netip.MustParseAddrPort(word))
	}
	return parsed
}

// randomAddr draws from few addresses, so that they collide. A fifth are excluded.
func randomAddr(r *rand.Rand) netip.AddrPort {
	ips := []string{"127.0.0.1", "127.0.0.2", "127.0.0.3", "::1", "10.0.0.1"}
	return netip.AddrPortFrom(netip.MustParseAddr(ips[r.IntN(len(ips))]), uint16(1+r.IntN(10)))
}

// model is a slow and obvious frontier.
type model struct {
	config Config
	nodes  map[netip.AddrPort]*modelNode
	active []netip.AddrPort
}

type modelNode struct {
	role           node.Role
	notLeaf, taken bool // notLeaf: once listed as something else
}

func (m *model) add(addr netip.AddrPort, role node.Role) {
	if m.nodes[addr] == nil {
		if m.config.MaxNodes > 0 && len(m.nodes) == m.config.MaxNodes {
			return
		}
		m.nodes[addr] = new(modelNode)
	}
	n := m.nodes[addr]
	n.role, n.notLeaf = max(n.role, role), n.notLeaf || role != node.Leaf
}

func (m *model) untried(addr netip.AddrPort) node.Outcome {
	switch {
	case !addr.Addr().IsLoopback():
		return node.Excluded
	case m.config.SkipLeaves && !m.nodes[addr].notLeaf:
		return node.LeafSkipped
	}
	return node.Queued
}

func (m *model) waiting() []netip.AddrPort {
	return slices.DeleteFunc(slices.Collect(maps.Keys(m.nodes)), func(addr netip.AddrPort) bool {
		return m.nodes[addr].taken || m.untried(addr) != node.Queued
	})
}

func (m *model) atCap(addr netip.AddrPort) bool {
	open := 0
	for _, a := range m.active {
		if a.Addr() == addr.Addr() {
			open++
		}
	}
	return m.config.PerIP.N > 0 && open >= m.config.PerIP.N
}

func (m *model) endOne(r *rand.Rand) netip.AddrPort {
	i := r.IntN(len(m.active))
	addr := m.active[i]
	m.active = slices.Delete(m.active, i, i+1)
	return addr
}

func (m *model) checkNext(t *testing.T, addr netip.AddrPort, ok bool) {
	t.Helper()
	ready := slices.DeleteFunc(m.waiting(), m.atCap)
	if !ok {
		if len(ready) > 0 {
			t.Fatalf("stalled with %v ready", ready)
		}
		return
	}
	if !slices.Contains(ready, addr) {
		t.Fatalf("handed out %v, and only %v are ready", addr, ready)
	}
	// A leaf that had to wait for its IP keeps its turn.
	isUltrapeer := func(a netip.AddrPort) bool { return m.nodes[a].role == node.Ultrapeer }
	if m.config.PerIP.N == 0 && !m.nodes[addr].notLeaf && slices.ContainsFunc(ready, isUltrapeer) {
		t.Fatalf("leaf %v went before an ultrapeer", addr)
	}
	m.nodes[addr].taken, m.active = true, append(m.active, addr)
}

func TestFrontierAgreesWithItsModel(t *testing.T) {
	type news struct {
		role    node.Role
		untried node.Outcome
	}
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		told := map[node.ID]news{}
		m := &model{nodes: map[netip.AddrPort]*modelNode{}, config: Config{
			PerIP: Limit{N: r.IntN(3)}, MaxNodes: r.IntN(2) * 20, SkipLeaves: r.IntN(2) == 0,
			Changed: func(id node.ID, role node.Role, untried node.Outcome) { told[id] = news{role, untried} },
		}}
		f, index := onLoopback(m.config)
		for step := 0; step < 200 || f.Waiting()+f.Active() > 0; step++ {
			switch op := r.IntN(8); {
			case op < 3 && step < 200:
				addr, role := randomAddr(r), node.Role(r.IntN(3))
				m.add(addr, role)
				ids := f.Add(nil, []netip.AddrPort{addr}, role)
				if kept := len(ids) == 1 && index.Addr(ids[0]) == addr; kept != (m.nodes[addr] != nil) {
					t.Fatalf("seed %d: Add(%v) = %v", seed, addr, ids)
				}
			case op < 6 || len(m.active) == 0:
				addr, ok := f.Next()
				m.checkNext(t, addr, ok)
			default:
				addr := m.endOne(r)
				if id, ok := f.Done(addr, r.IntN(2) == 0); !ok || index.Addr(id) != addr {
					t.Fatalf("seed %d: Done(%v) = %v, %v", seed, addr, id, ok)
				}
			}
			got := [...]int{index.Len(), f.Waiting(), f.Active()}
			if want := [...]int{len(m.nodes), len(m.waiting()), len(m.active)}; got != want {
				t.Fatalf("seed %d: known, waiting, active = %v, want %v", seed, got, want)
			}
		}
		for addr, n := range m.nodes {
			if id, _ := index.Lookup(addr); told[id] != (news{n.role, m.untried(addr)}) {
				t.Fatalf("seed %d: of %v, Changed last said %v", seed, addr, told[id])
			}
		}
		if len(f.hosts) > 0 {
			t.Fatalf("seed %d: idle hosts are still held: %v", seed, f.hosts)
		}
	}
}

func TestNamesKeepToTheCapAndNoNodeIsVisitedTwice(t *testing.T) {
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 2))
		m := &model{config: Config{PerIP: Limit{N: r.IntN(3)}}}
		f, index := onLoopback(m.config)
		for range 8 {
			f.Seed(randomAddr(r), randomAddr(r), randomAddr(r))
		}
		visited := map[netip.AddrPort]bool{}
		for f.Waiting()+f.Active() > 0 {
			if len(m.active) == 0 || r.IntN(3) > 0 {
				switch addr, ok := f.Next(); {
				case ok && (m.atCap(addr) || visited[addr] || slices.Contains(m.active, addr) || !addr.Addr().IsLoopback()):
					t.Fatalf("seed %d: handed out %v with %v active and %v visited", seed, addr, m.active, visited)
				case ok:
					m.active = append(m.active, addr)
				case len(m.active) == 0 && f.Waiting() != 0:
					t.Fatalf("seed %d: stalled with %d waiting", seed, f.Waiting())
				}
				continue
			}
			f.Add(nil, []netip.AddrPort{randomAddr(r)}, node.Role(r.IntN(3)))
			addr := m.endOne(r)
			_, visited[addr] = f.Done(addr, addr.Port()%2 == 0)
		}
		for id := range node.ID(index.Len()) {
			if addr := index.Addr(id); addr.Addr().IsLoopback() && !visited[addr] {
				t.Fatalf("seed %d: %v was never visited", seed, addr)
			}
		}
	}
}

func TestANamesAddressesAreTriedInTurnAndAreOneNode(t *testing.T) {
	for _, test := range []struct{ name, seed, live, tried, nodes string }{
		{"first connects", "[::1]:1 127.0.0.1:1", "[::1]:1", "[::1]:1", "[::1]:1"},
		{"second connects", "[::1]:1 127.0.0.1:1 127.0.0.2:1", "127.0.0.1:1", "[::1]:1 127.0.0.1:1", "127.0.0.1:1"},
		{"none connects", "[::1]:1 127.0.0.1:1", "", "[::1]:1 127.0.0.1:1", "127.0.0.1:1"},
		{"repeats", "[::1]:1 [::1]:1", "", "[::1]:1", "[::1]:1"},
		{"some excluded", "10.0.0.1:1 127.0.0.1:1", "", "127.0.0.1:1", "127.0.0.1:1"},
		{"all excluded", "10.0.0.1:1 10.0.0.2:1", "", "", "10.0.0.1:1"},
		{"no address", "", "", "", ""},
	} {
		f, index := onLoopback(Config{})
		f.Seed(addrs(test.seed)...)
		var tried, nodes []netip.AddrPort
		for addr, ok := f.Next(); ok; addr, ok = f.Next() {
			tried = append(tried, addr)
			f.Done(addr, addr.String() == test.live)
		}
		for id := range node.ID(index.Len()) {
			nodes = append(nodes, index.Addr(id))
		}
		if !slices.Equal(tried, addrs(test.tried)) || !slices.Equal(nodes, addrs(test.nodes)) {
			t.Errorf("%s: tried %v and kept %v, want [%s] and [%s]", test.name, tried, nodes, test.tried, test.nodes)
		}
	}
}

func TestALimitCanSpareLoopback(t *testing.T) {
	limit := Limit{N: 1, SpareLoopback: true}
	if limit.Covers(netip.IPv6Loopback()) || !limit.Covers(netip.MustParseAddr("10.0.0.1")) {
		t.Error("the limit must cover all but loopback")
	}
}
