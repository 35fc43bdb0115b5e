package gnutella

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

// slowAddrs is the obvious reader of address lists, and the fast one's oracle.
func slowAddrs(seen map[netip.AddrPort]bool, values ...string) (list []netip.AddrPort) {
	for _, field := range strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return strings.ContainsRune(", \t\r\n", r) }) {
		addr, err := netip.ParseAddrPort(field)
		if err != nil || addr.Port() == 0 || addr.Addr().Zone() != "" {
			continue
		}
		if addr = netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port()); !seen[addr] && len(list) < maxAddresses {
			seen[addr], list = true, append(list, addr)
		}
	}
	return list
}

// randomAddr draws from few addresses, so that they repeat, and damages a third.
func randomAddr(rng *rand.Rand) string {
	format := []string{"10.0.%d.255:%d", "%d.2.3.4:6553%d", "[::ffff:10.0.%d.255]:%d", "[2001:db8::%d]:%d"}[rng.IntN(4)]
	text := fmt.Sprintf(format, rng.IntN(4)*86, rng.IntN(7))
	if rng.IntN(3) > 0 {
		return text
	}
	const damage = "0019.:[]%x+-"
	i := rng.IntN(len(text))
	return text[:i] + string(damage[rng.IntN(len(damage))]) + text[i+rng.IntN(2):]
}

func checkAgainstNetip(t *testing.T, s *scratch, list string) {
	t.Helper()
	s.reset()
	got, want := s.take([][]byte{[]byte(list)}, netip.AddrPort{}), slowAddrs(map[netip.AddrPort]bool{}, list)
	if !slices.Equal(got, want) {
		t.Fatalf("%q\n got %v\nwant %v", list, got, want)
	}
}

// checkUsable checks what node.Result promises of its address lists.
func checkUsable(t *testing.T, list []netip.AddrPort, own netip.AddrPort) {
	t.Helper()
	seen := map[netip.AddrPort]bool{own: true}
	for i, addr := range list {
		if seen[addr] || !addr.IsValid() || addr.Port() == 0 || addr.Addr().Is4In6() || i == maxAddresses {
			t.Fatalf("address %d is %v", i, addr)
		}
		seen[addr] = true
	}
}

func TestAddressesReadAsNetipReadsThem(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var s scratch
	for range 2000 {
		list := make([]string, rng.IntN(20))
		for i := range list {
			list[i] = randomAddr(rng)
		}
		checkAgainstNetip(t, &s, strings.Join(list, ","))
	}
}

func TestPortCannotBeChosenToCancelAnAddressInTheHash(t *testing.T) {
	s := scratch{seed: 0x9e3779b97f4a7c15}
	homes := map[uint64]bool{}
	for i := 1; i <= maxAddresses; i++ {
		homes[s.home(netip.MustParseAddrPort(fmt.Sprintf("[2001:db8:0:0:%x::1]:%d", 0xffff-i, i)))] = true
	}
	if len(homes) < maxAddresses/2 {
		t.Errorf("%d addresses share %d slots", maxAddresses, len(homes))
	}
}

func FuzzAddresses(f *testing.F) {
	f.Add(u1 + ", " + l2 + ",,[::ffff:1.2.3.4]:5 01.2.3.4:65536\t[fe80::1%z]:1")
	f.Fuzz(func(t *testing.T, list string) { checkAgainstNetip(t, new(scratch), list) })
}
