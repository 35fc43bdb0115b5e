package gnutella

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"os"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// visitAt returns a full visit that has come to step through all those before it.
func visitAt(t *testing.T, step Step) *Visit {
	t.Helper()
	v := NewCrawler("test/1", true).Visit(netip.MustParseAddrPort(self))
	for i, advance := range []func(){
		func() { v.Receive([]byte(okLine+"User-Agent: first\r\n\r\n"), new(scratch)) },
		func() { v.Decode(strings.NewReader("")) },
		func() { v.Decode(strings.NewReader("HTTP/1.1 403 No\r\nServer: second\r\n\r\n")) },
		func() { answerPing(&v, 3) },
	}[:step] {
		if advance(); v.Step() != Step(i+1) {
			t.Fatalf("step %d led to %d", i, v.Step())
		}
	}
	return &v
}

func TestVisitThroughEveryStepKeepsWhatEachLearnt(t *testing.T) {
	got := visitAt(t, Done).Result()
	want := &node.Share{Outcome: node.BrowseDisabled, Code: 403, PongCount: 3, HasPongCount: true}
	if got.Outcome != node.Crawled || got.Agent != "first" || !reflect.DeepEqual(got.Share, want) {
		t.Errorf("%+v, %+v", got, got.Share)
	}
}

func TestReplyDecidesWhatFollowsGreet(t *testing.T) {
	for name, want := range map[string][2]Step{ // minimal, full
		"gtkg-crawl-ultra":           {Done, Browse},
		"gtkg-crawl-leaf":            {Done, Browse},
		"lime-crawl-leaf":            {Done, Browse},
		"gtkg-200-tls-upgrade-offer": {Listen, Listen},
		"gtkg-204-shielded-leaf":     {Done, Browse},
		"lime-503-leaf":              {Done, Browse},
		"lime-browse":                {Done, Done},
	} {
		for i, full := range []bool{false, true} {
			v := NewCrawler("test/1", full).Visit(netip.MustParseAddrPort(self))
			if !v.Receive(capture(t, name+".bin"), new(scratch)) || v.Step() != want[i] || v.Result().Share != nil {
				t.Errorf("%s, full %v: step %d, want %d", name, full, v.Step(), want[i])
			}
		}
	}
}

func TestFailEndsThePresentStep(t *testing.T) {
	for _, c := range []struct {
		err       error
		connected bool
		greet     node.Outcome
		browse    node.ShareOutcome
	}{
		{os.ErrDeadlineExceeded, false, node.ConnectTimeout, node.BrowseConnect},
		{syscall.ECONNREFUSED, false, node.Refused, node.BrowseConnect},
		{syscall.EMFILE, false, node.LocalLimit, node.BrowseLocalLimit},
		{os.ErrDeadlineExceeded, true, node.Timeout, node.BrowseTimeout},
		{io.EOF, true, node.Closed, node.BrowseClosed},
		{syscall.ECONNRESET, true, node.Reset, node.BrowseClosed},
		{context.Canceled, true, node.Interrupted, node.BrowseInterrupted},
	} {
		for step, next := range map[Step]Step{Greet: Done, Listen: Browse, Browse: Ping, Ping: Done, Done: Done} {
			v := visitAt(t, step)
			want := *visitAt(t, step).Result()
			switch step {
			case Listen:
				if c.greet == node.Interrupted { // or its hints would be lost for good
					want.Outcome, next = node.Interrupted, Done
				}
			case Greet:
				v.Receive([]byte(okLine+"Peers: "+u1), new(scratch)) // half a reply counts for nothing
				want.Outcome, want.Err = c.greet, c.err
			case Browse:
				want.Share = &node.Share{Outcome: c.browse}
			case Ping:
				want.Share.PingFailure = node.Classify(c.err, false)
			}
			if v.Fail(c.err, c.connected); v.Step() != next || v.pending != nil || !reflect.DeepEqual(*v.Result(), want) {
				t.Errorf("%v in step %d: step %d, %+v", c.err, step, v.Step(), v.Result())
			}
		}
	}
}

func TestFailedListenEndsAMinimalVisitAsCrawled(t *testing.T) {
	v := NewCrawler("test/1", false).Visit(netip.MustParseAddrPort(self))
	v.Receive([]byte(okLine+"\r\n"), new(scratch))
	if v.Fail(syscall.EPIPE, true); v.Step() != Done || v.Result().Outcome != node.Crawled {
		t.Errorf("step %d, %v", v.Step(), v.Result().Outcome)
	}
}

func TestInputForAnotherStepChangesNothing(t *testing.T) {
	for step := range Done + 1 {
		v := visitAt(t, step)
		if step != Greet && v.Receive([]byte("stray\r\n\r\n"), new(scratch)) {
			t.Errorf("stray bytes ended step %d", step)
		}
		if step != Listen && step != Browse {
			v.Decode(strings.NewReader(listHead + "\r\n"))
		}
		if v.Step() != step || !reflect.DeepEqual(v.Result(), visitAt(t, step).Result()) {
			t.Errorf("step %d became %d, %+v", step, v.Step(), v.Result())
		}
	}
}

func TestPongSettlesAListThatRanToClose(t *testing.T) {
	const silent = -1
	for count, want := range map[int]node.ShareOutcome{silent: node.ListWhole, 0: node.ListWhole, 23: node.ListWhole, 24: node.ListCut} {
		v := browse(bytes.NewReader(capture(t, "lime-browse.bin")))
		if count == silent {
			v.Fail(os.ErrDeadlineExceeded, true)
		} else {
			answerPing(v, count)
		}
		if got := v.Result().Share; v.Step() != Done || got.Outcome != want || len(got.Files) != 23 || got.HasPongCount != (want == node.ListCut) {
			t.Errorf("count %d: %v, pong count %v", count, got.Outcome, got.HasPongCount)
		}
	}
}

func TestUnfinishedVisitKeepsItsAddressesWhenScratchIsReused(t *testing.T) {
	c, scratch := NewCrawler("test/1", true), new(scratch)
	for _, reply := range []string{"", "Peers: " + u1 + "\r\nLeaves: " + l1 + "\r\nX-Try: " + u2 + "\r\n"} {
		v, other := c.Visit(netip.AddrPort{}), c.Visit(netip.AddrPort{})
		v.Receive([]byte(okLine+reply+"X-Try: "+u3+"\r\n\r\n"), scratch)
		res := v.Result()
		want := slices.Concat(res.Peers, res.Leaves, res.Hints)
		other.Receive(thirtyAddresses(), scratch)
		if got := slices.Concat(res.Peers, res.Leaves, res.Hints); len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("%v became %v", want, got)
		}
	}
}

func TestPatienceLeavesTimeForLaterSteps(t *testing.T) {
	const s, ms = time.Second, time.Millisecond
	for step, want := range map[Step][2]time.Duration{
		Greet: {30 * s, s}, Listen: {2 * s, 500 * ms}, Browse: {28 * s, 900 * ms}, Ping: {2 * s, s},
	} {
		v := visitAt(t, step)
		if got := [2]time.Duration{v.Patience(30 * s), v.Patience(s)}; got != want {
			t.Errorf("step %d: %v, want %v", step, got, want)
		}
	}
}

func TestHandshakeRequestIsOneThatLimeWireKnows(t *testing.T) {
	got := string(visitAt(t, Greet).Request())
	if !strings.HasPrefix(got, "GNUTELLA CONNECT/0.6\r\nUser-Agent: test/1\r\n") ||
		!strings.Contains(got, "\r\nCrawler: 0.1\r\n") || strings.Index(got, "\r\n\r\n") != len(got)-4 {
		t.Errorf("request is %q", got)
	}
}

func TestListenFinishesTheHandshakeAndPingsTwice(t *testing.T) {
	pings, ok := bytes.CutPrefix(visitAt(t, Listen).Request(), []byte(okLine+"\r\n"))
	if !ok || len(pings) != 2*headerSize {
		t.Fatalf("request ends %q", pings)
	}
	near, far := pings[:headerSize], pings[headerSize:]
	if messageID(near) == messageID(far) || string(near[16:]) != "\x00\x01\x00\x00\x00\x00\x00" || string(far[16:]) != "\x00\x02\x00\x00\x00\x00\x00" {
		t.Errorf("pings are %x and %x", near, far)
	}
}

func TestBrowseRequestIsOneThatGtkGnutellaAccepts(t *testing.T) {
	r := bufio.NewReader(bytes.NewReader(browseRequest("test/1", netip.MustParseAddrPort(l2))))
	req, err := http.ReadRequest(r)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := r.ReadByte(); !errors.Is(err, io.EOF) || req.RequestURI != "/" || req.Host != l2 || !req.Close ||
		req.UserAgent() != "test/1" || req.Header.Get("Accept") != "application/x-gnutella-packets" || req.Header.Get("Accept-Encoding") != "deflate" {
		t.Errorf("request is %+v", req)
	}
}

func TestFarewellIsAByeWithCode200(t *testing.T) {
	if got := string(Farewell()[16:]); got != "\x02\x01\x00\x11\x00\x00\x00\xc8\x00Crawl finished\x00" {
		t.Errorf("after its ID it is %q", got)
	}
}
