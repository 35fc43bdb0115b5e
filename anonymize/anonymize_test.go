package anonymize

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/monitor/trends"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func testKey() Key { return Key{[]byte("the key of these tests")} }

func content(t *testing.T, path string) []byte {
	t.Helper()
	b, err := os.ReadFile(path)
	must(t, err)
	return b
}

// copyOf also checks that the original is unchanged, and that the copy is one file.
func copyOf(t *testing.T, path string, options Options) string {
	t.Helper()
	before, out := content(t, path), filepath.Join(t.TempDir(), "copy.db")
	options.Key = testKey()
	must(t, Copy(t.Context(), path, out, options))
	if left, _ := os.ReadDir(filepath.Dir(out)); len(left) != 1 || !bytes.Equal(content(t, path), before) {
		t.Errorf("it changed the original, or left %v", left)
	}
	return out
}

func open(t *testing.T, path string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func edit(t *testing.T, path, statements string) {
	t.Helper()
	db := open(t, path)
	_, err := db.Exec(statements)
	must(t, errors.Join(err, db.Close()))
}

func column(t *testing.T, path, query string) []string {
	t.Helper()
	tx, err := open(t, path).Begin()
	must(t, err)
	values, err := sqlitefile.Column[string](tx, query)
	must(t, errors.Join(err, tx.Rollback()))
	return values
}

func readCrawl(t *testing.T, path string, at roster.Time, options report.Options) *report.Crawl {
	t.Helper()
	read := store.Read
	if history.Is(path) {
		read = func(path string, options report.Options) (*report.Crawl, error) {
			return history.ReadCrawl(path, at, options)
		}
	}
	record, err := read(path, options)
	must(t, err)
	return record
}

func checkAbsent(t *testing.T, path string, secrets []string) {
	t.Helper()
	all := content(t, path)
	for _, secret := range secrets {
		if bytes.Contains(all, []byte(secret)) {
			t.Errorf("the copy has %q", secret)
		}
	}
}

func TestNoSecretOfTheOriginalIsInTheCopysBytes(t *testing.T) {
	for seed := range uint64(2) {
		w := newWorld(seed)
		for _, path := range []string{w.crawlFile(t), w.monitorFile(t)} {
			if all := string(content(t, path)); !strings.Contains(all, w.addrs[six].String()) || !strings.Contains(all, w.settings.Contact) {
				t.Fatal("the original lacks its secrets")
			}
			checkAbsent(t, copyOf(t, path, Options{}), w.secrets)
			checkAbsent(t, copyOf(t, path, Options{Locate: w.locate}), w.secrets)
		}
	}
}

// figures returns JSON without what a copy is meant to change, and with the key's pseudonyms for real addresses.
func figures(t *testing.T, encoded []byte) any {
	t.Helper()
	var value any
	must(t, json.Unmarshal(encoded, &value))
	changed := strings.Fields(`run settings notes warnings agent agents vendors changed_agent worker detail headers name sha1
		top_extensions top_extensions_by_bytes countries networks`)
	var clean func(key string, value any) any
	clean = func(key string, value any) any {
		switch v := value.(type) {
		case map[string]any:
			maps.DeleteFunc(v, func(key string, _ any) bool { return slices.Contains(changed, key) })
			for key := range v {
				v[key] = clean(key, v[key])
			}
		case []any:
			for i := range v {
				v[i] = clean("", v[i])
			}
			if slices.Contains([]string{"nodes", "peers", "leaves", "list", "most_replicated"}, key) { // in order of address or hash
				slices.SortFunc(v, func(a, b any) int { return strings.Compare(spell(a), spell(b)) })
			}
		case string:
			if addr, err := netip.ParseAddrPort(v); err == nil && !node.IsPseudonym(addr.Addr()) {
				return testKey().addr(addr).String()
			}
		}
		return value
	}
	return clean("", value)
}

func spell(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// checkSame writes a report on each file, and compares their figures.
func checkSame(t *testing.T, original, copied string, write func(path string, out *bytes.Buffer) error) {
	t.Helper()
	var before, after bytes.Buffer
	must(t, errors.Join(write(original, &before), write(copied, &after)))
	if !strings.Contains(after.String(), "anonymised") || strings.Contains(before.String(), "anonymised") {
		t.Error("the reports do not say which file is anonymised")
	}
	want, got := spell(figures(t, before.Bytes())), spell(figures(t, after.Bytes()))
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			t.Fatalf("after %s\n got %.200s\nwant %.200s", want[max(i-200, 0):i], got[i:], want[i:])
		}
	}
}

func checkReports(t *testing.T, original, copied string) {
	t.Helper()
	for _, options := range []report.Options{{Topology: true, FileNames: true}, {Summary: true}} {
		checkSame(t, original, copied, func(path string, out *bytes.Buffer) error {
			return readCrawl(t, path, history.Latest, options).Write(out, report.JSON)
		})
	}
	checkSame(t, original, copied, func(path string, out *bytes.Buffer) error {
		options := report.Options{Summary: true, Topology: true}
		return readCrawl(t, path, history.First, options).WriteDiff(out, readCrawl(t, path, history.Latest, options), report.JSON)
	})
	if history.Is(original) {
		checkSame(t, original, copied, func(path string, out *bytes.Buffer) error {
			return trends.Write(out, path, trends.Options{Format: report.JSON})
		})
	}
}

func TestReportsGiveTheSameFiguresOnTheCopy(t *testing.T) {
	for seed := range uint64(2) {
		w := newWorld(seed)
		for _, path := range []string{w.crawlFile(t), w.monitorFile(t)} {
			copied := copyOf(t, path, Options{})
			checkReports(t, path, copied)
			s := readCrawl(t, copied, history.Latest, report.Options{}).Summary()
			if s.Servents != worldNodes-2 || s.DistinctIPs != worldNodes-1 {
				t.Errorf("with twins and a phantom, the copy has %d servents at %d IPs", s.Servents, s.DistinctIPs)
			}
		}
	}
}

func TestFilesOfEveryFormatAreCopied(t *testing.T) {
	crawls, _ := filepath.Glob("../store/testdata/*.db")
	monitors, _ := filepath.Glob("../monitor/history/testdata/*.db")
	if len(crawls) < len(store.Format().Steps) || len(monitors) < len(history.Format().Steps) {
		t.Fatalf("a format has no fixture among %v and %v", crawls, monitors)
	}
	for _, fixture := range append(crawls, monitors...) {
		t.Run(fixture, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "old.db")
			must(t, os.WriteFile(path, content(t, fixture), 0o600))
			copied := copyOf(t, path, Options{})
			checkReports(t, path, copied)
			checkAbsent(t, copied, column(t, path, `SELECT name FROM files UNION SELECT sha1 FROM files WHERE sha1 <> ''`))
			if found := regexp.MustCompile(`127\.\d+\.\d+\.\d+|\[::1]`).Find(content(t, copied)); found != nil {
				t.Errorf("the copy has %s", found)
			}
		})
	}
}

func TestRareValuesAreMergedAndCommonOnesStay(t *testing.T) {
	for seed := range uint64(2) { // with the names of files, and with only their tally
		w := newWorld(seed)
		for _, path := range []string{w.crawlFile(t), w.monitorFile(t)} {
			s := readCrawl(t, copyOf(t, path, Options{Locate: w.locate}), history.Latest, report.Options{}).Summary()
			all := spell(s)
			for _, want := range []string{
				`"agent":"Shareaza 2.7.10.2"`, `"agent":"Proxy/1 (via [address])"`, `"agent":"other","count":1,`,
				`"extension":"fresh"`, `{"extension":"other","count":20}`, `{"extension":"other","bytes":140,"count":20}`,
				`[{"country":"IS","count":107},{"country":"other","count":1}]`,
				`[{"asn":64496,"as_name":"Example","count":107},{"asn":65535,"as_name":"other","count":1}]`,
			} {
				if !strings.Contains(all, want) {
					t.Errorf("seed %d, %s: the summary lacks %s", seed, filepath.Base(path), want)
				}
			}
		}
	}
}

func TestAMonitorsReportShowsTheStoredPlaces(t *testing.T) {
	w := newWorld(1)
	path := w.monitorFile(t)
	for _, options := range []Options{{}, {Locate: w.locate}} {
		got := column(t, copyOf(t, path, options), `SELECT DISTINCT figures -> 'countries' FROM snapshots`)
		if want := `[{"country":"IS","count":107},{"country":"other","count":1}]`; !slices.Equal(got, []string{want}) {
			t.Errorf("got %v", got)
		}
	}
}

func TestOnePartyDoesNotMakeAnAgentCommon(t *testing.T) {
	for name, c := range map[string]struct {
		addr   string // of node i
		hours  time.Duration
		common bool
	}{
		"five at once":        {"192.0.2.#:1", 0, true},
		"one IP's ports":      {"192.0.2.1:#", 0, false},
		"one IPv6 network":    {"[2001:db8::#]:1", 0, false},
		"an IP that moves on": {"192.0.2.#:1", time.Hour, false},
	} {
		path, now := filepath.Join(t.TempDir(), "monitor.db"), roster.TimeOf(epoch())
		file, err := history.Open(path)
		must(t, err)
		_, err = file.Begin(now, history.Settings{})
		must(t, err)
		for _, digit := range "12345" {
			addr := netip.MustParseAddrPort(strings.ReplaceAll(c.addr, "#", string(digit)))
			up := roster.Up{Addr: addr, Session: roster.Session{Start: now, EndAfter: now.Add(time.Minute), End: now.Add(time.Hour), EndedBy: roster.Left}}
			must(t, file.Store([]roster.Change{up, roster.Named{Addr: addr, At: now, Agent: "Mine/1"}}, up.End))
			now = now.Add(c.hours)
		}
		must(t, file.Close())
		if got := column(t, copyOf(t, path, Options{}), `SELECT DISTINCT agent FROM nodes`); len(got) != 1 || (got[0] == "Mine/1") != c.common {
			t.Errorf("%s: the agents are %q", name, got)
		}
	}
}

func TestRowsAreInAnOrderThatTellsNothing(t *testing.T) {
	copied := copyOf(t, newWorld(0).crawlFile(t), Options{})
	if sorted := readCrawl(t, copied, 0, report.Options{}).Index().Sorted(); !slices.IsSorted(sorted) {
		t.Errorf("the IDs, in order of pseudonym, are %v", sorted)
	}
	for stored, sorted := range map[string]string{
		`SELECT name FROM files`:                       `SELECT name FROM files ORDER BY node, name`,
		`SELECT target FROM links WHERE kind = 'peer'`: `SELECT target FROM links WHERE kind = 'peer' ORDER BY source, target`,
	} {
		if got := column(t, copied, stored); len(got) == 0 || !slices.Equal(got, column(t, copied, sorted)) {
			t.Errorf("%s is in another order", stored)
		}
	}
}

func TestEveryColumnIsDecidedOn(t *testing.T) {
	for name, c := range map[string]struct {
		format sqlitefile.Format
		tables []table
		apart  string // copied by code of their own, or left out
	}{
		"crawl": {store.Format(), (&crawlCopier{copier: new(copier)}).tables(), `files.node files.name files.size files.sha1
			places.id places.country places.asn places.as_name phantoms.id phantoms.servent long_settings.run long_settings.whole`},
		"monitor": {history.Format(), (&monitorCopier{copier: new(copier)}).tables(), `agent_names.id agent_names.name snapshot_log.layout
			overlay_memory.id overlay_memory.memory totals.id totals.last_node totals.figures untallied.node untallied.from_ms`},
	} {
		path := filepath.Join(t.TempDir(), name)
		file, err := sqlitefile.Write(path, c.format, sqlitefile.New)
		must(t, err)
		must(t, file.Close())
		decided := strings.Fields(c.apart)
		for _, table := range c.tables {
			for column := range table.columns {
				decided = append(decided, table.name+"."+column)
			}
		}
		for _, column := range column(t, path, `SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'
			AND t.name NOT IN ('snapshot_runs', 'snapshot_addresses', 'snapshot_visits', 'snapshot_shares', 'snapshot_files', 'snapshot_file_tally')`) {
			if !slices.Contains(decided, column) {
				t.Errorf("a %s's %s is left out of anonymised copies; give it a rule in tables.go, or list it here", name, column)
			}
		}
	}
}

func TestEverySettingIsDecidedOn(t *testing.T) {
	decided := append(keptSettings(), strings.Fields(`- anonymized key_id allow inferred deny deny_digest source contact bootstrap`)...)
	for _, field := range reflect.VisibleFields(reflect.TypeFor[history.Settings]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); !field.Anonymous && !slices.Contains(decided, key) {
			t.Errorf("the setting %s is left out of anonymised copies; add it to keptSettings, or list it here", key)
		}
	}
}

func TestWhatIsAddedLaterIsLeftOut(t *testing.T) {
	w := newWorld(0)
	const anywhere = `CREATE TABLE diary (entry); INSERT INTO diary VALUES ('novel'); ALTER TABLE addresses ADD COLUMN owner DEFAULT 'novel';`
	for path, statements := range map[string]string{
		w.crawlFile(t): `UPDATE runs SET settings = json_set(settings, '$.new', 'novel'), audit = '{"new": "novel"}';
			UPDATE file_tally SET tally = json_set(tally, '$.new', 'novel')`,
		w.monitorFile(t): `ALTER TABLE snapshot_visits ADD COLUMN owner DEFAULT 'novel';
			UPDATE snapshot_log SET figures = json_set(figures, '$.new', 'novel'), layout = json_insert(layout, '$.tables.visits[#]', 'owner')`,
	} {
		edit(t, path, anywhere+statements)
		checkAbsent(t, copyOf(t, path, Options{}), []string{"novel", "diary", "owner"})
	}
}

func TestAFailureLeavesNothingBehind(t *testing.T) {
	w := newWorld(0)
	damaged := func(path, statement string) string { edit(t, path, statement); return path }
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for want, c := range map[string]struct {
		in    string
		ctx   context.Context
		ready func() error
	}{
		"no such file":       {in: "missing.db", ctx: t.Context()},
		"is not a crawl":     {in: "anonymize.go", ctx: t.Context()},
		"canceled":           {in: w.crawlFile(t), ctx: stopped},
		"not ready":          {in: w.crawlFile(t), ctx: t.Context(), ready: func() error { return errors.New("not ready") }},
		"anonymised already": {in: copyOf(t, w.monitorFile(t), Options{}), ctx: t.Context()},
		"node 999 has no":    {in: damaged(w.crawlFile(t), `UPDATE files SET node = 999 WHERE rowid = 9`), ctx: t.Context()},
		"crawl.db: table shares: column id: node -1 has no": {in: damaged(w.crawlFile(t), `UPDATE shares SET id = -1 WHERE id = 0`), ctx: t.Context()},
		"is not a SHA-1": {in: damaged(w.monitorFile(t), `UPDATE snapshot_files SET sha1 = 'x' WHERE round = 3`), ctx: t.Context()},
	} {
		folder := t.TempDir()
		err := Copy(c.ctx, c.in, filepath.Join(folder, "copy.db"), Options{Key: testKey(), Ready: c.ready})
		if left, _ := os.ReadDir(folder); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("want %q, got %v, and the files %v", want, err, left)
		}
	}
}

func TestACopyCannotBeCarriedOnWith(t *testing.T) {
	w := newWorld(0)
	_, crawlErr := store.Open(copyOf(t, w.crawlFile(t), Options{}), true)
	_, monitorErr := history.Open(copyOf(t, w.monitorFile(t), Options{}))
	if !errors.Is(crawlErr, store.ErrAnonymized) || !errors.Is(monitorErr, store.ErrAnonymized) {
		t.Errorf("got %v and %v", crawlErr, monitorErr)
	}
}
