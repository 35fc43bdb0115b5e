// Command floor is the benchmark's yardstick: the least that a TCP crawl can cost.
// It is a bare epoll loop that makes the same system calls as the reactor, parts
// and reuses sockets as that does, finds addresses in the replies and records nothing else.
// It dials only 127.0.0.0/8.
package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/netip"
	"time"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/internal/rawsock"
)

// counts is all that the floor learns.
type counts struct {
	Discovered int
	Answered   int
	Elapsed    time.Duration
}

// address is an IPv4 address above a port.
type address uint64

type crawl struct {
	epoll        int
	request      []byte
	confirmation []byte
	buffer       []byte
	seen         map[address]struct{}
	queue        []address

	sockets   []socket   // by descriptor
	deadlines []deadline // in order, since there is one timeout
	spare     []int      // descriptors that are ready to connect again
	open      int        // not counting those
	dials     uint32
	answered  int
}

type socket struct {
	dial    uint32 // 0 if closed or spare
	sent    bool
	parting bool // it waits for the node to close
}

type deadline struct {
	fd   int32
	dial uint32
	at   time.Duration
}

// main takes the arguments that bench gives a contender.
func main() {
	sockets := flag.Int("sockets", 1000, "open sockets")
	timeout := flag.Duration("timeout", 30*time.Second, "the whole visit to one node")
	flag.Bool("quiet", true, "it always is")
	flag.Parse()
	bootstrap, err := netip.ParseAddrPort(flag.Arg(0))
	if err != nil || *sockets < 1 {
		log.Fatal("usage: floor [--sockets N] [--timeout D] 127.1.0.1:6346")
	}
	found, err := run(bootstrap, *sockets, *timeout)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf(`{"summary": {"discovered": %d, "answered": %d, "seconds": %g}}`+"\n", found.Discovered, found.Answered, found.Elapsed.Seconds())
}

// run crawls from bootstrap, with a timeout on each visit.
func run(bootstrap netip.AddrPort, sockets int, timeout time.Duration) (counts, error) {
	if !bootstrap.Addr().Is4() || !bootstrap.Addr().IsLoopback() {
		return counts{}, fmt.Errorf("the floor dials only 127.0.0.0/8, which %v is not in", bootstrap)
	}
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return counts{}, err
	}
	defer unix.Close(epoll)
	visit := gnutella.New("netcrawl/floor", engine.Settings{}).Visit(bootstrap, "")
	handshake, _ := visit.Next(timeout)
	confirmation, _ := visit.Receive([]byte("GNUTELLA/0.6 200 OK\r\nPeers:\r\n\r\n"))
	c := &crawl{
		epoll: epoll, request: handshake.Request, confirmation: confirmation,
		buffer: make([]byte, 32<<10), seen: map[address]struct{}{},
	}
	defer c.closeAll()
	c.scan([]byte(bootstrap.String() + "\n"))

	start := time.Now()
	events := make([]unix.EpollEvent, 1024)
	for {
		now := time.Since(start)
		c.expire(now)
		room := min(sockets-c.open, len(c.queue), len(events))
		for _, addr := range c.queue[:room] {
			if err := c.dial(addr, now+timeout); err != nil {
				return counts{}, err
			}
		}
		c.queue = c.queue[room:]
		if c.open == 0 && len(c.queue) == 0 {
			break
		}
		wait := time.Second
		if len(c.deadlines) > 0 {
			wait = min(wait, c.deadlines[0].at-now+time.Millisecond)
		}
		n, err := unix.EpollWait(epoll, events, int(wait.Milliseconds()))
		if err != nil && !errors.Is(err, unix.EINTR) {
			return counts{}, err
		}
		for _, event := range events[:max(n, 0)] {
			c.serve(int(event.Fd), event.Events)
		}
	}
	return counts{len(c.seen), c.answered, time.Since(start)}, nil
}

func (c *crawl) dial(addr address, at time.Duration) error {
	var ip [4]byte
	binary.BigEndian.PutUint32(ip[:], uint32(addr>>16))
	peer := netip.AddrPortFrom(netip.AddrFrom4(ip), uint16(addr))
	var fd int
	var err error
	if last := len(c.spare) - 1; last >= 0 {
		fd = c.spare[last]
		c.spare = c.spare[:last]
		rawsock.LimitSegments(fd)
		err = rawsock.Connect(fd, peer)
	} else {
		fd, err = c.connectNew(peer)
	}
	if err != nil {
		return err
	}
	c.open++
	c.dials++
	c.sockets[fd] = socket{dial: c.dials}
	c.deadlines = append(c.deadlines, deadline{int32(fd), c.dials, at})
	return nil
}

func (c *crawl) connectNew(peer netip.AddrPort) (int, error) {
	fd, err := rawsock.Open(peer.Addr(), unix.SOCK_STREAM)
	if err != nil {
		return 0, err
	}
	for len(c.sockets) <= fd {
		c.sockets = append(c.sockets, socket{})
	}
	rawsock.LimitSegments(fd)
	rawsock.DelayAck(fd)
	err = rawsock.Connect(fd, peer)
	if err == nil {
		err = unix.EpollCtl(c.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Fd: int32(fd), Events: unix.EPOLLIN | unix.EPOLLOUT | unix.EPOLLET})
	}
	if err != nil {
		rawsock.Close(fd, false)
	}
	return fd, err
}

// serve takes the first read for the whole reply, as the simulator sends it.
func (c *crawl) serve(fd int, events uint32) {
	s := &c.sockets[fd]
	if s.dial == 0 {
		return
	}
	if !s.sent {
		if _, err := rawsock.Write(fd, c.request); err != nil {
			c.close(fd)
			return
		}
		s.sent = true
	}
	if events == unix.EPOLLOUT {
		return
	}
	n, err := rawsock.Read(fd, c.buffer)
	switch {
	case errors.Is(err, unix.EAGAIN):
	case n == 0, s.parting:
		c.close(fd)
	default:
		s.parting = true
		c.answer(fd, c.buffer[:n])
	}
}

func (c *crawl) answer(fd int, reply []byte) {
	const version = "GNUTELLA/0.6 "
	status, ok := bytes.CutPrefix(reply, []byte(version))
	if ok && bytes.HasSuffix(reply, []byte("\r\n\r\n")) {
		if status[0]-'0' <= 9 {
			c.answered++
		}
		c.scan(reply)
	}
	if ok && bytes.Contains(reply, []byte("\nPeers:")) {
		_, _ = rawsock.Write(fd, c.confirmation)
	} else {
		rawsock.CloseWrite(fd)
	}
}

// scan queues each new 127.x.x.x:port in p.
func (c *crawl) scan(p []byte) {
	for {
		i := bytes.Index(p, []byte("127."))
		if i < 0 {
			return
		}
		var ip, number address
		for p = p[i:]; len(p) > 0; p = p[1:] {
			if digit := p[0] - '0'; digit <= 9 {
				number = number*10 + address(digit)
			} else if p[0] == '.' || p[0] == ':' {
				ip = ip<<8 | number&0xff
				number = 0
			} else {
				break
			}
		}
		addr := ip<<16 | number&0xffff
		if _, known := c.seen[addr]; !known && ip>>24 == 127 {
			c.seen[addr] = struct{}{}
			c.queue = append(c.queue, addr)
		}
	}
}

func (c *crawl) expire(now time.Duration) {
	for ; len(c.deadlines) > 0; c.deadlines = c.deadlines[1:] {
		d := c.deadlines[0]
		if c.sockets[d.fd].dial != d.dial {
			continue
		}
		if d.at > now {
			return
		}
		c.close(int(d.fd))
	}
}

func (c *crawl) close(fd int) {
	if rawsock.Disconnect(fd) == nil {
		c.spare = append(c.spare, fd)
	} else {
		rawsock.Close(fd, false)
	}
	c.sockets[fd] = socket{}
	c.open--
}

func (c *crawl) closeAll() {
	for fd, s := range c.sockets {
		if s.dial != 0 {
			rawsock.Close(fd, false)
		}
	}
	for _, fd := range c.spare {
		rawsock.Close(fd, false)
	}
}
