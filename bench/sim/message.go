package sim

import (
	"encoding/base32"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/netcrawl/netcrawl/node"
)

// A message's header is ID:16 type:1 TTL:1 hops:1 length:4.
const (
	typeOffset   = 16
	ttlOffset    = 17
	lengthOffset = 19
	headerSize   = 23
)

const (
	typePing     = 0x00
	typePong     = 0x01
	typeBye      = 0x02
	typeVendor   = 0x31
	typeQueryHit = 0x81
)

const (
	filesPerHit = 10
	largeFile   = 2 << 30 // from this size up, GGEP LF holds the size
)

type guid [16]byte

func payloadSize(message []byte) uint32 { return binary.LittleEndian.Uint32(message[lengthOffset:]) }

// beginMessage appends a header, whose length [endMessage] fills in.
func beginMessage(b []byte, messageID guid, messageType, hops byte) (_ []byte, start int) {
	return append(append(b, messageID[:]...), messageType, 1, hops, 0, 0, 0, 0), len(b)
}

func endMessage(b []byte, start int) []byte {
	binary.LittleEndian.PutUint32(b[start+lengthOffset:], uint32(len(b)-start-headerSize))
	return b
}

func (w *world) appendPortIP(b []byte, i id) []byte {
	ip := ipOf(i)
	return append(binary.LittleEndian.AppendUint16(b, w.port(i)), ip[:]...)
}

// appendPong appends node i's pong. As with real servents, the file count is
// exact and the kilobytes are not.
func (w *world) appendPong(b []byte, ping guid, i id, hops byte) []byte {
	files := w.share(i).files
	ultrapeer := w.role(i) == node.Ultrapeer
	kilobytes := files * 4500
	if ultrapeer {
		kilobytes = 1 << bits.Len32(kilobytes>>1|8)
	}
	b, start := beginMessage(b, ping, typePong, hops)
	b = w.appendPortIP(b, i)
	b = binary.LittleEndian.AppendUint32(b, files)
	b = binary.LittleEndian.AppendUint32(b, kilobytes)
	if w.agent(i).gtk() {
		b = append(b, "\xc3\x02VC\x45GTKG\x83"...)
	} else {
		b = append(b, "\xc3\x03LOC\x43en\x00"...)
	}
	if w.sixPorts[i] != 0 {
		b = append(append(b, "\x016\x50"...), w.sixAddr(i).Addr().AsSlice()...)
	}
	if ultrapeer {
		b = append(b, "\x02UP\x43\x02\x25\x1d"...)
	}
	return endMessage(append(b, "\x82DU\x42\x2b\x01"...), start)
}

// appendHit appends a query hit with the next files of s.
func (w *world) appendHit(b []byte, s *fileCursor) []byte {
	var servent, messageID guid
	d := w.seed.rng(traitIdentity, uint64(s.owner))
	binary.LittleEndian.PutUint64(servent[:], d.next())
	binary.LittleEndian.PutUint64(servent[8:], d.next())
	trailer := "GTKG\x02\x2c\x21\xc3\x03TLS\x40\x82BH\x40"
	gtk := w.agent(s.owner).gtk()
	if !gtk {
		messageID = servent
		trailer = "LIME\x04\x3d\x21\x03\x00\x00\xc3\x82BH\x40{}\x00"
	}

	count := min(s.files-s.taken, filesPerHit)
	b, start := beginMessage(b, messageID, typeQueryHit, 0)
	b = w.appendPortIP(append(b, byte(count)), s.owner)
	b = binary.LittleEndian.AppendUint32(b, 350) // speed
	for range count {
		b = binary.LittleEndian.AppendUint32(b, s.taken)
		f := s.next()
		b = appendResult(b, &f, gtk)
	}
	return endMessage(append(append(b, trailer...), servent[:]...), start)
}

// appendResult appends what follows a result's index.
func appendResult(b []byte, f *file, gtk bool) []byte {
	size := uint32(f.size)
	if f.size >= largeFile {
		size = math.MaxUint32
	}
	b = f.appendName(binary.LittleEndian.AppendUint32(b, size))
	b = base32.StdEncoding.AppendEncode(append(b, "\x00urn:sha1:"...), f.sha1[:])
	b = append(b, "\x1c\xc3"...)
	if gtk {
		// A Tiger tree root, whose bytes may look like separators.
		b = append(b, "\x02TT\x58"...)
		d := rng(binary.LittleEndian.Uint64(f.sha1[:]))
		for range 3 {
			b = binary.LittleEndian.AppendUint64(b, withoutZeros(d.next()))
		}
	}
	if f.size >= largeFile {
		b = appendLargeSize(b, f.size)
	}
	return append(b, "\x82CT\x44\x31\xeb\x3c\x66\x00"...)
}

// withoutZeros sets a bit of each byte, as a NUL would end the result. Both
// 0x1c and 0xc3 are left possible, in alternate bytes.
func withoutZeros(x uint64) uint64 { return x | 0x0104010401040104 }

// appendLargeSize appends the GGEP extension LF, encoded with COBS.
func appendLargeSize(b []byte, size uint64) []byte {
	length := (bits.Len64(size) + 7) / 8
	b = append(b, 0x42, 'L', 'F', 0x40|byte(length+1), 1)
	code := len(b) - 1
	for ; size > 0; size >>= 8 {
		if byte(size) == 0 {
			code = len(b)
			b = append(b, 1)
		} else {
			b[code]++
			b = append(b, byte(size))
		}
	}
	return b
}

// appendAnswers appends node i's answers to the whole messages at the start of
// in, up to a Bye. It returns the rest of in.
func (w *world) appendAnswers(b []byte, i id, in []byte) (_, rest []byte, bye bool) {
	for len(in) >= headerSize && uint64(len(in)-headerSize) >= uint64(payloadSize(in)) {
		switch messageType, ttl := in[typeOffset], in[ttlOffset]; {
		case messageType == typeBye:
			return b, nil, true
		case messageType == typePing && ttl == 1:
			b = w.appendPong(b, guid(in), i, 0)
		case messageType == typePing && ttl == 2:
			for _, neighbour := range w.neighbours(i) {
				b = w.appendPong(b, guid(in), neighbour, 1)
			}
		}
		in = in[headerSize+payloadSize(in):]
	}
	return b, in, false
}
