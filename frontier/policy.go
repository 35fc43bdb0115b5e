package frontier

import (
	"fmt"
	"net/netip"
	"strings"
	"sync/atomic"

	"github.com/gaissmai/bart"

	"github.com/netcrawl/netcrawl/node"
)

// Kind is the sort of network that an address is in.
type Kind uint8

// The kinds.
const (
	Special Kind = iota // link-local, multicast, documentation and the like
	Loopback
	Private
	Public
)

// String returns "special", "loopback", "private" or "public".
func (k Kind) String() string { return [...]string{"special", "loopback", "private", "public"}[k] }

// ranges lists IANA's special-purpose registries under the two blocks of
// global unicast. The longest match decides, and no match is Special.
func ranges() map[Kind][]string {
	return map[Kind][]string{
		Public:   {"0.0.0.0/0", "2000::/3"},
		Loopback: {"127.0.0.0/8", "::1/128"},
		Private:  {"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"},
		Special: {
			"0.0.0.0/8", "100.64.0.0/10", "169.254.0.0/16", "192.0.0.0/24", "192.0.2.0/24",
			"192.31.196.0/24", "192.52.193.0/24", "192.88.99.0/24", "192.175.48.0/24",
			"198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/4", "240.0.0.0/4",
			"2001::/23", "2001:db8::/32", "2002::/16", "2620:4f:8000::/48", "3fff::/20",
		},
	}
}

// Range is a set of addresses: Prefix if that is valid, otherwise a whole Kind.
type Range struct {
	Kind   Kind
	Prefix netip.Prefix
}

// String returns the prefix, or the kind's word.
func (r Range) String() string {
	if r.Prefix.IsValid() {
		return r.Prefix.String()
	}
	return r.Kind.String()
}

// ParseRange reads a CIDR, an IP, or the word of a kind other than Special.
func ParseRange(value string) (Range, error) {
	value = strings.TrimSpace(value)
	for _, kind := range []Kind{Loopback, Private, Public} {
		if strings.EqualFold(value, kind.String()) {
			return Range{Kind: kind}, nil
		}
	}
	if ip, err := netip.ParseAddr(value); err == nil {
		return Range{Prefix: netip.PrefixFrom(ip, ip.BitLen())}, nil
	}
	prefix, err := netip.ParsePrefix(value)
	if err != nil {
		return Range{}, fmt.Errorf("%q is not a range; write a CIDR such as 10.0.0.0/8, or loopback, private or public", value)
	}
	return Range{Prefix: prefix.Masked()}, nil
}

// MarshalText implements encoding.TextMarshaler.
func (r Range) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler with [ParseRange].
func (r *Range) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRange(string(text))
	return err
}

// Policy says which addresses may be dialled: those allowed and not denied.
// Once it is no longer changed, it is safe for concurrent use.
type Policy struct {
	kinds       bart.Table[Kind]
	allow, deny rangeSet
	inferred    rangeSet // allowed unless public is set
	public      bool     // some public address is allowed
	settled     bool     // an earlier run allowed something
	outer       *Policy
	hearsay     atomic.Pointer[map[netip.AddrPort]bool]
}

type rangeSet struct {
	kinds    [Public + 1]bool
	prefixes bart.Lite
}

// NewPolicy returns a policy that allows nothing.
func NewPolicy() *Policy {
	p := new(Policy)
	for kind, prefixes := range ranges() {
		for _, prefix := range prefixes {
			p.kinds.Insert(netip.MustParsePrefix(prefix), kind)
		}
	}
	return p
}

// Allow adds r to what may be dialled.
func (p *Policy) Allow(r Range) {
	r = r.plain()
	p.allow.add(r)
	p.public = p.public || p.reachesPublic(r)
}

// Deny takes r out of what may be dialled, whatever allows it.
func (p *Policy) Deny(r Range) { p.deny.add(r) }

// Confine makes p allow nothing that outer does not.
func (p *Policy) Confine(outer *Policy) { p.outer = outer }

// Home returns what a start at ip stands for: all of its
// kind, or itself alone if it is Special.
func (p *Policy) Home(ip netip.Addr) Range {
	ip = plain(ip)
	if kind := p.kind(ip); kind != Special {
		return Range{Kind: kind}
	}
	return Range{Prefix: netip.PrefixFrom(ip, ip.BitLen())}
}

// Allows reports whether ip may be dialled. A pseudonym never may, whatever is allowed.
func (p *Policy) Allows(ip netip.Addr) bool {
	ip = plain(ip)
	kind := p.kind(ip)
	allowed := p.allow.holds(ip, kind) || !p.public && p.inferred.holds(ip, kind)
	return allowed && !node.IsPseudonym(ip) && !p.deny.holds(ip, kind) && (p.outer == nil || p.outer.Allows(ip))
}

// Denies reports whether ip is in a denied range.
func (p *Policy) Denies(ip netip.Addr) bool {
	ip = plain(ip)
	return p.deny.holds(ip, p.kind(ip))
}

func (p *Policy) kind(ip netip.Addr) Kind {
	kind, _ := p.kinds.Lookup(ip)
	return kind
}

// plain removes the two ways of respelling an address that would dodge a prefix.
func plain(ip netip.Addr) netip.Addr { return ip.Unmap().WithZone("") }

// plain respells a prefix of mapped IPv4 addresses.
func (r Range) plain() Range {
	if r.Prefix.Addr().Is4In6() && r.Prefix.Bits() >= 96 {
		r.Prefix = netip.PrefixFrom(r.Prefix.Addr().Unmap(), r.Prefix.Bits()-96)
	}
	return r
}

func (s *rangeSet) add(r Range) {
	if r.Prefix.IsValid() {
		s.prefixes.Insert(r.plain().Prefix)
	} else {
		s.kinds[r.Kind] = true
	}
}

// covers reports whether one range of the set holds all of r.
func (s *rangeSet) covers(r Range) bool {
	if r.Prefix.IsValid() {
		return s.prefixes.LookupPrefix(r.plain().Prefix)
	}
	return s.kinds[r.Kind]
}

func (s *rangeSet) holds(ip netip.Addr, kind Kind) bool {
	return s.kinds[kind] || s.prefixes.Contains(ip)
}

func (s *rangeSet) list() []Range {
	list := []Range{}
	for kind, held := range s.kinds {
		if held {
			list = append(list, Range{Kind: Kind(kind)})
		}
	}
	for prefix := range s.prefixes.AllSorted() {
		list = append(list, Range{Prefix: prefix})
	}
	return list
}
