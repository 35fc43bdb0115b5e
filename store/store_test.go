package store

import (
	"bytes"
	"database/sql"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture returns a copy of the version 1 file, after running edit on it.
func fixture(t *testing.T, edit string) string {
	t.Helper()
	return copyOf(t, "v1.db", edit)
}

func copyOf(t *testing.T, name, edit string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	path := filepath.Join(t.TempDir(), name)
	if err != nil || os.WriteFile(path, data, 0o600) != nil {
		t.Fatal("cannot copy the fixture: ", err)
	}
	db, _ := sql.Open("sqlite", path)
	defer db.Close()
	if _, err := db.Exec(edit); err != nil {
		t.Fatal(err)
	}
	return path
}

// v1.json is what the first release reported of v1.db.
func TestVersion1OpensWhole(t *testing.T) {
	path := fixture(t, "")
	record, err := Read(path, report.Options{FileNames: true})
	if err != nil {
		t.Fatal(err)
	}
	if origin := record.Run.Origin; origin.Version != "0.1.0" || origin.Started.IsZero() || len(origin.Bootstrap) != 1 {
		t.Errorf("got the origin %+v", origin)
	}
	record.Run.Origin = report.Origin{} // which that release did not report
	var got bytes.Buffer
	if err := record.Write(&got, report.JSON); err != nil {
		t.Fatal(err)
	}
	added := regexp.MustCompile(`(?s),\n  "(outages": \[\]|servents": \d+|vendors": \[.*?\n  \])|,\n    "cut_(nodes|count)": \d+|,\n    "(files|bytes)_per_node": \{.*?\n    \}`)
	if want, _ := os.ReadFile("testdata/v1.json"); added.ReplaceAllString(got.String(), "") != string(want) {
		t.Errorf("got %s", &got)
	}
	s, err := Open(path, true)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if last := s.Last; !last.KeepFiles || last.Timeout != 2*time.Second || len(last.Allow) != 1 || last.Deny[0].String() != "127.1.0.9/32" {
		t.Errorf("got the settings %+v", last)
	}
}

func TestViewsAgreeWithTheReport(t *testing.T) {
	path := fixture(t, "")
	record, err := Read(path, report.Options{})
	if err != nil {
		t.Fatal(err)
	}
	db, _ := sql.Open("sqlite", path)
	defer db.Close()
	var nodes, crawled, dangling, links, mp3, listedMP3 int
	err = db.QueryRow(`SELECT count(*), sum(status = 'crawled'),
		(SELECT count(*) FROM links WHERE target NOT IN (SELECT id FROM nodes)), (SELECT count(*) FROM links),
		(SELECT count FROM extensions WHERE extension = 'mp3'),
		(SELECT count(*) FROM files JOIN shares ON id = node WHERE status = 'listed' AND name LIKE '%.mp3')
		FROM nodes`).Scan(&nodes, &crawled, &dangling, &links, &mp3, &listedMP3)
	if err != nil || nodes != record.Index().Len() || crawled != record.Counts()[node.Crawled] || dangling != 0 || links == 0 || mp3 != listedMP3 {
		t.Error(nodes, crawled, dangling, links, mp3, listedMP3, err)
	}
}

func TestEditedFileGivesAnErrorThatNamesTheTable(t *testing.T) {
	for edit, table := range map[string]string{
		`DELETE FROM addresses WHERE id = 1`:                  "addresses",
		`UPDATE addresses SET addr = '127.0.0.1:1'`:           "addresses",
		`UPDATE addresses SET listed_as = 'king'`:             "addresses",
		`UPDATE visits SET status = 'fine'`:                   "visits",
		`UPDATE visits SET peers = '[99999]'`:                 "visits",
		`UPDATE visits SET id = -1 WHERE id = 0`:              "visits",
		`UPDATE shares SET reason = 'boredom'`:                "visits",
		`UPDATE files SET sha1 = 'AAAA'`:                      "files",
		`UPDATE file_tally SET tally = '{"count": "plenty"}'`: "file_tally",
	} {
		if _, err := Read(fixture(t, edit), report.Options{FileNames: true}); err == nil || !strings.Contains(err.Error(), "table "+table) {
			t.Errorf("%s: got %v", edit, err)
		}
	}
}

// begin starts another run of the stored crawl.
func begin(t *testing.T, s *Store) *report.Crawl {
	t.Helper()
	record, _, err := s.Load(report.Options{Full: true})
	if err != nil {
		t.Fatal(err)
	}
	record.Run.Origin.Add(report.Origin{Started: time.Now(), Settings: *s.Last})
	if err := s.Begin(record); err != nil {
		t.Fatal(err)
	}
	return record
}

func TestFailedWriteIsAnErrorAndKeepsTheFile(t *testing.T) {
	path := fixture(t, "")
	s, err := Open(path, true)
	if err != nil {
		t.Fatal(err)
	}
	record := begin(t, s)
	if _, err := s.file.Exec(`PRAGMA max_page_count = 1`); err != nil { // which means: no more than now
		t.Fatal(err)
	}
	var u report.Update
	for i := range 40_000 {
		u.Heard = append(u.Heard, report.Hearsay{ID: node.ID(record.Index().Len() + i), Addr: netip.AddrPortFrom(netip.IPv6Loopback(), uint16(i))})
	}
	if err := s.Observe(&u); err == nil || !strings.Contains(err.Error(), "the disk is full") {
		t.Errorf("got %v", err)
	}
	s.Close()
	if after, err := Read(path, report.Options{}); err != nil || after.Run.Ending != report.Unfinished {
		t.Errorf("afterwards: %v", err)
	}
}

func TestAnotherProgramsWriteOnlyPausesTheJournal(t *testing.T) {
	path := fixture(t, "")
	s, err := Open(path, true)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	record := begin(t, s)
	other, _ := sql.Open("sqlite", path+"?_pragma=busy_timeout(5000)")
	defer other.Close()
	_, shorten := s.file.Exec(`PRAGMA busy_timeout = 500`)
	_, lock := other.Exec(`BEGIN IMMEDIATE`)
	if err := errors.Join(shorten, lock); err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(time.Second, func() { other.Close() })
	if err := s.End(record); err != nil {
		t.Error(err)
	}
}
