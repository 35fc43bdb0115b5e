package gnutella

import (
	"bytes"
	"strings"

	"github.com/netcrawl/netcrawl/node"
)

// Our limits on a handshake reply. Real ones stop near 8 KiB and 350 addresses.
const (
	maxReply     = node.MaxReply
	maxAddresses = node.MaxListed
	maxAgent     = 256
)

// maxAgents is how many different agents a scratch remembers.
const maxAgents = 1024

const (
	replyPrefix = "GNUTELLA"
	thirdStep   = "GNUTELLA/0.6 200 OK\r\n\r\n"
)

// handshakeRequest spells Crawler exactly so because LimeWire knows no other
// form. The last two offers matter only to nodes that ignore that header.
func handshakeRequest(agent string) []byte {
	return []byte("GNUTELLA CONNECT/0.6\r\n" +
		"User-Agent: " + agent + "\r\n" +
		"X-Ultrapeer: False\r\n" +
		"Crawler: 0.1\r\n" +
		"Accept-Encoding: deflate\r\n" +
		"Bye-Packet: 0.1\r\n\r\n")
}

// reply is what a handshake reply says about the connection that carried it.
type reply struct {
	ordinary bool // a plain acceptance: the node ignored the crawler header
	deflate  bool
}

// mayBeReply reports whether p could be the start of a handshake reply.
func mayBeReply(p []byte) bool {
	n := min(len(p), len(replyPrefix))
	return equalFold(p[:n], replyPrefix[:n])
}

// replyEnd returns the offset just past p's first empty line, or 0. The first
// scanned bytes are known to hold none, which keeps a trickle linear.
func replyEnd(p []byte, scanned int) int {
	for i := max(scanned-2, 0); ; {
		n := bytes.IndexByte(p[i:], '\n')
		if n < 0 {
			return 0
		}
		i += n + 1
		switch {
		case bytes.HasPrefix(p[i:], []byte("\n")):
			return i + 1
		case bytes.HasPrefix(p[i:], []byte("\r\n")):
			return i + 2
		}
	}
}

// parseReply reads into res the reply in p, whose empty line stops at end. A header
// that makes no sense is skipped; only a bad status line fails the node.
func (s *scratch) parseReply(p []byte, end int, res *node.Result, keepHeaders bool) reply {
	status, headers, _ := bytes.Cut(p[:end], []byte("\n"))
	code, text, ok := parseStatus(status)
	if !ok {
		res.Outcome = node.Malformed
		res.Remarks = s.detail(status)
		return reply{}
	}
	res.Code = code
	res.Transport = node.TCP
	headers = lateHeaders(text, headers, p[end:])

	var r reply
	var contentType []byte
	s.reset()
	for block := headers; len(block) > 0; {
		name, value, rest := nextHeader(block)
		line := block[:len(block)-len(rest)]
		block = rest
		switch {
		case s.gnutella2 && line[0] == ',': // Quazaa loses the name of X-Try-Hubs
			s.hints = append(s.hints, line)
		case equalFold(name, "Peers") && !s.gnutella2:
			s.peers = append(s.peers, value)
		case equalFold(name, "Leaves") && !s.gnutella2:
			s.leaves = append(s.leaves, value)
		case s.listsHints(name):
			s.hints = append(s.hints, value)
		case equalFold(name, "User-Agent") && res.Agent == "":
			res.Agent = s.agent(unfold(value))
		case equalFold(name, "X-Ultrapeer") && equalFold(value, "true"):
			res.Role = node.Ultrapeer
		case equalFold(name, "X-Ultrapeer") && equalFold(value, "false"):
			res.Role = node.Leaf
		case equalFold(name, "X-Live-Since") && res.LiveSince == 0:
			res.LiveSince = parseLiveSince(value)
		case equalFold(name, "Content-Type"):
			contentType = value
		case equalFold(name, "Content-Encoding"):
			r.deflate = equalFold(value, "deflate")
		}
	}
	res.Peers = s.take(s.peers, res.Addr)
	res.Leaves = s.take(s.leaves, res.Addr)
	res.Hints = s.take(s.hints, res.Addr)

	// gtk-gnutella's role shows only in which lists it sends.
	listed := node.RoleUnknown
	if len(s.leaves) > 0 {
		listed = node.Ultrapeer
	} else if len(s.peers) > 0 {
		listed = node.Leaf
	}
	if res.Role == node.RoleUnknown {
		res.Role = listed
	}
	switch {
	case listed != node.RoleUnknown:
		res.Outcome = node.Crawled
	case s.namesOtherNetwork(code, text, contentType):
		res.Outcome = node.OtherNetwork
	default:
		res.Outcome = judge(code, text)
		r.ordinary = code == 200
	}
	if res.Outcome != node.Crawled {
		res.Remarks = s.detail(text)
	}
	if keepHeaders {
		res.Remarks = node.NewRemarks(res.Remarks.Get().Detail, readHeaders(headers))
	}
	return r
}

// parseStatus reads a line such as "GNUTELLA/0.6 200 OK".
func parseStatus(line []byte) (code uint16, text []byte, ok bool) {
	version, rest, _ := bytes.Cut(line, []byte(" "))
	digits, text, _ := bytes.Cut(trim(rest), []byte(" "))
	if len(version) <= len(replyPrefix) || version[len(replyPrefix)] != '/' || len(digits) != 3 {
		return 0, nil, false
	}
	for _, c := range digits {
		if c < '0' || c > '9' {
			return 0, nil, false
		}
		code = code*10 + uint16(c-'0')
	}
	return code, text, code >= 100
}

// nextHeader cuts one header, with its continuation lines, off a block that
// ends in a newline. A line with no colon has no name.
func nextHeader(block []byte) (name, value, rest []byte) {
	first := bytes.IndexByte(block, '\n') + 1
	end := first
	for end < len(block) && (block[end] == ' ' || block[end] == '\t') {
		end += bytes.IndexByte(block[end:], '\n') + 1
	}
	colon := bytes.IndexByte(block[:first], ':')
	if colon < 0 {
		return nil, nil, block[end:]
	}
	return trim(block[:colon]), trim(block[colon+1 : end]), block[end:]
}

// unfold joins a value's continuation lines with single spaces.
func unfold(value []byte) []byte {
	if bytes.IndexByte(value, '\n') < 0 {
		return value
	}
	var joined []byte
	for line := range bytes.Lines(value) {
		joined = append(append(joined, trim(line)...), ' ')
	}
	return trim(joined)
}

// agent returns the text of an agent. Nearly every node repeats one of a few,
// so remembering them saves an allocation a visit.
func (s *scratch) agent(p []byte) string {
	p = p[:min(len(p), maxAgent)]
	text, ok := s.agents[string(p)]
	if !ok {
		if s.agents == nil || len(s.agents) == maxAgents {
			s.agents = map[string]string{}
		}
		text = validText(p, maxAgent)
		s.agents[string(p)] = text
	}
	return text
}

// validText returns the first limit bytes of p, made valid UTF-8.
func validText(p []byte, limit int) string {
	return strings.ToValidUTF8(string(p[:min(len(p), limit)]), "\uFFFD")
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func trim(p []byte) []byte {
	for len(p) > 0 && isSpace(p[0]) {
		p = p[1:]
	}
	for len(p) > 0 && isSpace(p[len(p)-1]) {
		p = p[:len(p)-1]
	}
	return p
}

// equalFold compares with an ASCII word. Equal lengths rule out the Unicode
// letters that fold to ASCII ones, and spare most calls the comparison.
func equalFold(p []byte, word string) bool {
	return len(p) == len(word) && bytes.EqualFold(p, []byte(word))
}
