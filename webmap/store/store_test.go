package store

import (
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/webmap"
)

func day(n int) time.Time { return time.Date(2030, 1, n, 12, 0, 0, 5e6, time.UTC) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func openAt(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(path, sqlitefile.Either)
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func rules() Policy {
	return Policy{
		Allow: {{Prefix: netip.MustParsePrefix("10.0.0.0/8")}}, Deny: {{Prefix: netip.MustParsePrefix("10.1.0.0/16")}},
		Home: {{Kind: frontier.Public}},
	}
}

// fill stores a map in which z.test loses a link, gains one, and then goes down.
func fill(t *testing.T, s *Store) {
	t.Helper()
	read := func(links ...webmap.Link) webmap.Summary {
		return webmap.Summary{Domain: "z.test", Status: webmap.Indexed, Pages: 2, Links: links}
	}
	_, err := s.SetPolicy(rules())
	check(t, err)
	check(t, s.Save(Batch{
		Entries: []Entry{{"z.test", []string{"/"}, day(1)}, {"a.test", []string{"http://a.test/x"}, day(1)}, {"b.test", []string{"/"}, day(1)}},
		Results: []Result{
			{read(webmap.Link{Domain: "a.test", Count: 3}, webmap.Link{Domain: "b.test", Count: 1}), Scan{2, 0, Growth}, day(1)},
			{webmap.Summary{Domain: "a.test", Status: webmap.Indexed, Detail: "page limit", Pages: 50}, Scan{0, 0, Saturation}, day(1)},
		},
		Ending: Unfinished,
	}))
	check(t, s.Save(Batch{
		Entries: []Entry{{"a.test", []string{"http://a.test/x", "http://a.test/y"}, day(2)}, {"c.test", []string{"/"}, day(2)}},
		Results: []Result{
			{read(webmap.Link{Domain: "a.test", Count: 4}, webmap.Link{Domain: "c.test", Count: 1}), Scan{1, 1, Rescanning}, day(2)},
			{webmap.Summary{Domain: "z.test", Status: webmap.TLSError, Detail: "expired"}, Scan{0, 0, Rescanning}, day(3)},
		},
		Ending: TimeLimit,
	}))
}

func wantFilled(t *testing.T, path string, s *Store) {
	t.Helper()
	m, err := Read(path)
	check(t, err)
	equal(t, m, &Map{
		Domains: []Domain{
			{Name: "a.test", Scanned: day(1), Status: webmap.Indexed, Detail: "page limit", Pages: 50},
			{Name: "b.test", Status: Queued},
			{Name: "c.test", Status: Queued},
			{Name: "z.test", Scanned: day(3), Status: webmap.TLSError, Detail: "expired"},
		},
		Links:   []Link{{3, 0, 4, day(1), day(2)}, {3, 1, 0, day(1), day(1)}, {3, 2, 1, day(2), day(2)}},
		Scans:   []Scan{{2, 0, Growth}, {0, 0, Saturation}, {1, 1, Rescanning}, {0, 0, Rescanning}},
		Seconds: max(m.Seconds, 1e-9), Ending: TimeLimit,
	})
	domains, recent, err := s.Resume(1)
	check(t, err)
	equal(t, domains, []Domain{
		{Name: "z.test", Start: []string{"/"}, Scanned: day(3), Status: webmap.TLSError},
		{Name: "a.test", Start: []string{"http://a.test/x", "http://a.test/y"}, Scanned: day(1), Status: webmap.Indexed},
		{Name: "b.test", Start: []string{"/"}, Status: Queued},
		{Name: "c.test", Start: []string{"/"}, Status: Queued},
	})
	equal(t, recent, []Scan{{1, 1, Rescanning}})
	policy, err := s.Policy()
	check(t, err)
	equal(t, policy, rules())
}

func TestLinksKeepTheirHistoryThroughRescansAndOutages(t *testing.T) {
	path := filepath.Join(t.TempDir(), "web.db")
	s := openAt(t, path)
	fill(t, s)
	wantFilled(t, path, s)
}

func TestOnlyAWholeScanMakesALinkGone(t *testing.T) {
	for detail, count := range map[string]uint32{
		"": 0, "note: nofollow on 1 page": 4, "page limit": 4, "missed 1 page: it answered 503; note: nofollow on 1 page": 4,
	} {
		s := openAt(t, filepath.Join(t.TempDir(), "web.db"))
		fill(t, s)
		check(t, s.Save(Batch{Results: []Result{{Summary: webmap.Summary{Domain: "z.test", Status: webmap.Indexed, Detail: detail}, Time: day(4)}}}))
		m, err := s.Map()
		check(t, err)
		equal(t, m.Links[0], Link{3, 0, count, day(1), day(2)})
	}
}

func TestAFileOfEachVersionOpensWhole(t *testing.T) {
	for _, name := range []string{"v1.db", "v2.db"} {
		fixture, err := os.ReadFile(filepath.Join("testdata", name))
		check(t, err)
		path := filepath.Join(t.TempDir(), "web.db")
		check(t, os.WriteFile(path, fixture, 0o600))
		wantFilled(t, path, openAt(t, path))
	}
}

func TestOnlyANewAllowanceOrALiftedDenialWidensThePolicy(t *testing.T) {
	s := openAt(t, filepath.Join(t.TempDir(), "web.db"))
	private := []frontier.Range{{Kind: frontier.Private}}
	for i, policy := range []Policy{{Allow: private}, {Allow: private}, {Allow: private, Deny: private}, {Allow: private}} {
		widened, err := s.SetPolicy(policy)
		check(t, err)
		equal(t, widened, i == 0 || i == 3)
	}
}

func TestDomainThatTheUserDeletedTakesItsLinksAlong(t *testing.T) {
	s := openAt(t, filepath.Join(t.TempDir(), "web.db"))
	fill(t, s)
	_, err := s.file.Exec(`DELETE FROM domains WHERE name IN ('a.test', 'b.test')`)
	check(t, err)
	m, err := s.Map()
	check(t, err)
	equal(t, m.Links, []Link{{1, 0, 1, day(2), day(2)}})
}
