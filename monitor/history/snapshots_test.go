package history

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/overlay"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

func hour(n int) roster.Time { return epoch.Add(time.Duration(n) * time.Hour) }

// draft ends a crawl of so many nodes at hour n. Node 0 lists node n, and in a full crawl shares "file n"; node 1 then refuses.
func (f *File) draft(t *testing.T, n, nodes int, full bool) *Draft {
	t.Helper()
	record := report.New(node.NewIndex(), report.Options{})
	record.Begin(report.Origin{Started: hour(n).UTC(), Settings: engine.Settings{Full: full, KeepFiles: full}})
	record.Run.Ending = report.Finished
	d, err := f.Draft(roster.Round{Started: hour(n), Full: full, Result: roster.Unfinished}, record)
	must(t, err)
	u := report.Update{Visits: []report.Visit{
		{Result: &node.Result{Outcome: node.Crawled, Agent: "a", Transport: node.TCP}, PeerIDs: []node.ID{node.ID(n)}},
		{Result: &node.Result{Outcome: node.Crawled, Transport: node.TCP}, ID: 1},
	}}
	for i := range nodes {
		u.Heard = append(u.Heard, report.Hearsay{ID: node.ID(i), Addr: addr(i)})
	}
	if full {
		u.Visits[0].Share = &node.Share{Files: []node.File{{Name: fmt.Sprint("file ", n), Size: 1 << 62}}}
		u.Visits[1].Share = &node.Share{Outcome: node.BrowseDisabled}
	}
	must(t, d.Observe(&u))
	must(t, d.End(record))
	d.Round.Ended, d.Round.Result = hour(n)+1, roster.Finished
	must(t, f.Store([]roster.Change{d.Round}, d.Round.Ended))
	return d
}

func (f *File) keep(t *testing.T, n int, full bool, figures *overlay.Figures) {
	t.Helper()
	d := f.draft(t, n, 500, full)
	must(t, d.Keep(t.Context(), figures, new(overlay.Memory)))
	d.Discard()
}

func asJSON(t *testing.T, record *report.Crawl, err error) string {
	t.Helper()
	must(t, err)
	var out strings.Builder
	must(t, record.Write(&out, report.JSON))
	return out.String()
}

func TestASnapshotReadsAsItsOwnFileDoesEvenWithANewColumn(t *testing.T) {
	f, _ := begin(t, filepath.Join(t.TempDir(), "a.db"), epoch)
	options := report.Options{Topology: true, FileNames: true}
	want := map[int]string{}
	for n := 1; n <= 2; n++ {
		d := f.draft(t, n, partRows+n-1, true)
		if n == 2 {
			later, err := sql.Open("sqlite", f.draftPath())
			must(t, err)
			_, err = later.Exec(`ALTER TABLE visits ADD COLUMN novel DEFAULT 'column'; CREATE TABLE novels (novel); INSERT INTO novels VALUES ('table')`)
			must(t, err)
			must(t, later.Close())
		}
		record, err := store.Read(f.draftPath(), options)
		want[n] = asJSON(t, record, err)
		must(t, d.Keep(t.Context(), new(overlay.Figures), new(overlay.Memory)))
		d.Discard()
	}
	for at, n := range map[roster.Time]int{First: 1, hour(1): 1, hour(2) - 1: 1, hour(2): 2, Latest: 2} {
		if record, err := ReadCrawl(f.path, at, options); asJSON(t, record, err) != want[n] {
			t.Errorf("the crawl at %d is not that of hour %d", at, n)
		}
	}
	if _, err := ReadCrawl(f.path, hour(1)-1, options); err == nil || !strings.Contains(err.Error(), hour(1).String()) {
		t.Errorf("before the first: %v", err)
	}
	if got := f.column(t, `SELECT max(novel) FROM snapshot_visits UNION ALL SELECT novel FROM snapshot_novels`); got != "column table" {
		t.Errorf("of what is new, it kept %q", got)
	}
}

func TestTheViewsShowTheLatestCrawlsAndOnlySnapshotsGrowTheFile(t *testing.T) {
	f, _ := begin(t, filepath.Join(t.TempDir(), "a.db"), epoch)
	f.keep(t, 1, true, new(overlay.Figures))
	f.keep(t, 2, true, nil)
	f.keep(t, 3, false, nil)
	f.keep(t, 4, false, nil)
	pages := f.column(t, `PRAGMA page_count`)
	for n := 5; n < 14; n++ {
		f.keep(t, n, false, nil)
	}
	got := f.column(t, `SELECT target FROM links UNION ALL SELECT name || ' ' || size FROM files
		UNION ALL SELECT status || ' ' || quote(count) FROM shares UNION ALL SELECT DISTINCT round FROM snapshot_addresses`)
	if got != "[::1]:13 file 2 4611686018427387904 listed 1 refused NULL 1 2 13" {
		t.Errorf("kept %q", got)
	}
	if growth := f.column(t, `SELECT page_count - `+pages+` > 2 FROM pragma_page_count`); growth != "0" {
		t.Errorf("the file grew from %s pages to %s", pages, f.column(t, `PRAGMA page_count`))
	}
}

func TestACrawlThatWasHalfStoredIsNeverReadAndGoesWithTheNext(t *testing.T) {
	f, _ := begin(t, filepath.Join(t.TempDir(), "a.db"), epoch)
	f.keep(t, 1, false, new(overlay.Figures))
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if err := f.draft(t, 2, 10, false).Keep(stopped, new(overlay.Figures), new(overlay.Memory)); err == nil {
		t.Error("it was not cut short")
	}
	must(t, f.Deny([]frontier.Range{{Kind: frontier.Private}}))
	record, err := ReadCrawl(f.path, Latest, report.Options{})
	must(t, err)
	if origin := record.Run.Origin; !origin.Started.Equal(hour(1).UTC()) || len(origin.Settings.Deny) != 1 {
		t.Errorf("the latest is %+v", origin)
	}
	f.keep(t, 3, false, nil)
	if got := f.column(t, `SELECT round FROM snapshot_log`); got != "1 3" {
		t.Errorf("the file holds rounds %s", got)
	}
}

func TestWhatIsDroppedBecomesOneGap(t *testing.T) {
	f, _ := begin(t, filepath.Join(t.TempDir(), "a.db"), epoch)
	session := func(i, start, end int) roster.Change {
		return roster.Up{Addr: addr(i), Session: roster.Session{Start: hour(start), EndAfter: hour(end), End: hour(end), EndedBy: roster.Left}}
	}
	must(t, f.Store([]roster.Change{
		session(1, 1, 2), session(2, 1, 2), session(2, 3, 12), roster.Up{Addr: addr(3), Session: roster.Session{Start: hour(1)}},
		roster.Named{Addr: addr(1), At: hour(1), Agent: "gone"},
		roster.Named{Addr: addr(3), At: hour(1), Agent: "old"}, roster.Named{Addr: addr(3), At: hour(2), Agent: "current"},
		roster.Gap{Start: hour(1), End: hour(2), Cause: roster.Stalled}, roster.Gap{Start: hour(11), End: hour(12), Cause: roster.Stalled},
	}, hour(20)))
	for _, n := range []int{1, 9, 11, 19} {
		f.keep(t, n, false, new(overlay.Figures))
	}
	for _, cutoff := range []int{-1, 5, 10, 7} {
		must(t, f.Drop(t.Context(), hour(cutoff), hour(20)))
	}
	for query, want := range map[string]string{
		`SELECT addr || ':' || sessions FROM nodes`:               "[::1]:2:1 [::1]:3:1",
		`SELECT count(*) FROM addresses`:                          "2",
		`SELECT agent FROM agents`:                                "current",
		`SELECT format('%s:%d', cause, seconds / 3600) FROM gaps`: "dropped:10 stalled:1",
		`SELECT id FROM round_log`:                                "3 4",
		`SELECT DISTINCT round FROM snapshot_visits`:              "3 4",
	} {
		if got := f.column(t, query); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func fixture(t *testing.T, name string) (path string, content []byte) {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	path = filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, content, 0o600))
	return path, content
}

// crawlViews returns the rows of the views of a crawl, in order.
func crawlViews(t *testing.T, path string) (rows []string) {
	t.Helper()
	file, err := sqlitefile.Read(path, Format())
	must(t, err)
	defer file.Close()
	must(t, file.Transact(func(tx *sql.Tx) error {
		rows, err = sqlitefile.Column[string](tx, `SELECT json_array(addr, status, reason, role, headers) FROM visits
			UNION ALL SELECT 'link ' || json_array(source, target, kind) FROM links
			UNION ALL SELECT json_array(addr, status, reason, count, bytes) FROM shares
			UNION ALL SELECT json_array(addr, name, size, sha1) FROM files`)
		return err
	}))
	slices.Sort(rows)
	return rows
}

// v1-files.db was written by a monitor with --keep-files and --keep-headers, and has the files of an earlier crawl than its links.
func TestVersion1sCrawlBecomesASnapshotWhichIsReadTheSameBeforeTheMigration(t *testing.T) {
	for _, name := range []string{"v1.db", "v1-files.db"} {
		path, content := fixture(t, name)
		want := crawlViews(t, path)
		for i, row := range want {
			if strings.Contains(row, `"refused"`) || strings.Contains(row, `"failed"`) {
				want[i] = strings.Replace(row, ",0,0]", ",null,null]", 1)
			}
		}
		record, err := ReadCrawl(path, First, report.Options{Topology: true})
		before := asJSON(t, record, err)
		if now, _ := os.ReadFile(path); !bytes.Equal(now, content) {
			t.Errorf("reading %s changed it", name)
		}
		for id := range node.ID(record.Index().Len()) {
			for _, to := range record.Listed(id) {
				link := fmt.Sprintf(`link ["%v","%v",`, record.Index().Addr(id), record.Index().Addr(to))
				if !slices.Contains(want, link+`"peer"]`) && !slices.Contains(want, link+`"leaf"]`) {
					t.Errorf("%s has no %s", name, link)
				}
			}
		}

		f, _ := begin(t, path, epoch)
		if got := crawlViews(t, path); !slices.Equal(got, want) {
			t.Errorf("the views of %s had\n%s\nand have\n%s", name, want, got)
		}
		f.keep(t, 1, true, nil)
		if record, err = ReadCrawl(path, First, report.Options{Topology: true}); asJSON(t, record, err) != before || !strings.Contains(before, "LimeWire") {
			t.Errorf("the snapshot of %s changed, or has no agents", name)
		}
	}
}

// The fixture was written by "netcrawl demo monitor --nodes 40", and must open for good.
func TestVersion2OpensWithItsSnapshots(t *testing.T) {
	path, _ := fixture(t, "v2.db")
	var snapshots []Snapshot
	var figures []overlay.Figures
	var fates overlay.Fates
	must(t, Read(path, func(h *History) (err error) {
		snapshots, err = h.Snapshots()
		must(t, err)
		for _, s := range snapshots {
			f, err := h.Figures(s)
			must(t, err)
			figures = append(figures, f)
		}
		fates, err = h.Fates(snapshots[0], snapshots[len(snapshots)-1])
		return err
	}))
	f, _ := begin(t, path, epoch)
	if memory, err := f.Memory(); err != nil || len(fates.Survival()) == 0 || memory.Snapshots == 0 {
		t.Fatalf("the fates are %v; %v", fates, err)
	}
	for i, s := range snapshots {
		record, err := ReadCrawl(path, s.Started, report.Options{})
		must(t, err)
		if summary := record.Summary(); summary.Discovered != figures[i].Discovered || *summary.Links != figures[i].Links {
			t.Errorf("the snapshot of %v has %+v, and its crawl %+v", s.Started, figures[i], summary)
		}
	}
}
