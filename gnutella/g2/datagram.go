package g2

import (
	"bytes"
	"errors"
	"slices"

	"github.com/netcrawl/netcrawl/node"
)

// Our budget for one answer. A hub with 150 neighbours takes 800 bytes, and 2,200 once inflated.
const (
	maxJoined   = 32 << 10
	maxInflated = 128 << 10
)

const (
	datagramTag = "GND"
	headerSize  = 8
)

// A datagram's flags.
const (
	deflated = 1 << 0
	wantsAck = 1 << 1
	critical = 1<<2 | 1<<3 // not defined, and not to be ignored
)

var errMalformed = errors.New("the answer is malformed")

// datagram is one part of a message, or the acknowledgement of one.
type datagram struct {
	flags       byte
	sequence    [2]byte
	part, parts byte // the first part is 1; an acknowledgement has no parts
	data        []byte
}

func parseDatagram(p []byte) (_ datagram, ok bool) {
	if len(p) < headerSize || !bytes.HasPrefix(p, []byte(datagramTag)) {
		return datagram{}, false
	}
	d := datagram{p[3], [2]byte(p[4:]), p[6], p[7], p[headerSize:]}
	return d, d.flags&critical == 0 && d.part > 0 && (d.isAck() || d.part <= d.parts)
}

func (d datagram) append(b []byte) []byte {
	b = append(b, datagramTag...)
	b = append(b, d.flags, d.sequence[0], d.sequence[1], d.part, d.parts)
	return append(b, d.data...)
}

func (d datagram) isAck() bool { return d.parts == 0 }

// ack returns the acknowledgement that d asks for, if any.
func (d datagram) ack() []byte {
	if d.flags&wantsAck == 0 {
		return nil
	}
	return datagram{sequence: d.sequence, part: d.part}.append(make([]byte, 0, headerSize))
}

// joiner holds the parts of one sender's latest long message. The zero value is ready for use.
type joiner struct {
	sequence      [2]byte
	parts         [][]byte
	missing, size int
}

// add returns the message that d completes, if any. Past maxJoined it fails with [node.ErrTooLarge].
func (j *joiner) add(d datagram) (message []byte, err error) {
	if d.parts == 1 {
		return d.data, nil
	}
	if d.sequence != j.sequence || int(d.parts) != len(j.parts) {
		*j = joiner{sequence: d.sequence, parts: make([][]byte, d.parts), missing: int(d.parts)}
	}
	if j.parts[d.part-1] != nil {
		return nil, nil
	}
	if j.size += len(d.data); j.size > maxJoined {
		return nil, node.ErrTooLarge
	}
	j.parts[d.part-1] = append([]byte{}, d.data...)
	if j.missing--; j.missing > 0 {
		return nil, nil
	}
	message = slices.Concat(j.parts...)
	*j = joiner{}
	return message, nil
}
