package sim

import (
	"bytes"
	"net/netip"

	"golang.org/x/sys/unix"
)

const (
	batchSize = 64

	// batchesPerTurn keeps a flood of datagrams from starving TCP.
	batchesPerTurn = 32
)

// datagramServer answers pings and crawler pings on the live port.
type datagramServer struct {
	world    *world
	fd       int
	counters *counters
	loss     float64
	rng      rng
	packer   *agentPacker

	compressor *compressor // only on Gnutella2, like the next
	sequence   uint16

	exchanges         [batchSize]exchange
	received, replies [batchSize]mmsghdr
}

// exchange holds a request and its reply. The reply reuses both addresses, so
// it comes from the node that was asked.
type exchange struct {
	remote unix.RawSockaddrInet4
	local  packetInfo

	request                    [512]byte
	reply                      []byte
	requestVector, replyVector unix.Iovec
}

// address makes m the message that sends the reply.
func (e *exchange) address(m *mmsghdr) {
	e.local.info.Spec_dst = e.local.info.Addr
	e.replyVector.Base = &e.reply[0]
	e.replyVector.SetLen(len(e.reply))
	m.point(&e.replyVector, &e.remote, &e.local)
}

func newDatagramServer(w *world, fd int, loss float64, c *counters) *datagramServer {
	s := &datagramServer{world: w, fd: fd, counters: c, loss: loss, rng: w.seed.rng(traitLoss, 0), packer: newAgentPacker()}
	if w.gnutella2 {
		s.compressor = newCompressor()
	}
	for k := range s.exchanges {
		e := &s.exchanges[k]
		e.requestVector.Base = &e.request[0]
		e.requestVector.SetLen(len(e.request))
		s.received[k].point(&e.requestVector, &e.remote, &e.local)
	}
	return s
}

func (s *datagramServer) serve() {
	for range batchesPerTurn {
		if s.serveBatch() < batchSize {
			return
		}
	}
}

// serveBatch returns how many datagrams it read.
func (s *datagramServer) serveBatch() int {
	received := transferBatch(unix.SYS_RECVMMSG, s.fd, s.received[:])
	replies := 0
	for k := range received {
		e := &s.exchanges[k]
		i, ok := s.world.listener(e.local.info.Addr)
		if !ok || s.lost() {
			continue
		}
		if s.world.gnutella2 {
			s.answerGnutella2(e, i, e.request[:s.received[k].length])
			continue
		}
		e.reply = s.appendReply(e.reply[:0], i, netip.AddrFrom4(e.remote.Addr), e.request[:s.received[k].length])
		if len(e.reply) == 0 || s.lost() {
			continue
		}
		e.address(&s.replies[replies])
		replies++
	}
	for sent := 0; sent < replies; {
		// A datagram that cannot be sent is lost, as on any network.
		sent += max(1, transferBatch(unix.SYS_SENDMMSG, s.fd, s.replies[sent:replies]))
	}
	return received
}

func (s *datagramServer) lost() bool { return s.loss > 0 && s.rng.float() < s.loss }

// appendReply appends node i's answer to a datagram, if it gives one.
func (s *datagramServer) appendReply(b []byte, i id, source netip.Addr, message []byte) []byte {
	if len(message) < headerSize || payloadSize(message) != uint32(len(message)-headerSize) {
		return b
	}
	f := s.world.behaviour(i)
	if message[typeOffset] == typePing && message[ttlOffset] == 1 && f.serves() {
		if s.world.admit(i, source, Ping) != Allowed {
			return b
		}
		s.counters.pings.Add(1)
		if asksForHosts(message) {
			return s.world.appendCachePong(b, guid(message), i)
		}
		return s.world.appendPong(b, guid(message), i, 0)
	}
	query, ok := bytes.CutPrefix(message[headerSize:], []byte(crawlerPing))
	if message[typeOffset] != typeVendor || !ok || len(query) < 3 || f != lists || s.world.admit(i, source, UDPCrawl) != Allowed {
		return b
	}
	reply := s.world.appendCrawlerPong(b, guid(message), i, crawlerQuery{query[0], query[1], query[2]}, s.packer)
	if len(reply) > len(b) {
		s.counters.udpCrawls.Add(1)
	}
	return reply
}
