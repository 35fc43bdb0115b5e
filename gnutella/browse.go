package gnutella

import (
	"bufio"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/netip"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/netcrawl/netcrawl/node"
)

const packetsType = "application/x-gnutella-packets"

// Our limits on a file list.
const (
	maxHTTPHeader = 64 << 10
	maxListFiles  = 250_000
	maxListBytes  = 64 << 20 // on the wire, and again once inflated
)

// browseRequest sends Accept bare, since gtk-gnutella refuses a q value.
func browseRequest(agent string, addr netip.AddrPort) []byte {
	return []byte("GET / HTTP/1.1\r\n" +
		"Host: " + addr.String() + "\r\n" +
		"User-Agent: " + agent + "\r\n" +
		"Accept: " + packetsType + "\r\n" +
		"Accept-Encoding: deflate\r\n" +
		"Connection: close\r\n\r\n")
}

type fileList struct {
	node.Share
	server string
	// mayBeCut marks a list whose only end is the connection's: cut between two
	// messages, it would look whole.
	mayBeCut bool
}

// readFileList reads the answer to a browse request.
func readFileList(wire *wireReader) *fileList {
	list := new(fileList)
	wire.left = maxHTTPHeader
	resp, err := http.ReadResponse(bufio.NewReader(wire), nil) //nolint:bodyclose // Closing would read an endless body to its end.
	if err != nil {
		list.Outcome = node.BrowseMalformed
		if wire.err != nil && !errors.Is(wire.err, errTooLarge) {
			list.Outcome = browseFailure(node.Classify(wire.err, true))
		}
		return list
	}
	list.Code = uint16(resp.StatusCode)
	list.server = validText([]byte(resp.Header.Get("Server")), maxAgent)
	list.Outcome = judgeResponse(resp)
	if list.Outcome != node.ListWhole {
		return list
	}
	wire.left = maxListBytes
	list.mayBeCut = resp.ContentLength < 0 && len(resp.TransferEncoding) == 0
	err = list.readBody(resp, wire)
	list.Outcome = listEnd(err, wire.err)
	return list
}

// readBody reads the list until an error, which is io.EOF at a clean end.
func (list *fileList) readBody(resp *http.Response, wire *wireReader) error {
	raw := bufio.NewReader(resp.Body)
	if _, err := raw.Peek(1); err != nil {
		return err // an empty body is an empty list in any encoding
	}
	var body io.Reader
	var err error
	switch strings.ToLower(resp.Header.Get("Content-Encoding")) {
	case "", "identity":
		return list.readHits(raw, wire)
	case "deflate":
		body, err = zlib.NewReader(raw)
	case "gzip", "x-gzip":
		body, err = gzip.NewReader(raw)
	default:
		err = errMalformed
	}
	if err != nil {
		return err
	}
	list.mayBeCut = false // a compressed stream marks its own end
	return list.readHits(body, wire)
}

// judgeResponse returns ListWhole if a list follows, and otherwise why not.
func judgeResponse(resp *http.Response) node.ShareOutcome {
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	switch {
	case resp.StatusCode == http.StatusForbidden:
		return node.BrowseDisabled
	case resp.StatusCode == http.StatusTooManyRequests:
		return node.BrowseRateLimited
	case resp.StatusCode != http.StatusOK:
		return node.BrowseRejected
	case mediaType == "text/html":
		return node.BrowseHTML
	case mediaType != packetsType:
		return node.BrowseMalformed
	}
	return node.ListWhole
}

func (list *fileList) readHits(body io.Reader, wire *wireReader) error {
	messages := messageReader{r: body, left: maxListBytes}
	for {
		m, err := messages.next()
		if err != nil {
			return err
		}
		before := len(list.Files)
		if m.kind == typeQueryHit {
			list.Files, err = appendHits(list.Files, m.payload)
		}
		if err != nil {
			return err
		}
		if len(list.Files) > maxListFiles {
			list.Files = list.Files[:maxListFiles]
			return errTooLarge
		}
		if err := wire.decoded(m, list.Files[before:]); err != nil {
			return err
		}
	}
}

// listEnd names the error that ended a list. wireErr is how the connection
// ended, if the readers got that far; they do not all pass it on.
func listEnd(err, wireErr error) node.ShareOutcome {
	switch {
	case errors.Is(err, io.EOF):
		return node.ListWhole
	case errors.Is(err, errTooLarge), errors.Is(wireErr, errTooLarge):
		return node.ListTooLarge
	case wireErr == nil && errors.Is(err, io.ErrUnexpectedEOF):
		return node.ListCut // the body ended in the middle of a message
	case wireErr == nil, errors.Is(err, errMalformed):
		return node.ListCorrupt
	}
	switch node.Classify(wireErr, true) {
	case node.Timeout:
		return node.ListTimeout
	case node.Interrupted:
		return node.ListInterrupted
	case node.LocalLimit:
		return node.ListLocalLimit
	}
	return node.ListCut
}

// browseFailure names a connection that failed before any HTTP reply.
func browseFailure(o node.Outcome) node.ShareOutcome {
	switch {
	case o == node.Interrupted:
		return node.BrowseInterrupted
	case o == node.LocalLimit:
		return node.BrowseLocalLimit
	case o == node.Timeout:
		return node.BrowseTimeout
	case o.Connected():
		return node.BrowseClosed
	}
	return node.BrowseConnect
}
