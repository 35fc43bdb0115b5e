package roster

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

func TestSteadyHostsAreOldUltrapeersFromDifferentSubnets(t *testing.T) {
	b := newBench(0, Past{})
	sight := func(role node.Role, ips ...string) {
		for _, ip := range ips {
			b.Sighted(b.now, Sighting{Addr: netip.AddrPortFrom(netip.MustParseAddr(ip), 1), Asked: b.now, Role: role})
		}
	}
	expect := func(most int, want string) {
		t.Helper()
		var got []netip.Addr
		for _, host := range b.Steady(most) {
			got = append(got, host.Addr.Addr())
		}
		if fmt.Sprint(got) != want {
			t.Errorf("after %v: %v, want %s", b.now.Sub(epoch), got, want)
		}
	}
	old := []string{"203.0.1.1", "203.0.1.2", "203.0.2.1", "2001:db8:1:1::1", "2001:db8:1:2::1", "10.0.0.1", "127.0.0.1"}
	sight(node.Ultrapeer, "203.0.3.1") // from now on it only accepts
	for crawl := range 4 {
		expect(9, "[]")
		if crawl > 0 {
			b.run(10 * time.Minute)
			sight(node.Ultrapeer, "203.0.4.1") // it is younger
		}
		sight(node.Ultrapeer, old...)
		sight(node.Leaf, "203.0.5.1")
	}
	expect(9, "[203.0.1.1 203.0.2.1 2001:db8:1:1::1]")
	expect(1, "[203.0.1.1]")

	b.Narrow(b.now, func(ip netip.Addr) bool { return ip.String() != "203.0.1.1" })
	b.outcomes[netip.MustParseAddrPort("203.0.2.1:1")] = node.Refused
	b.run(5 * time.Minute)
	expect(9, "[203.0.1.2 2001:db8:1:1::1]")
	b.run(30 * time.Minute)
	expect(9, "[]")
}
