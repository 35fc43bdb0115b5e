package gnutella

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/netcrawl/netcrawl/node"
)

type browseCapture struct {
	name, owner string
	outcome     node.ShareOutcome
	code        uint16
	files       int
	toClose     bool // only the connection's end ends the body
}

func browseCaptures() []browseCapture {
	return []browseCapture{
		{"gtkg-browse-chunked", "U1", node.ListWhole, 200, 6, false},
		{"gtkg-browse-http10", "U1", node.ListWhole, 200, 6, true},
		{"gtkg-browse-deflate", "U1", node.ListWhole, 200, 6, false},
		{"gtkg-browse-gzip", "U1", node.ListWhole, 200, 6, false},
		{"gtkg-browse-large-files", "L1", node.ListWhole, 200, 152, false},
		{"gtkg-browse-empty", "L2", node.ListWhole, 200, 0, false},
		{"lime-browse", "U3", node.ListWhole, 200, 23, true},
		{"lime-browse-large-file", "L3", node.ListWhole, 200, 5, true},
		{"gtkg-browse-html", "", node.BrowseHTML, 200, 0, false},
		{"gtkg-browse-403-disabled", "", node.BrowseDisabled, 403, 0, false},
		{"gtkg-browse-429-too-often", "", node.BrowseRateLimited, 429, 0, false},
		{"lime-browse-406", "", node.BrowseRejected, 406, 0, false},
	}
}

func TestCapturedListsReadTheSameHoweverTheyArrive(t *testing.T) {
	for _, c := range browseCaptures() {
		t.Run(c.name, func(t *testing.T) {
			data, want := capture(t, c.name+".bin"), sharedBy(t, c.owner)
			agent := map[string]string{"gtkg": gtkg, "lime": lime}[c.name[:4]]
			check := func(how string, r io.Reader) {
				v := browsed(r)
				got := v.Result().Share
				if got.Outcome != c.outcome || got.Code != c.code || len(got.Files) != c.files ||
					!slices.Equal(listing(got.Files), want) || v.Result().Agent != agent {
					t.Fatalf("%s: %v, code %d, agent %q, files %q", how, got.Outcome, got.Code, v.Result().Agent, listing(got.Files))
				}
				if pings := c.toClose || c.outcome != node.ListWhole; pings != (v.step == ping) {
					t.Fatalf("%s: step %d", how, v.step)
				}
			}
			for how, pieces := range deliveries(data) {
				check(how, connection(io.EOF, pieces...))
			}
			if !c.toClose {
				check("trailing data", connection(io.EOF, data, hit(1, "extra")))
				check("reset at once", connection(syscall.ECONNRESET, data))
				check("left open", connection(os.ErrDeadlineExceeded, data))
			} else if got := browsed(connection(io.EOF, data, []byte("junk"))).Result().Share; got.Outcome != node.ListCut || len(got.Files) != c.files {
				t.Errorf("trailing data: %v, %d files", got.Outcome, len(got.Files))
			}
		})
	}
}

func gzipped(p []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write(p)
	_ = w.Close()
	return b.Bytes()
}

// framings returns a reply in each encoding and framing, by their names.
func framings(body []byte) map[string][]byte {
	replies := map[string][]byte{}
	for encoding, p := range map[string][]byte{"identity": body, "deflate": deflated(body), "GZIP": gzipped(body)} {
		head := listHead + "Content-Encoding: " + encoding + "\r\n"
		replies[encoding+" to close"] = fmt.Appendf(nil, "%s\r\n%s", head, p)
		replies[encoding+" with length"] = fmt.Appendf(nil, "%sContent-Length: %d\r\n\r\n%s", head, len(p), p)
		replies[encoding+" chunked"] = fmt.Appendf(nil, "%sTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", head, len(p), p)
	}
	return replies
}

func TestCutListIsNeverTakenForWhole(t *testing.T) {
	check := func(name string, data []byte, files int) {
		if got := browsed(bytes.NewReader(data)).Result().Share; got.Outcome != node.ListWhole || len(got.Files) != files {
			t.Errorf("%s uncut: %v, %d files", name, got.Outcome, len(got.Files))
		}
		body := bytes.Index(data, []byte("\r\n\r\n")) + 4
		for i := range offsets(data) {
			v := browsed(bytes.NewReader(data[:i]))
			if v.step == ping {
				answerPing(v, files)
			}
			got, want := v.Result().Share, node.ListCut
			if i < body {
				want = node.BrowseClosed
			}
			// A zlib checksum proves a list whole before its framing does.
			proven := strings.Contains(name, "deflate") && got.Outcome == node.ListWhole && len(got.Files) == files
			if !proven && (got.Outcome != want || !got.HasPongCount || int(got.PongCount) != files) {
				t.Errorf("%s cut at %d of %d: %v, %d files, pong count %d", name, i, len(data), got.Outcome, len(got.Files), got.PongCount)
				return
			}
		}
	}
	for _, c := range browseCaptures() {
		if c.outcome == node.ListWhole {
			check(c.name, capture(t, c.name+".bin"), c.files)
		}
	}
	for name, data := range framings(slices.Concat(hit(3, "a"), hit(1, "b"), hit(10, "c"), hit(2, "d"))) {
		check(name, data, 16)
	}
}

func TestConnectionsEndNamesAPartialList(t *testing.T) {
	for end, want := range map[error][2]node.ShareOutcome{
		os.ErrDeadlineExceeded: {node.BrowseTimeout, node.ListTimeout},
		context.Canceled:       {node.BrowseInterrupted, node.ListInterrupted},
		syscall.ECONNRESET:     {node.BrowseClosed, node.ListCut},
		syscall.ENOBUFS:        {node.BrowseLocalLimit, node.ListLocalLimit},
	} {
		for name, data := range framings(hit(2, "a")) {
			body := bytes.Index(data, []byte("\r\n\r\n")) + 4
			for i := range data {
				got := browsed(connection(end, data[:i])).Result().Share
				proven := strings.HasPrefix(name, "deflate") && got.Outcome == node.ListWhole && len(got.Files) == 2
				if got.Outcome != want[min(i/body, 1)] && !proven {
					t.Fatalf("%s, %v at %d of %d: %v", name, end, i, len(data), got.Outcome)
				}
			}
		}
	}
}

func TestOddRepliesAreNamed(t *testing.T) {
	one := string(hit(1, "a"))
	lying := func(length uint32) string {
		return string(binary.LittleEndian.AppendUint32([]byte(one[:19]), length)) + one[headerSize:]
	}
	badSum := deflated([]byte(one))
	badSum[len(badSum)-1]++
	for name, c := range map[string]struct {
		reply string
		want  node.ShareOutcome
		files int
	}{
		"not HTTP":               {okLine + "\r\n", node.BrowseMalformed, 0},
		"no content type":        {"HTTP/1.1 200 OK\r\n\r\n" + one, node.BrowseMalformed, 0},
		"HTML with charset":      {"HTTP/1.1 200 OK\r\ncontent-type: TEXT/HTML; charset=x\r\n\r\n<p>", node.BrowseHTML, 0},
		"redirect":               {"HTTP/1.1 302 Found\r\nLocation: /x\r\n\r\n", node.BrowseRejected, 0},
		"unknown encoding":       {listHead + "Content-Encoding: br\r\n\r\n" + one, node.ListCorrupt, 0},
		"not really deflated":    {listHead + "Content-Encoding: deflate\r\n\r\n" + one, node.ListCorrupt, 0},
		"bad checksum":           {listHead + "Content-Encoding: deflate\r\n\r\n" + string(badSum), node.ListCorrupt, 1},
		"empty, called deflated": {listHead + "Content-Encoding: deflate\r\nContent-Length: 0\r\n\r\n", node.ListWhole, 0},
		"empty, called gzipped":  {listHead + "Content-Encoding: gzip\r\nContent-Length: 0\r\n\r\n", node.ListWhole, 0},
		"other messages":         {listHead + "\r\n" + string(farewell()) + one + one, node.ListWhole, 2},
		"255 results":            {listHead + "\r\n" + string(hit(255, "a")), node.ListWhole, 255},
		"body length too great":  {listHead + "Content-Length: 999999999999\r\n\r\n" + one, node.ListCut, 1},
		"body length too small":  {listHead + "Content-Length: 30\r\n\r\n" + one, node.ListCut, 0},
		"body length negative":   {listHead + "Content-Length: -1\r\n\r\n" + one, node.BrowseMalformed, 0},
		"chunk length too great": {listHead + "Transfer-Encoding: chunked\r\n\r\nffffffffff\r\n" + one, node.ListCut, 1},
		"chunk length no number": {listHead + "Transfer-Encoding: chunked\r\n\r\nzz\r\n" + one, node.ListCorrupt, 0},
		"message of 4 GiB":       {listHead + "\r\n" + one + lying(1<<32-1), node.ListTooLarge, 1},
		"message length great":   {listHead + "\r\n" + one + lying(1000), node.ListCut, 1},
		"message length small":   {listHead + "\r\n" + one + lying(30), node.ListCorrupt, 1},
	} {
		if got := browsed(strings.NewReader(c.reply)).Result().Share; got.Outcome != c.want || len(got.Files) != c.files {
			t.Errorf("%s: %v with %d files, want %v with %d", name, got.Outcome, len(got.Files), c.want, c.files)
		}
	}
}

func TestEndlessRepliesEndAtALimit(t *testing.T) {
	filler := appendMessage(nil, messageID{}, typePing, 1, make([]byte, maxPayload))
	for name, c := range map[string]struct {
		head        string
		pattern     []byte
		want        node.ShareOutcome
		files, most int
	}{
		"header line": {listHead + "X: ", []byte("xxxxxxxx"), node.BrowseMalformed, 0, maxHTTPHeader},
		"headers":     {listHead, []byte("X: y\r\n"), node.BrowseMalformed, 0, maxHTTPHeader},
		"web page":    {"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n", []byte("<p>"), node.BrowseHTML, 0, 0},
		"files":       {listHead + "\r\n", hit(255, "a"), node.ListTooLarge, maxListFiles, maxListBytes},
		"no files":    {listHead + "\r\n", filler, node.ListTooLarge, 0, maxListBytes},
	} {
		tail := &endless{pattern: c.pattern}
		got := browsed(io.MultiReader(strings.NewReader(c.head), tail)).Result().Share
		if got.Outcome != c.want || len(got.Files) != c.files || tail.read > c.most+8192 {
			t.Errorf("%s: %v with %d files, after %d bytes", name, got.Outcome, len(got.Files), tail.read)
		}
	}
}

func TestDecompressionBombEndsAtTheLimit(t *testing.T) {
	member := gzipped(appendMessage(nil, messageID{}, typePing, 1, make([]byte, maxPayload)))
	bomb := &endless{pattern: member}
	got := browsed(io.MultiReader(strings.NewReader(listHead+"Content-Encoding: gzip\r\n\r\n"), bomb)).Result().Share
	if members := bomb.read / len(member); got.Outcome != node.ListTooLarge || members > maxListBytes/maxPayload+1 {
		t.Errorf("%v after %d members", got.Outcome, members)
	}
}

func TestMeterIsToldTheCostAndCanEndAList(t *testing.T) {
	for name, test := range map[string]struct {
		message  []byte
		wasteful bool
	}{
		"files":          {hit(100, strings.Repeat("n", 976)), false}, // about 100 KiB
		"empty messages": {bytes.Repeat(appendMessage(nil, messageID{}, typePing, 1, nil), 4000), true},
	} {
		v := browsing(newProtocol(true))
		var costs []node.Cost
		list := strings.NewReader(listHead + "\r\n" + strings.Repeat(string(test.message), 20))
		err := v.Decode(stream{Reader: list, spend: func(cost node.Cost) error {
			costs = append(costs, cost)
			if len(costs) == 10 {
				return os.ErrDeadlineExceeded
			}
			return nil
		}})
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%s: Decode returned %v", name, err)
		}
		share, last := v.Result().Share, costs[len(costs)-1]
		if share.Outcome != node.ListTimeout || len(costs) != 10 || last.Wasteful != test.wasteful || last.Memory/1024 != int64(len(share.Files)) {
			t.Errorf("%s: %v with %d files, after %v", name, share.Outcome, len(share.Files), costs)
		}
	}
}

func TestANodeThatWeKeptWaitingIsNotBlamedForItsCutList(t *testing.T) {
	for starved, want := range map[bool]node.ShareOutcome{false: node.ListCut, true: node.ListLocalLimit} {
		v := browsing(newProtocol(true))
		_ = v.Decode(stream{connection(syscall.ECONNRESET, []byte(listHead+"\r\n"), hit(2, "a")), spendFreely, starved})
		if got := v.Result().Share.Outcome; got != want {
			t.Errorf("starved is %v: got %v", starved, got)
		}
	}
}

func TestOnlyAReplyThatSaysSomethingIsWorthDecoding(t *testing.T) {
	for reply, want := range map[string]bool{
		"H":                                    false,
		listHead:                               false,
		listHead + "\r\n":                      false,
		listHead + "\r\nx":                     true,
		listHead + "Content-Length: 0\r\n\r\n": true,
		"HTTP/1.1 403 Forbidden\r\n\r\n":       true,
		"SSH-2.0\r\n":                          true,
		strings.Repeat("x", maxGathered):       true,
	} {
		v := browsing(newProtocol(true))
		if got := v.take([]byte(reply)); got != want || len(v.pending) != len(reply) {
			t.Errorf("%.80q: ready is %v, with %d bytes kept", reply, got, len(v.pending))
		}
	}
}

func FuzzFileList(f *testing.F) {
	seed(f, "*-browse*.bin")
	f.Fuzz(func(t *testing.T, data []byte) {
		v := browsed(bytes.NewReader(data))
		got := v.Result().Share
		if got.Outcome.Status() > node.SharePartial && len(got.Files) > 0 || v.Result().Outcome != node.Crawled {
			t.Errorf("%v and %v, with %d files", v.Result().Outcome, got.Outcome, len(got.Files))
		}
		if v.Fail(io.EOF, true); v.step != done {
			t.Errorf("step %d", v.step)
		}
	})
}

func BenchmarkFileList(b *testing.B) {
	data := capture(b, "gtkg-browse-large-files.bin")
	b.ReportAllocs()
	files := 0
	for b.Loop() {
		files += len(readFileList(unlimited(bytes.NewReader(data))).Files)
	}
	b.ReportMetric(float64(files)/b.Elapsed().Seconds(), "files/s")
}
