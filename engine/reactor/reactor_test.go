package reactor

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/engine/enginetest"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/node"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// list is a queue of a few nodes.
type list struct {
	waiting []netip.AddrPort
	out     int
	results []node.Result
}

func (l *list) Next(time.Time) (job engine.Job, _ engine.Wait) {
	if len(l.waiting) > 0 {
		job.Addr, l.waiting = l.waiting[0], l.waiting[1:]
		l.out++
	}
	return job, engine.Wait{}
}

func (l *list) Finish(_ time.Time, r *node.Result) {
	l.out--
	l.results = append(l.results, *r)
}

func (*list) Announce(time.Time, *node.Result, node.Checkpoint) bool { return true }
func (l *list) Len() (waiting, out int)                              { return len(l.waiting), l.out }
func (l *list) Drained() bool                                        { return len(l.waiting)+l.out == 0 }

// visitAll returns a result for each node. The reactor has one slot.
func visitAll(ctx context.Context, t *testing.T, protocol node.Protocol, addrs ...netip.AddrPort) []node.Result {
	queue := &list{waiting: addrs}
	pacer := engine.NewPacer(queue, engine.Config{
		Settings: engine.Settings{Timeout: time.Minute}, Protocol: protocol, Budget: 1, Limiter: engine.NewRate(frontier.Limit{}),
	}, time.Now())
	if err := pacer.Run(ctx, func(ctx context.Context) error { return Run(ctx, pacer) }); err != nil || len(queue.results) != len(addrs) {
		t.Errorf("%d results of %d: %v", len(queue.results), len(addrs), err)
		return make([]node.Result, len(addrs))
	}
	return queue.results
}

func TestEveryKindOfExchange(t *testing.T) {
	enginetest.Check(t, func(ctx context.Context, protocol node.Protocol, addr netip.AddrPort) node.Result {
		return visitAll(ctx, t, protocol, addr)[0]
	})
}

// afterAll returns a function that calls f at its nth call. Every call waits for that.
func afterAll(n int, f func()) func() {
	var arrived atomic.Int64
	all := make(chan struct{})
	return func() {
		if arrived.Add(1) == int64(n) {
			f()
			close(all)
		}
		select {
		case <-all:
		case <-time.After(10 * time.Second):
		}
	}
}

func TestDatagramsNeedNoSlotAndReachTheirOwnVisits(t *testing.T) {
	const nodes = 20
	var together atomic.Bool
	await := afterAll(nodes, func() { together.Store(true) })
	names := map[netip.AddrPort]string{}
	for i := range nodes {
		name := strconv.Itoa(i)
		names[enginetest.Node{UDP: "<ping interrupt >" + name + "? <! >.", Interrupt: await}.Serve(t)] = name
	}
	script := enginetest.Script{{Route: node.Datagram, Request: []byte("ping")}}
	for _, r := range visitAll(t.Context(), t, script, slices.Collect(maps.Keys(names))...) {
		if r.Agent != names[r.Addr]+"?." || !together.Load() {
			t.Errorf("node %s gave %q; all were asked at once: %v", names[r.Addr], r.Agent, together.Load())
		}
	}
}

func TestAnInterruptKeepsAnAnswerByDatagramForALaterRun(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	addr := enginetest.Node{UDP: "<ping >a. <again interrupt", Interrupt: interrupt}.Serve(t)
	script := enginetest.Script{{Route: node.Datagram, Request: []byte("ping")}, {Route: node.Datagram, Request: []byte("again"), Checkpoint: "1"}}
	if r := visitAll(ctx, t, script, addr)[0]; r.Outcome != node.Interrupted || r.Checkpoint != "1" || r.Agent != "a." || r.Transport != node.UDP {
		t.Errorf("got %+v", r)
	}
}

// hooked is a protocol that calls a function as each visit begins, and another as each stream is decoded.
type hooked struct {
	enginetest.Script
	begins, decodes func()
}

func (p hooked) Visit(addr netip.AddrPort, from node.Checkpoint) node.Visit {
	p.begins()
	v := p.Script.Visit(addr, from)
	return hookedVisit{v, v.(node.Decoder), p.decodes}
}

type hookedVisit struct {
	node.Visit
	node.Decoder
	decodes func()
}

func (v hookedVisit) Decode(s node.Stream) error {
	v.decodes()
	return v.Decoder.Decode(s)
}

func TestAnInterruptEndsAVisitThatIsConnecting(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	protocol := hooked{Script: enginetest.Script{{Checkpoint: "0"}}, begins: interrupt}
	if r := visitAll(ctx, t, protocol, enginetest.Node{}.Serve(t))[0]; r.Outcome != node.Interrupted {
		t.Errorf("got %+v", r)
	}
}

func TestAnInterruptEndsADecoderAndTheExchangesAfterIt(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	protocol := hooked{enginetest.Script{{}, {Streamed: true}, {}}, func() {}, interrupt}
	r := visitAll(ctx, t, protocol, enginetest.Node{TCP: []string{">a.", ">b"}}.Serve(t))[0]
	if want := "a.b" + strings.Repeat("<untried (interrupted)>", 2); r.Outcome != node.Crawled || r.Agent != want {
		t.Errorf("got %+v", r)
	}
}
