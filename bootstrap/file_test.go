package bootstrap

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

func describeList(list string) string {
	return describe(Parse("-", "gnutella", strings.NewReader(list)))
}

func TestTheFilesOfServentsGiveOnlyWhatServesGnutella(t *testing.T) {
	for path, want := range map[string]string{
		"DefaultServices.dat":    "http://127.0.0.1/good uhc:127.0.0.1:5555",
		"DefaultServices-dc.dat": "http://cache-one.example/gwc.php uhc:udp-cache.example:3558",
		"gnutella.net":           "uhc:127.0.0.1:5555",
	} {
		if got := describe(Parse("@testdata/"+path, "gnutella", nil)); got != want {
			t.Errorf("%s gave %s, want %s", path, got, want)
		}
	}
	for list, want := range map[string]string{
		"X http://a.test/\nM http://A.test/\n1 http://b.test/\nm https://c.test/\nx https://c.test/":      "http://b.test/",
		"2 http://a.test/\nD http://a.test/server.met\nH http://a.test/hubs\nU gnutella1:host:b.test:1":   "http://a.test/ b.test:1",
		"U ukhl:a.test:1\nU gnutella2:host:a.test:1\nX ukhl:a.test:1\nU uhc:b.test:1":                     "uhc:b.test:1",
		"a.test:1,3043,1700000000000,1;2;3,4,en,,0,ACTIVE,\nb.test:2,,1700000000000,,,en,0,,\nc.test:3,9": "a.test:1 uhc:b.test:2 c.test:3",
		`a.test:1;;1,7E+12;"1;2";;en;0`: "uhc:a.test:1",
		"a.test:1,1,2,3,4,5,6":          "a.test:1",
		"X http://a.test/":              "standard input lists no node",
		"U uhc:a.test":                  "standard input, line 1: ",
		"M http://a.test/\nQ b.test:1":  "standard input, line 2: ",
		"1 127.0.0.1:1\n2 127.0.0.2:1":  "standard input, line 1: ",
	} {
		if got := describeList(list); got != want && (!strings.HasPrefix(want, "standard") || !strings.HasPrefix(got, want)) {
			t.Errorf("%q gave %s, want %s", list, got, want)
		}
	}
}

func TestABadRowIsNeverTakenForATitleOrARemark(t *testing.T) {
	if got := describe(Parse("@testdata/hosts-bad-first-rows.csv", "gnutella", nil)); !strings.Contains(got, "csv, line 2: ") {
		t.Errorf("got %s", got)
	}
	for _, rows := range []string{
		"site,host,port\nNorth,,", "site,host,port\nWest,a.test,6348.0", "host,port\na.test,6,346", "host,port\na.test:1,2", "Offices\nNorth,127.0.0.1,",
		"\n127.0.0.1,\"6,346\"", "\n127.0.0.1 1 127.0.0.2 2", "\na.test:1 b.test:99999", "\na.test:1 127.0.0.256:1",
	} {
		if got := describeList(rows + "\n"); !strings.HasPrefix(got, "standard input, line 2: ") {
			t.Errorf("%q gave %s", rows, got)
		}
	}
}

func TestAHugeFileIsRefusedBeforeItIsRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hosts")
	if os.WriteFile(path, nil, 0o600) != nil || os.Truncate(path, 4<<30) != nil {
		t.Fatal("no sparse file can be made")
	}
	if got := describe(Parse("@"+path, "gnutella", nil)); !strings.Contains(got, "limit of 2.0 GiB") {
		t.Errorf("got %s", got)
	}
}

func TestAnUntriedRowWidensNothingWhateverWasDoneToTheColumns(t *testing.T) {
	for _, list := range []string{
		"addr,agent,status,code\n127.0.0.1:1,a,crawled,200\n10.0.0.1:1,,untried,",
		"addr,reason\n127.0.0.1:1,refused\n10.0.0.1:1,queued",
		"State;Address\nCrawled;127.0.0.1:1\nUNTRIED;10.0.0.1:1",
		"127.0.0.1:1,crawled\n10.0.0.1:1,untried",
		"127.0.0.1:1 a crawled\n10.0.0.1:1 #a untried (leaf_skipped)",
		`[ {"addr":"127.0.0.1:1"}, {"addr":"10.0.0.1:1","reason":"excluded"} ]`,
		`{"nodes":[{"addr":"127.0.0.1:1"},{"addr":"10.0.0.1:1","change":"came","after":{"status":"untried"}}]}`,
	} {
		if got := describeList(list); got != "127.0.0.1:1 10.0.0.1:1?" {
			t.Errorf("%q gave %s", list, got)
		}
	}
}

func TestEveryFormatOfACrawlGivesTheSameNodes(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		index := node.NewIndex()
		record := report.New(index, report.Options{})
		var want []string
		for i := range 30 {
			addr := netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 0, 0, byte(i)}), uint16(1+random.IntN(65535)))
			id := index.Add(addr)
			outcome := node.Outcome(random.IntN(int(node.Crawled) + 1))
			if outcome.Status() == node.StatusUntried {
				record.Heard(report.Hearsay{ID: id, Untried: outcome})
				want = append(want, addr.String()+"?")
				continue
			}
			agent := []string{"", `a","addr":"10.9.9.9:1`, "b\n10.9.9.9:1,", "# c"}[random.IntN(4)]
			record.Heard(report.Hearsay{ID: id})
			record.Visited(report.Visit{ID: id, Result: &node.Result{Addr: addr, Outcome: outcome, Agent: agent}})
			want = append(want, addr.String())
		}
		slices.Sort(want)
		for _, format := range []report.Format{report.CSV, report.JSON, report.JSONL} {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			if err := record.Write(w, format); err != nil {
				t.Fatal(err)
			}
			w.Close()
			if got := slices.Sorted(strings.FieldsSeq(describeList(packed.String()))); !slices.Equal(got, want) {
				t.Errorf("seed %d, %s: got %v, want %v", seed, format, got, want)
			}
		}
	}
}

func TestAReleasedDatabaseGivesTheNodesOfItsCSV(t *testing.T) {
	content, err := os.ReadFile("../store/testdata/v1.db")
	path := filepath.Join(t.TempDir(), "any name")
	if err != nil || os.WriteFile(path, content, 0o600) != nil {
		t.Fatal("the fixture cannot be copied: ", err)
	}
	record, err := store.Read(path, report.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var csv strings.Builder
	if err := record.Write(&csv, report.CSV); err != nil {
		t.Fatal(err)
	}
	if got, want := describe(Parse("@"+path, "gnutella", nil)), describeList(csv.String()); got != want || !strings.Contains(got, "?") {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := describeList(string(content)); !strings.Contains(got, "write it as @crawl.db") {
		t.Errorf("from a pipe, got %s", got)
	}
}

func TestDamagedJSONIsRefusedByLine(t *testing.T) {
	const good = `{"addr":"127.0.0.1:1"}` + "\n"
	for list, line := range map[string]int{
		good + good + `{"addr":"127.0`:               3,
		good + "\n" + `{"addr":"a.test"}`:            3,
		good + `{"nodes":7}`:                         2,
		"{\"nodes\": [\n" + good + good + "]}":       3,
		good + "127.0.0.2:1\n" + good + good + "end": 2,
	} {
		if got := describeList(list); !strings.HasPrefix(got, fmt.Sprintf("standard input, line %d: ", line)) {
			t.Errorf("%q gave %s, want an error on line %d", list, got, line)
		}
	}
	if got := describeList(`{"summary":{"discovered":1}}`); !strings.Contains(got, "without Options.Summary") {
		t.Errorf("a summary gave %s", got)
	}
}

func TestJSONLinesReadTheSameAsOneArray(t *testing.T) {
	lines := []string{`{"run":{"version":"1"}}`, `{"addr":"127.0.0.1:1"}`, `{"addr":"10.0.0.7:1","status":"untried"}`, `{"summary":{}}`}
	got, want := describeList("["+strings.Join(lines, ",")+"]"), describeList(strings.Join(lines, "\n"))
	if got != want || !strings.Contains(got, "10.0.0.7:1?") {
		t.Errorf("got %s, want %s", got, want)
	}
}
