package loop

import (
	"errors"
	"math"
	"time"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/internal/rawsock"
)

// A parting socket has left its slot, and waits for the peer to close. It counts
// against the budget. So that peers which never close cannot hold up the rest, a
// full loop lets only a share of it wait for longer than closing usually takes.
const (
	longestParting = instant(time.Second)
	longestInFull  = instant(50 * time.Millisecond)
	partingShare   = 16 // one in so many slots

	// maxDropped is how much a peer may still send. One that goes on is not waiting for us.
	maxDropped = math.MaxUint16
)

// AwaitClose takes the slot's socket from it, for a peer that is about to close
// by itself. The loop drops whatever comes until then, and closes in the orderly
// way if that takes over a second, or if it needs the descriptor. The handler
// hears no more of the socket, and may dial or release the slot at once.
func (l *Loop) AwaitClose(slot Slot) {
	s := &l.sockets[slot]
	if s.state != established || s.network == UDP {
		l.abort(slot)
		return
	}
	d := &l.descriptors[s.fd]
	d.owner = parting
	d.dropped = 0
	l.parting.add(l.descriptors, s.fd, l.clock.now())
	*s = socket{}
}

// Shutdown is [Loop.AwaitClose] for a peer that waits for us to close first.
// Unlike [Loop.Hangup], it answers no bytes still on their way with a reset.
func (l *Loop) Shutdown(slot Slot) {
	if s := &l.sockets[slot]; s.state == established && s.network == TCP {
		rawsock.CloseWrite(int(s.fd))
	}
	l.AwaitClose(slot)
}

// serveParting reads a parting socket dry, and reports whether it is still parting.
func (l *Loop) serveParting(fd int32) (waiting bool) {
	d := &l.descriptors[fd]
	for {
		n, err := rawsock.Read(int(fd), l.buffer)
		switch {
		case errors.Is(err, unix.EAGAIN):
			return true
		case n == 0:
			took := min(l.clock.now()-d.since, longestInFull)
			l.usualParting += (took - l.usualParting) / 16
			l.endParting(fd)
			l.recycle(fd, err != nil)
			return false
		case int(d.dropped)+n > maxDropped:
			l.endParting(fd)
			l.discard(fd, false)
			return false
		}
		d.dropped += uint16(n)
	}
}

func (l *Loop) endParting(fd int32) {
	l.parting.remove(l.descriptors, fd)
	l.Wake() // its place is free
}

// dismiss waits no longer. It reads first, since closing on unread bytes sends a reset.
func (l *Loop) dismiss(fd int32) {
	if waiting := l.serveParting(fd); waiting {
		l.endParting(fd)
		l.discard(fd, false)
	}
}

// trimParting dismisses the sockets that have waited long enough.
func (l *Loop) trimParting(now instant) {
	full := l.Free() == 0
	for l.parting.length > 0 {
		limit := longestParting
		if full && l.parting.length > len(l.sockets)/partingShare {
			limit = min(4*l.usualParting, longestInFull)
		}
		if !l.outlasted(&l.parting, limit, now) {
			return
		}
		l.dismiss(l.parting.oldest)
	}
}
