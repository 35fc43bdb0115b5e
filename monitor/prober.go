package monitor

import (
	"net/netip"
	"os"
	"time"

	"golang.org/x/time/rate"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/rawsock"
	"github.com/netcrawl/netcrawl/loop"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
)

const (
	// pongLife is how long a ping's answer is awaited at least.
	pongLife = 2 * time.Second
	// A turn sends at most these many, so that answers do not pile up unread.
	pingsPerTurn    = 512
	connectsPerTurn = 256
)

// prober carries out the roster's pings and connects. It is a roster.Network,
// and all of a loop.Handler but its turn.
type prober struct {
	loop   *loop.Loop
	socket *loop.Datagrams
	roster *roster.Roster
	now    func() roster.Time

	network string

	limit   frontier.Limit
	limiter *rate.Limiter
	reserve int // slots that only witnesses may take

	slots  []errand
	failed []failure // at once, while the roster could not be told

	// The pings that are out, in two generations of pongLife each.
	pings, olderPings map[netip.AddrPort]check
	pingsSince        time.Time
	request           []byte

	sent, sentBefore Sent // in all, and before this turn
}

// Sent counts a monitor's checks.
type Sent struct{ Pings, Connects int64 }

// errand is what a slot is for: a connect, or a ping to an IPv6 node.
type errand struct {
	roster.Dial
	ping bool
}

type failure struct {
	roster.Dial
	outcome node.Outcome
}

func newProber(l *loop.Loop, config *Config) (_ *prober, err error) {
	limit := engine.Politeness(config.Crawl.Rate, crawl.DefaultRate)
	p := &prober{
		network: config.Crawl.Network,
		loop:    l, now: config.clock.now, slots: make([]errand, l.Free()), reserve: l.Free() / 8,
		limit: limit, limiter: rate.NewLimiter(rate.Limit(limit.N), limit.N/10+1),
		pings: map[netip.AddrPort]check{}, olderPings: map[netip.AddrPort]check{},
	}
	l.SendFrom(config.Crawl.Source...)
	p.socket, err = l.OpenDatagrams(p.receive)
	return p, err
}

// Ping implements roster.Network.
func (p *prober) Ping(addr netip.AddrPort) bool {
	if p.sent.Pings-p.sentBefore.Pings == pingsPerTurn {
		p.loop.Wake()
		return false
	}
	if p.socket.Room() == 0 && !p.socket.Flush() {
		return false
	}
	check := newCheck(p.network)
	p.pings[addr] = check
	p.sent.Pings++
	if addr.Addr().Is4() {
		p.request = check.Append(p.request[:0])
		p.socket.Queue(addr, p.request)
	} else {
		p.pingBySlot(addr, check)
	}
	return true
}

// pingBySlot is for IPv6, which the shared socket cannot send. A ping that
// cannot be sent is as one that was lost: a connect follows.
func (p *prober) pingBySlot(addr netip.AddrPort, check check) {
	if p.loop.Free() > p.reserve {
		_ = p.start(errand{roster.Dial{Addr: addr, Timeout: pongLife}, true}, loop.UDP, check.Append(nil))
	}
}

// Connect implements roster.Network.
func (p *prober) Connect(d roster.Dial) bool {
	switch {
	case p.loop.Free() == 0:
		return false
	case d.Witness:
	case p.loop.Free() <= p.reserve:
		return false
	case p.sent.Connects-p.sentBefore.Connects >= connectsPerTurn:
		p.loop.Wake()
		return false
	case p.limit.Covers(d.Addr.Addr()) && !p.limiter.Allow():
		return false
	}
	p.sent.Connects++
	if err := p.start(errand{Dial: d}, loop.TCP, nil); err != nil {
		p.failed = append(p.failed, failure{d, node.Classify(err, false)})
	}
	return true
}

func (p *prober) start(e errand, network loop.Network, request []byte) error {
	slot := p.loop.Acquire()
	if err := p.loop.Dial(slot, network, e.Addr, request); err != nil {
		p.loop.Release(slot)
		return err
	}
	p.slots[slot] = e
	p.loop.SetDeadline(slot, time.Now().Add(e.Timeout))
	return nil
}

// drainPongs comes before a tick.
func (p *prober) drainPongs() {
	p.socket.Drain()
	if time.Since(p.pingsSince) > pongLife {
		clear(p.olderPings)
		p.pings, p.olderPings, p.pingsSince = p.olderPings, p.pings, time.Now()
	}
}

// flushChecks follows a tick.
func (p *prober) flushChecks() {
	p.socket.Flush()
	for _, f := range p.failed {
		p.roster.Dialled(p.now(), f.Dial, f.outcome)
	}
	p.failed, p.sentBefore = p.failed[:0], p.sent
}

// receive believes only the node that was pinged, and only with the ping's ID if it has one.
func (p *prober) receive(from netip.AddrPort, datagram []byte) {
	check, out := p.pings[from]
	if !out {
		check, out = p.olderPings[from]
	}
	if out && check.AnsweredBy(datagram) {
		p.roster.Ponged(p.now(), from)
	}
}

// Connected implements loop.Handler. It closes in the orderly way, since
// gtk-gnutella holds a reset against the caller.
func (p *prober) Connected(slot loop.Slot) {
	if p.slots[slot].ping {
		return
	}
	outcome := node.Closed
	p.loop.Control(slot, func(fd int) {
		if rawsock.ToItself(fd) {
			outcome = node.Refused
		}
	})
	p.loop.Hangup(slot)
	p.finish(slot, outcome)
}

// Received implements loop.Handler. Only a ping's socket stays open to receive.
func (p *prober) Received(slot loop.Slot, datagram []byte) {
	p.receive(p.slots[slot].Addr, datagram)
	p.loop.Release(slot)
}

// Failed implements loop.Handler.
func (p *prober) Failed(slot loop.Slot, err error) { p.finish(slot, node.Classify(err, false)) }

// Expired implements loop.Handler.
func (p *prober) Expired(slot loop.Slot) { p.Failed(slot, os.ErrDeadlineExceeded) }

func (p *prober) finish(slot loop.Slot, outcome node.Outcome) {
	p.loop.Release(slot)
	if e := p.slots[slot]; !e.ping {
		p.roster.Dialled(p.now(), e.Dial, outcome)
	}
}
