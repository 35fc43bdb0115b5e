package monitor

import (
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// contacts counts the crawls and checks that a simulated network has had. A check connects only after a ping.
func contacts(network *sim.Network) int {
	s := network.Stats()
	return s.Handshakes + s.Pings
}

func TestARangeDeniedDuringARunIsNeverContactedAgain(t *testing.T) {
	const nodes = 20
	for name, every := range map[string]time.Duration{"before a crawl": 300 * time.Millisecond, "on request": time.Hour} {
		t.Run(name, func(t *testing.T) {
			network := serveNetwork(t, sim.Config{Nodes: nodes, Seed: 1})
			seed, _ := servent(t, func() string { return "Peers: " + network.Bootstrap().String() })
			var denying atomic.Bool
			requests := make(chan os.Signal, 1)
			path, config := filepath.Join(t.TempDir(), "denied.db"), quick(seed)
			config.Every, config.Reread = every, requests
			config.Denials = func() []frontier.Range {
				if denying.Load() {
					return []frontier.Range{{Prefix: netip.MustParsePrefix("127.1.0.0/16")}}
				}
				return nil
			}
			var pings int64
			var before int
			checked := func(r Reading) bool { // the seed, a few more times
				if r.Pings < pings+3 {
					return false
				}
				pings = r.Pings
				return true
			}
			must(t, watchUntil(t, path, config,
				func(r Reading) bool { return r.Live == nodes+1 && r.Rounds > 0 && r.Pings > nodes },
				func(Reading) bool {
					denying.Store(true)
					if every == time.Hour {
						requests <- syscall.SIGHUP
					}
					return true
				},
				func(r Reading) bool { pings = r.Pings; return r.Live == 1 },
				checked, // by when all that was on its way has arrived
				func(Reading) bool { before = contacts(network); return true },
				checked, checked))
			if r := config.Meter.Read(); contacts(network) != before || r.Downs != 0 {
				t.Errorf("%d more contacts, and %d departures", contacts(network)-before, r.Downs)
			}
			for _, n := range readReport(t, path).Nodes {
				if n.Addr != seed && (len(n.Sessions) != 1 || n.Sessions[0].EndedBy != roster.Excluded) {
					t.Errorf("a denied node has %+v", n)
				}
			}
			if kept, err := history.ReadPolicy(path); err != nil || len(kept.Deny) != 1 || kept.DenialsLost {
				t.Errorf("the file keeps %+v, %v", kept, err)
			}
		})
	}
}

func TestANewDenialEndsTheCrawlThatIsUnderWay(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.2:0")
	must(t, err)
	defer silent.Close()
	seed, _ := servent(t, func() string { return "Peers: " + silent.Addr().String() })
	var denying atomic.Bool
	requests := make(chan os.Signal, 1)
	config := quick(seed)
	config.Every, config.Crawl.Timeout, config.Reread = time.Hour, time.Hour, requests
	config.Denials = func() []frontier.Range {
		if denying.Load() {
			return []frontier.Range{{Prefix: netip.MustParsePrefix("127.0.0.2/32")}}
		}
		return nil
	}
	must(t, watchUntil(t, filepath.Join(t.TempDir(), "cut.db"), config,
		func(r Reading) bool { return r.Live == 1 && r.Crawling },
		func(Reading) bool {
			denying.Store(true)
			requests <- syscall.SIGHUP
			return true
		},
		func(r Reading) bool { return r.Rounds == 1 && r.Live == 1 }))
}
