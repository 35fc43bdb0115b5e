package crawl_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"encoding/binary"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/engine/reactor"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

const (
	gzipListHeader = listHeader + "Content-Encoding: gzip\r\n\r\n"
	acceptance     = "GNUTELLA/0.6 200 OK\r\n"
)

// gzipped returns one member of a gzip stream. Members may follow one another.
func gzipped(s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, s)
	w.Close()
	return b.String()
}

// megabyteOfNames returns a gzip member with 1,000 files.
func megabyteOfNames() string {
	result := "\x00\x00\x00\x00\x07\x00\x00\x00" + strings.Repeat("n", 1000) + "\x00\x00"
	return gzipped(strings.Repeat(message(0x81, string([]byte{100, 10: 0})+strings.Repeat(result, 100)+strings.Repeat("i", 16)), 10))
}

// pong names a node of the overlay.
func (o *overlay) pong(node int) string {
	payload := append(binary.LittleEndian.AppendUint16(nil, o.port), o.addr(node).Addr().AsSlice()...)
	return message(0x01, string(payload)+strings.Repeat("\x00", 8))
}

// sharers returns an overlay whose nodes have no neighbours.
func sharers(t *testing.T, browse func(call)) *overlay {
	t.Helper()
	return newOverlay(t, func(c call) {
		if c.browse {
			browse(c)
		} else {
			c.list()
		}
	})
}

func (o *output) expectLimit(t *testing.T, limit string) {
	t.Helper()
	if o.Summary.Limit != limit || !strings.Contains(strings.Join(o.Summary.Notes, " "), "nodes waited on") {
		t.Errorf("the limit is %q, want %q; notes: %q", o.Summary.Limit, limit, o.Summary.Notes)
	}
}

func (o *output) expectLists(t *testing.T, outcome string, count int) {
	t.Helper()
	all := map[string]int{}
	for _, n := range o.Nodes {
		all[strings.TrimSpace(n.Files.Status+" "+n.Files.Reason)]++
	}
	if all[outcome] != count {
		t.Errorf("the lists are %v, want %d %s", all, count, outcome)
	}
}

func TestListsThatOverfillTheirMemoryAreAllListed(t *testing.T) {
	const hoarders, megabytes = 5, 40
	part := megabyteOfNames()
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		o := sharers(t, func(c call) {
			c.send(gzipListHeader + strings.Repeat(part, megabytes))
			time.Sleep(time.Second) // with the list unfinished
		})
		config.Report.Full = true
		got := crawlFrom(t, config, o.addrs(0, hoarders)...)
		got.expectLists(t, "listed", hoarders)
		if limit := got.Summary.Limit; limit != "list_memory" && limit != "cpu" { // under the race detector
			t.Errorf("the limit is %q", limit)
		}
	})
}

// stuck is an observer that takes no result until it is let go.
type stuck struct {
	crawl.OnResult
	began func()
	letGo chan struct{}
}

func (s stuck) Observe(u *report.Update) error {
	s.began()
	<-s.letGo
	return s.OnResult.Observe(u)
}

func TestListsDoNotPileUpBehindASlowObserver(t *testing.T) {
	t.Parallel()
	part := megabyteOfNames()
	isStuck, firstDone, letGo := make(chan struct{}), make(chan struct{}), make(chan struct{})
	var early atomic.Bool
	o := sharers(t, func(c call) {
		if c.node == 0 {
			<-isStuck // so that the list waits in the next batch
			c.send(gzipListHeader + strings.Repeat(part, 45) + "not gzip, and so the end")
			c.stall()
			return
		}
		<-firstDone
		c.send(gzipListHeader + part + "not gzip, and so the end")
		slowObserver := time.AfterFunc(time.Second, func() { close(letGo) })
		c.stall()
		if slowObserver.Stop() {
			early.Store(true)
			close(letGo)
		}
	})
	config := testConfig(crawl.Reactor{})
	config.Report.Full, config.Timeout = true, time.Minute
	config.Observers = []crawl.Observer{
		stuck{func(*node.Result) {}, sync.OnceFunc(func() { close(isStuck) }), letGo},
		crawl.OnResult(func(r *node.Result) {
			if r.Addr == o.addr(0) {
				close(firstDone)
			}
		}),
	}
	got := crawlFrom(t, config, o.addrs(0, 2)...)
	if files := got.node(t, o.addr(1)).Files; early.Load() || files.Count != 1000 {
		t.Errorf("got %+v; read while the observer was stuck: %v", files, early.Load())
	}
}

func TestEndlessPongsTimeOutNoHonestNode(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	const each = 150
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		flood := sync.OnceValue(func() string {
			var b bytes.Buffer
			w := zlib.NewWriter(&b)
			_, _ = io.WriteString(w, strings.Repeat(new(overlay).pong(0), 120_000))
			w.Flush()
			return b.String()
		})
		o := newOverlay(t, func(c call) {
			if c.node%2 == 0 {
				c.list()
				return
			}
			c.send(acceptance + "Content-Encoding: deflate\r\n\r\n" + flood())
			c.stall()
		})
		flood()
		config.Timeout, config.Sockets = 2*time.Second, each
		crawlFrom(t, config, o.addrs(0, 2*each)...).expect(t, "crawled", 2*each)
	})
}

func TestUnfinishedHandshakesTakeTurns(t *testing.T) {
	const turns, honest = 4, 20
	const hostile = turns * engine.LongReplies
	padding := "X-Padding: " + strings.Repeat("x", 3*engine.OwnReply) + "\r\n"
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		o := newOverlay(t, func(c call) {
			switch {
			case c.node < hostile:
				c.send(acceptance + padding)
				c.stall()
			case c.node%2 == 0:
				c.send(acceptance + padding + "Peers: \r\n\r\n")
			default:
				c.list()
			}
		})
		config.Timeout, config.Sockets = 2*time.Second, 2*hostile
		got := crawlFrom(t, config, o.addrs(0, hostile+honest)...)
		got.expect(t, "crawled", honest)
		got.expectLimit(t, "handshake_memory")
		if got.Summary.Seconds >= turns*config.Timeout.Seconds() {
			t.Errorf("took %v s, as if each turn had lasted a timeout", got.Summary.Seconds)
		}
	})
}

func TestSilentNodeHoldsNoDecoder(t *testing.T) {
	const silent = reactor.MaxDecoders + 10
	for name, start := range map[string]string{"one byte": "H", "a header": listHeader + "\r\n"} {
		t.Run(name, func(t *testing.T) {
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			var spoken sync.WaitGroup
			spoken.Add(silent)
			o := sharers(t, func(c call) {
				if c.node < silent {
					c.send(start)
					spoken.Done()
					c.stall()
					return
				}
				spoken.Wait()
				c.send(listHeader + "Content-Length: 0\r\n\r\n")
				c.stall() // the crawler hangs up once it has decoded that
				stop()
			})
			config := testConfig(crawl.Reactor{})
			config.Report.Full, config.Sockets, config.Timeout, config.Time = true, 2*silent, time.Hour, 20*time.Second
			crawlUntil(ctx, t, config, o.addrs(0, silent+1)...).expectLists(t, "listed", 1)
		})
	}
}

func TestQuietOrdinaryNodesAreAllHeardAtOnce(t *testing.T) {
	const quiet = 2*reactor.MaxDecoders + 10
	o := newOverlay(t, func(c call) {
		switch {
		case c.node >= quiet:
			c.list()
		case c.node%2 == 0:
			c.send(acceptance + "\r\n" + c.pong(quiet+c.node/2))
		default:
			c.send(acceptance + "\r\n")
		}
		c.stall()
	})
	config := testConfig(crawl.Reactor{})
	config.Sockets = 2 * quiet
	got := crawlFrom(t, config, o.addrs(0, quiet)...)
	got.expect(t, "crawled", quiet+quiet/2)
	if got.Summary.Limit == "decoders" || got.Summary.Seconds > 5.9 { // three waits for pongs
		t.Errorf("took %v s, limited by %q", got.Summary.Seconds, got.Summary.Limit)
	}
}

func TestDecodingEndsWithItsVisit(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs the speed that the race detector takes")
	}
	const bombs = 100
	bomb := strings.Repeat(gzipped(strings.Repeat(message(0x00, ""), 400_000)), 7) // just under the limit on a list
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		o := sharers(t, func(c call) { c.send(gzipListHeader + bomb) })
		config.Report.Full, config.Timeout = true, 500*time.Millisecond
		got := crawlFrom(t, config, o.addrs(0, bombs)...)
		for _, n := range got.Nodes { // partial, or failed if no processor came free in time
			if n.Files.Reason != "timeout" {
				t.Errorf("a list is %s %s, want a timeout", n.Files.Status, n.Files.Reason)
			}
		}
		got.expect(t, "crawled", bombs)
		got.expectLimit(t, "cpu")
		if got.Summary.Seconds > 3 {
			t.Errorf("took %v s", got.Summary.Seconds)
		}
	})
}

func TestNamesBeyondTheirMemoryAreCountedAndOwnedUpTo(t *testing.T) {
	t.Parallel()
	const nodes = 5
	part := megabyteOfNames()
	o := sharers(t, func(c call) { c.send(gzipListHeader + part) })
	for _, test := range []struct {
		where string
		shown int
	}{{"memory", 2000}, {"store", 5000}, {"stream", 5000}} {
		var out bytes.Buffer
		config := testConfig(crawl.Reactor{})
		config.Report = report.Options{Full: true, FileNames: true, NameMemory: 2 << 20}
		for _, addr := range o.addrs(0, nodes) {
			config.Seeds = append(config.Seeds, crawl.Seed{addr})
		}
		switch test.where {
		case "store":
			db, err := store.Open(filepath.Join(t.TempDir(), "crawl.db"), false)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { db.Close() })
			config.Store = db
		case "stream":
			config.Report.Streamed = true
			config.Observers = []crawl.Observer{report.NewStream(&out)}
		}
		record, err := crawl.Run(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		if err := record.Write(&out, report.JSON); err != nil {
			t.Fatal(err)
		}
		owned := slices.ContainsFunc(record.Notes(), func(note string) bool { return strings.HasPrefix(note, "The names of 3,000 files on 3 nodes") })
		if shown := strings.Count(out.String(), `{"name":"nnn`); shown != test.shown || owned != (shown < 5000) {
			t.Errorf("%s: %d names are shown, with notes %q", test.where, shown, record.Notes())
		}
		decode(t, record).expectLists(t, "listed", nodes)
	}
}

func TestFullCrawlCountsADroppedAddressOnce(t *testing.T) {
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		o := newOverlay(t, func(c call) { c.list(c.addrs(1, 3)...) })
		config.Report.Full, config.MaxNodes = true, 1
		if notes := crawlFrom(t, config, o.addr(0)).Summary.Notes; !strings.Contains(notes[0], " 3 mentions ") {
			t.Errorf("got notes %q", notes)
		}
	})
}
