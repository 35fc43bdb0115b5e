package crawl_test

import (
	"compress/gzip"
	"net/netip"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

func simulate(t *testing.T, config sim.Config) *sim.Network {
	t.Helper()
	network, err := sim.Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { network.Close() })
	return network
}

// nodesForEachEngine is few in short tests: under the race detector, three
// larger crawls at once starve each other, and rightly take that for trouble.
func nodesForEachEngine() int {
	if testing.Short() {
		return 120
	}
	return 600
}

func sorted(addrs []netip.AddrPort) []netip.AddrPort {
	return slices.SortedFunc(slices.Values(addrs), netip.AddrPort.Compare)
}

// compareWithTruth checks each node against the simulator's own results.
// None may have been asked twice, but for so many controls.
func compareWithTruth(t *testing.T, got *output, network *sim.Network, full bool, controls int) {
	t.Helper()
	nodes := map[netip.AddrPort]outputNode{}
	for _, n := range got.Nodes {
		nodes[n.Addr] = n
	}
	named := map[netip.AddrPort]string{}
	asked := full || got.Summary.Transports["udp"] > 0
	for truth := range network.Truth(asked) {
		for _, leaf := range truth.LeafAgents {
			named[leaf.Addr] = leaf.Agent
		}
	}
	total, wrong := 0, 0
	for truth := range network.Truth(full) {
		total++
		n := nodes[truth.Addr]
		want := outputNode{
			Addr: truth.Addr, Agent: truth.Agent, Status: truth.Outcome.Status().String(), Reason: truth.Outcome.Reason(),
			Code: int(truth.Code), Role: truth.Role.String(), Transport: truth.Transport.String(),
			Peers: sorted(truth.Peers), Leaves: sorted(truth.Leaves),
		}
		if truth.Agent == "" && named[truth.Addr] != "" {
			want.Agent, want.AgentFrom = named[truth.Addr], "neighbour"
		}
		if truth.Role == node.RoleUnknown {
			want.Role = n.Role // hearsay, which the simulator does not model
		}
		if n.Transport == "udp" {
			want.Transport, want.Code, want.Role = "udp", 0, n.Role // a datagram has neither
		}
		if s := truth.Share; s != nil {
			want.Files.Status, want.Files.Reason, want.Files.Count = s.Outcome.Status().String(), s.Outcome.Reason(), len(s.Files)
			for _, file := range s.Files {
				want.Files.Bytes += file.Size
			}
			if s.HasPongCount {
				want.Files.PongCount = new(int(s.PongCount))
			}
		}
		if !reflect.DeepEqual(n, want) {
			if wrong++; wrong <= 5 {
				t.Errorf("got  %+v\nwant %+v", n, want)
			}
		}
	}
	if wrong > 0 || len(got.Nodes) != total || got.Summary.Discovered != total {
		t.Errorf("found %d of %d nodes, and %d differ", len(got.Nodes), total, wrong)
	}
	if repeats := network.Stats().Repeats; repeats > controls {
		t.Errorf("%d nodes were contacted again, and only %d as controls", repeats, controls)
	}
	if resets := network.Stats().Resets; resets != 0 {
		t.Errorf("%d waiting nodes were reset", resets)
	}
}

func TestCrawlEqualsTheTruth(t *testing.T) {
	for _, profile := range []sim.Profile{sim.Instant, sim.Realistic} {
		for mode, full := range map[string]bool{"minimal": false, "full": true} {
			t.Run(profile.String()+"/"+mode, func(t *testing.T) {
				eachEngineAtOnce(t, func(t *testing.T, config crawl.Config) {
					network := simulate(t, sim.Config{Profile: profile, Nodes: nodesForEachEngine(), Seed: 7, MaxDelay: 100 * time.Millisecond})
					config.Report.Full, config.Sockets = full, 400
					if profile == sim.Realistic {
						config.Timeout, config.ConnectTimeout = 5*time.Second, 2*time.Second
					}
					controls := countControls(&config)
					got := crawlFrom(t, config, network.Bootstrap())
					compareWithTruth(t, got, network, full, controls())
				})
			})
		}
	}
}

func TestFileStatisticsEqualTheTruth(t *testing.T) {
	network := simulate(t, sim.Config{Nodes: 500, Seed: 3})
	config := testConfig(crawl.Reactor{})
	config.Report.Full = true
	got, want := crawlFrom(t, config, network.Bootstrap()), decode(t, report.Replay(network.Truth(true), config.Report))
	if len(want.Summary.Files) == 0 || !slices.Equal(got.Summary.Files, want.Summary.Files) {
		t.Errorf("got %s\nwant %s", got.Summary.Files, want.Summary.Files)
	}
}

func TestTopologyOf2002IsFoundExactly(t *testing.T) {
	file, err := os.Open("../../shared/data/p2p-Gnutella04.txt.gz")
	if err != nil {
		t.Skipf("SNAP's p2p-Gnutella04 is not beside the project: %v", err)
	}
	defer file.Close()
	edges, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	network := simulate(t, sim.Config{Topology: edges})
	got := crawlFrom(t, testConfig(crawl.Reactor{}), network.Bootstrap())
	if got.Summary.Discovered != 10_876 || got.Summary.Links != 39_994 {
		t.Errorf("found %d nodes and %d links", got.Summary.Discovered, got.Summary.Links)
	}
	compareWithTruth(t, got, network, false, 0)
}

// The simulator allocates nothing for a handshake, so what more a larger crawl
// allocates is its visits'.
func TestMinimalVisitAllocatesNextToNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	allocations := func(nodes int) float64 {
		config := testConfig(crawl.Reactor{})
		config.Report.Summary, config.Seeds = true, [][]netip.AddrPort{{simulate(t, sim.Config{Nodes: nodes}).Bootstrap()}}
		return testing.AllocsPerRun(1, func() {
			if _, err := crawl.Run(t.Context(), config); err != nil {
				t.Error(err)
			}
		})
	}
	each := (allocations(6000) - allocations(1000)) / 5000
	if t.Logf("%.3f allocations a visit", each); each > 2 {
		t.Fail()
	}
}
