package engine

import (
	"bytes"
	"errors"
	"io"
	"net/netip"
	"os"
	"reflect"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/engine/enginetest"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/node"
)

const timeout = time.Minute

func someNode() netip.AddrPort { return netip.MustParseAddrPort("127.0.0.1:1") }

// list is a queue of a few nodes.
type list struct {
	waiting   []netip.AddrPort
	out       int
	results   map[netip.AddrPort]node.Result
	announced []node.Checkpoint
}

func newList(addrs ...netip.AddrPort) *list {
	return &list{waiting: addrs, results: map[netip.AddrPort]node.Result{}}
}

func (l *list) Next(time.Time) (job Job, _ Wait) {
	if len(l.waiting) > 0 {
		job.Addr, l.waiting = l.waiting[0], l.waiting[1:]
		l.out++
	}
	return job, Wait{}
}

func (l *list) Announce(_ time.Time, _ *node.Result, at node.Checkpoint) bool {
	l.announced = append(l.announced, at)
	return true
}

func (l *list) Finish(_ time.Time, r *node.Result) {
	l.out--
	l.results[r.Addr] = *r
}

func (l *list) Len() (waiting, out int) { return len(l.waiting), l.out }
func (l *list) Drained() bool           { return len(l.waiting)+l.out == 0 }

func newPacer(queue Queue, script enginetest.Script) *Pacer {
	return NewPacer(queue, Config{Settings: Settings{Timeout: timeout}, Protocol: script, Limiter: NewRate(frontier.Limit{})}, time.Now())
}

// trial is a visit that a test drives by hand.
type trial struct {
	Visit
	pacer *Pacer
	queue *list
}

// begin returns a visit at its first exchange.
func begin(known *node.Result, script ...node.Exchange) *trial {
	queue := newList(someNode())
	p := newPacer(queue, script)
	job, _ := p.Next(time.Now())
	job.Known = known
	v := &trial{p.Begin(job, time.Now()), p, queue}
	v.Advance(time.Now())
	return v
}

// answer ends the present exchange well, and moves on.
func (v *trial) answer(text string) {
	v.Receive([]byte(text), nil)
	v.Advance(time.Now())
}

// delivered returns what the queue has once the run has ended.
func (v *trial) delivered() node.Result {
	v.pacer.abandon(time.Now())
	return v.queue.results[someNode()]
}

func TestALateAnswerLeavesTimeForTheList(t *testing.T) {
	for _, c := range []struct {
		full       bool
		took, left time.Duration
	}{
		{true, timeout / 4, timeout * 3 / 4},
		{true, timeout - time.Second, timeout / 2},
		{false, timeout - time.Second, time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			v := begin(nil, node.Exchange{}, node.Exchange{Streamed: true, Checkpoint: "1"})
			v.pacer.Full = c.full
			for range c.took / time.Second {
				time.Sleep(time.Second)
				v.pacer.Findings(time.Now()) // as the watch does, or the sleep would be a stall
			}
			if v.answer("a."); time.Until(v.Deadline) != c.left {
				t.Errorf("%+v: %v is left", c, time.Until(v.Deadline))
			}
		})
	}
}

func TestExchangesShareOneTimeoutLessWhatIsExcused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := begin(nil, node.Exchange{Patience: time.Second}, node.Exchange{})
		expect := func(when string, left time.Duration) {
			if got := time.Until(v.Deadline); got != left {
				t.Errorf("%s: %v is left, want %v", when, got, left)
			}
		}
		expect("with a patience", time.Second)
		time.Sleep(30 * time.Millisecond)
		v.Excuse(10 * time.Millisecond)
		expect("after an excuse", 980*time.Millisecond)
		v.answer("a.")
		expect("without a patience", timeout-20*time.Millisecond)
		v.answer("b.")
		v.Finish(time.Now())
		if r := v.delivered(); r.Outcome != node.Crawled || r.Elapsed != 20*time.Millisecond || r.Excused != 10*time.Millisecond {
			t.Errorf("got %+v", r)
		}
	})
}

func TestConnectTimeoutLimitsOnlyANewConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			exchange node.Exchange
			want     time.Duration
		}{
			{node.Exchange{}, 5 * time.Second},
			{node.Exchange{Patience: time.Second}, time.Second},
			{node.Exchange{Route: node.Datagram}, timeout},
		} {
			v := begin(nil, c.exchange)
			v.pacer.ConnectTimeout = 5 * time.Second
			if got := time.Until(v.Dial(time.Now())); got != c.want {
				t.Errorf("%+v: %v, want %v", c.exchange, got, c.want)
			}
		}
	})
}

func TestASlowConnectIsOffTheClock(t *testing.T) {
	for took, want := range map[time.Duration]time.Duration{slowConnect: 0, time.Second: time.Second} {
		v, now := begin(nil, node.Exchange{}), time.Now()
		before := v.Dial(now)
		if v.Connected(now.Add(took)); v.Deadline.Sub(before) != want {
			t.Errorf("a connect of %v gained %v", took, v.Deadline.Sub(before))
		}
	}
}

func TestALostDatagramIsNotWaitedFor(t *testing.T) {
	v := begin(nil, node.Exchange{Route: node.Datagram})
	if _, err := v.Overdue(v.Deadline); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyANodeThatHasAnsweredWaitsOutAShortage(t *testing.T) {
	v, now := begin(nil, node.Exchange{}, node.Exchange{}), time.Now()
	if !v.RedialAt(now, syscall.EMFILE).IsZero() {
		t.Error("a first dial is repeated")
	}
	v.answer("a.")
	if v.RedialAt(now, syscall.EMFILE).IsZero() {
		t.Error("a later dial is not repeated")
	}
	if !v.RedialAt(now, syscall.ECONNREFUSED).IsZero() || !v.RedialAt(v.Deadline, syscall.EMFILE).IsZero() {
		t.Error("a dial is repeated after a refusal, or past its deadline")
	}
}

func TestEachReplyMayFillMaxReplyAndNoMore(t *testing.T) {
	almost := bytes.Repeat([]byte("x"), node.MaxReply-1)
	for last, want := range map[string]node.Outcome{".": node.Crawled, "x": node.TooLarge} {
		v := begin(nil, node.Exchange{}, node.Exchange{})
		_, early := v.Receive(almost, nil)
		_, ended := v.Receive([]byte(last), nil)
		if got := v.machine.Result().Outcome; early || !ended || got != want {
			t.Errorf("got %v, want %v; ended: %v, %v", got, want, early, ended)
		}
		if v.Advance(time.Now()); v.Received() != 0 {
			t.Errorf("the next exchange begins at %d bytes", v.Received())
		}
	}
}

func TestParkingLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := begin(nil, node.Exchange{Request: []byte("hello"), Checkpoint: "0"})
		v.Dial(time.Now().Add(time.Second))
		v.Excuse(2 * time.Second)
		want := v.Visit
		parked, ok := v.Park()
		v.pacer.Unpark(&v.Visit, parked)
		if !ok || !reflect.DeepEqual(v.Visit, want) {
			t.Errorf("parked %+v (%v), and got %+v", want, ok, v.Visit)
		}
	})
}

func TestAParkedVisitStaysSmall(t *testing.T) {
	if size := unsafe.Sizeof(Parked{}); size > 80 {
		t.Errorf("each waiting socket holds %d bytes", size)
	}
}

func TestTransportIsThatOfTheFirstAnswer(t *testing.T) {
	for route, want := range map[node.Route]node.Transport{node.NewTCP: node.TCP, node.Datagram: node.UDP} {
		v := begin(nil, node.Exchange{Route: route}, node.Exchange{}, node.Exchange{Route: node.Datagram})
		for range 3 {
			v.answer(".")
		}
		if got := v.machine.Result().Transport; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAVisitThatKnowsSomethingIsNotParked(t *testing.T) {
	script := []node.Exchange{{Checkpoint: "0"}, {Checkpoint: "1"}}
	half, answered, waited := begin(nil, script...), begin(nil, script...), begin(nil, script...)
	half.Receive([]byte("half"), nil)
	answered.answer("a.")
	waited.Waited(time.Second)
	for name, v := range map[string]*trial{
		"part of a reply": half, "an answer": answered, "a wait": waited,
		"an earlier result": begin(&node.Result{Checkpoint: "0"}, script...), "no checkpoint": begin(nil, node.Exchange{}),
		"a patience": begin(nil, node.Exchange{Checkpoint: "0", Patience: time.Second}),
	} {
		if _, ok := v.Park(); ok {
			t.Errorf("a visit was parked with %s", name)
		}
	}
}

func TestAVisitIsAnnouncedOnceAtItsFirstCheckpointAfterAnAnswer(t *testing.T) {
	script := []node.Exchange{{Checkpoint: "0"}, {}, {Checkpoint: "2"}, {Checkpoint: "3"}}
	for known, want := range map[*node.Result][]node.Checkpoint{nil: {"2"}, {Checkpoint: "2"}: nil} {
		v := begin(known, script...)
		for more := true; more; more = v.Advance(time.Now()) {
			if v.HasNews() {
				v.Announce(time.Now())
			}
			v.Receive([]byte("."), nil)
		}
		if !reflect.DeepEqual(v.queue.announced, want) {
			t.Errorf("from %+v: announced at %q", known, v.queue.announced)
		}
	}
}

func TestAnAbandonedVisitIsTakenUpAtItsCheckpoint(t *testing.T) {
	script := []node.Exchange{{}, {Request: []byte("second"), Checkpoint: "1"}}
	v := begin(nil, script...)
	v.answer("a.")
	v.Abandon(time.Now())
	known := v.delivered()
	if known.Outcome != node.Interrupted || known.Checkpoint != "1" || known.Agent != "a." {
		t.Fatalf("abandoned as %+v", known)
	}

	v = begin(&known, script...)
	v.Abandon(time.Now())
	if again := v.delivered(); again.Checkpoint != "1" || again.Agent != "a." {
		t.Fatalf("abandoned again as %+v", again)
	}

	v = begin(&known, script...)
	request := v.Exchange.Request
	v.answer("b.")
	v.Finish(time.Now())
	if r := v.delivered(); string(request) != "second" || r.Outcome != node.Crawled || r.Checkpoint != "" || r.Agent != "a." {
		t.Errorf("asked %q, and ended as %+v", request, r)
	}
}

func TestAnInterruptFailsEachExchangeThatIsLeft(t *testing.T) {
	const cut = "<untried (interrupted)>"
	for name, end := range map[string]func(*Visit, time.Time){"Interrupt": (*Visit).Interrupt, "Abandon": (*Visit).Abandon} {
		unheard, answered := begin(nil, node.Exchange{Checkpoint: "0"}), begin(nil, node.Exchange{}, node.Exchange{}, node.Exchange{})
		answered.answer("a.")
		ended := make(chan struct{})
		close(ended)
		unheard.pacer.ending = ended
		end(&unheard.Visit, time.Now())
		end(&answered.Visit, time.Now())
		if r := unheard.delivered(); r.Outcome != node.Interrupted || r.Checkpoint != "" {
			t.Errorf("%s before an answer: %+v", name, r)
		}
		if r := answered.delivered(); r.Outcome != node.Crawled || r.Agent != "a."+cut+cut {
			t.Errorf("%s after an answer: %+v", name, r)
		}
	}
}

func TestTheFirstLaterFailureIsWhereAVisitWouldBeTakenUp(t *testing.T) {
	v := begin(nil, node.Exchange{}, node.Exchange{Checkpoint: "1"}, node.Exchange{Checkpoint: "2"})
	v.answer("a.")
	v.Fail(io.EOF, true)
	v.Advance(time.Now())
	v.Fail(syscall.ECONNREFUSED, false)
	if s := v.setback; s == nil || s.Outcome != node.Closed || s.known.Checkpoint != "1" || s.known.Agent != "a." {
		t.Errorf("the setback is %+v", s)
	}
}

func TestANodeClosesOnlyOnAReplyThatEndsTheExchange(t *testing.T) {
	for last, want := range map[string]bool{"?.": true, ".": false} {
		v := begin(nil, node.Exchange{Farewell: []byte("bye")})
		v.Receive([]byte("?"), nil)
		v.Receive([]byte(last), nil)
		if got := v.Parting(); got.NodeCloses != want || string(got.Words) != "bye" {
			t.Errorf("after %q: %+v", last, got)
		}
	}
}

// nonsense is a visit that can make nothing of what it gets.
type nonsense struct{ node.Visit }

func (v nonsense) Receive([]byte) ([]byte, bool) {
	v.Result().Outcome = node.Malformed
	return nil, true
}

func TestSocketThatReachedItselfIsARefusalAndAnEchoIsNot(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	bound := func() (int, unix.Sockaddr) {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		must(err)
		t.Cleanup(func() { unix.Close(fd) })
		must(unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
		addr, err := unix.Getsockname(fd)
		must(err)
		return fd, addr
	}
	listener, other := bound()
	must(unix.Listen(listener, 1))
	for _, want := range []node.Outcome{node.Refused, node.Malformed} {
		fd, peer := bound()
		if want == node.Malformed {
			peer = other
		}
		must(unix.Connect(fd, peer))
		v := begin(nil, node.Exchange{})
		v.machine = nonsense{v.machine}
		if _, ended := v.Receive([]byte("echo"), func(f func(int)) { f(fd) }); !ended || v.machine.Result().Outcome != want {
			t.Errorf("got %v, want %v", v.machine.Result().Outcome, want)
		}
	}
}
