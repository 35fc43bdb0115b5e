package engine

import (
	"encoding/binary"
	"io"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/node"
)

// untroubled is a crawl with a sound path and no backlog.
type untroubled struct{ Path }

func (untroubled) Waiting(node.Limit, int) {}
func (untroubled) Backlog() node.Limit     { return "" }

func (untroubled) Grace(netip.AddrPort, time.Time, time.Time, time.Time) (time.Duration, bool) {
	return 0, true
}

func browsing(timeout time.Duration) *Visit {
	plan := &Plan{Path: untroubled{}, Crawler: gnutella.NewCrawler("test/1", true), Timeout: timeout}
	v := plan.Visit(netip.AddrPort{}, &node.Result{Outcome: node.Crawled}, time.Now())
	v.Advance(time.Now())
	return &v
}

// longList returns a reply whose files take about 500 KiB.
func longList() io.Reader {
	result := "\x00\x00\x00\x00\x07\x00\x00\x00" + strings.Repeat("n", 1000) + "\x00\x00"
	payload := string([]byte{100, 10: 0}) + strings.Repeat(result, 100) + strings.Repeat("i", 16)
	header := binary.LittleEndian.AppendUint32([]byte{16: 0x81, 18: 0}, uint32(len(payload)))
	return strings.NewReader("HTTP/1.1 200 OK\r\nContent-Type: application/x-gnutella-packets\r\n\r\n" + strings.Repeat(string(header)+payload, 5))
}

func TestListWaitsForMemoryWithItsClockStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budgets := NewBudgets(t.Context(), untroubled{})
		budgets.lists.limit = 100 << 10
		first, second := browsing(time.Second), browsing(time.Second)
		first.DecodeWithin(budgets, longList())
		time.AfterFunc(time.Hour, func() { first.Interrupt(time.Now()) })
		second.DecodeWithin(budgets, longList())
		second.Interrupt(time.Now())
		r := second.Result()
		if r.Share.Outcome != node.ListWhole || len(r.Share.Files) != 500 || r.Excused != time.Hour || budgets.lists.held != 0 {
			t.Errorf("%v with %d files, after %v; %d bytes are still held", r.Share.Outcome, len(r.Share.Files), r.Excused, budgets.lists.held)
		}
	})
}

func TestListThatIsReadAgainIsCountedAgain(t *testing.T) {
	budgets := NewBudgets(t.Context(), untroubled{})
	first := browsing(time.Minute)
	first.DecodeWithin(budgets, longList())
	held := budgets.lists.held
	first.Interrupt(time.Now())

	spoiled := *first.Result()
	spoiled.Share = &node.Share{Outcome: node.ListInterrupted}
	again := first.plan.Visit(spoiled.Addr, &spoiled, time.Now())
	again.Advance(time.Now())
	again.DecodeWithin(budgets, longList())
	if held == 0 || budgets.lists.held != held {
		t.Errorf("the list held %d bytes at first, and %d when read again", held, budgets.lists.held)
	}
}

func TestTimeGainedByWaitingLastsWhileTheNodeSends(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := browsing(time.Minute)
		patience := time.Until(v.Deadline)
		lull := patience / lullsInPatience
		expect := func(when string, left time.Duration) {
			if got := time.Until(v.Due()); got != left {
				t.Errorf("%s: %v is left, want %v", when, got, left)
			}
		}
		time.Sleep(time.Second)
		v.Waited(time.Second)
		expect("after a short wait", patience-time.Second)
		time.Sleep(time.Hour)
		v.Waited(time.Hour)
		expect("after a long wait", lull)
		time.Sleep(time.Second)
		v.Heard(1)
		expect("after a trickle", lull-time.Second)
		v.Heard(lullBytes)
		expect("after a real amount", lull)
		time.Sleep(patience - 2*time.Second)
		v.Heard(lullBytes)
		expect("near the end of its own time", time.Second)
	})
}
