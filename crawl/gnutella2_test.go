package crawl_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

func TestGnutella2EqualsTheTruthOnEachEngine(t *testing.T) {
	eachEngineAtOnce(t, func(t *testing.T, config crawl.Config) {
		network := simulate(t, sim.Config{Gnutella2: true, Profile: sim.Realistic, Nodes: nodesForEachEngine(), Seed: 7, MaxDelay: 50 * time.Millisecond})
		config.Network, config.Report.Full, config.Sockets = crawl.Gnutella2, true, 400
		config.Timeout, config.ConnectTimeout = 5*time.Second, time.Second
		controls := countControls(&config)
		got := crawlFrom(t, config, network.Bootstrap())
		compareWithTruth(t, got, network, true, controls())
	})
}

func TestGnutella2EqualsTheTruthWithATenthOfDatagramsLost(t *testing.T) {
	t.Parallel()
	network := simulate(t, sim.Config{Gnutella2: true, Profile: sim.Realistic, Nodes: 3000, MaxDelay: 50 * time.Millisecond, UDPLoss: 0.1})
	config := testConfig(crawl.Reactor{})
	config.Network, config.Sockets, config.Seeds = crawl.Gnutella2, 2000, []crawl.Seed{{network.Bootstrap()}}
	config.Timeout, config.ConnectTimeout = 5*time.Second, time.Second
	record, err := crawl.Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	got, want := lines(t, record, report.CSV), lines(t, report.Replay(network.Truth(false), config.Report), report.CSV)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("got  %s\nwant %s", got[i], want[i])
		}
	}
}

func TestACrawlOfTheWrongNetworkNamesTheRightOne(t *testing.T) {
	for asked, served := range map[string]string{crawl.Gnutella: crawl.Gnutella2, crawl.Gnutella2: crawl.Gnutella} {
		network := simulate(t, sim.Config{Gnutella2: served == crawl.Gnutella2, Nodes: 1, Seed: 2})
		config := testConfig(crawl.Reactor{})
		config.Network, config.Timeout, config.Seeds = asked, 3*time.Second, []crawl.Seed{{network.Bootstrap()}}
		record, err := crawl.Run(t.Context(), config)
		if !errors.Is(err, crawl.ErrNoneCrawled) || !strings.HasSuffix(err.Error(), "Config.Network="+served) || record.Outcome(0) != node.OtherNetwork {
			t.Errorf("a crawl of %s on %s gave %v", asked, served, err)
		}
	}
}

func TestGnutella2SaysWhenUDPSeemsBlocked(t *testing.T) {
	t.Parallel()
	for loss, blocked := range map[float64]bool{0: false, 1: true} {
		network := simulate(t, sim.Config{Gnutella2: true, Nodes: 20, UDPLoss: loss})
		config := testConfig(crawl.Reactor{})
		config.Network, config.Timeout = crawl.Gnutella2, 3*time.Second
		if notes := crawlFrom(t, config, network.Bootstrap()).Summary.Notes; hasNote(notes, "UDP is not blocked") != blocked {
			t.Errorf("with a loss of %v, got the notes %q", loss, notes)
		}
	}
}
