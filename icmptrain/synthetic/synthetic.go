// Package synthetic invents a census or a survey, for those who have no real one.
// It shares no code with the reader.
package synthetic

import (
	"context"
	"encoding/binary"
	"io"
	"math/bits"
	"net/netip"
	"strings"
)

const (
	start           = 1_700_000_000
	probesPerSecond = 2000
	roundSeconds    = 11 * 60
	darkRounds      = 20
	noReply         = 8
	flushAt         = 256 << 10
)

// Write writes a plain version 3 file with one probe of each address in prefix,
// which is IPv4 and masked, in each round. Equal seeds give equal files.
func Write(ctx context.Context, w io.Writer, prefix netip.Prefix, seed uint64, rounds uint16) error {
	base, hostBits := binary.BigEndian.Uint32(prefix.Addr().AsSlice()), 32-prefix.Bits()
	buf := appendText(nil, "simulated census of "+prefix.String()+"\n")
	for i := range uint64(rounds) << hostBits {
		// Counting with reversed bits scatters the probes, so that no network sees a burst.
		addr := base | bits.Reverse32(uint32(i))>>prefix.Bits()
		reply, elapsed := world(seed).probe(addr), i/probesPerSecond
		if rounds > 1 {
			elapsed = i * roundSeconds >> hostBits
			if world(seed).isDark(addr, i>>hostBits, uint64(rounds)) {
				reply = answer{kind: noReply}
			}
		}
		buf = reply.append(buf, addr, start+uint32(elapsed))
		if len(buf) < flushAt {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := w.Write(buf); err != nil {
			return err
		}
		buf = buf[:0]
	}
	_, err := w.Write(buf)
	return err
}

func appendText(dst []byte, message string) []byte {
	const piece = 22
	for padded := message + strings.Repeat("\x00", piece-1); len(padded) >= piece; padded = padded[piece:] {
		dst = append(append(dst, 6, 24), padded[:piece]...)
	}
	return dst
}

type answer struct {
	kind, code, ttl uint8
	rtt, from       uint32
}

func (a answer) append(dst []byte, addr, time uint32) []byte {
	dst = append(dst, 5, 24, a.kind, a.code, 0, 0, 0, a.ttl)
	dst = binary.BigEndian.AppendUint64(dst, uint64(time)<<32|uint64(a.rtt))
	return binary.BigEndian.AppendUint64(dst, uint64(addr)<<32|uint64(a.from))
}

// world is a seed. It decides each answer from the address alone.
type world uint64

// draw returns random bits that all addresses of one prefix share.
func (w world) draw(addr uint32, length int) uint64 {
	x := (uint64(addr>>(32-length))<<8 | uint64(length) ^ uint64(w)<<40) * 0x9e3779b97f4a7c15
	x = (x ^ x>>31) * 0xbf58476d1ce4e5b9
	return x ^ x>>29
}

// isDark gives one /22 in eight an outage, which starts after the first round.
func (w world) isDark(addr uint32, round, rounds uint64) bool {
	luck := w.draw(addr&^0x3ff, 23) // a length that probe does not draw
	from := 1 + luck>>8%(rounds-1)
	return luck%8 == 0 && from <= round && round < from+darkRounds
}

func (w world) probe(addr uint32) answer {
	// The address's network is the shortest prefix that is not subdivided.
	length := 10
	for length < 24 && w.draw(addr, length)>>56 < uint64(255-11*(length-10)) {
		length += 2
	}
	network, host := w.draw(addr, length), w.draw(addr, 32)
	use, density := uint8(network), uint64(uint8(network>>8))
	reply := answer{ttl: 40 + uint8(network>>16)%20, rtt: 4000<<(uint8(network>>24)%6) + uint32(host>>32)%20_000, from: addr}
	switch luck := uint64(uint16(host)); {
	case use < 120 && luck < density*density:
		return reply
	case use >= 240 && luck < 1<<14:
		reply.kind, reply.code, reply.from = 3, [...]uint8{0, 1, 1, 13}[use%4], addr&^0xff|1
		return reply
	case use == 239 && luck < 1<<14:
		reply.kind, reply.from = 11, addr&^0xff|1
		return reply
	}
	return answer{kind: noReply}
}
