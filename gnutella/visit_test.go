package gnutella

import (
	"bufio"
	"bytes"
	"cmp"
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

// visitAt returns a full visit to an IPv4 node that has come to a step through all those from greet on.
func visitAt(t *testing.T, at step) *visit {
	t.Helper()
	v := newProtocol(true).begin(netip.MustParseAddrPort(self))
	steps := []step{greet, listen, browse, ping, done}
	for i, advance := range []func(){
		func() { v.take([]byte(okLine + "User-Agent: first\r\n\r\n")) },
		func() { v.read(strings.NewReader("")) },
		func() { v.read(strings.NewReader("HTTP/1.1 403 No\r\nServer: second\r\n\r\n")) },
		func() { answerPing(v, 3) },
	}[:slices.Index(steps, at)] {
		if advance(); v.step != steps[i+1] {
			t.Fatalf("step %d led to %d", i, v.step)
		}
	}
	return v
}

func TestVisitThroughEveryStepKeepsWhatEachLearnt(t *testing.T) {
	got := visitAt(t, done).Result()
	want := &node.Share{Outcome: node.BrowseDisabled, Code: 403, PongCount: 3, HasPongCount: true}
	if got.Outcome != node.Crawled || got.Agent != "first" || !reflect.DeepEqual(got.Share, want) {
		t.Errorf("%+v, %+v", got, got.Share)
	}
}

func TestReplyDecidesWhatFollowsGreet(t *testing.T) {
	for name, want := range map[string][2]step{ // minimal, full
		"gtkg-crawl-ultra":           {done, askAgents},
		"gtkg-crawl-leaf":            {done, browse},
		"lime-crawl-leaf":            {done, browse},
		"gtkg-200-tls-upgrade-offer": {listen, listen},
		"gtkg-204-shielded-leaf":     {done, browse},
		"lime-503-leaf":              {done, browse},
		"lime-browse":                {done, done},
	} {
		for i, full := range []bool{false, true} {
			v := newProtocol(full).begin(netip.MustParseAddrPort(self))
			if !v.take(capture(t, name+".bin")) || v.step != want[i] || v.Result().Share != nil {
				t.Errorf("%s, full %v: step %d, want %d", name, full, v.step, want[i])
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
		for step, next := range map[step]step{greet: done, listen: browse, browse: ping, ping: done, done: done} {
			v := visitAt(t, step)
			want := *visitAt(t, step).Result()
			switch step {
			case listen:
				if c.greet == node.Interrupted { // or its hints would be lost for good
					want.Outcome, next = node.Interrupted, done
				}
			case greet:
				v.take([]byte(okLine + "Peers: " + u1)) // half a reply counts for nothing
				want.Outcome, want.Err = c.greet, c.err
			case browse:
				want.Share = &node.Share{Outcome: c.browse}
			}
			if v.Fail(c.err, c.connected); v.step != next || v.pending != nil || !reflect.DeepEqual(*v.Result(), want) {
				t.Errorf("%v in step %d: step %d, %+v", c.err, step, v.step, v.Result())
			}
		}
	}
}

func TestFailedListenEndsAMinimalVisitAsCrawled(t *testing.T) {
	v := newProtocol(false).begin(netip.MustParseAddrPort(self))
	v.take([]byte(okLine + "\r\n"))
	if v.Fail(syscall.EPIPE, true); v.step != done || v.Result().Outcome != node.Crawled {
		t.Errorf("step %d, %v", v.step, v.Result().Outcome)
	}
}

func TestStrayBytesEndNoLaterStep(t *testing.T) {
	for _, at := range []step{listen, ping, done} {
		v := visitAt(t, at)
		if v.take([]byte("stray\r\n\r\n")) || v.step != at || !reflect.DeepEqual(v.Result(), visitAt(t, at).Result()) {
			t.Errorf("step %d became %d, %+v", at, v.step, v.Result())
		}
	}
}

func TestOnlyACrawlerReplyIsConfirmed(t *testing.T) {
	for name, want := range map[string]string{"gtkg-crawl-ultra": thirdStep, "gtkg-200-tls-upgrade-offer": "", "lime-503-leaf": ""} {
		if got, _ := visitAt(t, greet).Receive(capture(t, name+".bin")); string(got) != want {
			t.Errorf("%s: replied %q", name, got)
		}
	}
}

func TestPongSettlesAListThatRanToClose(t *testing.T) {
	const silent = -1
	for count, want := range map[int]node.ShareOutcome{silent: node.ListWhole, 0: node.ListWhole, 23: node.ListWhole, 24: node.ListCut} {
		v := browsed(bytes.NewReader(capture(t, "lime-browse.bin")))
		if count == silent {
			v.Fail(os.ErrDeadlineExceeded, true)
		} else {
			answerPing(v, count)
		}
		if got := v.Result().Share; v.step != done || got.Outcome != want || len(got.Files) != 23 || got.HasPongCount != (want == node.ListCut) {
			t.Errorf("count %d: %v, pong count %v", count, got.Outcome, got.HasPongCount)
		}
	}
}

func TestUnfinishedVisitKeepsItsAddressesWhenScratchIsReused(t *testing.T) {
	c := newProtocol(true)
	for _, reply := range []string{"", "Peers: " + u1 + "\r\nLeaves: " + l1 + "\r\nX-Try: " + u2 + "\r\n"} {
		v, other := c.begin(netip.AddrPort{}), c.begin(netip.AddrPort{})
		v.take([]byte(okLine + reply + "X-Try: " + u3 + "\r\n\r\n"))
		res := v.Result()
		want := slices.Concat(res.Peers, res.Leaves, res.Hints)
		other.take(thirtyAddresses())
		if got := slices.Concat(res.Peers, res.Leaves, res.Hints); len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("%v became %v", want, got)
		}
	}
}

func TestPatienceLeavesTimeForLaterSteps(t *testing.T) {
	const s, ms = time.Second, time.Millisecond
	for step, want := range map[step][2]time.Duration{
		greet: {30 * s, s}, listen: {2 * s, 500 * ms}, browse: {28 * s, 900 * ms}, ping: {2 * s, s},
	} {
		v := visitAt(t, step)
		long, _ := v.Next(30 * s)
		short, _ := v.Next(s)
		if got := [2]time.Duration{cmp.Or(long.Patience, 30*s), cmp.Or(short.Patience, s)}; got != want {
			t.Errorf("step %d: %v, want %v", step, got, want)
		}
	}
}

func TestHandshakeRequestIsOneThatLimeWireKnows(t *testing.T) {
	got := string(visitAt(t, greet).request())
	if !strings.HasPrefix(got, "GNUTELLA CONNECT/0.6\r\nUser-Agent: test/1\r\n") ||
		!strings.Contains(got, "\r\nCrawler: 0.1\r\n") || strings.Index(got, "\r\n\r\n") != len(got)-4 {
		t.Errorf("request is %q", got)
	}
}

func TestListenFinishesTheHandshakeAndPingsTwice(t *testing.T) {
	pings, ok := bytes.CutPrefix(visitAt(t, listen).request(), []byte(okLine+"\r\n"))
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
	if got := string(farewell()[16:]); got != "\x02\x01\x00\x11\x00\x00\x00\xc8\x00Crawl finished\x00" {
		t.Errorf("after its ID it is %q", got)
	}
}
