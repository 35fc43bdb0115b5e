package frontier

import "net/netip"

// Voice returns the address that stands for all that one party is taken to hold:
// an IPv4 address itself, or the first of an IPv6 address's /64.
func Voice(ip netip.Addr) netip.Addr {
	if !ip.Is6() {
		return ip
	}
	return netip.PrefixFrom(ip, 64).Masked().Addr()
}
