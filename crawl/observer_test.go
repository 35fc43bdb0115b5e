package crawl_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/netip"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

// line is one of JSON Lines.
type line struct {
	outputNode
	Seen    time.Time
	Run     *report.Origin
	Summary *report.Summary
}

func readLines(t *testing.T, r io.Reader) (lines []line) {
	t.Helper()
	for scanner := bufio.NewScanner(r); scanner.Scan(); {
		var l line
		if err := json.Unmarshal(scanner.Bytes(), &l); err != nil {
			t.Fatalf("%v: %s", err, scanner.Bytes())
		}
		lines = append(lines, l)
	}
	return lines
}

// expectLines checks the order of the lines, and that they say what JSON says.
func expectLines(t *testing.T, lines []line, want *output) {
	t.Helper()
	first, nodes, last := lines[0], lines[1:len(lines)-1], lines[len(lines)-1]
	if first.Run == nil || last.Summary == nil || !reflect.DeepEqual(*first.Run, last.Summary.Run) || last.Summary.Discovered != len(nodes) {
		t.Fatalf("%d nodes stand between %+v and %+v", len(nodes), first, last)
	}
	untried := false
	for _, l := range nodes {
		if untried && l.Status != "untried" {
			t.Errorf("%v comes after an untried node", l.Addr)
		}
		untried = l.Status == "untried"
		if untried != l.Seen.IsZero() || !untried && (l.Seen.Before(first.Run.Started) || l.Seen.After(time.Now())) {
			t.Errorf("%v is %s, and was seen at %v", l.Addr, l.Status, l.Seen)
		}
	}
	slices.SortFunc(nodes, func(a, b line) int { return a.Addr.Compare(b.Addr) })
	for i, n := range want.Nodes {
		if n.Transport == "" {
			nodes[i].Role = n.Role // hearsay, which may come later
		}
		if !reflect.DeepEqual(nodes[i].outputNode, n) {
			t.Fatalf("got  %+v\nwant %+v", nodes[i].outputNode, n)
		}
	}
}

func TestStreamSaysWhatJSONSaysAcrossAResume(t *testing.T) {
	t.Parallel()
	network := simulate(t, sim.Config{Profile: sim.Realistic, Nodes: 400, MaxDelay: 20 * time.Millisecond})
	config, path := testConfig(crawl.Reactor{}), filepath.Join(t.TempDir(), "crawl.db")
	config.Report.Full, config.Timeout, config.MaxNodes = true, time.Second, 350
	for run, allowed := range []string{"127.1.0.0/25", "127.0.0.0/8"} {
		var live, stored bytes.Buffer
		config.Policy = frontier.NewPolicy()
		config.Policy.Allow(frontier.Range{Prefix: netip.MustParsePrefix(allowed)})
		config.Observers = []crawl.Observer{report.NewStream(&live)}
		want := decode(t, runStored(t.Context(), t, path, run > 0, config, network.Bootstrap()))
		expectLines(t, readLines(t, &live), want)

		record, err := store.Read(path, report.Options{})
		if err != nil || record.Write(&stored, report.JSONL) != nil {
			t.Fatal(err)
		}
		expectLines(t, readLines(t, &stored), want)
	}
}

// chain is an engine on which node n lists node n+1, up to length, and each visit takes a millisecond.
func chain(length int, visits *atomic.Int32) pretence {
	return func(addr netip.AddrPort) node.Result {
		time.Sleep(time.Millisecond)
		r := node.Result{Outcome: node.Crawled}
		if int(visits.Add(1)) < length {
			r.Peers = []netip.AddrPort{netip.AddrPortFrom(addr.Addr().Next(), 1)}
		}
		return r
	}
}

func TestResultIsObservedWithinASecond(t *testing.T) {
	inVirtualTime(t, func(t *testing.T) {
		var observed atomic.Int32
		config := crawl.Config{Seeds: seeds("127.0.0.1:1", "127.0.0.2:1", "127.0.0.3:1")}
		config.Observers = []crawl.Observer{crawl.OnResult(func(*node.Result) { observed.Add(1) })}
		finished := int32(0)
		config.Engine = pretence(func(netip.AddrPort) node.Result {
			time.Sleep(time.Second)
			if observed.Load() != finished {
				t.Errorf("%d of %d results were observed", observed.Load(), finished)
			}
			finished++
			return node.Result{Outcome: node.Crawled}
		})
		crawlFrom(t, config).expect(t, "crawled", 3)
	})
}

func TestSlowObserverSlowsDiallingAndNoOtherObserver(t *testing.T) {
	inVirtualTime(t, func(t *testing.T) {
		const length = 5000
		var visits, quick, slow atomic.Int32
		release := make(chan struct{})
		config := crawl.Config{Seeds: seeds("127.0.0.1:1"), Engine: chain(length, &visits), Observers: []crawl.Observer{
			crawl.OnResult(func(*node.Result) { <-release; slow.Add(1) }),
			crawl.OnResult(func(*node.Result) { quick.Add(1) }),
		}}
		time.AfterFunc(time.Minute, func() {
			if made := visits.Load(); made > 1000 || quick.Load() != made {
				t.Errorf("%d visits were made, and the quick observer had %d", made, quick.Load())
			}
			close(release)
		})
		if got := crawlFrom(t, config); slow.Load() != length || got.Summary.Limit != "output" {
			t.Errorf("the slow observer had %d, and the limit is %q", slow.Load(), got.Summary.Limit)
		}
	})
}

func TestStuckObserverBoundsWhatIsHeldOfHeavyResults(t *testing.T) {
	inVirtualTime(t, func(t *testing.T) {
		var visits atomic.Int32
		release, next, files := make(chan struct{}), chain(100, &visits), make([]node.File, 100_000)
		config := crawl.Config{Seeds: seeds("127.0.0.1:1"), Observers: []crawl.Observer{crawl.OnResult(func(*node.Result) { <-release })}}
		config.Engine = pretence(func(addr netip.AddrPort) node.Result {
			r := next(addr)
			r.Share = &node.Share{Outcome: node.ListCut, Files: files}
			return r
		})
		time.AfterFunc(time.Minute, func() {
			if visits.Load() > 6 {
				t.Errorf("%d lists are held", visits.Load())
			}
			close(release)
		})
		crawlFrom(t, config).expect(t, "crawled", 100)
	})
}

// shortWriter fails after some writes.
type shortWriter struct{ left int }

func (w *shortWriter) Write(p []byte) (int, error) {
	if w.left == 0 {
		return 0, io.ErrClosedPipe
	}
	w.left--
	return len(p), nil
}

func TestFailedObserverEndsTheCrawlAndKeepsTheRecord(t *testing.T) {
	inVirtualTime(t, func(t *testing.T) {
		var visits atomic.Int32
		record, err := crawl.Run(t.Context(), crawl.Config{
			Seeds: seeds("127.0.0.1:1"), Engine: chain(100_000, &visits), Observers: []crawl.Observer{report.NewStream(&shortWriter{2})},
		})
		s := record.Summary()
		if !errors.Is(err, io.ErrClosedPipe) || s.Ended != report.Failed || s.Outcomes[node.Crawled] != int(visits.Load()) || visits.Load() > 1000 {
			t.Errorf("got %v after %d visits, and %+v", err, visits.Load(), s)
		}
	})
}

func TestCrawlImportsNoDatabaseClusterOrBenchmark(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for path := range strings.Lines(string(imports)) {
		for _, unwanted := range []string{"sqlite", "nats", "prometheus", "netcrawl/bench", "netcrawl/webmap", "cli/internal/web", "census"} {
			if strings.Contains(path, unwanted) {
				t.Errorf("crawl imports %s", path)
			}
		}
	}
}
