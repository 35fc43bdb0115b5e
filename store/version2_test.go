package store

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

func reportOf(t *testing.T, path string) string {
	t.Helper()
	record, err := Read(path, report.Options{FileNames: true})
	if err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	if err := record.Write(&b, report.JSON); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func query(t *testing.T, path, statement string) (value string) {
	t.Helper()
	db, _ := sql.Open("sqlite", path)
	defer db.Close()
	if err := db.QueryRow(statement).Scan(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

func reopen(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(path, true)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestVersion1IsMigratedAndLosesNothing(t *testing.T) {
	const schema = `SELECT (SELECT user_version FROM pragma_user_version) || group_concat(m.name || '.' || c.name)
		FROM (SELECT name FROM sqlite_schema ORDER BY name) m, pragma_table_info(m.name) c`
	path := fixture(t, "")
	before := reportOf(t, path)
	reopen(t, path)
	if after := reportOf(t, path); after != before {
		t.Errorf("got %s", after)
	}
	fresh := filepath.Join(t.TempDir(), "new.db")
	s, err := Open(fresh, false)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if got, want := query(t, path, schema), query(t, fresh, schema); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// Later versions may add to the summary, but not change a node.
func TestVersion2OpensWhole(t *testing.T) {
	path := copyOf(t, "v2.db", "")
	got := reportOf(t, path)
	want, _ := os.ReadFile("testdata/v2.json")
	if nodes, _, whole := strings.Cut(string(want), `"summary"`); !whole || !strings.HasPrefix(got, nodes) {
		t.Errorf("got %s", got)
	}
	for _, key := range []string{"live_since", "detail", "same_as"} {
		value := query(t, path, `SELECT max(`+key+`) FROM nodes`)
		if !strings.Contains(got, `"`+key+`":"`+value+`"`) {
			t.Errorf("the view has the %s %q, and the report does not", key, value)
		}
	}
	if differ := query(t, path, `SELECT sum(headers ->> 'User-Agent' != agent) FROM nodes`); differ != "0" || !reopen(t, path).Last.KeepHeaders {
		t.Errorf("%s agents differ from their headers, or the setting is lost", differ)
	}
}

func TestEditedVersion2GivesAnErrorThatNamesTheTable(t *testing.T) {
	for edit, table := range map[string]string{
		`UPDATE twins SET ipv4 = 99999`:     "twins",
		`UPDATE twins SET ipv4 = ipv6`:      "twins",
		`UPDATE visits SET headers = '[1]'`: "visits",
		`UPDATE visits SET live_since = -1`: "visits",
	} {
		if _, err := Read(copyOf(t, "v2.db", edit), report.Options{}); err == nil || !strings.Contains(err.Error(), "table "+table) {
			t.Errorf("%s: got %v", edit, err)
		}
	}
}

const suspendFirstNode = `UPDATE visits SET status = 'untried', reason = 'interrupted', refusal = 'busy' WHERE id = 0;`

func TestShareGoesWithTheVisitThatIsReplaced(t *testing.T) {
	path := copyOf(t, "v2.db", suspendFirstNode+`REPLACE INTO shares VALUES (0, 'failed', 'interrupted', 0, NULL, NULL, NULL)`)
	s := reopen(t, path)
	begin(t, s)
	if err := s.Observe(&report.Update{Visits: []report.Visit{{Result: &node.Result{Outcome: node.Refused}}}}); err != nil {
		t.Fatal(err)
	}
	if left := query(t, path, `SELECT count(*) FROM shares WHERE id = 0`); left != "0" {
		t.Error("a node that refused the connection has a share")
	}
}

func TestResumeKeepsAPartialListThatLacksOnlyItsPong(t *testing.T) {
	path := copyOf(t, "v2.db", suspendFirstNode+`REPLACE INTO shares VALUES (0, 'partial', 'cut', 200, 5, 50, NULL)`)
	record, greeted, err := reopen(t, path).Load(report.Options{Full: true})
	if err != nil || len(greeted) != 0 || record.Outcome(0) != node.Busy {
		t.Errorf("%v, with %d to carry on: %v", record.Outcome(0), len(greeted), err)
	}
}
