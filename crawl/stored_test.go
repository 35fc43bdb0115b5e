package crawl_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/netip"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

// runStored makes one run of the crawl in the file at path.
func runStored(ctx context.Context, t *testing.T, path string, resume bool, config crawl.Config, seeds ...netip.AddrPort) *report.Crawl {
	t.Helper()
	db, err := store.Open(path, resume)
	if err != nil {
		t.Fatal(err)
	}
	if config.Report.FileNames { // which the record reads from the store
		t.Cleanup(func() { db.Close() })
	} else {
		defer db.Close()
	}
	config.Store = db
	for _, seed := range seeds {
		config.Seeds = append(config.Seeds, []netip.AddrPort{seed})
	}
	record, err := crawl.Run(ctx, config)
	if record == nil {
		t.Fatal(err)
	}
	return record
}

func expectSameReports(t *testing.T, live *report.Crawl, path string, options report.Options) {
	t.Helper()
	stored, err := store.Read(path, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, format := range []report.Format{report.Text, report.JSON, report.CSV} {
		var want, got bytes.Buffer
		if live.Write(&want, format) != nil || stored.Write(&got, format) != nil || got.String() != want.String() {
			t.Errorf("the stored %s differs; it ends\n%s\nand not\n%s", format, got.Bytes()[max(got.Len()-600, 0):], want.Bytes()[max(want.Len()-600, 0):])
		}
	}
}

func TestStoredCrawlReportsAsItRan(t *testing.T) {
	t.Parallel()
	network := simulate(t, sim.Config{Profile: sim.Realistic, Nodes: 400, MaxDelay: 50 * time.Millisecond})
	for _, options := range []report.Options{{}, {Full: true, FileNames: true}, {Full: true, Summary: true}} {
		config, path := testConfig(crawl.Reactor{}), filepath.Join(t.TempDir(), "crawl.db")
		config.Report, config.Timeout, config.Time = options, 500*time.Millisecond, 900*time.Millisecond
		expectSameReports(t, runStored(t.Context(), t, path, false, config, network.Bootstrap()), path, options)
	}
}

func TestResumedCrawlEqualsTheTruth(t *testing.T) {
	t.Parallel()
	network := simulate(t, sim.Config{Nodes: 300, Seed: 5, Delay: 5 * time.Millisecond})
	config, path := testConfig(crawl.Reactor{}), filepath.Join(t.TempDir(), "crawl.db")
	config.Report.Full, config.Sockets = true, 10

	// Each run may dial more, and ends with no visit under way.
	var (
		record *report.Crawl
		spent  time.Duration
	)
	for run, allowed := range []string{"127.1.0.0/26", "127.1.0.0/25", "127.0.0.0/8"} {
		config.Policy = frontier.NewPolicy()
		config.Policy.Allow(frontier.Range{Prefix: netip.MustParsePrefix(allowed)})
		start := time.Now()
		record = runStored(t.Context(), t, path, run > 0, config, network.Bootstrap())
		spent += time.Since(start)
	}
	got := decode(t, record)
	compareWithTruth(t, got, network, true, 0)
	expectSameReports(t, record, path, config.Report)
	if len(record.Run.Origin.Resumed) != 2 {
		t.Errorf("the runs are %+v", record.Run.Origin)
	}
	if record.Run.Elapsed > spent {
		t.Errorf("%v of crawling is counted as %v", spent, record.Run.Elapsed)
	}

	var files [2]map[string]json.RawMessage
	for i, o := range []*output{got, decode(t, report.Replay(network.Truth(true), config.Report))} {
		if err := json.Unmarshal(o.Summary.Files, &files[i]); err != nil {
			t.Fatal(err)
		}
	}
	for key, want := range files[1] {
		if !slices.Equal(files[0][key], want) && key != "approximate" && !bytes.Contains(files[0]["approximate"], []byte(key)) {
			t.Errorf("%s is %s and not marked approximate; want %s", key, files[0][key], want)
		}
	}
}

func TestResumeVisitsWhatWasInterruptedAndKeepsLeavesSkipped(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	const stalls, leaf, hintedLeaf = 1, 2, 3
	o := newOverlay(t, func(c call) {
		switch {
		case c.node == 0:
			c.send("GNUTELLA/0.6 200 OK\r\nPeers: " + c.addr(4).String() + "\r\nLeaves: " + join(c.addrs(leaf, 2)) + "\r\n\r\n")
		case c.node == 4:
			c.send("GNUTELLA/0.6 503 Busy\r\nX-Try: " + c.addr(stalls).String() + "," + c.addr(hintedLeaf).String() + "\r\n\r\n")
		case c.node == stalls && ctx.Err() == nil:
			interrupt()
			c.stall()
		default:
			c.list()
		}
	})
	config, path := testConfig(crawl.Reactor{}), filepath.Join(t.TempDir(), "crawl.db")
	config.SkipLeaves, config.Sockets = true, 1
	decode(t, runStored(ctx, t, path, false, config, o.addr(0))).expect(t, "crawled", 1)

	got := decode(t, runStored(t.Context(), t, path, true, config))
	if got.expect(t, "crawled", 3); got.node(t, o.addr(leaf)).Reason != "leaf_skipped" || o.contactsOf(0) != 1 || o.contactsOf(4) != 1 {
		t.Errorf("got %+v", got.Nodes)
	}
}
