package g2

import "math/rand/v2"

// ping is the packet /PI.
const ping = "\x08PI"

// Check is a UDP ping that asks only whether a node is there. Even a hub that is
// refusing to be crawled answers it.
type Check struct{ sequence [2]byte }

// NewCheck returns a check with a sequence number of its own, as a node ignores one that it has just seen.
func NewCheck() Check { return Check{newSequence()} }

// Append appends the datagram to send.
func (c Check) Append(b []byte) []byte {
	return datagram{sequence: c.sequence, part: 1, parts: 1, data: []byte(ping)}.append(b)
}

// AnsweredBy reports whether p is a pong. Nothing in one tells which ping it is for.
func (Check) AnsweredBy(p []byte) bool {
	d, ok := parseDatagram(p)
	if !ok || d.parts != 1 {
		return false
	}
	root, err := new(reader).root(d.data, d.flags)
	return err == nil && string(root.name) == "PO"
}

func newSequence() [2]byte {
	n := rand.Uint32()
	return [2]byte{byte(n), byte(n >> 8)}
}
