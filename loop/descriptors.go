package loop

import (
	"net/netip"
	"time"

	"github.com/panjf2000/gnet/v2/pkg/netpoll"
	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/internal/rawsock"
)

// A descriptor is a slot's socket, or parting (see parting.go), or spare: its
// connection has ended, and it waits to be dialled again. That saves making a
// socket, registering it and destroying it. The loop never has more descriptors
// than slots. The price is that Linux derives a reused socket's first sequence
// number from its last connection's.
type descriptor struct {
	since        instant // it has been in its line
	older, newer int32   // its neighbours there
	owner        Slot    // or parting; none if it is spare, or not ours
	dropped      uint16  // bytes, while parting
	class        class
}

// Owners that are no slot.
const (
	none    Slot = -1
	parting Slot = -2
)

// class is the dials that a descriptor can serve.
type class uint8

const (
	oneDial class = iota // UDP, or TCP with no request for an ACK to ride on
	anyIPv4
	anyIPv6

	classes
)

// longestSpare is how long an unused descriptor is kept from the rest of the process.
const longestSpare = instant(time.Second)

func classOf(network Network, addr netip.AddrPort, request []byte) class {
	switch {
	case network == UDP, len(request) == 0:
		return oneDial
	case addr.Addr().Is4():
		return anyIPv4
	}
	return anyIPv6
}

// connect returns a descriptor that has begun to connect to addr.
func (l *Loop) connect(network Network, addr netip.AddrPort, c class) (int32, error) {
	spare := &l.spare[c]
	for spare.length == 0 && l.open == len(l.sockets) {
		l.shed()
	}
	if spare.length > 0 {
		fd := spare.newest
		spare.remove(l.descriptors, fd)
		rawsock.LimitSegments(int(fd))
		if rawsock.Connect(int(fd), addr) == nil {
			return fd, nil
		}
		l.discard(fd, false) // only a new socket's error is surely about addr
	}
	return l.connectNew(network, addr, c)
}

func (l *Loop) connectNew(network Network, addr netip.AddrPort, c class) (int32, error) {
	kind := unix.SOCK_STREAM
	if network == UDP {
		kind = unix.SOCK_DGRAM
	}
	fd, err := rawsock.Open(addr.Addr(), kind)
	if err != nil {
		return 0, err
	}
	if network == TCP {
		rawsock.LimitSegments(fd)
	}
	if c != oneDial {
		rawsock.DelayAck(fd)
	}
	err = l.source.Bind(fd, addr.Addr())
	if err == nil {
		err = rawsock.Connect(fd, addr)
	}
	if err == nil {
		// One edge-triggered registration lasts the descriptor's life.
		err = l.poller.AddReadWrite(&netpoll.PollAttachment{FD: fd}, true)
	}
	if err != nil {
		rawsock.Close(fd, false)
		return 0, err
	}
	for len(l.descriptors) <= fd {
		l.descriptors = append(l.descriptors, descriptor{owner: none})
	}
	l.descriptors[fd].class = c
	l.open++
	return int32(fd), nil
}

// recycle ends a connection, with a reset if that is still open, and keeps its
// descriptor if it can. After a failure, the socket may hold another error.
func (l *Loop) recycle(fd int32, failed bool) {
	d := &l.descriptors[fd]
	if d.class == oneDial {
		l.discard(fd, failed)
		return
	}
	if failed {
		rawsock.ClearError(int(fd))
	}
	if rawsock.Disconnect(int(fd)) != nil {
		l.discard(fd, failed)
		return
	}
	d.owner = none
	l.spare[d.class].add(l.descriptors, fd, l.clock.now())
}

// discard closes a descriptor, which also takes it out of the poller.
func (l *Loop) discard(fd int32, reset bool) {
	rawsock.Close(int(fd), reset)
	l.descriptors[fd].owner = none
	l.open--
}

// shed gives up a descriptor that no slot has, or at least makes one spare.
func (l *Loop) shed() {
	for c := range l.spare {
		if spare := &l.spare[c]; spare.length > 0 {
			l.discardOldest(spare)
			return
		}
	}
	l.dismiss(l.parting.oldest)
}

func (l *Loop) discardOldest(spare *line) {
	fd := spare.oldest
	spare.remove(l.descriptors, fd)
	l.discard(fd, false)
}

// trimSpares closes the descriptors that have long gone unused.
func (l *Loop) trimSpares(now instant) {
	for c := range l.spare {
		spare := &l.spare[c]
		for spare.length > 0 && l.outlasted(spare, longestSpare, now) {
			l.discardOldest(spare)
		}
	}
}

// outlasted reports whether a line's oldest has been there for limit. If not, it
// asks for a turn when that will be so.
func (l *Loop) outlasted(q *line, limit, now instant) bool {
	due := l.descriptors[q.oldest].since + limit
	if due > now {
		l.check(l.clock.setAlarm(due))
	}
	return due <= now
}

// line is descriptors in the order that they joined it, linked through their table.
type line struct {
	length         int
	oldest, newest int32
}

func (q *line) add(table []descriptor, fd int32, now instant) {
	table[fd].since = now
	if q.length == 0 {
		q.oldest = fd
	} else {
		table[q.newest].newer = fd
		table[fd].older = q.newest
	}
	q.newest = fd
	q.length++
}

func (q *line) remove(table []descriptor, fd int32) {
	d := table[fd]
	if fd == q.oldest {
		q.oldest = d.newer
	} else {
		table[d.older].newer = d.newer
	}
	if fd == q.newest {
		q.newest = d.older
	} else {
		table[d.newer].older = d.older
	}
	q.length--
}
