package report

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/node"
)

func sample() []node.Result {
	addr := netip.MustParseAddrPort
	a, b, c := addr("127.0.0.2:6346"), addr("127.0.0.10:6346"), addr("127.0.0.10:80")
	d, e, f, g := addr("[::1]:6350"), addr("127.0.0.3:1"), addr("127.0.0.4:1"), addr("127.0.0.5:1")
	song := node.File{Name: "song.MP3", Size: 4_000_000, SHA1: [20]byte{1}}
	results := []node.Result{
		{
			Addr: a, Agent: "LimeWire/5.6.2", Role: node.Ultrapeer, Peers: []netip.AddrPort{b, e, addr("10.0.0.1:1")}, Leaves: []netip.AddrPort{d, c},
			Share: &node.Share{Files: []node.File{song, {Name: "a.txt", Size: 100}, {Name: "README", Size: 300}}},
		},
		{Addr: b, Agent: "gtk-gnutella/1.2.3", Peers: []netip.AddrPort{a, f, g}, Share: &node.Share{Files: []node.File{song}}},
		{Addr: c, Agent: "LimeWire/5.6.2", Share: &node.Share{Outcome: node.BrowseDisabled, Code: 403, PongCount: 1, HasPongCount: true}},
		{Addr: d, Agent: "Phex 3.4", Share: &node.Share{Outcome: node.ListCut, Files: []node.File{song}}},
		{Addr: e, Share: &node.Share{}},
	}
	for i := range results {
		r := &results[i]
		r.Outcome, r.Code, r.Transport, r.Elapsed = node.Crawled, 200, node.TCP, time.Duration(i+1)*100*time.Microsecond
	}
	return append(results, node.Result{Addr: f, Outcome: node.Refused}, node.Result{
		Addr: g, Outcome: node.Busy, Code: 503, Transport: node.TCP, Remarks: node.NewRemarks("Full", ""), LiveSince: 1715341736,
	})
}

// record numbers nodes as they come up. Those with no result are excluded.
func record(options Options, results []node.Result) *Crawl {
	index := node.NewIndex()
	c := New(index, options)
	hear := func(role node.Role, addrs ...netip.AddrPort) (ids []node.ID) {
		for _, addr := range addrs {
			id, known := index.Lookup(addr)
			if !known {
				id = index.Add(addr)
			}
			if !known || role != node.RoleUnknown {
				c.Heard(Hearsay{ID: id, Role: role, Untried: node.Excluded})
			}
			ids = append(ids, id)
		}
		return ids
	}
	for _, r := range results {
		v := Visit{Result: &r, ID: hear(node.RoleUnknown, r.Addr)[0], PeerIDs: hear(node.Ultrapeer, r.Peers...), LeafIDs: hear(node.Leaf, r.Leaves...)}
		if r.Share != nil {
			for _, file := range r.Share.Files {
				v.FileCount++
				v.FileBytes += file.Size
			}
		}
		c.Visited(v)
		c.Files.Add(r.Share)
	}
	c.Run = Run{Elapsed: 2 * time.Second, Ending: Finished, PeakSockets: 3, Notes: []string{"A note."}}
	return c
}

func written(t *testing.T, c *Crawl, format Format) string {
	t.Helper()
	var b strings.Builder
	if err := c.Write(&b, format); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestReportsMatchTheGoldenFilesInAnyOrderOfDiscovery(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for mode, options := range map[string]Options{"minimal": {}, "full": {Full: true, FileNames: true}, "summary": {Full: true, Summary: true}} {
		for _, format := range []Format{Text, JSON, CSV} {
			path, results := "testdata/"+mode+"."+string(format), sample()
			if os.Getenv("UPDATE_GOLDEN") != "" {
				if err := os.WriteFile(path, []byte(written(t, record(options, results), format)), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for range 10 {
				if got := written(t, record(options, results), format); got != string(want) {
					t.Fatalf("%s differs; got\n%s", path, got)
				}
				r.Shuffle(len(results), func(i, j int) { results[i], results[j] = results[j], results[i] })
				for _, result := range results {
					slices.Reverse(result.Peers)
				}
			}
		}
	}
}

// holds reports whether decoded JSON has all that want has. Arrays match by prefix.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for key, value := range want {
			ok = ok && holds(object[key], value)
		}
		return ok
	case []any:
		array, ok := got.([]any)
		return ok && len(array) >= len(want) && slices.EqualFunc(array[:len(want)], want, holds)
	}
	return got == want
}

func checkJSON(t *testing.T, c *Crawl, want string) {
	t.Helper()
	report := written(t, c, JSON)
	var got, part any
	if err := errors.Join(json.Unmarshal([]byte(report), &got), json.Unmarshal([]byte(want), &part)); err != nil || !holds(got, part) {
		t.Errorf("%s\nlacks some of\n%s\n%v", report, want, err)
	}
}

func TestJSONKeepsTheKeysThatScriptsRelyOn(t *testing.T) {
	checkJSON(t, record(Options{Full: true}, sample()), `{
		"nodes": [{"addr": "10.0.0.1:1", "status": "untried", "reason": "excluded", "files": null},
			{"addr": "127.0.0.2:6346", "agent": "LimeWire/5.6.2", "status": "crawled", "code": 200, "role": "ultrapeer",
			 "peers": ["10.0.0.1:1", "127.0.0.3:1", "127.0.0.10:6346"], "leaves": ["127.0.0.10:80", "[::1]:6350"],
			 "files": {"status": "listed", "count": 3, "bytes": 4000400, "list": null}},
			{"files": {"status": "listed", "count": 0}}, {}, {}, {"files": {"status": "refused", "count": null}}],
		"summary": {"discovered": 8, "seconds": 2, "rate": 4, "links": 7, "distinct_ips": 7,
			"classes": {"crawled": {"count": 5, "rate": 2.5, "reasons": {}},
				"connect_error": {"count": 1, "rate": 0.5, "reasons": {"refused": {"count": 1, "rate": 0.5}}}},
			"files": {"nodes": 3, "per_node_max": 3, "size_mean": 2000100, "size_min": 100, "size_max": 4000000,
				"top_extensions": [{"extension": "mp3", "count": 2}, {"extension": "txt", "count": 1}]}}}`)
}

func TestCSVHasTheSameLinksAsJSON(t *testing.T) {
	c := record(Options{}, sample())
	var report struct {
		Nodes []struct{ Peers, Leaves []string }
	}
	rows, err := csv.NewReader(strings.NewReader(written(t, c, CSV))).ReadAll()
	if err := errors.Join(err, json.Unmarshal([]byte(written(t, c, JSON)), &report)); err != nil {
		t.Fatal(err)
	}
	for i, n := range report.Nodes {
		if got, want := rows[i+1][7:9], []string{strings.Join(n.Peers, " "), strings.Join(n.Leaves, " ")}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnEmptyCrawlStillHasEveryClass(t *testing.T) {
	c := New(node.NewIndex(), Options{Full: true})
	checkJSON(t, c, `{"nodes": [], "summary": {"rate": 0, "files": {"per_node_mean": 0, "size_min": 0, "top_extensions": []},
		"classes": {"crawled": {}, "protocol_error": {}, "connect_error": {}, "connect_timeout": {}, "untried": {"count": 0}}}}`)
	if got := written(t, c, Text); !strings.Contains(got, "\nDiscovered 0 nodes") || strings.Contains(got, "NaN") {
		t.Errorf("got\n%s", got)
	}
}

func TestStrangersTextIsInertInEveryFormat(t *testing.T) {
	for _, hostile := range []string{"\x1b[2J", "a\r\nb", "\u009b2J", "\u202egpj", "=cmd()", "a;@cmd()", "<script>", `",'\`, "\xff"} {
		results := sample()
		for i := range 2 {
			var headers node.HeaderList
			headers.Add("X"+hostile, hostile)
			results[i].Agent, results[i].Remarks = hostile, node.NewRemarks(hostile, headers.Headers())
			results[i].Share.Files[0].Name = hostile + "." + hostile
		}
		for _, options := range []Options{{Full: true, FileNames: true}, {Full: true, Summary: true}} {
			c := record(options, results)
			for _, format := range []Format{Text, JSON, CSV} {
				if got := written(t, c, format); strings.Contains(got, "\nb") ||
					strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
					t.Errorf("%q is live in %s:\n%q", hostile, format, got)
				}
			}
			quoted, _ := json.Marshal(hostile)
			checkJSON(t, c, `{"summary": {"agents": [{"agent": `+string(quoted)+`}]}}`)
			if strings.Contains(written(t, c, JSON), "<") {
				t.Errorf("%q could end a script element", hostile)
			}
			rows, err := csv.NewReader(strings.NewReader(written(t, c, CSV))).ReadAll()
			if err != nil {
				t.Errorf("%q breaks the CSV: %v", hostile, err)
			}
			for cell := range strings.SplitSeq(strings.Join(slices.Concat(rows...), ";"), ";") {
				if strings.IndexAny(cell, "=+-@") == 0 {
					t.Errorf("%q is a formula", cell)
				}
			}
		}
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	for _, options := range []Options{{}, {Summary: true}} {
		for _, format := range []Format{Text, JSON, CSV} {
			if err := record(options, sample()).Write(w, format); !errors.Is(err, io.ErrClosedPipe) {
				t.Errorf("%s with %+v gave %v", format, options, err)
			}
		}
	}
	if err := record(Options{}, nil).Write(io.Discard, "xml"); err == nil {
		t.Error("an unknown format was accepted")
	}
}

func TestAnotherProtocolsReportSaysNothingOfGnutella(t *testing.T) {
	results := sample()
	for i := range results {
		results[i].Agent, results[i].Share = "chat/1.0", nil
	}
	c := record(Options{Topology: true}, results)
	c.Begin(Origin{Started: time.Now(), Settings: engine.Settings{Network: "chat"}})
	var brief strings.Builder
	if err := c.WriteBrief(&brief); err != nil {
		t.Fatal(err)
	}
	p := c.output().page()
	words := regexp.MustCompile(`(?i)gnutella|ultrapeer|\bleaf|leaves|servent|vendor`)
	for _, got := range []string{written(t, c, Text), brief.String(), fmt.Sprint(p)} {
		if found := words.FindAllString(got, -1); found != nil || !strings.Contains(got, "crawled") {
			t.Errorf("%q in\n%s", found, got)
		}
	}
}
