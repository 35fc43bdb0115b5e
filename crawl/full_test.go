package crawl_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/engine/reactor"
)

const listHeader = "HTTP/1.1 200 OK\r\nContent-Type: application/x-gnutella-packets\r\n"

func message(kind byte, payload string) string {
	header := append(make([]byte, 16), kind, 1, 0)
	return string(binary.LittleEndian.AppendUint32(header, uint32(len(payload)))) + payload
}

// hit is a query hit for count files of 7 bytes.
func hit(count int) string {
	const result = "\x00\x00\x00\x00\x07\x00\x00\x00a.mp3\x00\x00"
	return message(0x81, string([]byte{byte(count), 10: 0})+strings.Repeat(result, count)+strings.Repeat("i", 16))
}

func TestHostileListEndsOnlyItsOwnVisit(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	var bomb bytes.Buffer
	w := zlib.NewWriter(&bomb)
	for range 700 {
		_, _ = io.WriteString(w, message(0x31, string(make([]byte, 100_000))))
	}
	w.Close()
	replies := []struct{ want, head, again string }{
		{"listed ", listHeader + "\r\n" + hit(3), ""},
		{"partial too_large", listHeader + "\r\n", hit(255)},
		{"partial too_large", listHeader + "Content-Encoding: deflate\r\n\r\n" + bomb.String(), ""},
		{"partial cut", listHeader + "Content-Length: 999999999999\r\n\r\n" + hit(3), ""},
		{"partial too_large", listHeader + "\r\n" + hit(3)[:19] + "\xff\xff\xff\x7f", "xxxx"},
		{"failed malformed", listHeader, strings.Repeat("X: y\r\n", 1000)},
	}
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		o := newOverlay(t, func(c call) {
			if !c.browse {
				c.list()
				return
			}
			c.send(replies[c.node].head)
			for again := replies[c.node].again; again != "" && c.send(again); {
				continue
			}
		})
		config.Report.Full = true
		got := crawlFrom(t, config, o.addrs(0, len(replies))...)
		got.expect(t, "crawled", len(replies))
		for i, n := range got.Nodes {
			if files := n.Files.Status + " " + n.Files.Reason; files != replies[i].want || o.contactsOf(i) != 2 {
				t.Errorf("node %d: %q after %d contacts, want %q", i, files, o.contactsOf(i), replies[i].want)
			}
		}
	})
}

// With a timeout for each stage, the list would arrive in time.
func TestStagesShareOneTimeout(t *testing.T) {
	eachEngineAtOnce(t, func(t *testing.T, config crawl.Config) {
		o := newOverlay(t, func(c call) {
			time.Sleep(1200 * time.Millisecond)
			if c.browse {
				c.send(listHeader + "\r\n" + hit(3))
			} else {
				c.list()
			}
		})
		config.Report.Full, config.Timeout = true, 2*time.Second
		if n := crawlFrom(t, config, o.addr(0)).Nodes[0]; n.Status != "crawled" || n.Files.Reason != "timeout" {
			t.Errorf("got %+v", n)
		}
	})
}

func TestListThatIsStillArrivingIsNotLate(t *testing.T) {
	eachEngineAtOnce(t, func(t *testing.T, config crawl.Config) {
		parts := []string{strings.Repeat(hit(255), 3), hit(1), message(0x31, string(make([]byte, 100_000)))}
		o := sharers(t, func(c call) {
			c.send(listHeader + "\r\n")
			for i := 0; i < 25 && c.send(parts[c.node]); i++ {
				time.Sleep(200 * time.Millisecond)
			}
		})
		config.Report.Full, config.Timeout = true, 2*time.Second
		got := crawlFrom(t, config, o.addrs(0, len(parts))...)
		got.expectLists(t, "partial timeout", 2)
		if files := got.node(t, o.addr(0)).Files; files.Status != "listed" || files.Count != 25*3*255 {
			t.Errorf("got %+v", files)
		}
	})
}

func TestListThatWaitsForADecoderIsWhole(t *testing.T) {
	t.Parallel()
	var browses atomic.Int32
	var holding sync.WaitGroup
	holding.Add(reactor.MaxDecoders)
	o := newOverlay(t, func(c call) {
		switch {
		case !c.browse:
			c.list()
		case browses.Add(1) <= reactor.MaxDecoders:
			c.send(listHeader + "\r\n" + hit(1))
			holding.Done()
			c.stall() // holding a decoder until the timeout
		default:
			holding.Wait() // so that the others have the decoders
			c.send(listHeader + "\r\n")
			c.send(strings.Repeat(hit(100), 45))
		}
	})
	config := testConfig(crawl.Reactor{})
	config.Report.Full, config.Timeout, config.Sockets = true, 12*time.Second, 2*reactor.MaxDecoders
	listed := 0
	got := crawlFrom(t, config, o.addrs(0, reactor.MaxDecoders+20)...)
	got.expectLimit(t, "decoders")
	for _, n := range got.Nodes {
		if n.Files.Status == "listed" {
			listed++
		}
	}
	if listed != 20 {
		t.Errorf("%d of the 20 nodes that waited were listed", listed)
	}
}

func TestOrdinaryNodeGivesPongsAndGetsABye(t *testing.T) {
	eachEngineAtOnce(t, func(t *testing.T, config crawl.Config) {
		heard := make(chan []byte, 1)
		o := newOverlay(t, func(c call) {
			if c.node != 0 {
				c.list()
				return
			}
			pong := append(binary.LittleEndian.AppendUint16(nil, c.port), 127, 2, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0)
			c.send("GNUTELLA/0.6 200 OK\r\n\r\n" + message(0x01, string(pong)))
			all, _ := io.ReadAll(c.TCPConn)
			heard <- all
		})
		config.Timeout = 2 * time.Second
		got := crawlFrom(t, config, o.addr(0))
		got.expect(t, "crawled", 2)
		const accept, header = "GNUTELLA/0.6 200 OK\r\n\r\n", 23
		messages, accepted := bytes.CutPrefix(<-heard, []byte(accept))
		if !accepted || len(messages) < 3*header || messages[16] != 0x00 || messages[2*header+16] != 0x02 || got.Summary.Links != 0 {
			t.Errorf("the node heard %q, and %d links were made of hints", messages, got.Summary.Links)
		}
	})
}

func TestSilentBrowseHoldsUpNoOtherNode(t *testing.T) {
	eachEngine(t, func(t *testing.T, config crawl.Config) {
		// A chain, so that each node is known only once the one before is being browsed.
		const silent = reactor.MaxDecoders + 10
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		o := newOverlay(t, func(c call) {
			switch {
			case !c.browse:
				c.list(c.addr(min(c.node+1, silent)))
			case c.node < silent:
				c.stall()
			default:
				c.send(listHeader + "Content-Length: 0\r\n\r\n")
				c.stall() // the crawler hangs up once it has decoded that
				stop()
			}
		})
		config.Report.Full, config.Sockets, config.Timeout, config.Time = true, 2*silent, time.Hour, time.Minute
		got := crawlUntil(ctx, t, config, o.addr(0))
		if got.expect(t, "crawled", silent+1); got.node(t, o.addr(silent)).Files.Status != "listed" {
			t.Error("the live node was not listed")
		}
		if want := "The crawl was cut short with 0 nodes and 1,034 file lists left."; got.Summary.Notes[0] != want {
			t.Errorf("got notes %q", got.Summary.Notes)
		}
	})
}
