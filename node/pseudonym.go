package node

import "net/netip"

// A pseudonym stands for an IP in an anonymised file. It lies in 100::/64, which routers
// discard (RFC 6666); IPv4 has no spare block that is wide enough. Its ninth byte tells
// the family and the scope of the original, and the last seven tell one original from another.
const (
	kindByte = 8

	ofIPv4     = 0x40
	ofIPv6     = 0x60
	ofPrivate  = 0x01
	ofLoopback = 0x02
)

// Pseudonym returns the address that stands for ip, given a keyed digest of it.
func Pseudonym(ip netip.Addr, digest [7]byte) netip.Addr {
	b := [16]byte{0: 1, kindByte: ofIPv6}
	if ip.Is4() {
		b[kindByte] = ofIPv4
	}
	if ip.IsLoopback() {
		b[kindByte] |= ofLoopback
	} else if ip.IsPrivate() {
		b[kindByte] |= ofPrivate
	}
	copy(b[kindByte+1:], digest[:])
	return netip.AddrFrom16(b)
}

// IsPseudonym reports whether ip is in the block of pseudonyms.
func IsPseudonym(ip netip.Addr) bool {
	b := ip.As16()
	return [kindByte]byte(b[:kindByte]) == [kindByte]byte{0: 1}
}

// Likeness returns ip; or for a pseudonym, some address with the family and the scope of its original.
func Likeness(ip netip.Addr) netip.Addr {
	if !IsPseudonym(ip) {
		return ip
	}
	switch ip.As16()[kindByte] {
	case ofIPv4:
		return netip.AddrFrom4([4]byte{192, 0, 2, 0})
	case ofIPv4 | ofPrivate:
		return netip.AddrFrom4([4]byte{10})
	case ofIPv4 | ofLoopback:
		return netip.AddrFrom4([4]byte{127})
	case ofIPv6 | ofPrivate:
		return netip.AddrFrom16([16]byte{0xfd})
	case ofIPv6 | ofLoopback:
		return netip.IPv6Loopback()
	}
	return ip
}
