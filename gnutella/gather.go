package gnutella

import (
	"bufio"
	"bytes"
	"net/http"

	"github.com/netcrawl/netcrawl/node"
)

// maxGathered is how much of a stream is worth decoding whatever it says.
const maxGathered = 4 << 10

// gather keeps the first bytes of a stream, so that an engine need not block on a
// node that says next to nothing. It reports whether it is time to decode.
func (v *visit) gather(p []byte) (ready bool) {
	v.pending = append(v.pending, p...)
	switch {
	case len(v.pending) >= maxGathered:
		return true
	case v.step == listen:
		return !v.deflate && holdsBye(v.pending)
	}
	return browseAnswered(v.pending)
}

// Gathered implements node.Decoder.
func (v *visit) Gathered() bool { return len(v.pending) > 0 }

func holdsBye(stream []byte) bool {
	for {
		m, ok := parseDatagram(stream)
		if !ok || m.kind == typeBye {
			return ok
		}
		stream = stream[headerSize+len(m.payload):]
	}
}

// browseAnswered reports whether a reply has begun its list, or shows that none will come.
func browseAnswered(reply []byte) bool {
	end := replyEnd(reply, 0)
	switch {
	case end == 0:
		return !bytes.HasPrefix(reply, []byte("HTTP/")) && bytes.Contains(reply, []byte("\n"))
	case end < len(reply):
		return true
	}
	resp, err := http.ReadResponse(bufio.NewReaderSize(bytes.NewReader(reply), end), nil) //nolint:bodyclose // It has no body.
	return err != nil || judgeResponse(resp) != node.ListWhole || resp.ContentLength == 0
}
