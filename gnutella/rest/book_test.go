package rest

import (
	"bytes"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

const gtk = "gtk-gnutella/1.2.3"

// user has a clock and a state of their own. No test here opens a socket.
type user struct {
	*testing.T
	now  time.Time
	path string
}

func newUser(t *testing.T) *user {
	dir := t.TempDir()
	t.Setenv("XDG_STATE_HOME", dir)
	return &user{t, time.Unix(1_700_000_000, 0), filepath.Join(dir, "netcrawl", "rests")}
}

func (u *user) run(network string) *Book {
	b := New(Config{Network: network, Now: func() time.Time { return u.now }})
	u.Cleanup(b.Close)
	return b
}

func addrOf(i int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)}), 6346)
}

func TestWhoRests(t *testing.T) {
	u := newUser(t)
	for i, c := range []struct {
		network, agent string
		outcome        node.Outcome
		want           time.Duration
	}{
		{"gnutella", gtk, node.Crawled, Crawl},
		{"gnutella", gtk, node.Busy, Crawl},
		{"gnutella", "LimeWire/5.6.2", node.Crawled, 0},
		{"gnutella", "LimeWire/5.6.2", node.RateLimited, Crawl},
		{"gnutella", "", node.Timeout, Crawl},
		{"gnutella", "", node.Interrupted, Crawl},
		{"gnutella", "", node.Refused, 0},
		{"gnutella", "", node.ConnectTimeout, 0},
		{"gnutella2", "Go2CDaemon 0.0.00.11", node.Crawled, hubCrawl},
		{"gnutella2", gtk, node.Busy, Crawl},
		{"gnutella2", "Shareaza 2.7", node.Crawled, 0},
		{"peers", gtk, node.Crawled, 0},
	} {
		first := u.run(c.network)
		first.Begin(addrOf(i))
		first.End(&node.Result{Addr: addrOf(i), Agent: c.agent, Outcome: c.outcome})
		if got := u.run(c.network).Begin(addrOf(i)); got < c.want || got > c.want+time.Second {
			t.Errorf("%+v: it rests for %v", c, got)
		}
	}
}

func TestRestsHoldWhenARunIsKilled(t *testing.T) {
	u, addr := newUser(t), addrOf(1)
	killed, next := u.run("gnutella"), u.run("gnutella")
	killed.Begin(addr)
	killed.Browsing(&node.Result{Addr: addr, Agent: gtk, Outcome: node.Crawled})
	if next.Begin(addr) < Crawl {
		t.Error("a visit with no result gave no rest")
	}
	u.now = u.now.Add(Crawl + time.Second)
	if next.Begin(addr) > 0 || next.MayBrowse(addr) {
		t.Error("after 5 minutes, the node should be crawled and not browsed")
	}
	next.End(&node.Result{Addr: addr, Agent: gtk, Outcome: node.Crawled, Share: &node.Share{Outcome: node.BrowseResting}})
	u.now = u.now.Add(Browse - Crawl)
	if !next.MayBrowse(addr) {
		t.Error("a browse that was left out put off the next")
	}
}

func TestRunsAtOnceNeverBothVisit(t *testing.T) {
	const nodes = 500
	u := newUser(t)
	var visits atomic.Int64
	var running sync.WaitGroup
	for range 2 {
		b := u.run("gnutella")
		running.Go(func() {
			for i := range nodes {
				if b.Begin(addrOf(i)) == 0 {
					visits.Add(1)
				}
			}
		})
	}
	if running.Wait(); visits.Load() != nodes {
		t.Errorf("%d nodes had %d visits", nodes, visits.Load())
	}
}

func TestControlsOfAllRunsShareOneAllowance(t *testing.T) {
	u, addr := newUser(t), addrOf(1)
	a, b := u.run("gnutella"), u.run("gnutella")
	a.End(&node.Result{Addr: addr, Agent: gtk, Outcome: node.Crawled})
	if !a.Control(addr) || b.Control(addr) {
		t.Error("of two controls at once, only the first should be made")
	}
	u.now = u.now.Add(time.Hour)
	if !a.Control(addr) || b.Begin(addr) < Crawl {
		t.Error("a late control should be made, and begin a rest")
	}
}

func TestFileIsPrivateAndForgets(t *testing.T) {
	u := newUser(t)
	b := u.run("gnutella")
	b.Begin(netip.MustParseAddrPort("127.0.0.1:1"))
	if _, err := os.Stat(u.path); err == nil {
		t.Error("loopback was remembered")
	}
	b.Begin(addrOf(1))
	u.now = u.now.Add(Crawl + time.Second)
	b.Close()
	info, err := os.Stat(u.path)
	if err != nil || info.Mode() != 0o600 {
		t.Fatal(info, err)
	}
	if data, _ := os.ReadFile(u.path); len(bytes.Trim(data, "\x00")) > 0 {
		t.Error("a rest that is over is still in the file")
	}
}

func TestFullOrDamagedFileStillWorksAndDoesNotGrow(t *testing.T) {
	u := newUser(t)
	u.run("gnutella").Begin(addrOf(0))
	noise := make([]byte, buckets*bucketSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	if err := os.WriteFile(u.path, noise, 0o600); err != nil {
		t.Fatal(err)
	}
	b := u.run("gnutella")
	for i := range 1000 {
		if b.Begin(addrOf(i)) > 0 || b.Begin(addrOf(i)) == 0 {
			t.Fatalf("%v should rest only after its visit", addrOf(i))
		}
	}
	if info, _ := os.Stat(u.path); info.Size() != int64(len(noise)) {
		t.Errorf("the file has %d bytes", info.Size())
	}
}

func TestClockThatIsSetBackMakesNoLongRest(t *testing.T) {
	u := newUser(t)
	b := u.run("gnutella")
	b.Begin(addrOf(1))
	u.now = u.now.Add(-24 * time.Hour)
	if wait := b.Begin(addrOf(1)); wait > 0 {
		t.Errorf("it rests for %v", wait)
	}
}
