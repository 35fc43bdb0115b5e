package loop

import (
	"errors"
	"io"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/internal/rawsock"
)

// Network is the kind of socket to dial.
type Network uint8

// The networks.
const (
	TCP Network = iota
	UDP
)

type state uint8

const (
	closed state = iota
	connecting
	established
)

// socket is all that the loop holds for a waiting connection: 32 bytes.
type socket struct {
	unsent  []byte
	fd      int32
	state   state
	network Network
	paused  bool
	reset   bool // a write took the error that a read would have given
}

// readsPerEvent keeps a fast sender from holding up the other sockets.
const readsPerEvent = 8

// Dial aborts any socket that the slot has, and starts a new one to addr. The
// request is sent once it connects, and must not change until then. Where the
// server speaks first it may be empty: TCP then sends nothing, and UDP an empty
// datagram. An error, from this or later, wraps a syscall.Errno.
func (l *Loop) Dial(slot Slot, network Network, addr netip.AddrPort, request []byte) error {
	l.abort(slot)
	fd, err := l.connect(network, addr, classOf(network, addr, request))
	if err != nil {
		return err
	}
	l.descriptors[fd].owner = slot
	l.sockets[slot] = socket{unsent: request, fd: fd, state: connecting, network: network}
	return nil
}

// Send queues p on the slot's socket, if it has one. p must not change
// afterwards. A failure shows later, as [Handler.Failed].
func (l *Loop) Send(slot Slot, p []byte) {
	s := &l.sockets[slot]
	if s.state == closed {
		return
	}
	if len(s.unsent) > 0 {
		p = slices.Concat(s.unsent, p)
	}
	s.unsent = p
	if s.state == established {
		_ = s.flush() // the reading side reports a broken connection
	}
}

// IsOpen reports whether the slot has a socket.
func (l *Loop) IsOpen(slot Slot) bool { return l.sockets[slot].state != closed }

// Control calls f with the descriptor of the slot's socket, if it has one, so
// that f can ask the kernel about it. f must not read, write or close it.
func (l *Loop) Control(slot Slot, f func(fd int)) {
	if s := &l.sockets[slot]; s.state != closed {
		f(int(s.fd))
	}
}

// LimitReads has the loop ask room, before each read, for the most bytes that it
// may deliver from the slot's socket: at least one. The kernel keeps the rest of a
// stream, and drops the rest of a datagram.
func (l *Loop) LimitReads(room func(Slot) int) { l.room = room }

// Pause stops deliveries from the slot's socket, so that TCP slows the sender.
func (l *Loop) Pause(slot Slot) { l.sockets[slot].paused = true }

// Resume undoes [Loop.Pause], from the next turn on.
func (l *Loop) Resume(slot Slot) {
	if s := &l.sockets[slot]; s.paused {
		s.paused = false
		l.readLater(slot)
	}
}

// abort closes the slot's socket, if it has one, with a reset. That is one
// packet where an orderly close is four, but a peer may take it for an error.
func (l *Loop) abort(slot Slot) {
	if s := &l.sockets[slot]; s.state != closed {
		l.recycle(s.fd, true)
		*s = socket{}
	}
}

// Hangup closes the slot's socket, if it has one, in the orderly way: what the
// kernel has accepted for sending still goes out.
func (l *Loop) Hangup(slot Slot) {
	if s := &l.sockets[slot]; s.state != closed {
		l.discard(s.fd, false)
		*s = socket{}
	}
}

// serve moves a socket on. An event is only a hint: all that the handler is
// told comes from a system call on the slot's present socket. So an event that
// was meant for an earlier connection on the descriptor costs one EAGAIN.
func (l *Loop) serve(slot Slot, readable bool) {
	s := &l.sockets[slot]
	if s.state == connecting || len(s.unsent) > 0 {
		// A write, even of nothing, tells how a connect went. That saves asking for SO_ERROR.
		err := s.flush()
		if s.state == connecting {
			if errors.Is(err, unix.EAGAIN) {
				return
			}
			if err != nil && !s.reset {
				l.fail(slot, err)
				return
			}
			s.state = established
			l.handler.Connected(slot)
		}
	}
	if readable || s.reset {
		l.read(slot)
	}
}

func (s *socket) flush() error {
	n, err := rawsock.Write(int(s.fd), s.unsent)
	switch {
	case err == nil:
		s.unsent = s.unsent[n:]
	case errors.Is(err, unix.ECONNRESET), errors.Is(err, unix.EPIPE):
		// A whole reply may still be waiting in front of the reset.
		s.unsent, s.reset = nil, true
	}
	return err
}

func (l *Loop) read(slot Slot) {
	s := &l.sockets[slot]
	for reads := 0; s.state == established && !s.paused; reads++ {
		if reads == readsPerEvent {
			l.readLater(slot)
			return
		}
		buffer := l.buffer
		if l.room != nil {
			buffer = buffer[:min(l.room(slot), len(buffer))]
		}
		n, err := rawsock.Read(int(s.fd), buffer)
		switch {
		case errors.Is(err, unix.EAGAIN):
			return
		case err != nil:
			l.fail(slot, err)
		case n > 0:
			l.handler.Received(slot, buffer[:n])
		case s.reset:
			l.fail(slot, unix.ECONNRESET)
		case s.network == TCP:
			l.fail(slot, io.EOF)
		}
	}
}

func (l *Loop) readLater(slot Slot) {
	l.unread = append(l.unread, slot)
	l.Wake()
}

func (l *Loop) fail(slot Slot, err error) {
	if errors.Is(err, io.EOF) { // the peer may wait for our own end
		l.Hangup(slot)
	} else {
		l.abort(slot)
	}
	l.handler.Failed(slot, err)
}
