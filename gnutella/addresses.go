package gnutella

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"net/netip"
	"unsafe"

	"github.com/netcrawl/netcrawl/node"
)

// scratch is the working memory for reading one reply. Visits borrow one from
// their protocol, and so allocate nothing. The zero value is ready for use.
type scratch struct {
	peers, leaves, hints [][]byte // the values of the headers that list them

	addrs []netip.AddrPort
	seen  [1 << seenBits]uint16 // an open-addressed set of positions in addrs, plus one
	seed  uint64

	agents   map[string]string        // by their bytes on the wire
	details  map[string]*node.Remarks // likewise
	inflater inflater

	leafAgents []node.LeafAgent

	gnutella2 bool // the replies are to that network's handshake
}

const seenBits = 11 // twice maxAddresses

func (s *scratch) reset() {
	s.peers, s.leaves, s.hints, s.addrs = s.peers[:0], s.leaves[:0], s.hints[:0], s.addrs[:0]
	clear(s.seen[:])
	if s.seed == 0 {
		s.seed = rand.Uint64() | 1
	}
}

// take returns the addresses in values that are usable and new to this reply.
func (s *scratch) take(values [][]byte, self netip.AddrPort) []netip.AddrPort {
	start := len(s.addrs)
	for _, list := range values {
		for len(list) > 0 && len(s.addrs) < maxAddresses {
			var addr netip.AddrPort
			addr, list = nextAddr(list)
			if addr != self {
				s.add(addr)
			}
		}
	}
	return s.since(start)
}

// since returns the addresses added after the first start of them.
func (s *scratch) since(start int) []netip.AddrPort {
	if start == len(s.addrs) {
		return nil
	}
	return s.addrs[start:len(s.addrs):len(s.addrs)]
}

// add keeps addr unless it has no port, is a repeat, or is one too many.
func (s *scratch) add(addr netip.AddrPort) {
	if addr.Port() == 0 || len(s.addrs) == maxAddresses {
		return
	}
	i := s.home(addr)
	for ; s.seen[i] != 0; i = (i + 1) % uint64(len(s.seen)) {
		if s.addrs[s.seen[i]-1] == addr {
			return
		}
	}
	s.addrs = append(s.addrs, addr)
	s.seen[i] = uint16(len(s.addrs))
}

// home returns where the search for addr begins. Strangers choose the
// addresses, so each part meets the seed before it meets another part.
func (s *scratch) home(addr netip.AddrPort) uint64 {
	ip := addr.Addr().As16()
	hi, lo := bits.Mul64(binary.BigEndian.Uint64(ip[:])^s.seed, binary.BigEndian.Uint64(ip[8:])+s.seed)
	return (hi ^ lo + uint64(addr.Port())) * s.seed >> (64 - seenBits)
}

func isSeparator(c byte) bool { return c == ',' || isSpace(c) }

// nextAddr cuts the first entry off a list. One that is not an ip:port gives
// the zero address.
func nextAddr(list []byte) (addr netip.AddrPort, rest []byte) {
	for len(list) > 0 && isSeparator(list[0]) {
		list = list[1:]
	}
	addr, n := scanAddr4(list)
	if n == len(list) || isSeparator(list[n]) {
		return addr, list[n:]
	}
	for n < len(list) && !isSeparator(list[n]) {
		n++
	}
	if list[0] != '[' {
		return netip.AddrPort{}, list[n:]
	}
	// Only the error refers to the text, and it is dropped, so no copy is needed.
	addr, err := netip.ParseAddrPort(unsafe.String(&list[0], n))
	if err != nil || addr.Addr().Zone() != "" {
		return netip.AddrPort{}, list[n:]
	}
	return netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port()), list[n:]
}

// scanAddr4 reads a leading "a.b.c.d:port" as netip does, and returns the
// number of bytes that it looked past, also when it fails.
func scanAddr4(p []byte) (_ netip.AddrPort, n int) {
	var ip [4]byte
	for i := range ip {
		start, octet := n, uint(0)
		for ; n < len(p) && p[n]-'0' <= 9 && n-start < 3; n++ {
			octet = octet*10 + uint(p[n]-'0')
		}
		// A leading zero means octal to some readers and not to others.
		if n == start || octet > 255 || n-start > 1 && p[start] == '0' || n == len(p) || p[n] != "...:"[i] {
			return netip.AddrPort{}, n
		}
		ip[i] = byte(octet)
		n++
	}
	var port uint
	for ; n < len(p) && p[n]-'0' <= 9; n++ {
		port = port*10 + uint(p[n]-'0')
		if port > 0xffff {
			return netip.AddrPort{}, n
		}
	}
	return netip.AddrPortFrom(netip.AddrFrom4(ip), uint16(port)), n
}

// packedAddr reads the six bytes ip:4 port:2.
func packedAddr(p []byte) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte(p)), binary.LittleEndian.Uint16(p[4:]))
}
