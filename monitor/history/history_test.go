package history

import (
	"database/sql"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

const epoch roster.Time = 1_900_000_000_000

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func begin(t *testing.T, path string, now roster.Time) (*File, roster.Past) {
	t.Helper()
	f, err := Open(path)
	must(t, err)
	t.Cleanup(func() { f.Close() })
	past, err := f.Begin(now, Settings{Probe: time.Minute})
	must(t, err)
	return f, past
}

func addr(i int) netip.AddrPort { return netip.AddrPortFrom(netip.IPv6Loopback(), uint16(i)) }

// column returns the rows of a query of one column, joined by spaces.
func (f *File) column(t *testing.T, query string) string {
	t.Helper()
	var values []string
	must(t, f.file.Transact(func(tx *sql.Tx) error {
		return sqlitefile.Each(tx, query, func(rows *sql.Rows) error {
			values = append(values, "")
			return rows.Scan(&values[len(values)-1])
		})
	}))
	return strings.Join(values, " ")
}

func TestARunCarriesOnFromTheLatestSessionOfEachRecentNode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	f, _ := begin(t, path, epoch)
	old := roster.Session{Start: hour(0), EndAfter: hour(1), End: hour(2), EndedBy: roster.Left}
	recent := roster.Session{StartAfter: hour(7), Start: hour(8), EndAfter: hour(9), End: hour(10), EndedBy: roster.Left, LiveSince: 7}
	lasting := roster.Session{Start: hour(3)}
	must(t, f.Store([]roster.Change{
		roster.Up{Addr: addr(1), Session: old}, roster.Up{Addr: addr(2), Session: old}, roster.Up{Addr: addr(3), Session: old},
		roster.Up{Addr: addr(2), Session: recent}, roster.Up{Addr: addr(3), Session: lasting},
		roster.Named{Addr: addr(3), At: hour(0), Agent: "a"}, roster.Named{Addr: addr(3), At: hour(3), Agent: "b"}, roster.Named{Addr: addr(3), At: hour(4), Agent: "b"},
		roster.Gap{Start: hour(11), Cause: roster.CutOff, Zone: "loopback IPv6"},
	}, hour(12)))
	_, err := f.BeginRound(roster.Round{Started: hour(11), Full: true, Result: roster.Unfinished})
	must(t, err)
	must(t, f.Close())

	f, past := begin(t, path, hour(13))
	lasting.EndAfter = hour(11).Add(-time.Minute)
	want := roster.Past{
		Seen:   hour(12),
		Nodes:  []roster.Known{{Addr: addr(2), Session: recent}, {Addr: addr(3), Agent: "b", Session: lasting}},
		Rounds: []roster.Round{{ID: 1, Started: hour(11), Ended: hour(12), Full: true, Result: roster.Unfinished}},
	}
	if !reflect.DeepEqual(past, want) {
		t.Errorf("got  %+v\nwant %+v", past, want)
	}
	if got := f.column(t, `SELECT agent FROM agents`) + f.column(t, `SELECT format(' %s:%d', cause, seconds) FROM gaps`); got != "a b network:3600  stopped:0" {
		t.Errorf("the agents and gaps are %q", got)
	}
}

// The fixture was written by "netcrawl demo monitor --nodes 40", and must open for good.
func TestVersion1OpensWholeWithItsViews(t *testing.T) {
	content, err := os.ReadFile("testdata/v1.db")
	must(t, err)
	path := filepath.Join(t.TempDir(), "v1.db")
	must(t, os.WriteFile(path, content, 0o600))
	var nodes, sessions int
	var seen roster.Time
	must(t, Read(path, func(h *History) error {
		seen = h.Seen()
		return h.EachNode(All(), func(n *Node) bool {
			nodes, sessions = nodes+1, sessions+len(n.Sessions)
			return true
		})
	}))
	f, past := begin(t, path, seen+1)
	if nodes != 37 || sessions != 65 || len(past.Nodes) != nodes || !Is(path) {
		t.Errorf("%d nodes with %d sessions, and %d to carry on with", nodes, sessions, len(past.Nodes))
	}
	for view, want := range map[string]string{
		"nodes":    "37: addr agent first_seen up sessions role",
		"sessions": "65: addr start end seconds ended_by start_after end_after live_since",
		"agents":   "37: addr agent since",
		"gaps":     "2: start seconds cause zone",
		"rounds":   "18: started seconds result discovered answered files present unlisted",
		"runs":     "3: started seconds version settings",
		"visits":   "24: addr status reason role headers",
		"links":    "450: source target kind",
		"shares":   "0: addr status reason count bytes",
		"files":    "0: addr name size sha1",
	} {
		got := f.column(t, `SELECT count(*) || ':' FROM `+view+` UNION ALL SELECT name FROM pragma_table_info('`+view+`')`)
		if got != want {
			t.Errorf("%s has %q, want %q", view, got, want)
		}
	}
}

func TestSpansAgreeWithASetOfInstants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var spans Spans
		var covered [100]bool // each is the millisecond that follows its index
		for _, from := range slices.Sorted(slices.Values(rapid.SliceOfN(rapid.IntRange(0, 80), 0, 8).Draw(t, "starts"))) {
			to := from + rapid.IntRange(0, 19).Draw(t, "length")
			spans.add(Span{roster.Time(from), roster.Time(to)})
			for i := from; i < to; i++ {
				covered[i] = true
			}
		}
		from, to := rapid.IntRange(0, 99).Draw(t, "from"), rapid.IntRange(0, 99).Draw(t, "to")
		var want time.Duration
		for i := from; i < to; i++ {
			if !covered[i] {
				want += time.Millisecond
			}
		}
		if got := spans.LengthOutside(Span{roster.Time(from), roster.Time(to)}); got != want {
			t.Fatalf("%v outside %v, want %v", got, spans, want)
		}
		wide := spans.Widened(func(roster.Time) time.Duration { return 10 * time.Millisecond })
		for _, s := range spans {
			by := min(s.To-s.From, 10)
			if around, ok := wide.At(s.From); !ok || around.From > s.From-by || around.To < s.To+by {
				t.Fatalf("%v widened is %v", spans, wide)
			}
		}
	})
}

func TestARunThatMayReachOtherNodesDatesNoArrivalByAnEarlierCrawl(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	f, _ := begin(t, path, epoch)
	round := roster.Round{Started: epoch + 1, Ended: epoch + 2, Result: roster.Finished, Answered: 1}
	var err error
	round.ID, err = f.BeginRound(round)
	must(t, err)
	must(t, f.Store([]roster.Change{round}, round.Ended))
	private := []frontier.Range{{Kind: frontier.Private}}
	for i, c := range []struct {
		Settings
		swept roster.Time
	}{
		{Settings{Settings: engine.Settings{SkipLeaves: true}}, 0},
		{Settings{Settings: engine.Settings{SkipLeaves: true}}, 0}, // as the run before, which made no crawl
		{Settings{Settings: engine.Settings{UDP: true}}, 0},
		{Settings{Bootstrap: []string{"example.org:6346"}}, 0},
		{Settings{Settings: engine.Settings{Allow: private}}, 0},
		{Settings{Settings: engine.Settings{Full: true}, Every: time.Hour}, round.Started},
	} {
		past, err := f.Begin(round.Ended+1+roster.Time(i), c.Settings)
		if err != nil || past.Swept != c.swept {
			t.Errorf("%+v: swept from %d, %v", c, past.Swept, err)
		}
	}
	if past, err := f.Begin(round.Ended+10, Settings{Settings: engine.Settings{Deny: private}}); err != nil || past.Swept != 0 {
		t.Errorf("with a denial, swept from %d, %v", past.Swept, err)
	}
}

func TestAnotherProgramsWriteIsWaitedOut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	f, _ := begin(t, path, epoch)
	f.column(t, `PRAGMA busy_timeout = 1000`)
	other, err := sql.Open("sqlite", "file:"+path+"?_txlock=immediate")
	must(t, err)
	defer other.Close()
	tx, err := other.Begin()
	must(t, err)
	time.AfterFunc(1200*time.Millisecond, func() { _ = tx.Rollback() })
	must(t, f.Store(nil, epoch+1))
}
