package monitor

import (
	"net/netip"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/overlay"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// A crawl takes time, so each node's list must be the true one of some instant in it.
func TestEachSnapshotHasTheTrueLinksOfItsTime(t *testing.T) {
	network := serveNetwork(t, sim.Config{Nodes: 200, Seed: 1, Churn: 8 * time.Second})
	path, config := filepath.Join(t.TempDir(), "churn.db"), quick(network.Bootstrap())
	config.Snapshots, config.Crawl.Timeout, config.Crawl.ConnectTimeout = config.Every, 5*time.Second, 200*time.Millisecond
	must(t, watchUntil(t, path, config, func(r Reading) bool { return r.Rounds >= 5 && r.Downs > 10 }))

	var snapshots []history.Snapshot
	figures := map[history.Snapshot]overlay.Figures{}
	ends := map[roster.Time]roster.Time{}
	must(t, history.Read(path, func(h *history.History) (err error) {
		for _, round := range h.Rounds {
			ends[round.Started] = round.Ended
		}
		snapshots, err = h.Snapshots()
		for _, s := range snapshots {
			must(t, err)
			figures[s], err = h.Figures(s)
		}
		return err
	}))
	changed := false
	for _, s := range snapshots {
		record, err := history.ReadCrawl(path, s.Started, report.Options{})
		must(t, err)
		lists := listsOf(record)
		wrong, instants, upFor := map[netip.AddrPort]bool{}, 0, map[netip.AddrPort]int{}
		for addr := range lists {
			wrong[addr] = true
		}
		for at := s.Started.Add(-time.Second); at <= ends[s.Started]+4; at += 4 { // the simulator serves each change a little late
			instants++
			for r := range network.TruthAt(at.UTC(), false) {
				if r.Outcome != node.Crawled {
					continue
				}
				upFor[r.Addr]++
				if slices.Equal(lists[r.Addr], slices.Concat(r.Peers, r.Leaves)) {
					delete(wrong, r.Addr)
				}
			}
		}
		missed := 0
		for addr, n := range upFor {
			if _, found := lists[addr]; n == instants && !found {
				missed++
			}
		}
		if len(wrong) > 0 || missed > 0 || len(lists) < 50 || *record.Summary().Links != figures[s].Links {
			t.Errorf("at %v, of %d lists these were never true: %v; and %d nodes were missed", s.Started, len(lists), wrong, missed)
		}
		changed = changed || figures[s].LinksKept != nil && *figures[s].LinksKept < 1
	}
	if len(snapshots) < 3 || !changed {
		t.Errorf("%d snapshots; links changed: %v", len(snapshots), changed)
	}
}

func listsOf(record *report.Crawl) map[netip.AddrPort][]netip.AddrPort {
	lists, index := map[netip.AddrPort][]netip.AddrPort{}, record.Index()
	for id := range node.ID(index.Len()) {
		if record.Outcome(id) != node.Crawled {
			continue
		}
		var listed []netip.AddrPort
		for _, neighbour := range record.Listed(id) {
			listed = append(listed, index.Addr(neighbour))
		}
		lists[index.Addr(id)] = listed
	}
	return lists
}

func TestASnapshotWaitsForACrawlThatListsFiles(t *testing.T) {
	for _, c := range []struct {
		snapshots, since      time.Duration
		full, browses, wanted bool
	}{
		{0, day, false, false, false},
		{time.Hour, 50 * time.Minute, false, false, false},
		{time.Hour, time.Hour, false, false, true},
		{time.Hour, time.Hour, true, false, false},
		{time.Hour, 70 * time.Minute, true, true, true},
		{day, 70 * time.Minute, true, true, false},
		{30 * time.Minute, 30 * time.Minute, true, false, true},
		{30 * time.Minute, 10 * time.Minute, true, true, true},
	} {
		m := monitor{Config: Config{Snapshots: c.snapshots}}
		m.Crawl.Report.Full = c.full
		if m.snapshotDue(roster.Round{Started: roster.Time(1).Add(c.since), Full: c.browses}, history.Held{Snapshot: 1}) != c.wanted {
			t.Errorf("%+v", c)
		}
	}
}
