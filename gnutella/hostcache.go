package gnutella

import "net/netip"

// The flags in a ping's SCP extension.
const (
	scpUltrapeers = 1 << 0
	scpIPv6       = 1 << 2
)

// HostCacheQuery is one question to a UDP host cache.
type HostCacheQuery struct{ id messageID }

// NewHostCacheQuery returns a query with an ID of its own.
func NewHostCacheQuery() HostCacheQuery { return HostCacheQuery{newMessageID()} }

// Request returns the datagram to send: a ping whose SCP extension asks for
// ultrapeers, with IPv4 and with IPv6 addresses.
func (q HostCacheQuery) Request() []byte {
	scp := []byte{ggepMagic, ggepLast | 3, 'S', 'C', 'P', ggepLengthLast | 1, scpUltrapeers | scpIPv6}
	return appendMessage(nil, q.id, typePing, 1, scp)
}

// Hosts returns the addresses in a datagram, and whether it answers the query.
func (q HostCacheQuery) Hosts(datagram []byte) ([]netip.AddrPort, bool) {
	p, ok := parsePongDatagram(datagram, q.id)
	if !ok {
		return nil, false
	}
	var found scratch
	found.reset()
	p.addPacked(&found, netip.AddrPort{})
	return found.since(0), true
}
