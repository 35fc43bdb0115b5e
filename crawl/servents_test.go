package crawl_test

import (
	"bytes"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// dualStackTruth skips the test on a host without IPv6.
func dualStackTruth(t *testing.T, network *sim.Network, options report.Options) *report.Crawl {
	t.Helper()
	truth := report.Replay(network.Truth(options.Full), options)
	listening := 0
	for four, six := range network.DualStack() {
		truth.Join(four, six)
		listening++
	}
	if listening == 0 {
		t.Skip("this host has no IPv6")
	}
	if s := truth.Summary(); s.Servents == s.Discovered {
		t.Fatal("no servent is known by both of its addresses")
	}
	return truth
}

func lines(t *testing.T, record *report.Crawl, format report.Format) []string {
	t.Helper()
	var b bytes.Buffer
	if err := record.Write(&b, format); err != nil {
		t.Fatal(err)
	}
	return strings.Split(b.String(), "\n")
}

// expectServents compares the nodes, the figures that count servents, and what the nodes were asked.
func expectServents(t *testing.T, got, truth *report.Crawl, network *sim.Network, controls int) {
	t.Helper()
	figures := func(s *report.Summary) string {
		text := fmt.Sprint(s.Discovered, s.Servents, s.Ultrapeers, s.Leaves, s.Agents)
		if s.Files != nil {
			text += fmt.Sprint(s.Files.Nodes, s.Files.Count, s.Files.Pongs)
		}
		return text
	}
	if have, want := figures(got.Summary()), figures(truth.Summary()); have != want {
		t.Errorf("got  %s\nwant %s", have, want)
	}
	if got.Summary().Links != nil {
		have, want := lines(t, got, report.CSV), lines(t, truth, report.CSV)
		for i := range min(len(have), len(want)) {
			if have[i] != want[i] {
				t.Fatalf("got  %s\nwant %s", have[i], want[i])
			}
		}
	}
	if stats := network.Stats(); stats.Repeats > controls {
		t.Errorf("a servent was browsed twice, or an address greeted twice: %+v", stats)
	}
}

func TestDualStackServentsAreCountedAndBrowsedOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	for mode, full := range map[string]bool{"minimal": false, "full": true} {
		t.Run(mode, func(t *testing.T) {
			eachEngineAtOnce(t, func(t *testing.T, config crawl.Config) {
				network := simulate(t, sim.Config{Profile: sim.Realistic, Nodes: 600, Seed: 7, MaxDelay: 50 * time.Millisecond, DualStack: 30, Shareaza: true})
				config.Report.Full, config.Sockets = full, 400
				config.Timeout, config.ConnectTimeout = 10*time.Second, 2*time.Second
				truth := dualStackTruth(t, network, config.Report)
				path := filepath.Join(t.TempDir(), "crawl.db")
				controls := countControls(&config)
				got := runStored(t.Context(), t, path, false, config, network.Bootstrap())
				expectServents(t, got, truth, network, controls())
				expectSameReports(t, got, path, config.Report)
			})
		})
	}
}

func TestTwinIsFoundAcrossRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	t.Parallel()
	for _, first := range []string{"127.0.0.0/8", "::1/128"} {
		for _, summary := range []bool{false, true} {
			network := simulate(t, sim.Config{Nodes: 100, DualStack: 10})
			config, path := testConfig(crawl.Reactor{}), filepath.Join(t.TempDir(), "crawl.db")
			config.Report = report.Options{Full: true, FileNames: !summary, Summary: summary}
			truth := dualStackTruth(t, network, config.Report)
			var seeds []netip.AddrPort
			for four, six := range network.DualStack() {
				seeds = append(seeds, four, six)
				truth.Join(four, six)
			}
			seeds = slices.DeleteFunc(seeds, func(addr netip.AddrPort) bool {
				_, known := truth.Index().Lookup(addr)
				return !known
			})
			partly := config
			partly.Report.FileNames, partly.KeepFiles = false, true
			partly.Policy = frontier.NewPolicy()
			partly.Policy.Allow(frontier.Range{Prefix: netip.MustParsePrefix(first)})
			runStored(t.Context(), t, path, false, partly, seeds...)
			got := runStored(t.Context(), t, path, true, config)
			expectServents(t, got, truth, network, 0)
			names := func(record *report.Crawl) int {
				return strings.Count(strings.Join(slices.DeleteFunc(lines(t, record, report.JSON), func(line string) bool {
					return !strings.HasPrefix(line, `{"addr"`)
				}), ""), `"name"`)
			}
			if have, want := names(got), names(truth); have != want {
				t.Errorf("%d files are named, want %d", have, want)
			}
		}
	}
}

func TestServentBehindABootstrapNameIsBrowsedOnce(t *testing.T) {
	network := simulate(t, sim.Config{Nodes: 100, DualStack: 10})
	config := testConfig(crawl.Reactor{})
	config.Report.Full = true
	truth := dualStackTruth(t, network, config.Report)
	for four, six := range network.DualStack() {
		if _, known := truth.Index().Lookup(six); known {
			config.Seeds = append(config.Seeds, crawl.Seed{four, network.Bootstrap()}, crawl.Seed{six})
		}
	}
	got, err := crawl.Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	expectServents(t, got, truth, network, 0)
}

// A cluster's workers browse whatever they greet, as this engine does.
func TestSecondShareOfAServentIsDropped(t *testing.T) {
	config := testConfig(crawl.Reactor{})
	config.Report.Full, config.Seeds = true, seeds("[::1]:1", "127.0.0.1:2")
	got, _ := pretend(t, config, func(addr netip.AddrPort, _ time.Duration) node.Result {
		if addr.Port() == 3 {
			return node.Result{Outcome: node.Refused}
		}
		share := &node.Share{Files: []node.File{{Name: "a", Size: 1, SHA1: node.SHA1{1}}}}
		return node.Result{Outcome: node.Crawled, Agent: "a", LiveSince: 1, Peers: seeds("127.0.0.1:3")[0], Share: share}
	})
	if got.Nodes[0].Files.Count != 1 || got.Nodes[2].Files.Status != "" || got.Summary.Links != 1 || !bytes.Contains(got.Summary.Files, []byte(`"most_replicated": []`)) {
		t.Errorf("got %+v and %s", got.Nodes, got.Summary.Files)
	}
}

func TestPairsWithoutAPongAreJoinedAtTheEndAndStored(t *testing.T) {
	network := simulate(t, sim.Config{Nodes: 100, DualStack: 10})
	config, path := testConfig(crawl.Reactor{}), filepath.Join(t.TempDir(), "crawl.db")
	config.SkipPings = true
	truth := dualStackTruth(t, network, config.Report)
	got := runStored(t.Context(), t, path, false, config, network.Bootstrap())
	expectServents(t, got, truth, network, 0)
	expectSameReports(t, got, path, config.Report)
}
