package monitor

import (
	"context"
	"math"
	"net/netip"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
)

// A leaf none of whose parents gives a list is in no crawl. With churn, that is about one in eleven.
func TestPresentAndUnlistedAreTheServentsThatAreUp(t *testing.T) {
	if testing.Short() {
		t.Skip("its crawls wait for timeouts")
	}
	t.Parallel()
	network := serveNetwork(t, sim.Config{Nodes: 4000, Seed: 1, Profile: sim.Realistic, MaxDelay: 200 * time.Millisecond, Churn: 10 * time.Minute})
	path, config := filepath.Join(t.TempDir(), "present.db"), quick(network.Bootstrap())
	config.Every, config.Probe, config.Crawl.Timeout, config.Crawl.Sockets = time.Hour, time.Hour, 3*time.Second, 4000
	must(t, watchUntil(t, path, config, func(r Reading) bool { return r.Rounds > 0 }))
	round, f := config.Meter.Read().LastRound, readReport(t, path)
	var up roster.ByRole
	isUp, isListed := map[netip.AddrPort]bool{}, map[netip.AddrPort]bool{}
	for s := range network.History(time.Now()) {
		if !s.UpAt(round.Started.UTC()) {
			continue
		}
		up[s.Role]++
		isUp[s.Addr] = true
		for _, neighbour := range s.Neighbours {
			isListed[neighbour] = isListed[neighbour] || s.Lists
		}
	}
	listed := 0
	for addr := range isUp {
		if isListed[addr] {
			listed++
		}
	}
	t.Logf("by role, %v are up, %v present and %v answer; %d are listed, and %d are thought not to be", up, round.Present, round.Answering, listed, round.Unlisted)
	off := func(got, want int) float64 { return math.Abs(float64(got)/float64(want) - 1) }
	if off(f.Summary.Present, listed) > 0.05 || off(round.Present[node.Ultrapeer], up[node.Ultrapeer]) > 0.05 || off(f.Summary.Present+f.Summary.Unlisted, up.Sum()) > 0.05 {
		t.Error("that is too far off")
	}
}

func TestADualStackServentCountsOnce(t *testing.T) {
	network := serveNetwork(t, sim.Config{Nodes: 40, Seed: 1, DualStack: 10})
	path, config := filepath.Join(t.TempDir(), "twins.db"), quick(network.Bootstrap())
	must(t, watchUntil(t, path, config, func(r Reading) bool { return r.Rounds > 1 }))
	r, kinds := config.Meter.Read(), 0
	for kind, n := range r.Kinds {
		if kind.Role == node.Ultrapeer && kind.Vendor != "" {
			kinds += n
		}
	}
	if r.Live != 40 || r.Ups != 40 || kinds != 40 || r.LastRound.Present.Sum() != 40 || r.LastRound.Answering.Sum() != 40 {
		t.Errorf("%+v", r)
	}
	readReport(t, path).expectOneSessionEach(t, 40)
}

func TestAPortThatChangedHandsEndsItsSession(t *testing.T) {
	for name, reply := range map[string]string{"a web server": "HTTP/1.1 400 Bad Request\r\n\r\n", "a forwarder that hangs up": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			network := serveNetwork(t, sim.Config{Nodes: 20, Seed: 1})
			var sold atomic.Bool
			seed, _ := answerer(t, func() string {
				if sold.Load() {
					return reply
				}
				return "GNUTELLA/0.6 200 OK\r\nPeers: " + network.Bootstrap().String() + "\r\n\r\n"
			})
			path, rounds := filepath.Join(t.TempDir(), "sold.db"), 0
			must(t, watchUntil(t, path, quick(seed),
				func(r Reading) bool { return r.Live == 21 && sold.CompareAndSwap(false, true) },
				func(r Reading) bool { rounds = r.Rounds; return r.Downs > 0 },
				func(r Reading) bool { return r.Rounds > rounds+3 }))
			f := readReport(t, path)
			if sessions := f.Nodes[0].Sessions; len(sessions) != 1 || sessions[0].EndedBy != roster.Left {
				t.Errorf("its sessions are %+v", sessions)
			}
			f.Nodes = f.Nodes[1:]
			f.expectOneSessionEach(t, 20)
		})
	}
}

// The node behind the seed gives no start time, so only the crawls can tell whether it arrived.
func TestACrawlThatMissedNodesMakesNoArrivals(t *testing.T) {
	const lonely = "GNUTELLA/0.6 200 OK\r\nPeers: \r\n\r\n"
	for name, first := range map[string]string{
		"refused as too frequent": "GNUTELLA/0.6 429 Banned for 5m 0s\r\n\r\n",
		"busy":                    "GNUTELLA/0.6 503 Full\r\n\r\n",
		"no list":                 lonely,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hidden, _ := answerer(t, func() string { return lonely })
			var open atomic.Bool
			seed, _ := answerer(t, func() string {
				if open.Load() {
					return "GNUTELLA/0.6 200 OK\r\nPeers: " + hidden.String() + "\r\n\r\n"
				}
				return first
			})
			path := filepath.Join(t.TempDir(), "missed.db")
			must(t, watchUntil(t, path, quick(seed),
				func(r Reading) bool { return r.Rounds > 1 && open.CompareAndSwap(false, true) },
				func(r Reading) bool { return r.Live == 2 }))
			if s := readReport(t, path).Summary; s.Arrivals != 0 || s.Measured != 0 {
				t.Errorf("%+v", s)
			}
		})
	}
}

func TestANewNeighbourIsAnArrivalUnlessItIsOlderThanTheHistory(t *testing.T) {
	old, _ := servent(t, func() string { return "X-Live-Since: Fri, 10 May 2019 11:48:56 +0000" })
	young, _ := servent(t, func() string { return "Peers: " })
	steady, _ := servent(t, func() string { return "Peers: " })
	var joined atomic.Bool
	seed, _ := servent(t, func() string {
		if joined.Load() {
			return "Peers: " + steady.String() + "," + old.String() + "," + young.String()
		}
		return "Peers: " + steady.String()
	})
	path := filepath.Join(t.TempDir(), "old.db")
	must(t, watchUntil(t, path, quick(seed),
		func(r Reading) bool { return r.Rounds > 2 && joined.CompareAndSwap(false, true) },
		func(r Reading) bool { return r.Live == 4 }))
	if s := readReport(t, path).Summary; s.Measured != 1 || s.Arrivals > 1 {
		t.Errorf("%+v", s)
	}
}

func TestANameThatMovesIsFollowedWhileOtherNodesAnswer(t *testing.T) {
	network := serveNetwork(t, sim.Config{Nodes: 20, Seed: 1})
	seed, _ := servent(t, func() string { return "Peers: " })
	path, config := filepath.Join(t.TempDir(), "moved.db"), quick(seed)
	config.Reseed = func(context.Context, *frontier.Policy, bool) []crawl.Seed {
		return []crawl.Seed{[]netip.AddrPort{network.Bootstrap()}}
	}
	must(t, watchUntil(t, path, config, func(r Reading) bool { return r.Live == 21 }))
	if s := readReport(t, path).Summary; s.Arrivals != 0 {
		t.Errorf("%+v", s)
	}
}
