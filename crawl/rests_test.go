package crawl_test

import (
	"bytes"
	"context"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// restClock stands still, except that it skips a crawl's wait for its resting nodes.
type restClock struct {
	crawl.OnResult
	passed atomic.Int64
}

func (c *restClock) now() time.Time { return time.Unix(1_700_000_000, c.passed.Load()) }

func (c *restClock) Observe(u *report.Update) error {
	if u.Resting > 0 && u.Active == 0 {
		c.passed.Add(int64(102 * time.Second))
	}
	return nil
}

// limitedNetwork returns a crawl of a network that enforces gtk-gnutella's limits, by a user with no past.
func limitedNetwork(t *testing.T) (crawl.Config, *sim.Network, *restClock) {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	clock := new(restClock)
	network := simulate(t, sim.Config{Nodes: 60, Limits: sim.NewLimits(clock.now)})
	config := testConfig(crawl.Reactor{})
	config.Observers = []crawl.Observer{clock}
	config.Seeds = []crawl.Seed{{network.Bootstrap()}}
	config.RestBy(clock.now)
	return config, network, clock
}

func TestCrawlsInARowEarnNoRefusal(t *testing.T) {
	config, network, clock := limitedNetwork(t)
	run := func(full bool, browsed, leftOut int) {
		t.Helper()
		config.Report.Full = full
		record, err := crawl.Run(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		shares := map[node.ShareOutcome]int{}
		for share := range record.Shares() {
			shares[share.Outcome]++
		}
		if crawled := record.Counts()[node.Crawled]; crawled != 60 || shares[node.ListWhole]+shares[node.BrowseDisabled] != browsed || shares[node.BrowseResting] != leftOut {
			t.Fatalf("%d nodes of 60 were crawled, with the shares %v", crawled, shares)
		}
		if said := strings.Contains(strings.Join(lines(t, record, report.Text), ""), "Left out: the files of 60 nodes"); said != (leftOut > 0) {
			t.Errorf("the report tells of files left out: %v", said)
		}
		if stats := network.Stats(); stats.Refusals+stats.Bans > 0 {
			t.Fatalf("at %v: %+v", time.Duration(clock.passed.Load()), stats)
		}
	}
	for range 5 {
		run(false, 0, 0)
	}
	run(true, 60, 0)
	run(true, 0, 60)
	run(true, 0, 60)
	clock.passed.Add(int64(time.Hour))
	run(true, 60, 0)

	config.NoRest, config.Report.Full = true, false
	if crawlFrom(t, config); network.Stats().Refusals == 0 {
		t.Error("with NoRest nothing was refused, so the limits are not in force")
	}
}

func TestOthersGoAheadOfARestingNode(t *testing.T) {
	config, network, clock := limitedNetwork(t)
	first := config
	first.MaxNodes = 1
	crawlFrom(t, first)

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var visits int
	config.Observers = []crawl.Observer{crawl.OnResult(func(*node.Result) {
		if visits++; visits == 59 {
			stop()
		}
	})}
	var others []netip.AddrPort
	for r := range network.Truth(false) {
		others = append(others, r.Addr)
	}
	path := filepath.Join(t.TempDir(), "crawl.db")
	got := decode(t, runStored(ctx, t, path, false, config, others...))
	got.expect(t, "crawled", 59)
	if outcome := got.node(t, network.Bootstrap()).outcome(); outcome != "untried resting" {
		t.Errorf("the node that was visited lately is %s", outcome)
	}

	config.Observers = []crawl.Observer{clock}
	decode(t, runStored(t.Context(), t, path, true, config)).expect(t, "crawled", 60)
	if stats := network.Stats(); stats.Refusals > 0 {
		t.Errorf("got %+v", stats)
	}
}

func TestCrawlGoesOnWithoutItsState(t *testing.T) {
	config, _, _ := limitedNetwork(t)
	t.Setenv("XDG_STATE_HOME", os.DevNull)
	var log bytes.Buffer
	config.Log = zerolog.New(zerolog.SyncWriter(&log))
	crawlFrom(t, config).expect(t, "crawled", 60)
	if n := strings.Count(log.String(), "XDG_STATE_HOME"); n != 1 {
		t.Errorf("got %d warnings: %s", n, &log)
	}

	log.Reset()
	config.RestWarning = new(sync.Once)
	for range 2 {
		_, _ = crawl.Run(t.Context(), config) // the servents refuse it by now
	}
	if n := strings.Count(log.String(), "XDG_STATE_HOME"); n != 1 {
		t.Errorf("runs that share a warning gave %d: %s", n, &log)
	}
}
