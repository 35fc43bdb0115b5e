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
func (v *visit) receiveAnswer(datagram []byte) (ended bool) {
	m, ok := parseDatagram(datagram)
	answer, isPong := bytes.CutPrefix(m.payload, []byte(crawlerPong))
	if !ok || !isPong || m.id != v.id || m.kind != typeVendor {
		return false
	}
	if v.borrow().readAnswer(answer, &v.result) {
		v.greeted(reply{}, nil)
	} else {
		v.giveBack()
		v.step = greet
	}
	return true
}

// readAnswer reports false, and leaves res alone, unless the answer is as good as a handshake's.
func (s *scratch) readAnswer(p []byte, res *node.Result) bool {
	if len(p) < 3 {
		return false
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
	mayLeaveOut := peers == allNodes || leaves == allNodes
	if mayLeaveOut || flags&^(flagMinutes|flagLanguage) != flagAgents || len(p) < (peers+leaves)*entry {
		return false
	}
	agents, ok := s.inflater.inflate(p[(peers+leaves)*entry:])
	if !ok {
		return false
	}
	res.Outcome = node.Crawled
	res.Transport = node.UDP
	res.Agent = s.agent(lastAgent(agents))
	s.reset()
	res.Peers = s.takePacked(p[:peers*entry], entry, res.Addr)
	res.Leaves = s.takePacked(p[peers*entry:][:leaves*entry], entry, res.Addr)
	if leaves > 0 {
		res.Role = node.Ultrapeer // the datagram tells no more than that
	}
	return true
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

// lastAgent unescapes, in place, the last of a list of agents: the sender's
// own. Semicolons separate them, and a backslash escapes one, or itself.
func lastAgent(list []byte) []byte {
	start := len(list)
	for start > 0 {
		start = bytes.LastIndexByte(list[:start], ';')
		before := list[:max(start, 0)]
		if start < 0 || (len(before)-len(bytes.TrimRight(before, `\`)))%2 == 0 {
			break
		}
	}
	rest := list[min(start+1, len(list)):]
	agent := rest[:0]
	for i := 0; i < len(rest); i++ {
		if rest[i] == '\\' && i+1 < len(rest) && (rest[i+1] == ';' || rest[i+1] == '\\') {
			i++
		}
		agent = append(agent, rest[i])
	}
	return trim(agent)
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
