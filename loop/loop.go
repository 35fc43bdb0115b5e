// Package loop is a reactor for outgoing connections: one goroutine owns every
// socket and deadline, within a budget of descriptors. It knows no protocol.
//
// Except for [Loop.Wake], a Loop's methods may be called only from its
// [Handler], or while [Loop.Run] is not running.
package loop

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	gneterrors "github.com/panjf2000/gnet/v2/pkg/errors"
	"github.com/panjf2000/gnet/v2/pkg/netpoll"
	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/internal/source"
)

// Slot is one unit of the budget, from 0 up to it. A slot has at most one
// socket and one deadline at a time, and keeps its number across them.
type Slot int32

// Handler is told what happens. None of its methods may block.
type Handler interface {
	// Turn is the time to start new work. It is called when the loop starts,
	// and soon after a slot is released or a wake-up is due.
	Turn()
	// Connected reports that the slot's socket is established.
	Connected(Slot)
	// Received delivers bytes, which are valid only during the call.
	Received(Slot, []byte)
	// Failed reports that the slot's socket ended with io.EOF or a
	// syscall.Errno, after all its data was delivered. It is already closed.
	Failed(Slot, error)
	// Expired reports that the slot's deadline passed. Its socket stays open.
	Expired(Slot)
}

// Loop is the reactor.
type Loop struct {
	poller  *netpoll.Poller
	handler Handler
	bell    *bell
	clock   clock

	sockets []socket // by Slot
	free    []Slot
	unread  []Slot         // sockets that may hold data which no event will announce
	buffer  []byte         // every read goes through it
	room    func(Slot) int // nil unless reads are limited

	source       source.Addrs
	descriptors  []descriptor // by number
	open         int          // how many of them are ours
	spare        [classes]line
	parting      line
	usualParting instant // how long peers have lately taken to close

	datagrams *Datagrams // nil unless opened

	stopped bool
	err     error // why the loop stopped, if it was not asked to
}

// New returns a loop with the given number of slots; see [Budget].
func New(slots int) (*Loop, error) {
	poller, err := netpoll.OpenPoller()
	if err != nil {
		return nil, fmt.Errorf("starting the reactor: %w", err)
	}
	l := &Loop{
		poller:  poller,
		bell:    &bell{fd: -1},
		clock:   clock{fd: -1},
		sockets: make([]socket, slots),
		free:    make([]Slot, slots),
		buffer:  make([]byte, 32<<10),

		descriptors: make([]descriptor, 0, slots+reserve),
	}
	for i := range l.free {
		l.free[i] = Slot(slots - 1 - i)
	}
	if err = l.bell.open(poller); err == nil {
		err = l.clock.open(poller, slots)
	}
	if err != nil {
		l.Close()
		return nil, fmt.Errorf("starting the reactor: %w", err)
	}
	return l, nil
}

// SendFrom has sockets send from these local addresses, at most one of each
// family. It must be called before any is opened.
func (l *Loop) SendFrom(addrs ...netip.Addr) { l.source = addrs }

// Run calls h until [Loop.Stop] is called or ctx ends. It returns an error
// only if the reactor itself fails.
func (l *Loop) Run(ctx context.Context, h Handler) error {
	l.handler = h
	defer context.AfterFunc(ctx, l.Wake)()
	l.Wake()
	err := l.poller.Polling(func(fd int, events netpoll.IOEvent, _ netpoll.IOFlags) error {
		switch {
		case fd == l.bell.fd:
			l.bell.answer()
			if ctx.Err() != nil {
				l.Stop()
				break
			}
			l.turn()
		case fd == l.clock.fd:
			l.expire()
		case l.datagrams != nil && fd == l.datagrams.fd:
			l.datagrams.Drain()
		case l.descriptors[fd].owner == parting:
			l.serveParting(int32(fd))
		case l.descriptors[fd].owner != none:
			l.serve(l.descriptors[fd].owner, events&^netpoll.WriteEvents != 0)
		}
		if l.stopped {
			return gneterrors.ErrEngineShutdown // the poller drops any other error
		}
		return nil
	})
	if errors.Is(err, gneterrors.ErrEngineShutdown) {
		return l.err
	}
	return fmt.Errorf("waiting for sockets: %w", err)
}

func (l *Loop) turn() {
	// Slots appended meanwhile wait for the next turn, so that none starves the rest.
	n := len(l.unread)
	for _, slot := range l.unread[:n] {
		l.serve(slot, true)
	}
	l.unread = l.unread[:copy(l.unread, l.unread[n:])]
	l.handler.Turn()
	now := l.clock.now()
	l.trimParting(now)
	l.trimSpares(now)
}

// Stop makes [Loop.Run] return after the current event.
func (l *Loop) Stop() { l.stopped = true }

// Close closes every socket, and the loop. It must be called once.
func (l *Loop) Close() {
	for slot := range l.sockets {
		l.abort(Slot(slot))
	}
	for l.open > 0 {
		l.shed()
	}
	if l.datagrams != nil {
		_ = unix.Close(l.datagrams.fd)
	}
	l.bell.close()
	l.clock.close()
	_ = l.poller.Close()
}

// Wake asks for a turn, after the events that are already waiting. Any
// goroutine may call it, at any time, even after [Loop.Close].
func (l *Loop) Wake() { l.bell.ring() }

// WakeAt asks for a turn at t. Of several such requests, only the earliest is
// kept, so a handler repeats the ones that it still needs on every turn.
func (l *Loop) WakeAt(t time.Time) { l.check(l.clock.setAlarm(l.clock.instantOf(t))) }

// Free returns the number of slots that can be acquired. Each socket that
// waits for its peer to close keeps one back.
func (l *Loop) Free() int { return max(len(l.free)-l.parting.length, 0) }

// Acquire takes a slot. One must be free.
func (l *Loop) Acquire() Slot {
	slot := l.free[len(l.free)-1]
	l.free = l.free[:len(l.free)-1]
	return slot
}

// Release aborts the slot's socket, drops its deadline and frees it.
func (l *Loop) Release(slot Slot) {
	l.abort(slot)
	l.clock.clear(slot)
	l.free = append(l.free, slot)
	l.Wake()
}

// SetDeadline replaces the slot's deadline. The zero time means none.
func (l *Loop) SetDeadline(slot Slot, t time.Time) {
	if t.IsZero() {
		l.clock.clear(slot)
		return
	}
	l.check(l.clock.set(slot, t))
}

func (l *Loop) expire() {
	now := l.clock.now()
	for slot := l.clock.due(now); slot != none; slot = l.clock.due(now) {
		// An answer that waited while we were busy was not late.
		l.serve(slot, true)
		if l.clock.due(now) == slot {
			l.clock.clear(slot)
			l.handler.Expired(slot)
		}
	}
	if l.clock.takeAlarm(now) {
		l.Wake()
	}
	l.check(l.clock.rearm())
}

// check stops the loop on a failure that no socket is to blame for.
func (l *Loop) check(err error) {
	if err != nil {
		l.err, l.stopped = err, true
	}
}
