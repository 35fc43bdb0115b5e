package gnutella

import (
	"slices"

	"github.com/netcrawl/netcrawl/engine"
)

// longReply is lent from a pool. A node that sends headers without end would
// otherwise cost 400 kB of garbage, as much as thousands of others.
type longReply [maxReply]byte

// keep adds p to the unfinished reply, which must stay within maxReply.
func (v *visit) keep(p []byte) {
	length := len(v.pending) + len(p)
	if length > engine.OwnReply && length > cap(v.pending) {
		long := v.protocol.longReplies.Get().(*longReply)
		v.pending = append(long[:0], v.pending...)
	}
	v.pending = append(v.pending, p...)
}

// replacePending has the visit hold a copy of parts, which may lie in what it held before.
func (v *visit) replacePending(parts ...[]byte) {
	old := v.pending
	v.pending = slices.Concat(parts...)
	if cap(old) == maxReply {
		v.protocol.longReplies.Put((*longReply)(old[:maxReply]))
	}
}
