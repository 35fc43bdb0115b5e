package sim

import (
	"bytes"
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/node"
)

// A Gnutella2 datagram is "GND", flags, a sequence number of two bytes, its part, and the count of parts.
const (
	gndFlags, gndSequence, gndPart, gndCount, gndSize = 3, 4, 6, 7, 8

	gndDeflated, gndAcknowledge = 1, 2

	maxPart = 500
)

// answerGnutella2 sends all that node i says to one datagram. Like g2cd, it never sends a part again.
func (s *datagramServer) answerGnutella2(e *exchange, i id, in []byte) {
	f := s.world.behaviour(i)
	if f != lists && f != onlyAcks || len(in) <= gndSize || !bytes.HasPrefix(in, []byte("GND")) || in[gndCount] != 1 {
		return
	}
	if in[gndFlags]&gndAcknowledge != 0 {
		s.sendPart(e, 0, binary.LittleEndian.Uint16(in[gndSequence:]), in[gndPart], 0, nil)
	}
	s.sequence++
	message := in[gndSize:]
	switch _, children, isCrawl := bytes.Cut(message, []byte("CRAWLR")); {
	case string(message) == "\x08PI":
		s.counters.pings.Add(1)
		s.sendPart(e, 0, s.sequence, 1, 1, []byte("\x08PO"))
	case isCrawl && len(children) > 0 && int(message[1]) == len(children) && f == lists:
		s.counters.udpCrawls.Add(1)
		answer := s.world.crawlAnswer(i, bytes.Contains(children, []byte("RLEAF")), bytes.Contains(children, []byte("REXT")))
		parts := slices.Collect(slices.Chunk(s.compressor.zlibStream(answer), maxPart))
		for k, part := range parts {
			s.sendPart(e, gndDeflated|gndAcknowledge, s.sequence, byte(k+1), byte(len(parts)), part)
		}
	}
}

func (s *datagramServer) sendPart(e *exchange, flags byte, sequence uint16, part, count byte, data []byte) {
	if s.lost() {
		return
	}
	e.reply = append(append(e.reply[:0], "GND"...), flags)
	e.reply = append(binary.LittleEndian.AppendUint16(e.reply, sequence), part, count)
	e.reply = append(e.reply, data...)
	e.address(&s.replies[0])
	transferBatch(unix.SYS_SENDMMSG, s.fd, s.replies[:1])
}

// crawlAnswer returns node i's /CRAWLA. Like Quazaa's, it has a nickname that nobody asked for.
func (w *world) crawlAnswer(i id, withLeaves, withAgent bool) []byte {
	hubs, leaves := w.tiers(i)
	role := "LEAF"
	if w.role(i) == node.Ultrapeer {
		role = "HUB"
	}
	self := appendPacket(w.appendNA(nil, i), role, false, nil)
	self = appendPacket(self, "HS", false, binary.LittleEndian.AppendUint16(nil, uint16(len(leaves))))
	self = appendPacket(self, "NAME", false, []byte("a nickname"))
	if withAgent {
		self = appendPacket(self, "V", false, []byte("RAZA"))
		self = appendPacket(self, "CV", false, []byte(w.agent(i).String()))
	}
	body := appendPacket(nil, "SELF", true, self)
	for _, hub := range hubs {
		body = appendPacket(body, "NH", true, w.appendNA(self[:0], hub))
	}
	if withLeaves {
		for _, leaf := range leaves {
			body = appendPacket(body, "NL", true, w.appendNA(self[:0], leaf))
		}
	}
	return appendPacket(nil, "CRAWLA", true, body)
}

func (w *world) appendNA(b []byte, i id) []byte {
	ip, port := ipOf(i), w.port(i)
	return appendPacket(b, "NA", false, []byte{ip[0], ip[1], ip[2], ip[3], byte(port), byte(port >> 8)})
}

// appendPacket appends a control byte, the body's length in as few bytes as it takes, the name and the body.
func appendPacket(b []byte, name string, compound bool, body []byte) []byte {
	control := len(b)
	b = append(b, byte(len(name)-1)<<3)
	if compound {
		b[control] |= 1 << 2
	}
	for length := len(body); length > 0; length >>= 8 {
		b = append(b, byte(length))
		b[control] += 1 << 6
	}
	return append(append(b, name...), body...)
}
