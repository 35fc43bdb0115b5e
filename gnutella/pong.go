package gnutella

import (
	"encoding/binary"
	"io"
	"net/netip"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/netcrawl/netcrawl/node"
)

const (
	pongSize = 14
	// maxPongStream is our limit on what is read, inflated, while listening for pongs.
	maxPongStream = 4 << 20
)

type pong struct {
	addr      netip.AddrPort
	files     uint32 // exact, unlike the kilobytes that follow it
	extension []byte // a GGEP block, or nothing
}

func parsePong(m message) (pong, bool) {
	if m.kind != typePong || len(m.payload) < pongSize {
		return pong{}, false
	}
	p := pong{files: binary.LittleEndian.Uint32(m.payload[6:]), extension: m.payload[pongSize:]}
	ip := netip.AddrFrom4([4]byte(m.payload[2:]))
	if ip == netip.AddrFrom4([4]byte{127, 0, 0, 0}) { // stands for "IPv6 only"
		six, _, _ := scanGGEP(p.extension, "6")
		ip, _ = netip.AddrFromSlice(six.decode(16))
	}
	if ip.IsValid() {
		p.addr = netip.AddrPortFrom(ip.Unmap(), binary.LittleEndian.Uint16(m.payload))
	}
	return p, true
}

// parsePongDatagram reads the answer to the UDP ping with the given ID.
func parsePongDatagram(datagram []byte, id messageID) (pong, bool) {
	m, ok := parseDatagram(datagram)
	if !ok || m.id != id {
		return pong{}, false
	}
	return parsePong(m)
}

// addPacked adds the hosts in the pong's IPP and IPP6 extensions, except self.
func (p pong) addPacked(s *scratch, self netip.AddrPort) {
	add := func(id string, ipSize int) {
		entrySize := ipSize + 2 // then the port
		packed, _, _ := scanGGEP(p.extension, id)
		for entry := range slices.Chunk(packed.decode(entrySize*maxAddresses), entrySize) {
			if len(entry) < entrySize {
				return
			}
			ip, _ := netip.AddrFromSlice(entry[:ipSize])
			host := netip.AddrPortFrom(ip.Unmap(), binary.LittleEndian.Uint16(entry[ipSize:]))
			if host != self {
				s.add(host)
			}
		}
	}
	add("IPP", 4)
	add("IPP6", 16)
}

// listenRequest finishes an ordinary handshake, and pings the node (TTL 1) and
// its neighbours (TTL 2). We may send plain bytes to a node that compresses.
func listenRequest(id messageID) []byte {
	b := appendMessage([]byte(thirdStep), id, typePing, 1, nil)
	return appendMessage(b, newMessageID(), typePing, 2, nil)
}

// farewell returns the Bye message with which we stop listening.
func farewell() []byte {
	payload := append(binary.LittleEndian.AppendUint16(nil, 200), "Crawl finished\x00"...)
	return appendMessage(nil, newMessageID(), typeBye, 1, payload)
}

// collectPongs adds the address of every pong, asked for or not, to the
// result's hints. Any end of the stream is a good one.
func collectPongs(wire *wireReader, deflate bool, res *node.Result) {
	var r io.Reader = wire
	if deflate {
		inflated, err := zlib.NewReader(r)
		if err != nil {
			return
		}
		r = inflated
	}
	var found scratch
	found.reset()
	for _, addr := range res.Hints {
		found.add(addr)
	}
	messages := messageReader{r: r, left: maxPongStream}
	for len(found.addrs) < maxAddresses {
		m, err := messages.next()
		if err != nil || m.kind == typeBye {
			break
		}
		if p, ok := parsePong(m); ok {
			if p.addr != res.Addr {
				found.add(p.addr)
			}
			p.addPacked(&found, res.Addr)
		}
		if err := wire.decoded(m, nil); err != nil {
			break
		}
	}
	res.Hints = found.since(0)
}
