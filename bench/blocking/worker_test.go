package blocking

import (
	"net"
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/node"
)

func TestAnswerThatWaitedForABusyWorkerIsNotLate(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	addr := netip.MustParseAddrPort(listener.Addr().String())
	for reply, want := range map[string]node.Outcome{"GNUTELLA/0.6 200 OK\r\nPeers:\r\n\r\n": node.Crawled, "GNUTELLA/0.6": node.Timeout} {
		for _, line := range []line{&netLine{ctx: t.Context()}, &threadLine{fd: -1}} {
			plan := engine.Plan{Path: trusting{}, Crawler: gnutella.NewCrawler("test/1", false), Timeout: time.Minute}
			w := &worker{pool: &pool{ctx: t.Context()}, line: line, current: plan.Visit(addr, nil, time.Now())}
			w.scratch.New = func() any { return new(gnutella.Scratch) }
			w.current.Advance(time.Now())
			if err := w.dial(); err != nil {
				t.Fatal(err)
			}
			conn, _ := listener.Accept()
			_, _ = conn.Write([]byte(reply))

			w.current.Deadline = time.Now().Add(-time.Second)
			line.setDeadline(w.current.Deadline)
			w.receive()
			if got := w.current.Result().Outcome; got != want {
				t.Errorf("%T: got %v, want %v", line, got, want)
			}
			w.hangUp()
			conn.Close()
		}
	}
}

// scriptedLine gives its reply in pieces, and fails each write with writeErr.
type scriptedLine struct {
	line
	reply    *strings.Reader
	piece    int
	writeErr error
}

func (l *scriptedLine) Read(p []byte) (int, error)               { return l.reply.Read(p[:min(len(p), l.piece)]) }
func (l *scriptedLine) Write([]byte) (int, error)                { return 0, l.writeErr }
func (*scriptedLine) dial(bool, netip.AddrPort, time.Time) error { return nil }
func (*scriptedLine) setDeadline(time.Time)                      {}
func (*scriptedLine) hangUp()                                    {}

func scriptedWorker(t *testing.T, line *scriptedLine, answered *node.Result) *worker {
	plan := engine.Plan{Path: trusting{}, Crawler: gnutella.NewCrawler("test/1", true), Timeout: time.Minute}
	w := &worker{pool: &pool{ctx: t.Context()}, line: line, current: plan.Visit(netip.AddrPort{}, answered, time.Now())}
	w.scratch.New = func() any { return new(gnutella.Scratch) }
	w.current.Advance(time.Now())
	return w
}

func TestAWorkerWithoutATurnHoldsNoMoreThanItsOwnShare(t *testing.T) {
	for _, piece := range []int{21, 1460, 2896, 4096} {
		endless := strings.NewReader("GNUTELLA/0.6 200 OK\r\nX: " + strings.Repeat("x", 2*engine.OwnReply))
		w := scriptedWorker(t, &scriptedLine{reply: endless, piece: piece}, nil)
		if ended := w.receiveUpTo(engine.OwnReply); ended || w.current.Pending() != engine.OwnReply {
			t.Errorf("in pieces of %d, it holds %d bytes", piece, w.current.Pending())
		}
	}
}

func TestAPingThatCannotBeSentFailsWithTheCause(t *testing.T) {
	for err, want := range map[error]node.Outcome{syscall.EPERM: node.Prohibited, syscall.ENOBUFS: node.LocalLimit} {
		refused := &node.Result{Outcome: node.Crawled, Share: &node.Share{Outcome: node.BrowseDisabled}}
		w := scriptedWorker(t, &scriptedLine{reply: strings.NewReader(""), writeErr: err}, refused)
		w.exchange()
		if got := w.current.Result().Share.PingFailure; got != want {
			t.Errorf("%v: got %v, want %v", err, got, want)
		}
	}
}
