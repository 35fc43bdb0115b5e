package g2

import (
	"encoding/binary"
	"iter"
	"net/netip"
)

// The bits of a packet's control byte, below those of its two sizes.
const (
	hasChildren = 1 << 2
	bigEndian   = 1 << 1 // which no servent is known to send
)

// packet is a node of the tree that a message is. It refers to the bytes that it was read from.
type packet struct {
	name, body []byte
	compound   bool // the body starts with children
}

// cutPacket reads the packet at the start of p.
func cutPacket(p []byte) (_ packet, rest []byte, ok bool) {
	if len(p) == 0 || p[0] == 0 || p[0]&bigEndian != 0 {
		return packet{}, nil, false
	}
	nameAt := 1 + int(p[0]>>6)
	bodyAt := nameAt + 1 + int(p[0]>>3&7)
	if len(p) < bodyAt {
		return packet{}, nil, false
	}
	var length [4]byte
	copy(length[:], p[1:nameAt])
	end := bodyAt + int(binary.LittleEndian.Uint32(length[:]))
	if len(p) < end {
		return packet{}, nil, false
	}
	return packet{p[nameAt:bodyAt], p[bodyAt:end], p[0]&hasChildren != 0}, p[end:], true
}

// children yields the packet's children, as far as they can be read.
func (p packet) children() iter.Seq[packet] {
	return func(yield func(packet) bool) {
		if !p.compound {
			return
		}
		child, rest, ok := cutPacket(p.body)
		for ok && yield(child) {
			child, rest, ok = cutPacket(rest)
		}
	}
}

// payload returns what follows the children. It reports false if one of those is damaged.
func (p packet) payload() (_ []byte, ok bool) {
	if !p.compound {
		return p.body, true
	}
	rest := p.body
	for len(rest) > 0 && rest[0] != 0 {
		if _, rest, ok = cutPacket(rest); !ok {
			return nil, false
		}
	}
	return rest[min(1, len(rest)):], true
}

// addr returns the address in the child NA, or else the zero one.
func (p packet) addr() netip.AddrPort {
	for child := range p.children() {
		if b, _ := child.payload(); string(child.name) == "NA" && len(b) > 2 {
			ip, _ := netip.AddrFromSlice(b[:len(b)-2])
			return netip.AddrPortFrom(ip.Unmap(), binary.LittleEndian.Uint16(b[len(b)-2:]))
		}
	}
	return netip.AddrPort{}
}
