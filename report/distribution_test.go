package report

import (
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

func TestFilesAreSpreadOverNodesRanksAndTypesWithoutTheirNames(t *testing.T) {
	song, film := node.File{Name: "a.mp3", Size: 10, SHA1: [20]byte{1}}, node.File{Name: "b.AVI", Size: 1000, SHA1: [20]byte{2}}
	c := sharing(
		node.Share{Files: []node.File{song, song, film, {Name: "c.mp3", Size: 5, SHA1: [20]byte{3}}}},
		node.Share{Files: []node.File{song, {Name: "no hash.mp3", Size: 1}}}, node.Share{Files: []node.File{song}}, node.Share{},
		node.Share{Outcome: node.ListCut, Files: []node.File{film}, PongCount: 900, HasPongCount: true})
	checkJSON(t, c, `{"summary": {"files": {
		"files_per_node": {"nodes": 4, "median": 1.5, "ccdf": [{"at_least": 1, "share": 0.75}, {"at_least": 2, "nodes": 2}, {"at_least": 4, "nodes": 1}]},
		"bytes_per_node": {"max": 1025, "median": 10.5, "ccdf": [{"at_least": 10, "nodes": 3}, {"at_least": 20, "nodes": 1}]},
		"top_extensions_by_bytes": [{"extension": "avi", "bytes": 1000, "count": 1}, {"extension": "mp3", "bytes": 46, "count": 6}],
		"popularity": {"files": 3, "ranks": [{"rank": 1, "files": 1, "nodes": 3}, {"rank": 2, "files": 2, "nodes": 1}]}}}}`)
}

func TestWhatTheFirstReleaseDidNotTallyStaysUnknown(t *testing.T) {
	c := sharing(node.Share{})
	stored := []byte(`{"count": 1, "bytes": 5, "extensions": [{"extension": "mp3", "count": 1}]}`)
	for range 2 { // resumed twice
		if err := json.Unmarshal(stored, c.Files); err != nil {
			t.Fatal(err)
		}
		c.Files.Add(sample()[0].Share)
		stored, _ = json.Marshal(c.Files)
	}
	checkJSON(t, c, `{"summary": {"files": {"count": 7, "popularity": null, "top_extensions_by_bytes": null}}}`)
	if got := written(t, c, Text); !strings.Contains(got, "kept neither popularity") {
		t.Errorf("got\n%s", got)
	}
}

func TestAnAgeIsTakenAtTheVisitInWhicheverRun(t *testing.T) {
	monday := time.Date(2024, 5, 6, 12, 0, 0, 0, time.UTC)
	tuesday := monday.AddDate(0, 0, 1)
	c := New(node.NewIndex(), Options{Summary: true})
	visit := func(at time.Duration, since time.Time) {
		id := c.mention(node.RoleUnknown, netip.AddrPortFrom(netip.IPv6Loopback(), uint16(c.rows.Len())))[0]
		c.Visited(Visit{ID: id, Start: at, Result: &node.Result{Outcome: node.Crawled, LiveSince: node.UnixTimeOf(since)}})
	}
	c.Begin(Origin{Started: monday})
	visit(time.Minute, monday.Add(-time.Hour))
	visit(0, monday.Add(time.Second)) // it started during the visit
	visit(0, tuesday)
	visit(0, time.Time{})
	c.Run.Elapsed = time.Hour
	c.Begin(Origin{Started: tuesday})
	visit(time.Hour, monday)
	checkJSON(t, c, `{"summary": {"age_seconds": {"nodes": 3, "median": 3660, "max": 86400, "future": 1, "ccdf": [{"at_least": 3660, "nodes": 2}]}}}`)
	if got := written(t, c, Text); !strings.Contains(got, "the median had run for 61 minutes. Left out: 1 ") {
		t.Errorf("got\n%s", got)
	}
}
