package blocking

import (
	"net"
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/engine/enginetest"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/node"
)

func TestAnswerThatWaitedForABusyWorkerIsNotLate(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	addr := netip.MustParseAddrPort(listener.Addr().String())
	for reply, want := range map[string]node.Outcome{"whole.": node.Crawled, "half": node.Timeout} {
		for _, line := range []line{&netLine{ctx: t.Context()}, &threadLine{fd: -1}} {
			w, result := workerAt(t, line, addr, node.Exchange{})
			if err := w.dial(); err != nil {
				t.Fatal(err)
			}
			conn, _ := listener.Accept()
			_, _ = conn.Write([]byte(reply))

			w.current.Deadline = time.Now().Add(-time.Second)
			line.setDeadline(w.current.Deadline)
			w.receive()
			if got := result.Outcome; got != want {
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
func (*scriptedLine) dial(bool, netip.AddrPort, dialClock) error { return nil }
func (*scriptedLine) setDeadline(time.Time)                      {}
func (*scriptedLine) hangUp()                                    {}

// oneVisit is a protocol whose visit the test can look at.
type oneVisit struct {
	node.Protocol
	visit node.Visit
}

func (p oneVisit) Visit(netip.AddrPort, node.Checkpoint) node.Visit { return p.visit }

// workerAt returns a worker that is about to make the exchange, and the result of its visit.
func workerAt(t *testing.T, line line, addr netip.AddrPort, exchange node.Exchange) (*worker, *node.Result) {
	visit := enginetest.Script{exchange}.Visit(addr, "")
	pacer := engine.NewPacer(nil, engine.Config{
		Settings: engine.Settings{Timeout: time.Minute}, Protocol: oneVisit{visit: visit}, Limiter: engine.NewRate(frontier.Limit{}),
	}, time.Now())
	w := &worker{pool: &pool{ctx: t.Context()}, line: line, current: pacer.Begin(engine.Job{Addr: addr}, time.Now())}
	w.current.Advance(time.Now())
	return w, visit.Result()
}

func TestAWorkerWithoutATurnHoldsNoMoreThanItsOwnShare(t *testing.T) {
	for _, piece := range []int{21, 1460, 2896, 4096} {
		endless := strings.NewReader(strings.Repeat("x", 2*engine.OwnReply))
		w, _ := workerAt(t, &scriptedLine{reply: endless, piece: piece}, netip.AddrPort{}, node.Exchange{})
		if ended := w.receiveUpTo(engine.OwnReply); ended || w.current.Received() != engine.OwnReply {
			t.Errorf("in pieces of %d, it holds %d bytes", piece, w.current.Received())
		}
	}
}

func TestADatagramThatCannotBeSentFailsWithTheCause(t *testing.T) {
	for err, want := range map[error]node.Outcome{syscall.EPERM: node.Prohibited, syscall.ENOBUFS: node.LocalLimit} {
		w, result := workerAt(t, &scriptedLine{reply: strings.NewReader(""), writeErr: err}, netip.AddrPort{}, node.Exchange{Route: node.Datagram})
		w.exchange()
		if got := result.Outcome; got != want {
			t.Errorf("%v: got %v, want %v", err, got, want)
		}
	}
}
