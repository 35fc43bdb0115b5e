package sim

import (
	"bytes"
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

const readable = unix.EPOLLIN | unix.EPOLLRDHUP

type state uint8

const (
	requesting state = iota // the request is not whole yet
	delaying                // an alarm will start the reply
	refusing                // the node closes after the output
	finishing               // a FIN follows the output
	lingering               // input is dropped until the client closes
	confirming              // the handshake's third step is not whole yet
	conversing              // messages are exchanged
)

// conn is one accepted socket. It holds a buffer only after a partial read or write.
type conn struct {
	fd      int
	serial  int32  // 0 if closed; tells a reused descriptor from its former self
	watched uint32 // 0 until it is in the epoll set
	node    id
	six     bool // it came to the node's IPv6 address
	state   state
	request request
	verdict Verdict

	unparsed, unsent []byte
	list             *list // follows unsent
}

// ready handles an epoll event.
func (s *server) ready(c *conn, events uint32) {
	switch {
	case events&unix.EPOLLERR != 0:
		errno, _ := unix.GetsockoptInt(c.fd, unix.SOL_SOCKET, unix.SO_ERROR)
		s.fail(c, unix.Errno(errno))
	case events&unix.EPOLLHUP != 0:
		s.close(c)
	case len(c.unsent) > 0:
		s.flush(c)
	case c.list != nil:
		s.out, c.list = s.browseServer.appendPiece(s.out[:0], c.list)
		s.send(c, s.out)
	case c.state == delaying:
		s.watch(c, 0) // a client that has shut its side may still want the reply
	default:
		s.receive(c)
	}
}

func (s *server) receive(c *conn) {
	n, err := unix.Read(c.fd, s.in)
	switch {
	case errors.Is(err, unix.EAGAIN):
		s.watch(c, readable)
		return
	case err != nil:
		s.fail(c, err)
		return
	case n == 0, len(c.unparsed) > maxRequest:
		s.close(c)
		return
	case c.state == lingering:
		return
	}
	data := s.in[:n]
	if len(c.unparsed) > 0 {
		c.unparsed = append(c.unparsed, data...)
		data = c.unparsed
	}
	if c.state != requesting {
		s.converse(c, data)
		return
	}
	head, rest, whole := cutHead(data)
	c.keep(rest)
	if whole {
		s.begin(c, parseRequest(head))
	} else {
		s.watch(c, readable)
	}
}

// fail closes a connection that broke while its node was waiting for the client.
func (s *server) fail(c *conn, err error) {
	if errors.Is(err, unix.ECONNRESET) { // after the client's FIN, a reset gives EPIPE
		s.counters.resets.Add(1)
	}
	s.close(c)
}

// keep saves input for which more must arrive.
func (c *conn) keep(rest []byte) { c.unparsed = append(c.unparsed[:0], rest...) }

// begin counts a request, and answers it now or after the node's delay.
func (s *server) begin(c *conn, req request) {
	switch req.kind {
	case handshakeRequest:
		s.counters.handshakes.Add(1)
	case browseRequest:
		s.counters.browses.Add(1)
	case unknownRequest:
		s.close(c)
		return
	}
	asked := req.kind
	if c.six && asked == handshakeRequest {
		asked = sixHandshakeRequest
	}
	if s.asked[c.node]&asked != 0 && s.world.behaviour(c.node).outcome().Answered() {
		s.counters.repeats.Add(1)
	}
	s.asked[c.node] |= asked

	c.request = req
	if s.world.limits != nil {
		c.verdict = s.judge(c)
	}
	delay := s.world.delay(c.node)
	if delay == 0 {
		s.reply(c)
		return
	}
	c.state = delaying
	s.alarms.push(alarm{due: time.Since(s.started) + delay, fd: int32(c.fd), serial: c.serial})
	s.watch(c, readable)
}

// judge applies the limits, if c's node is one that would answer its request.
func (s *server) judge(c *conn) Verdict {
	query, answers := Handshake, s.world.greeting(c.node).code != 0
	if c.request.kind == browseRequest {
		query, answers = Browse, s.world.behaviour(c.node).serves()
	}
	peer, err := unix.Getpeername(c.fd)
	if err != nil || !answers {
		return Allowed
	}
	return s.world.admit(c.node, ipOfSockaddr(peer), query)
}

func (s *server) reply(c *conn) {
	f := s.world.behaviour(c.node)
	c.state = lingering
	s.out = s.out[:0]
	switch {
	case f == resets, !s.world.up(c.node):
		s.abort(c)
		return
	case f == silent, c.verdict == Ignored:
	case c.verdict != Allowed:
		c.state = refusing
		s.out = s.world.appendOverLimit(s.out, c.node, c.request.kind, c.verdict)
	case f == closes, c.request.kind == browseRequest && !f.serves():
		c.state = finishing
	case c.request.kind == browseRequest:
		c.state = finishing
		s.out, c.list = s.browseServer.appendReply(s.out, c.node, c.request)
	default:
		if f.crawled() || s.world.gnutella2 && f == onlyAcks {
			c.state = confirming
		} else if s.world.greeting(c.node).code != 0 {
			c.state = refusing
		}
		s.out = s.world.appendHandshake(s.out, c.node, c.request)
	}
	s.send(c, s.out)
}

// converse reads the third step. A node that has answered a crawler then closes,
// and one that took it for an ordinary leaf goes on to messages.
func (s *server) converse(c *conn, data []byte) {
	deflate := c.request.deflate && s.world.deflates(c.node)
	s.out = s.out[:0]
	if c.state == confirming {
		head, rest, whole := cutHead(data)
		if !whole {
			c.keep(data)
			return
		}
		if s.world.behaviour(c.node) != ordinary || !bytes.HasPrefix(head, []byte("GNUTELLA/0.6 200")) {
			s.close(c)
			return
		}
		c.state = conversing
		data = rest
		if deflate {
			s.out = append(s.out, zlibHeader...)
		}
	}
	start := len(s.out)
	var bye bool
	s.out, data, bye = s.world.appendAnswers(s.out, c.node, data)
	if deflate && len(s.out) > start {
		s.out = append(s.out[:start], s.compressor.flushedBlocks(s.out[start:])...)
	}
	if bye {
		c.state = finishing
	}
	c.keep(data)
	s.send(c, s.out)
}

// send writes data, and copies what the socket will not take yet.
func (s *server) send(c *conn, data []byte) {
	c.unsent = data
	s.flush(c)
	c.unsent = bytes.Clone(c.unsent)
}

// flush writes once, so that a long list takes turns with other connections.
func (s *server) flush(c *conn) {
	if len(c.unsent) > 0 {
		n, err := unix.Write(c.fd, c.unsent)
		if err != nil && !errors.Is(err, unix.EAGAIN) {
			s.close(c)
			return
		}
		c.unsent = c.unsent[max(n, 0):]
	}
	if len(c.unsent) > 0 || c.list != nil {
		s.watch(c, unix.EPOLLOUT)
		return
	}
	c.unsent = nil
	if c.state == refusing {
		s.close(c)
		return
	}
	if c.state == finishing {
		c.state = lingering
		_ = unix.Shutdown(c.fd, unix.SHUT_WR) // fails only after a reset, which epoll reports
	}
	s.watch(c, readable)
}
