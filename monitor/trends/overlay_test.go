package trends

import (
	"database/sql"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/report/stats"
)

func TestTheOverlayIsFollowedOverTimeAndPlacesStayText(t *testing.T) {
	locate := func(netip.Addr) stats.Place { return stats.Place{Country: hostile, ASN: 64496, ASName: hostile} }
	for format, wanted := range map[report.Format][]string{
		report.Text: {"How long links last", "The stable core", "Countries", "AS64496"},
		report.HTML: {"How long links last", "The stable core", "Countries", "AS64496"},
		report.JSON: {`"link_survival":[{"seconds":`, `"core":{"snapshots":3,`, `"networks":[{"asn":64496,`},
	} {
		var out strings.Builder
		if err := Write(&out, "../history/testdata/v2.db", Options{Format: format, Summary: true, Locate: locate}); err != nil {
			t.Fatal(err)
		}
		for _, want := range wanted {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%s lacks %s", format, want)
			}
		}
		if strings.Contains(out.String(), "\x1b") || format == report.HTML && strings.Contains(out.String(), "<script>alert") {
			t.Errorf("%s has a country as markup", format)
		}
	}
}

func TestASnapshotThatWasCutShortIsMarked(t *testing.T) {
	const fixture = "../history/testdata/v2.db"
	content, err := os.ReadFile(fixture)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "cut.db")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(t.Context(), `UPDATE round_log SET result = 'time_limit' WHERE started_ms = (SELECT max(started_ms) FROM snapshot_log WHERE figures IS NOT NULL)`); err != nil {
		t.Fatal(err)
	}
	for format, mark := range map[report.Format]string{
		report.Text: "too low for the 1 crawl that",
		report.HTML: "too low for the 1 crawl that",
		report.JSON: `"cut_short":true`,
	} {
		options := Options{Format: format, Summary: true}
		if !strings.Contains(written(t, path, options), mark) {
			t.Errorf("%s lacks %s", format, mark)
		}
		if strings.Contains(written(t, fixture, options), mark) {
			t.Errorf("%s marks a crawl that finished", format)
		}
	}
}
