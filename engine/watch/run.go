package watch

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/node"
)

const (
	tick = 50 * time.Millisecond
	// Together these keep the probes within the descriptors that a crawl leaves spare.
	probeEvery   = 200 * time.Millisecond
	probeTimeout = 2 * time.Second
	// answerWait is how long probes may go unanswered before that is an outage.
	answerWait = 750 * time.Millisecond
	// relapse is how soon after one outage, beyond a timeout, another suggests that our dialling causes them.
	relapse = 10 * time.Second
)

// ErrPatience means that the network stayed out of reach for all of Config.Patience.
var ErrPatience = errors.New("the outage outlasted the patience for it")

// Run checks the path until ctx ends, or it returns ErrPatience.
func (w *Watch) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var probing sync.WaitGroup
	defer probing.Wait()
	defer stop()
	for suspended := timeSuspended(); w.sleep(ctx); {
		before := suspended
		suspended = timeSuspended()
		step := w.step(time.Now(), suspended-before)
		for _, addr := range step.probes {
			probing.Go(func() { w.probe(ctx, addr) })
		}
		w.publish(step)
		if step.giveUp {
			return ErrPatience
		}
	}
	w.publish(w.step(time.Now(), 0))
	return nil
}

func (w *Watch) sleep(ctx context.Context) (more bool) {
	if w.config.Sleep != nil {
		w.config.Sleep(tick)
		return ctx.Err() == nil
	}
	select {
	case <-time.After(tick):
		return true
	case <-ctx.Done():
		return false
	}
}

// timeSuspended returns how long the machine has slept. Go's clock stands meanwhile.
func timeSuspended() time.Duration {
	var all, awake unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &all) // fails only on a bad argument
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &awake)
	return time.Duration(all.Nano() - awake.Nano())
}

// step is what one tick decides. Run acts on it without the lock.
type step struct {
	probes  []netip.AddrPort
	news    []string
	outages []node.Outage // nil if they have not changed
	giveUp  bool
}

func (w *Watch) step(now time.Time, slept time.Duration) (s step) {
	w.lock(now)
	defer w.mu.Unlock()
	if slept > shortestStall {
		w.woke(now, slept)
		for i := range w.zones { // no connection is likely to have lived through it
			w.zones[i].outages.add(now.Add(-tick), now)
		}
	}
	var busy [Zones]bool
	for z := range Zones {
		for i := range w.zones {
			busy[i] = busy[i] || w.zones[z].out > 0 && w.judgeOf(z) == &w.zones[i]
		}
	}
	lastLife, down := w.wokeAt, false
	for i := range w.zones {
		z := &w.zones[i]
		if addr, ok := w.tend(z, busy[i], now); ok {
			s.probes = append(s.probes, addr)
		}
		lastLife = later(lastLife, z.lastLife)
		down = down || z.down()
	}
	s.giveUp = down && w.config.Patience > 0 && now.Sub(lastLife) > w.config.Patience
	if down || w.outages.changed {
		s.outages = w.outages.list(now)
		w.outages.changed = false
	}
	s.news, w.news = w.news, nil
	return s
}

// tend notices an outage in the zone, and returns a node to probe if that is due.
func (w *Watch) tend(z *zone, busy bool, now time.Time) (netip.AddrPort, bool) {
	w.announce(z)
	if !z.down() {
		z.throttle.review(now)
		z.silentSince = later(z.silentSince, later(z.lastLife, w.wokeAt))
	}
	if !busy && !z.down() {
		z.silentSince, z.doubtSince = now, time.Time{}
		return netip.AddrPort{}, false
	}
	if !z.down() && !z.doubtSince.IsZero() && now.Sub(z.doubtSince) >= max(answerWait, 3*z.roundTrip) {
		w.cutOff(z, now)
	}
	// An outage that is over before this much silence cannot outlast TCP's own retries.
	quiet := min(max(w.config.Timeout/6, fresh), 2*time.Second)
	urgent := z.wanted || !z.doubtSince.IsZero()
	if now.Sub(z.lastProbe) < probeEvery || !urgent && now.Sub(z.silentSince) < quiet {
		return netip.AddrPort{}, false
	}
	addr, ok := z.witnesses.ask(now, urgent && !z.down())
	if ok {
		z.lastProbe = now
		if z.doubtSince.IsZero() {
			z.doubtSince = now
		}
	}
	return addr, ok
}

func (w *Watch) cutOff(z *zone, now time.Time) {
	z.downAt = now
	w.outages.cutOff(z.silentSince)
	w.tell("an outage: nodes that lately answered are out of reach; dialling pauses, and no node is blamed")
	if z.silentSince.Sub(z.backAt) < relapse+w.config.Timeout { // as when we fill a NAT's table
		z.throttle.cut(now)
	}
}

// announce tells the user, once, that dialling has been slowed.
func (w *Watch) announce(z *zone) {
	if z.throttle.rate > 0 && !z.slowed {
		z.slowed = true
		w.tell("connections are being dropped on the way, perhaps by a NAT or a rate limit; dialling slows down, and no node is blamed")
	}
}

func (w *Watch) publish(s step) {
	for _, line := range s.news {
		w.config.Log.Warn().Msg(line)
	}
	if s.outages != nil && w.config.Changed != nil {
		w.config.Changed(s.outages)
	}
}

func (w *Watch) probe(ctx context.Context, addr netip.AddrPort) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	connect := w.config.Probe
	if connect == nil {
		connect = w.connectAndClose
	}
	dialled := time.Now()
	err := connect(ctx, addr)
	if err != nil && !errors.Is(err, syscall.ECONNREFUSED) && !errors.Is(err, syscall.ECONNRESET) {
		return
	}
	now := time.Now()
	w.lock(now)
	defer w.mu.Unlock()
	resent := now.Sub(dialled) >= time.Second && !w.stalls.touch(dialled, now)
	w.connected(&w.zones[ZoneOf(addr)], dialled, now, resent)
}

func (w *Watch) connectAndClose(ctx context.Context, addr netip.AddrPort) error {
	conn, err := w.config.Source.Dialer().DialContext(ctx, "tcp", addr.String())
	if err == nil {
		conn.Close()
	}
	return err
}
