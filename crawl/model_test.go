package crawl_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing/iotest"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/node"
)

// model is a network, the path to it and an engine, all on the clock of
// testing/synctest. It retransmits as Linux does, and runs the real engine.Visit.
type model struct {
	servents  []servent
	start     time.Time
	roundTrip time.Duration

	// Trouble, in time since start.
	breaks         []pathBreak
	faults         []fault
	stalls         []period
	rateCap        float64 // SYNs a second that a router lets through; or 0
	connectionCap  int     // or 0
	loss           float64 // the share of SYNs lost at any rate
	witnessesLeave bool    // no probe is ever answered

	departures float64 // the share of nodes that leave once they have answered
	forgiving  bool    // nodes answer a second handshake
	someBusy   bool    // every third node without peers refuses the handshake for being full

	hostIsShy bool          // the shared host ignores the first SYN of each connection
	hostLasts time.Duration // until it goes dark; 0 for ever

	mu                         sync.Mutex
	dice                       *rand.Rand
	spent                      float64 // of the router's tokens
	refilled                   time.Time
	open, probes, dials        int
	handshakesOf, browsesOf    []int
	dialsDuringBreaks, dropped int
	atHost, mostAtHost         int // exchanges under way
}

type period struct{ from, to time.Duration }

type pathBreak struct {
	period
	err     error // what a connect or a datagram gets at once; nil if packets just vanish
	onlySix bool
}

// fault is trouble known only by its effect on a share of the connections that are made, or that are open, in a period.
type fault struct {
	period
	share  float64
	effect effect
	open   bool
}

type effect int

const (
	spares effect = iota
	drops
	rejects
	resets
	delays
	garbles
)

// strike returns what the faults do to a connection that is new, or open, between those times.
func (m *model) strike(open bool, from, to time.Time) effect {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, f := range m.faults {
		if f.open == open && to.Sub(m.start) >= f.from && from.Sub(m.start) < f.to && m.dice.Float64() < f.share {
			return f.effect
		}
	}
	return spares
}

// fateOf returns what a node does now.
func (m *model) fateOf(i int) fate {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch s := m.servents[i]; {
	case s.hosted && m.hostLasts > 0 && time.Since(m.start) > m.hostLasts:
		return dead
	case s.left:
		return []fate{dead, refuses}[i%2]
	case s.comes > 0 && time.Since(m.start) > s.comes:
		return lists
	default:
		return s.fate
	}
}

type fate int

const (
	lists    fate = iota // answers, and lists its files
	conceals             // answers, refuses the browse, and counts its files in a pong
	dead
	refuses
	unroutable
	silent
	closes
	babbles
)

type servent struct {
	fate    fate
	delay   time.Duration
	accepts time.Duration // how long it takes to
	six     bool
	hosted  bool          // on a port of the one shared host
	left    bool          // after it answered
	comes   time.Duration // when a dead node comes up; 0 for never
}

const fanOut = 30 // node i lists those from i*fanOut+1 on

// newModel has every node that lists others alive, and draws the rest from fates.
func newModel(seed uint64, nodes int, longestDelay time.Duration, fates ...fate) *model {
	m := &model{roundTrip: 30 * time.Millisecond, dice: rand.New(rand.NewPCG(seed, 0)), handshakesOf: make([]int, nodes), browsesOf: make([]int, nodes)}
	for i := range nodes {
		s := servent{fate: fates[m.dice.IntN(len(fates))], delay: time.Duration(m.dice.Int64N(int64(longestDelay)))}
		if i*fanOut+1 < nodes {
			s.fate = lists
		}
		m.servents = append(m.servents, s)
	}
	return m
}

func (m *model) addr(i int) netip.AddrPort {
	if m.servents[i].hosted {
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 1, 0, 0}), uint16(firstHostedPort+i))
	}
	if m.servents[i].six {
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte{0: 0xfd, 6: byte(i >> 8), 7: byte(i), 14: byte(i >> 8), 15: byte(i)}), 6346)
	}
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)}), 6346)
}

func (m *model) busy(i int) bool { return m.someBusy && i%3 == 0 && i*fanOut+1 >= len(m.servents) }

const firstHostedPort = 10_000

func number(addr netip.AddrPort) int {
	if addr.Port() >= firstHostedPort {
		return int(addr.Port()) - firstHostedPort
	}
	ip := addr.Addr().As16()
	return int(ip[14])<<8 | int(ip[15])
}

func (m *model) config() crawl.Config {
	m.start = time.Now()
	config := crawl.Config{Seeds: []crawl.Seed{{m.addr(0)}}, NoRest: true, Engine: m, Probe: m.probe, Timeout: 5 * time.Second, Rate: 200}
	config.SetSleep(func(d time.Duration) { m.sleep(context.Background(), time.Now().Add(d)) })
	return config
}

// sleep returns at until, or when the stall that it falls in is over.
func (m *model) sleep(ctx context.Context, until time.Time) {
	for _, stall := range m.stalls {
		if at := until.Sub(m.start); stall.from <= at && at < stall.to {
			until = m.start.Add(stall.to)
		}
	}
	select {
	case <-time.After(time.Until(until)):
	case <-ctx.Done():
	}
}

func (m *model) broken(addr netip.AddrPort, at time.Time) *pathBreak {
	for i, b := range m.breaks {
		if since := at.Sub(m.start); b.from <= since && since < b.to && (!b.onlySix || addr.Addr().Is6()) {
			return &m.breaks[i]
		}
	}
	return nil
}

// arrival returns when a segment sent then gets through, with TCP doubling its wait.
func (m *model) arrival(addr netip.AddrPort, sent time.Time) time.Time {
	for wait := 200 * time.Millisecond; m.broken(addr, sent) != nil; wait = min(2*wait, 2*time.Minute) {
		sent = sent.Add(wait)
	}
	return sent.Add(m.roundTrip)
}

const delay = 6 * time.Second // that a fault adds

// routerPasses takes a SYN, and if it passes counts a connection as open.
func (m *model) routerPasses() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spent = max(m.spent-time.Since(m.refilled).Seconds()*m.rateCap, 0)
	m.refilled = time.Now()
	if m.rateCap > 0 && m.spent > m.rateCap/5 || m.connectionCap > 0 && m.open >= m.connectionCap || m.dice.Float64() < m.loss {
		m.dropped++
		return false
	}
	m.spent++
	m.open++
	return true
}

func (m *model) count(counter *int, change int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	*counter += change
}

// connect leaves a connection open in the router only if it succeeds.
func (m *model) connect(ctx context.Context, addr netip.AddrPort, deadline time.Time, unaccepted func(time.Time) (time.Time, error)) (hijacked bool, err error) {
	// wait sleeps until then, unless the connect is given up first.
	wait := func(until time.Time) (err error) {
		for err == nil && !until.Before(deadline) {
			m.sleep(ctx, deadline)
			if err = firstError(ctx, nil); err == nil {
				deadline, err = unaccepted(time.Now())
			}
		}
		if err == nil {
			m.sleep(ctx, until)
		}
		return firstError(ctx, err)
	}
	never := time.Now().Add(time.Hour)
	switch m.strike(false, time.Now(), time.Now()) {
	case drops:
		return false, wait(never)
	case rejects:
		return false, syscall.ECONNREFUSED
	case resets:
		return false, syscall.ECONNRESET
	case delays:
		if err := wait(time.Now().Add(delay)); err != nil {
			return false, err
		}
	case garbles:
		m.count(&m.open, 1)
		return true, nil
	}
	dialled, end := time.Now(), m.fateOf(number(addr))
	for _, after := range []time.Duration{0, 1, 3, 7, 15, 31} {
		sent := dialled.Add(after * time.Second)
		if err := wait(sent); err != nil {
			return false, err
		}
		b := m.broken(addr, sent)
		if b != nil && b.err != nil {
			return false, b.err
		}
		if b != nil || after == 0 && m.hostIsShy && m.servents[number(addr)].hosted || !m.routerPasses() {
			continue
		}
		if end == dead {
			defer m.count(&m.open, -1)
			break
		}
		if slow := m.servents[number(addr)].accepts; slow > 0 {
			if err := wait(sent.Add(slow)); err != nil {
				m.count(&m.open, -1)
				return false, err
			}
		}
		m.sleep(ctx, time.Now().Add(m.roundTrip))
		err = map[fate]error{refuses: syscall.ECONNREFUSED, unroutable: syscall.EHOSTUNREACH}[end]
		if err != nil {
			m.count(&m.open, -1)
		}
		return false, err
	}
	return false, wait(never)
}

func firstError(ctx context.Context, otherwise error) error {
	if ctx.Err() != nil {
		return context.Canceled
	}
	return otherwise
}

func (m *model) probe(ctx context.Context, addr netip.AddrPort) error {
	m.count(&m.probes, 1)
	deadline, _ := ctx.Deadline()
	if m.witnessesLeave {
		m.sleep(context.Background(), deadline)
		return os.ErrDeadlineExceeded
	}
	_, err := m.connect(context.Background(), addr, deadline, func(time.Time) (time.Time, error) { return time.Time{}, os.ErrDeadlineExceeded })
	if err == nil {
		m.count(&m.open, -1)
	}
	return err
}

func (*model) Traits() crawl.Traits { return crawl.Traits{Name: "model"} }

func (m *model) Run(ctx context.Context, queue crawl.Queue) error {
	var (
		visiting sync.WaitGroup
		queueMu  sync.Mutex
		free     = queue.Budget
	)
	locked := func(do func()) {
		queueMu.Lock()
		defer queueMu.Unlock()
		do()
	}
	defer visiting.Wait()
	for drained := false; !drained && ctx.Err() == nil; m.sleep(ctx, time.Now().Add(20*time.Millisecond)) {
		locked(func() {
			for ; free > 0; free-- {
				job, _ := queue.Next(time.Now())
				if !job.Addr.IsValid() {
					break
				}
				v := queue.Begin(job, time.Now())
				visiting.Go(func() {
					for v.Advance(time.Now()) {
						if v.HasNews() {
							locked(func() { v.Announce(time.Now()) })
						}
						m.exchange(ctx, &v, queue.Pacer)
					}
					locked(func() { v.Finish(time.Now()); free++ })
				})
			}
			drained = queue.Drained()
		})
	}
	return nil
}

func (m *model) exchange(ctx context.Context, v *engine.Visit, path *engine.Pacer) {
	addr, dialled := v.Addr, time.Now()
	s := m.servents[number(addr)]
	s.fate = m.fateOf(number(addr))
	if s.hosted {
		m.mu.Lock()
		m.atHost++
		m.mostAtHost = max(m.mostAtHost, m.atHost)
		m.mu.Unlock()
		defer m.count(&m.atHost, -1)
	}
	if v.Exchange.Route == node.Datagram {
		v.Dial(dialled)
		b := m.broken(addr, dialled)
		if b != nil && b.err != nil {
			v.Fail(b.err, false)
			return
		}
		if b != nil || s.fate != conceals {
			m.sleep(ctx, v.Deadline)
			v.Fail(firstError(ctx, os.ErrDeadlineExceeded), true)
			return
		}
		pong := binary.LittleEndian.AppendUint32(make([]byte, 6), 7)
		v.Receive(append(v.Exchange.Request[:16], message(0x01, string(pong)+"\x00\x00\x00\x00")[16:]...), nil)
		return
	}
	m.count(&m.dials, 1)
	if m.broken(addr, dialled) != nil {
		m.count(&m.dialsDuringBreaks, 1)
	}
	hijacked, err := m.connect(ctx, addr, v.Dial(dialled), v.Unaccepted)
	if err != nil {
		v.Fail(err, false)
		return
	}
	defer m.count(&m.open, -1)
	v.Connected(time.Now())
	arrives := m.arrival(addr, m.arrival(addr, time.Now()).Add(s.delay))
	reply, struck := "HTTP/1.1 302 Found\r\n\r\n", garbles
	if hijacked {
		arrives = time.Now()
	} else {
		reply, struck = m.reply(number(addr), s.fate, v.Exchange.Streamed), m.strike(true, time.Now(), arrives)
	}
	switch struck {
	case drops:
		s.fate = silent
	case rejects, resets:
		err = syscall.ECONNRESET
	case delays:
		arrives = arrives.Add(delay)
	case garbles:
		s.fate, reply = babbles, "HTTP/1.1 302 Found\r\n\r\n"
	}
	for due := v.Deadline; err == nil && (s.fate == silent || time.Now().Before(arrives)); {
		if s.fate != silent && arrives.Before(due) {
			due = arrives
		}
		m.sleep(ctx, due)
		if err = firstError(ctx, nil); err == nil && (s.fate == silent || time.Now().Before(arrives)) {
			due, err = v.Overdue(time.Now())
		}
	}
	switch {
	case err != nil && v.Exchange.Streamed:
		v.Decode(engine.NewBudgets(ctx, path), iotest.ErrReader(err))
	case err != nil:
		v.Fail(err, true)
	case s.fate == closes:
		v.Fail(io.EOF, true)
	case v.Exchange.Streamed:
		v.Decode(engine.NewBudgets(ctx, path), strings.NewReader(reply))
	default:
		v.Receive([]byte(reply), nil)
	}
}

// reply refuses a second handshake, as gtk-gnutella does.
func (m *model) reply(i int, f fate, browse bool) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if browse {
		m.browsesOf[i]++
	} else {
		m.handshakesOf[i]++
	}
	switch {
	case f > conceals:
		return "SSH-2.0\r\n"
	case browse && f == conceals:
		return "HTTP/1.1 403 No\r\n\r\n"
	case browse:
		return fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", listHeader, len(hit(3)), hit(3))
	case m.handshakesOf[i] > 1 && !m.forgiving:
		return "GNUTELLA/0.6 403 Too frequent crawling\r\n\r\n"
	case m.busy(i):
		return fmt.Sprintf("GNUTELLA/0.6 503 Full\r\nUser-Agent: node/%d\r\n\r\n", i)
	}
	m.servents[i].left = m.dice.Float64() < m.departures
	var peers []netip.AddrPort
	for peer := i*fanOut + 1; peer <= (i+1)*fanOut && peer < len(m.servents); peer++ {
		peers = append(peers, m.addr(peer))
	}
	return fmt.Sprintf("GNUTELLA/0.6 200 OK\r\nUser-Agent: node/%d\r\nPeers: %s\r\n\r\n", i, join(peers))
}
