package sim

import "bytes"

// maxRequest bounds what a connection may leave unparsed.
const maxRequest = 32 << 10

type requestKind uint8

// The kinds are bits, so that one byte records what a node has been asked.
const (
	unknownRequest   requestKind = 0
	handshakeRequest requestKind = 1
	browseRequest    requestKind = 2

	// A crawler cannot know a dual-stack servent before it has greeted both addresses.
	sixHandshakeRequest requestKind = 4
)

// request is all that a reply depends on.
type request struct {
	kind          requestKind
	deflate, gzip bool // offered in Accept-Encoding
	packets       bool // offered in Accept
	gnutella2     bool // likewise
	chunks        bool // understood, as the request is HTTP/1.1
}

// cutHead splits data after its first empty line, if it has one.
func cutHead(data []byte) (head, rest []byte, ok bool) {
	end := 0
	for line := range bytes.Lines(data) {
		end += len(line)
		if string(line) == "\r\n" || string(line) == "\n" {
			return data[:end], data[end:], true
		}
	}
	return nil, data, false
}

func parseRequest(head []byte) request {
	var req request
	first, headers, _ := bytes.Cut(head, []byte("\n"))
	switch {
	case bytes.HasPrefix(first, []byte("GNUTELLA CONNECT/0.6")):
		req.kind = handshakeRequest
	case bytes.HasPrefix(first, []byte("GET / HTTP/1.")):
		req.kind = browseRequest
		req.chunks = bytes.HasPrefix(first, []byte("GET / HTTP/1.1"))
	}
	for line := range bytes.Lines(headers) {
		switch name, value, _ := bytes.Cut(line, []byte(":")); {
		case bytes.EqualFold(name, []byte("Accept-Encoding")):
			req.deflate = bytes.Contains(value, []byte("deflate"))
			req.gzip = bytes.Contains(value, []byte("gzip"))
		case bytes.EqualFold(name, []byte("Accept")):
			req.gnutella2 = bytes.Contains(value, []byte(gnutella2Type))
			req.packets = bytes.Contains(value, []byte(packetsType))
		}
	}
	return req
}
