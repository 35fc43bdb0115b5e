package crawl_test

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/frontier"
)

func TestTrickleEndsAtTheTimeoutOrTheSizeLimit(t *testing.T) {
	eachEngineAtOnce(t, func(t *testing.T, config crawl.Config) {
		o := newOverlay(t, func(c call) {
			c.send("GNUTELLA/0.6 200 OK\r\nX-Endless: ")
			for c.node == 1 && c.send("x") {
				time.Sleep(200 * time.Millisecond)
			}
			for c.node == 2 && c.send(strings.Repeat("x", 4096)) {
				continue
			}
		})
		config.Timeout = time.Second
		got := crawlFrom(t, config, o.addr(1), o.addr(2))
		for node, want := range map[int]string{1: "protocol_error timeout", 2: "protocol_error too_large"} {
			if outcome := got.node(t, o.addr(node)).outcome(); outcome != want {
				t.Errorf("node %d is %s, want %s", node, outcome, want)
			}
		}
	})
}

func TestWholeReplySurvivesTheCloseBehindIt(t *testing.T) {
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		const cuts = 60 // more than the reply's length
		o := newOverlay(t, func(c call) {
			reply := c.reply()
			cut := min(c.node/2, len(reply))
			c.send(reply[:cut])
			time.Sleep(5 * time.Millisecond)
			c.send(reply[cut:])
			if c.node%2 == 1 {
				_ = c.SetLinger(0)
			}
		})
		crawlFrom(t, config, o.addrs(0, 2*cuts)...).expect(t, "crawled", 2*cuts)
	})
}

func TestDeadNodesDoNotHoldUpLiveOnes(t *testing.T) {
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		const silent, live = 1000, 10
		var stalled, mostStalled atomic.Int32
		o := newOverlay(t, func(c call) {
			if c.node >= silent {
				c.list()
				return
			}
			if stalled.Add(1) == silent {
				mostStalled.Store(silent)
			}
			c.stall()
			stalled.Add(-1)
		})
		config.Sockets, config.Timeout = 2000, 2*time.Second
		got := crawlFrom(t, config, o.addrs(0, silent+live)...)
		got.expect(t, "crawled", live)
		got.expect(t, "protocol_error", silent)
		if mostStalled.Load() != silent {
			t.Error("the silent nodes did not all share one timeout")
		}
	})
}

func openDescriptors(t *testing.T) int {
	t.Helper()
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Fatal(err)
	}
	return len(entries)
}

// TestMain checks for goroutines.
func TestStoppingAmidConnectsLeavesNothingBehind(t *testing.T) {
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		rounds := 200
		if config.Engine != (crawl.Reactor{}) {
			rounds = 10 // each starts 500 workers
		}
		before := openDescriptors(t)
		network := simulate(t, sim.Config{Nodes: 500, Seed: 1})
		var seeds []netip.AddrPort
		for truth := range network.Truth(false) {
			seeds = append(seeds, truth.Addr)
		}
		config.Sockets = 500
		for round := range rounds {
			config.Report.Full = round%4 == 3
			ctx, cancel := context.WithCancel(t.Context())
			timer := time.AfterFunc(time.Duration(round%20)*500*time.Microsecond, cancel)
			got := crawlUntil(ctx, t, config, seeds...)
			timer.Stop()
			cancel()
			if classes := got.Summary.Classes; classes["crawled"].Count+classes["untried"].Count != len(seeds) {
				t.Fatalf("stopping was blamed on nodes: %v", classes)
			}
		}
		network.Close()
		if after := openDescriptors(t); after > before {
			t.Errorf("%d descriptors are open, and %d were before", after, before)
		}
	})
}

func TestReusedDescriptorNeverMixesTwoNodes(t *testing.T) {
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		const timeout = 60 * time.Millisecond
		o := newOverlay(t, func(c call) {
			time.Sleep(timeout * time.Duration(50+c.node%60) / 100)
			c.list()
		})
		config.Sockets, config.Timeout = 100, timeout
		got := crawlFrom(t, config, o.addrs(0, 1000)...)
		for i, n := range got.Nodes {
			if n.Status == "crawled" && n.Agent != fmt.Sprint("node/", i) || n.Status != "crawled" && n.Agent != "" {
				t.Errorf("%v (%s) has the agent %q", n.Addr, n.outcome(), n.Agent)
			}
		}
		if got.Summary.Answered == 0 || got.Summary.Answered == 1000 {
			t.Errorf("%d nodes answered, so none raced its deadline", got.Summary.Answered)
		}
	})
}

func TestInventedAddressesAreBoundedAndCountedApart(t *testing.T) {
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		o := newOverlay(t, func(c call) {
			invented := []netip.AddrPort{netip.MustParseAddrPort("127.3.0.1:0"), c.addr(0)}
			for i := range 2500 {
				addr := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 3, byte(i >> 8), byte(i)}), 1)
				invented = append(invented, addr, addr)
			}
			c.list(invented...)
		})
		config.Policy.Deny(frontier.Range{Prefix: netip.MustParsePrefix("127.3.0.0/16")})
		got := crawlFrom(t, config, o.addr(0))
		got.expect(t, "untried", 1000)
		if s := got.Summary; s.Discovered != 1001 || s.Answered != 1 || !slices.Contains(s.Notes, "Excluded 1,000 nodes by Rules.Deny, which wins over Rules.Allow.") {
			t.Errorf("discovered %d, answered %d, notes %q", s.Discovered, s.Answered, s.Notes)
		}
	})
}

func TestRunDoesNotEndWithWorkLeft(t *testing.T) {
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		const chain, branches, twigs = 50, 4, 600
		o := newOverlay(t, func(c call) {
			switch branch := c.node - chain - 1; {
			case c.node < chain:
				c.list(c.addr(c.node + 1))
			case c.node == chain:
				c.list(c.addrs(chain+1, branches)...)
			case branch < branches:
				c.list(c.addrs(100+branch*twigs, twigs)...)
			default:
				c.list(c.addr(0))
			}
		})
		config.Sockets = 16
		got := crawlFrom(t, config, o.addr(0))
		got.expect(t, "crawled", chain+1+branches+branches*twigs)
		if got.Summary.Ended != "finished" || o.contactsOf(0) != 1 {
			t.Errorf("ended as %s, with %d contacts to the bootstrap", got.Summary.Ended, o.contactsOf(0))
		}
	})
}

func TestTimeLimitBlamesNoNode(t *testing.T) {
	eachEngineAtOnce(t, func(t *testing.T, config crawl.Config) {
		o := newOverlay(t, func(c call) {
			if c.node == 0 {
				c.list(c.addrs(1, 10)...)
			}
			c.stall()
		})
		config.Sockets, config.Time = 4, time.Second
		got := crawlFrom(t, config, o.addr(0))
		outcomes := map[string]int{}
		for _, n := range got.Nodes {
			outcomes[n.outcome()]++
		}
		if want := "map[crawled:1 untried interrupted:4 untried queued:6]"; fmt.Sprint(outcomes) != want || got.Summary.Limit != "time" {
			t.Errorf("got %v with limit %q, want %s", outcomes, got.Summary.Limit, want)
		}
	})
}

func TestNodeIsContactedOnceHoweverItIsSpelt(t *testing.T) {
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		o := newOverlay(t, func(c call) {
			c.send(fmt.Sprintf("GNUTELLA/0.6 200 OK\r\nPeers: [::ffff:127.2.0.1]:%[1]d, [::FFFF:7f02:2]:%[1]d, 127.2.0.2:0%[1]d\r\n\r\n", c.port))
		})
		// As a name with three addresses gives them: nothing listens on the first.
		config.Seeds = [][]netip.AddrPort{{netip.AddrPortFrom(o.addr(9).Addr(), 1), o.addr(1), o.addr(3)}}
		got := crawlFrom(t, config)
		got.expect(t, "crawled", 2)
		if got.Summary.Discovered != 2 || o.contactsOf(1) != 1 || o.contactsOf(2) != 1 {
			t.Errorf("found %+v after contacts %v", got.Nodes, o.contacts)
		}
	})
}

func TestIPv6NodeIsCrawled(t *testing.T) {
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		listener, err := net.Listen("tcp", "[::1]:0")
		if err != nil {
			t.Skipf("this host has no IPv6: %v", err)
		}
		defer listener.Close()
		six := netip.MustParseAddrPort(listener.Addr().String())
		o := newOverlay(t, func(c call) { c.send("GNUTELLA/0.6 200 OK\r\nLeaves: " + six.String() + "\r\n\r\n") })
		go func() {
			if conn, err := listener.Accept(); err == nil {
				defer conn.Close()
				c := call{TCPConn: conn.(*net.TCPConn), node: 6}
				_, _ = c.Read(make([]byte, 1024))
				c.list()
			}
		}()
		if n := crawlFrom(t, config, o.addr(0)).node(t, six); n.Agent != "node/6" {
			t.Errorf("got %+v", n)
		}
	})
}

func TestRateLimitIsNeverExceededAndIsNamed(t *testing.T) {
	eachEngineAtOnce(t, func(t *testing.T, config crawl.Config) {
		o := newOverlay(t, func(c call) { c.list() })
		config.Rate = 40
		got := crawlFrom(t, config, o.addrs(0, 21)...)
		got.expect(t, "crawled", 21)
		if got.Summary.Seconds < 0.499 || got.Summary.Limit != "rate" {
			t.Errorf("21 connections at 40 a second took %v s, with limit %q", got.Summary.Seconds, got.Summary.Limit)
		}
	})
}
