package audit

import (
	"net/netip"

	"github.com/netcrawl/netcrawl/node"
)

// Zone is a set of addresses that share a path: one can break while the others work.
type Zone uint8

// The zones, the farthest first.
const (
	public4 Zone = iota
	public6
	private4
	private6
	loopback4
	loopback6

	Zones // their number
)

// ZoneOf returns the zone that addr is in.
func ZoneOf(addr netip.AddrPort) Zone {
	ip, z := node.Likeness(addr.Addr()), public4
	if ip.IsLoopback() {
		z = loopback4
	} else if ip.IsPrivate() {
		z = private4
	}
	if ip.Is6() {
		z++
	}
	return z
}

// IsPublic reports whether the zone is of the Internet at large.
func (z Zone) IsPublic() bool { return z <= public6 }

// String returns words such as "public IPv6".
func (z Zone) String() string {
	return [...]string{"public", "private", "loopback"}[z/2] + [...]string{" IPv4", " IPv6"}[z%2]
}
