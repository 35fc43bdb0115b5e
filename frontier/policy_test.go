package frontier

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/node"
)

func TestEachAddressIsOfOneKindHoweverItIsSpelt(t *testing.T) {
	for want, list := range map[Kind]string{
		Loopback: "127.0.0.0 127.255.255.255 ::1",
		Private:  "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.1 fc00:: fdff::1",
		Public:   "1.0.0.0 9.255.255.255 11.0.0.0 100.128.0.0 172.15.255.255 172.32.0.0 198.20.0.0 223.255.255.255 2001:200:: 2a00::1",
		Special: `0.0.0.0 0.1.2.3 100.64.0.0 169.254.0.1 192.0.0.1 192.0.2.1 192.88.99.1 198.19.255.255 198.51.100.1 203.0.113.1
			224.0.0.1 240.0.0.1 255.255.255.255 :: ::2 ::127.0.0.1 64:ff9b::a00:1 2001::1 2001:db8::1 2002:a00:1:: 3fff::1 fe80::1 ff02::1`,
	} {
		for word := range strings.FieldsSeq(list) {
			ip := netip.MustParseAddr(word)
			long := netip.AddrFrom16(ip.As16())
			for _, kind := range []Kind{Loopback, Private, Public} {
				p := NewPolicy()
				p.Allow(Range{Kind: kind})
				for _, spelling := range []netip.Addr{ip, long, long.WithZone("eth0")} {
					if got := p.Allows(spelling); got != (kind == want) {
						t.Errorf("with %v allowed, Allows(%v) = %v; it is %v", kind, spelling, got, want)
					}
				}
			}
		}
	}
}

func TestHomeIsTheKindOrASpecialAddressAlone(t *testing.T) {
	p := NewPolicy()
	for ip, want := range map[string]string{
		"127.9.9.9": "loopback", "::ffff:10.0.0.1": "private", "2a00::1": "public",
		"::ffff:192.0.2.1": "192.0.2.1/32", "fe80::1%eth0": "fe80::1/128",
	} {
		if got := p.Home(netip.MustParseAddr(ip)).String(); got != want {
			t.Errorf("Home(%s) = %s, want %s", ip, got, want)
		}
	}
}

func TestDenyWinsOverAnyAllow(t *testing.T) {
	ranges := []Range{{Kind: Private}}
	for _, prefix := range []string{"0.0.0.0/0", "10.9.9.9/8", "10.1.2.3/32", "::ffff:10.1.0.0/112"} {
		ranges = append(ranges, Range{Prefix: netip.MustParsePrefix(prefix)})
	}
	for _, ip := range []netip.Addr{netip.MustParseAddr("10.1.2.3"), netip.MustParseAddr("::ffff:10.1.2.3")} {
		for _, allow := range ranges {
			for _, deny := range ranges {
				p := NewPolicy()
				if p.Allow(allow); !p.Allows(ip) || p.Denies(ip) {
					t.Errorf("%v does not allow %v", allow, ip)
				}
				p.Deny(deny)
				if p.Allow(allow); p.Allows(ip) || !p.Denies(ip) {
					t.Errorf("allowing %v beats denying %v for %v", allow, deny, ip)
				}
			}
		}
	}
}

func parseRanges(t *testing.T, list string) (parsed []Range) {
	t.Helper()
	for word := range strings.FieldsSeq(list) {
		r, err := ParseRange(word)
		if err != nil {
			t.Fatal(err)
		}
		parsed = append(parsed, r)
	}
	return parsed
}

func TestWhatStartsOpenDoesNotDependOnTheirOrder(t *testing.T) {
	for _, c := range []struct{ typed, listed, resolved, allow, want string }{
		{resolved: "127.0.0.1 10.0.0.1 169.254.0.1 8.8.8.8", want: "[public]"},
		{typed: "8.8.8.8", listed: "127.0.0.1", resolved: "::ffff:10.0.0.1", want: "[public]"},
		{typed: "127.0.0.1", listed: "2a00::1", resolved: "10.0.0.1", want: "[loopback public]"},
		{typed: "0.0.0.0", listed: "::", resolved: "::ffff:0.0.0.0", want: "[]"},
		{listed: "127.0.0.1", resolved: "10.0.0.1", want: "[loopback private]"},
		{resolved: "127.0.0.1", allow: "10.1.0.0/16 fe80::/10", want: "[10.1.0.0/16 fe80::/10 loopback]"},
		{resolved: "127.0.0.1", allow: "::/0", want: "[::/0]"},
		{resolved: "127.0.0.1", allow: "10.0.0.0/7", want: "[10.0.0.0/7]"},
		{resolved: "127.0.0.1", allow: "::ffff:8.8.8.0/120", want: "[8.8.8.0/24]"},
	} {
		var steps []func(*Policy)
		for word, list := range []string{Typed: c.typed, Listed: c.listed, Resolved: c.resolved} {
			for ip := range strings.FieldsSeq(list) {
				steps = append(steps, func(p *Policy) { p.Open(netip.MustParseAddr(ip), Word(word)) })
			}
		}
		for _, r := range parseRanges(t, c.allow) {
			steps = append(steps, func(p *Policy) { p.Allow(r) })
		}
		for range 2 {
			p, later := NewPolicy(), NewPolicy()
			for _, step := range steps {
				step(p)
			}
			later.Inherit(p.Rules())
			if got := fmt.Sprint(later.Rules().Allow); got != c.want || p.Allows(netip.MustParseAddr("127.0.0.2")) != strings.Contains(c.want, "loopback") {
				t.Errorf("%+v allows %s", c, got)
			}
			slices.Reverse(steps)
		}
	}
}

func TestInALaterRunANameOpensNothingLocalAndMayCloseIt(t *testing.T) {
	first, later := NewPolicy(), NewPolicy()
	first.Open(netip.MustParseAddr("10.0.0.1"), Resolved)
	later.Inherit(first.Rules())
	for _, step := range [][2]string{{"127.0.0.1", "[private]"}, {"8.8.8.8", "[public]"}} {
		later.Open(netip.MustParseAddr(step[0]), Resolved)
		if got := fmt.Sprint(later.Rules().Allow); got != step[1] {
			t.Errorf("after %s it allows %s, want %s", step[0], got, step[1])
		}
	}
}

func TestLiftingTakesOutExactlyItsAddresses(t *testing.T) {
	ranges := parseRanges(t, "public private loopback 0.0.0.0/0 10.1.0.0/16 10.1.2.3 8.8.8.0/24 ::/0 2a00::/16 192.0.2.0/24")
	for _, denied := range ranges {
		for _, lifted := range ranges {
			left, was, gone := NewPolicy().Denying(Without([]Range{denied}, []Range{lifted})), NewPolicy(), NewPolicy()
			was.Deny(denied)
			gone.Deny(lifted)
			for word := range strings.FieldsSeq("8.8.8.8 9.9.9.9 10.1.2.3 10.1.2.4 10.2.0.0 127.0.0.1 192.0.2.1 ::1 fd00::1 2a00::1 2001:db8::1 fe80::1") {
				if ip := netip.MustParseAddr(word); left.Denies(ip) != (was.Denies(ip) && !gone.Denies(ip)) {
					t.Errorf("%v without %v: Denies(%v) = %v", denied, lifted, ip, left.Denies(ip))
				}
			}
		}
	}
}

func TestAPseudonymIsNeverAllowed(t *testing.T) {
	for _, original := range []string{"8.8.8.8", "10.0.0.1", "127.0.0.1", "2a00::1", "fd00::1", "::1"} {
		pseudonym := node.Pseudonym(netip.MustParseAddr(original), [7]byte{1, 2, 3})
		p := NewPolicy()
		if opened := p.Open(pseudonym, Typed); len(opened.Allow) > 0 {
			t.Errorf("%v opened %v", pseudonym, opened.Allow)
		}
		p.Allow(Range{Prefix: netip.MustParsePrefix("::/0")})
		p.Allow(p.Home(pseudonym))
		if p.Allows(pseudonym) || p.Allows(pseudonym.WithZone("lo")) {
			t.Errorf("%v is allowed", pseudonym)
		}
	}
}
