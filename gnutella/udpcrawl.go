package gnutella

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/netcrawl/netcrawl/node"
)

// The vendor messages LIME/5 and LIME/6, version 1.
const (
	typeVendor  messageType = 0x31
	crawlerPing             = "LIME\x05\x00\x01\x00"
	crawlerPong             = "LIME\x06\x00\x01\x00"

	flagMinutes  = 0x01
	flagLanguage = 0x02
	flagAgents   = 0x08

	// allNodes asks for every neighbour. In a reply it may stand for more.
	allNodes = 0xff
)

// maxAgentList is our limit on a reply's agents, inflated: 509 of 128 bytes.
const maxAgentList = 64 << 10

// question asks for allNodes of both kinds, and for their agents.
func question(id messageID) []byte {
	return appendMessage(nil, id, typeVendor, 1, []byte(crawlerPing+"\xff\xff\x08"))
}

// receiveAnswer reports whether the datagram answers the visit's question. If it is
// damaged, lacks the agent, or may leave neighbours out, the node is still to be greeted.
// After a greeting, only its leaves' agents are news.
func (v *visit) receiveAnswer(datagram []byte) (ended bool) {
	m, ok := parseDatagram(datagram)
	payload, isPong := bytes.CutPrefix(m.payload, []byte(crawlerPong))
	if !ok || !isPong || m.id != v.id || m.kind != typeVendor {
		return false
	}
	v.answeredByUDP = true
	a := v.borrow().readAnswer(payload)
	if v.step == ask && a.whole {
		v.scratch.takeAnswer(a, &v.result)
		v.greeted(reply{}, nil)
		return true
	}
	v.result.LeafAgents = slices.Clone(a.leafAgents)
	v.giveBack()
	v.endQuestion()
	return true
}

// endQuestion moves on from a question that did not take the place of the handshake.
func (v *visit) endQuestion() {
	if v.step == ask {
		v.step = greet
	} else {
		v.browseOrEnd()
	}
}

// lacksLeafAgents reports whether a greeted node is worth the question. One that
// has answered it would not do so again, and an answer holds only IPv4 nodes.
func (v *visit) lacksLeafAgents() bool {
	return v.protocol.settings.Full && len(v.result.Leaves) > 0 && !v.answeredByUDP && v.result.Addr.Addr().Is4()
}

// crawlerAnswer is valid while its datagram and its scratch are.
type crawlerAnswer struct {
	peers, leaves []byte // entries
	entrySize     int
	agent         string
	leafAgents    []node.LeafAgent
	whole         bool // it is as good as a handshake's
}

// readAnswer returns the zero answer for one that is damaged, or has no agents.
func (s *scratch) readAnswer(p []byte) (a crawlerAnswer) {
	if len(p) < 3 {
		return a
	}
	peers, leaves := int(p[0]), int(p[1])
	flags := p[2]
	p = p[3:]
	entry := 6
	if flags&flagMinutes != 0 {
		entry += 2
	}
	if flags&flagLanguage != 0 {
		entry += 2
	}
	if flags&^(flagMinutes|flagLanguage) != flagAgents || len(p) < (peers+leaves)*entry {
		return a
	}
	agents, ok := s.inflater.inflate(p[(peers+leaves)*entry:])
	if !ok {
		return a
	}
	a.peers, a.leaves, a.entrySize = p[:peers*entry], p[peers*entry:][:leaves*entry], entry
	a.whole = peers != allNodes && leaves != allNodes
	s.readAgents(agents, &a)
	return a
}

// readAgents takes a list that has an agent for each entry, and last the sender's own.
// With any other number of them, there is no telling which is a leaf's.
func (s *scratch) readAgents(list []byte, a *crawlerAnswer) {
	peers, leaves := len(a.peers)/a.entrySize, len(a.leaves)/a.entrySize
	s.leafAgents = s.leafAgents[:0]
	agent, list, more := cutAgent(list)
	count := 0
	for ; more; count++ {
		agent = bytes.TrimPrefix(agent, []byte("!")) // gtk-gnutella's mark on one that it doubts
		if leaf := count - peers; leaf >= 0 && leaf < leaves && len(agent) > 0 {
			s.leafAgents = append(s.leafAgents, node.LeafAgent{Addr: packedAddr(a.leaves[leaf*a.entrySize:]), Agent: s.agent(agent)})
		}
		agent, list, more = cutAgent(list)
	}
	a.agent = s.agent(agent)
	if count == peers+leaves {
		a.leafAgents = slices.DeleteFunc(s.leafAgents, func(l node.LeafAgent) bool { return !node.IsAddr(l.Addr) })
	}
}

// takeAnswer makes a whole answer the visit's result.
func (s *scratch) takeAnswer(a crawlerAnswer, res *node.Result) {
	res.Outcome = node.Crawled
	res.Transport = node.UDP
	res.Agent = a.agent
	res.LeafAgents = a.leafAgents
	s.reset()
	res.Peers = s.takePacked(a.peers, a.entrySize, res.Addr)
	res.Leaves = s.takePacked(a.leaves, a.entrySize, res.Addr)
	if len(a.leaves) > 0 {
		res.Role = node.Ultrapeer // the datagram tells no more than that
	}
}

func (s *scratch) takePacked(entries []byte, size int, self netip.AddrPort) []netip.AddrPort {
	start := len(s.addrs)
	for entry := range slices.Chunk(entries, size) {
		if addr := packedAddr(entry); addr != self {
			s.add(addr)
		}
	}
	return s.since(start)
}

// cutAgent unescapes, in place, the first of a list of agents. Semicolons
// separate them, and a backslash escapes one, or itself.
func cutAgent(list []byte) (agent, rest []byte, more bool) {
	agent = list[:0]
	for i := 0; i < len(list); i++ {
		switch {
		case list[i] == ';':
			return trim(agent), list[i+1:], true
		case list[i] == '\\' && i+1 < len(list) && (list[i+1] == ';' || list[i+1] == '\\'):
			i++
		}
		agent = append(agent, list[i])
	}
	return trim(agent), nil, false
}

// inflater unpacks agents, and keeps its decoders between replies. They read
// memory, so they never block.
type inflater struct {
	source bytes.Reader
	zlib   io.ReadCloser
	gzip   *gzip.Reader
	out    []byte
}

// inflate returns the agents in p, unless they are damaged or too long.
func (f *inflater) inflate(p []byte) (_ []byte, ok bool) {
	if f.out == nil {
		f.out = make([]byte, maxAgentList)
		f.gzip = new(gzip.Reader)
	}
	r, skip, err := f.open(p)
	length := 0
	for err == nil && length < len(f.out) {
		var n int
		n, err = r.Read(f.out[length:])
		length += n
	}
	if !errors.Is(err, io.EOF) || length <= skip {
		return nil, false
	}
	return f.out[skip:length], true
}

// open begins gtk-gnutella's zlib stream, or LimeWire's gzip stream, which has
// a length before it and another, to skip, at the start of its content.
func (f *inflater) open(p []byte) (r io.Reader, skip int, err error) {
	if len(p) > 4 && int(binary.LittleEndian.Uint16(p)) == len(p)-2 && p[2] == 0x1f && p[3] == 0x8b {
		f.source.Reset(p[2:])
		return f.gzip, 2, f.gzip.Reset(&f.source)
	}
	f.source.Reset(p)
	if f.zlib == nil {
		f.zlib, err = zlib.NewReader(&f.source)
		return f.zlib, 0, err
	}
	return f.zlib, 0, f.zlib.(zlib.Resetter).Reset(&f.source, nil)
}
