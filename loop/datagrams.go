package loop

import (
	"errors"
	"fmt"
	"net/netip"

	"github.com/panjf2000/gnet/v2/pkg/netpoll"
	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/internal/rawsock"
)

const (
	batchLength = 64
	// MaxDatagram is the longest that [Datagrams] sends, and maxReceived the longest that it receives whole.
	MaxDatagram = 128
	maxReceived = 8 << 10
	// wantedBuffer is cut by the kernel to net.core.rmem_max.
	wantedBuffer = 4 << 20
	// datagramCost is what the kernel may charge a buffer for a small datagram:
	// network drivers give each a page.
	datagramCost = 4 << 10
)

// Datagrams is one IPv4 UDP socket on a loop, which talks to many peers in
// batches. It takes no slot.
type Datagrams struct {
	fd       int
	capacity int
	receive  func(from netip.AddrPort, p []byte)

	in, out      *rawsock.Batch
	sent, queued int // of out
}

// OpenDatagrams opens the loop's one datagram socket. As with a [Handler],
// receive must not block, and its bytes are valid only during the call.
func (l *Loop) OpenDatagrams(receive func(from netip.AddrPort, p []byte)) (*Datagrams, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("opening a UDP socket: %w", err)
	}
	l.datagrams = &Datagrams{
		fd: fd, receive: receive,
		in: rawsock.NewBatch(batchLength, maxReceived), out: rawsock.NewBatch(batchLength, MaxDatagram),
	}
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, wantedBuffer)
	size, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF)
	if err == nil {
		err = l.source.Bind(fd, netip.IPv4Unspecified())
	}
	if err == nil {
		// Level-triggered, since a flood is not read to its end.
		err = l.poller.AddRead(&netpoll.PollAttachment{FD: fd}, false)
	}
	if err != nil {
		return nil, fmt.Errorf("opening a UDP socket: %w", err)
	}
	l.datagrams.capacity = max(size/datagramCost, 1)
	return l.datagrams, nil
}

// Capacity returns how many datagrams can arrive unread before one is dropped.
func (d *Datagrams) Capacity() int { return d.capacity }

// Room returns how many more datagrams may be queued before a flush.
func (d *Datagrams) Room() int { return batchLength - d.queued }

// Queue adds a copy of p, of at most [MaxDatagram] bytes, to the batch. There must be room.
func (d *Datagrams) Queue(to netip.AddrPort, p []byte) {
	d.out.Set(d.queued, to, p)
	d.queued++
}

// Flush sends the batch. It reports false if the kernel has no room for all of
// it, and the rest then stays queued. A datagram with no route is dropped.
func (d *Datagrams) Flush() bool {
	for d.sent < d.queued {
		n, err := d.out.Send(d.fd, d.sent, d.queued)
		if errors.Is(err, unix.EAGAIN) {
			return false
		}
		d.sent += max(n, 1)
	}
	d.sent, d.queued = 0, 0
	return true
}

// Drain delivers the datagrams that wait, up to a buffer's worth.
func (d *Datagrams) Drain() {
	for got := 0; got < d.capacity; got += batchLength {
		n, _ := d.in.Receive(d.fd)
		for i := range n {
			d.receive(d.in.Get(i))
		}
		if n < batchLength {
			return
		}
	}
}
