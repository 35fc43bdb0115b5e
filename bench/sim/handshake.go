package sim

import (
	"strconv"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// endlessSize is past the 128 KiB at which a crawler gives up on a reply.
const endlessSize = 132 << 10

// The first lines of the replies that are no handshake.
const (
	httpStatus = "HTTP/1.1 400 Bad Request"
	badStatus  = "GNUTELLA/0.6 OK"
)

// greeting is the shape of a well-formed reply to a handshake.
type greeting struct {
	code  uint16 // 0 if the node gives no such reply
	text  string
	agent bool // it has User-Agent
	role  bool // it tells the node's role
	hints bool // it has X-Try-Ultrapeers
	since bool // it has X-Live-Since
	late  bool // an empty line comes before its headers
}

func (w *world) greeting(i id) greeting {
	if w.gnutella2 {
		return gnutella2Greeting(w.behaviour(i))
	}
	gtk := w.agent(i).gtk()
	switch f := w.behaviour(i); {
	case f == lists && !gtk:
		return greeting{code: 593, text: "Hi", agent: true, role: true}
	case f.crawled():
		return greeting{code: 200, text: "OK", agent: true, role: true, since: gtk}
	case f == busy && w.agent(i) == shareaza:
		return greeting{code: 503, text: "Wrong Protocol", agent: true, late: true}
	case f == busy && gtk:
		return greeting{code: 503, text: "Too many leaf connections (300 max)", agent: true, role: true, hints: true}
	case f == busy && w.role(i) == node.Leaf:
		return greeting{code: 503, text: "We're Leaves"}
	case f == busy:
		return greeting{code: 503, text: "Service unavailable", hints: true}
	case f == banned:
		return overLimit(Banned)
	case f == tooFrequent:
		return overLimit(Refused)
	case f == shielded:
		return greeting{code: 204, text: "Shielded leaf node (4 peers max)", agent: true, role: true, hints: true}
	case f == offline:
		return greeting{code: 403, text: "Gnet connections currently disabled", agent: true}
	}
	return greeting{}
}

// overLimit returns gtk-gnutella's reply to a handshake that it has refused, or banned for.
func overLimit(v Verdict) greeting {
	if v == Banned {
		return greeting{code: 429, text: "Banned for 5m 0s", agent: true, since: true}
	}
	return greeting{code: 403, text: "Too frequent crawling", agent: true}
}

// appendOverLimit appends node i's answer to a request that its limits do not allow.
func (w *world) appendOverLimit(b []byte, i id, kind requestKind, v Verdict) []byte {
	if kind == browseRequest {
		return append(appendStatus(b, browsedTooOften, w.agent(i)), "\r\n"...)
	}
	return w.appendGreeting(b, i, tooFrequent, overLimit(v), request{})
}

// deflates reports whether an ordinary node takes up an offer of compression.
func (w *world) deflates(i id) bool {
	d := w.seed.rng(traitDeflate, uint64(i))
	return d.below(2) == 0
}

// appendHandshake appends all that node i sends in answer to a handshake.
func (w *world) appendHandshake(b []byte, i id, req request) []byte {
	f := w.behaviour(i)
	g := w.greeting(i)
	if g.code == 0 {
		return appendNonsense(b, f)
	}
	if w.gnutella2 && !req.gnutella2 {
		g = greeting{code: 503, text: "Required network not accepted", agent: true}
	}
	return w.appendGreeting(b, i, f, g, req)
}

func (w *world) appendGreeting(b []byte, i id, f behaviour, g greeting, req request) []byte {
	b = append(b, "GNUTELLA/0.6 "...)
	b = strconv.AppendUint(b, uint64(g.code), 10)
	b = append(append(append(b, ' '), g.text...), "\r\n"...)
	if g.late {
		b = append(b, "\r\n"...)
	}
	if g.agent {
		b = appendHeader(b, "User-Agent", w.agent(i).String())
	}
	switch {
	case w.gnutella2:
		b = w.appendGnutella2Headers(b, i, g)
	case f == lists:
		b = w.appendLists(b, i)
	case f == ordinary:
		b = append(b, "Pong-Caching: 0.1\r\nBye-Packet: 0.1\r\nGGEP: 0.5\r\nX-Ultrapeer: True\r\nX-Degree: 32\r\n"...)
		if req.deflate && w.deflates(i) {
			b = append(b, "Accept-Encoding: deflate\r\nContent-Encoding: deflate\r\n"...)
		}
	default:
		b = w.appendRefusal(b, i, g)
	}
	if g.since {
		b = w.liveSince(i).Time().AppendFormat(append(b, "X-Live-Since: "...), time.RFC1123Z)
		b = append(b, "\r\n"...)
	}
	return append(b, "\r\n"...)
}

func (w *world) appendLists(b []byte, i id) []byte {
	peers, leaves := w.tiers(i)
	ultrapeer := w.role(i) == node.Ultrapeer
	if !w.agent(i).gtk() {
		b = appendHeader(b, "X-Ultrapeer", strconv.FormatBool(ultrapeer))
		b = w.appendAddrs(b, i, "Peers: ", peers, ",")
		return w.appendAddrs(b, i, "Leaves: ", leaves, ",")
	}
	// The Leaves line, even an empty one, is gtk-gnutella's only sign of its role.
	b = w.appendAddrs(b, i, "Peers: ", peers, ", ")
	if ultrapeer {
		b = w.appendAddrs(b, i, "Leaves: ", leaves, ", ")
	}
	return b
}

func (w *world) appendRefusal(b []byte, i id, g greeting) []byte {
	gtk := w.agent(i).gtk()
	if gtk {
		b = append(b, "Remote-IP: 127.0.0.1\r\n"...)
	}
	if g.role && w.role(i) == node.Ultrapeer {
		b = append(b, "X-Ultrapeer: True\r\n"...)
	} else if g.role {
		b = append(b, "X-Ultrapeer: False\r\n"...)
	}
	if !g.hints {
		return b
	}
	hints := w.appendHints(make([]id, 0, maxHints), i)
	lead := "X-Try-Ultrapeers: "
	if !gtk {
		return w.appendAddrs(b, i, lead, hints, ",")
	}
	const perLine = 3
	for len(hints) > perLine {
		b = w.appendAddrs(b, i, lead, hints[:perLine], ", ")
		b = append(b[:len(b)-len("\r\n")], ",\r\n"...)
		lead = "\t"
		hints = hints[perLine:]
	}
	return w.appendAddrs(b, i, lead, hints, ", ")
}

// appendAddrs appends one line of the reply of lister.
func (w *world) appendAddrs(b []byte, lister id, lead string, nodes []id, separator string) []byte {
	b = append(b, lead...)
	for k, i := range nodes {
		if k > 0 {
			b = append(b, separator...)
		}
		b = w.listedAddr(lister, i).AppendTo(b)
	}
	return append(b, "\r\n"...)
}

func appendHeader(b []byte, name, value string) []byte {
	b = append(append(b, name...), ": "...)
	return append(append(b, value...), "\r\n"...)
}

// appendNonsense appends what a node without a greeting sends, if anything.
func appendNonsense(b []byte, f behaviour) []byte {
	switch f {
	case notGnutella:
		b = append(b, httpStatus+"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"...)
	case malformed:
		b = append(b, badStatus+"\r\n\r\n"...)
	case endless:
		b = append(b, "GNUTELLA/0.6 200 OK\r\n"...)
		for len(b) < endlessSize {
			b = append(b, "X-Padding: this header is sent again and again, with no empty line\r\n"...)
		}
	}
	return b
}
