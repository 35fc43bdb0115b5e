package engine

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/internal/source"
	"github.com/netcrawl/netcrawl/node"
)

const (
	watchEvery = 50 * time.Millisecond
	// controlTimeout keeps the controls within the descriptors that a crawl leaves spare.
	controlTimeout = 4 * time.Second
)

// ErrPatience means that the network stayed out of reach for all of Settings.Patience.
var ErrPatience = errors.New("the outage outlasted the patience for it")

// watch makes the path's controls, and tells what it finds, until ctx ends or it returns
// ErrPatience. They take no socket of the engine's, since all of those may be waiting for one.
func (p *Pacer) watch(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var controlling sync.WaitGroup
	defer controlling.Wait()
	defer stop()
	var told audit.Findings
	for suspended, more := timeSuspended(), true; more; {
		more = p.sleep(ctx)
		before := suspended
		suspended = timeSuspended()
		now := time.Now()
		p.Slept(suspended-before, now)
		for _, addr := range p.Controls(now) {
			controlling.Go(func() { p.control(ctx, addr) })
		}
		found := p.Findings(now)
		p.tell(told, found)
		told = found
		if found.Down && p.Patience > 0 && found.Silence > p.Patience {
			return ErrPatience
		}
	}
	return nil
}

func (p *Pacer) sleep(ctx context.Context) (more bool) {
	if p.Sleep != nil {
		p.Sleep(watchEvery)
		return ctx.Err() == nil
	}
	select {
	case <-time.After(watchEvery):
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

func (p *Pacer) control(ctx context.Context, addr netip.AddrPort) {
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	connect := p.Probe
	if connect == nil {
		connect = p.connectAndClose
	}
	if dialled := time.Now(); connect(ctx, addr) == nil {
		p.Passed(addr, dialled, time.Now())
	}
}

func (p *Pacer) connectAndClose(ctx context.Context, addr netip.AddrPort) error {
	conn, err := source.Addrs(p.Source).Dialer().DialContext(ctx, "tcp", addr.String())
	if err == nil {
		conn.Close()
	}
	return err
}

// tell logs what has changed, and passes it on.
func (p *Pacer) tell(before, now audit.Findings) {
	if now.Slowed && !before.Slowed {
		p.Log.Warn().Msg("our trouble recurs, as when a NAT or a rate limit on the way is full; dialling slows down, and no node is blamed")
	}
	if now.Down == before.Down && slices.Equal(now.Outages, before.Outages) {
		return
	}
	switch {
	case now.Down && !before.Down:
		p.Log.Warn().Msg("an outage: nodes that lately answered are out of reach; dialling pauses, and no node is blamed")
	case before.Down && !now.Down:
		p.Log.Warn().Msgf("the network is back after %.1f s; the visits that it spoiled are made again", now.Outages[len(now.Outages)-1].Seconds)
	case len(now.Outages) <= len(before.Outages):
	case now.Outages[len(now.Outages)-1].Cause == node.Stalled:
		p.Log.Warn().Msgf("this process did not run for %.1f s; that time is charged to no node", now.Outages[len(now.Outages)-1].Seconds)
	default:
		p.Log.Warn().Msg("an outage: nodes that failed answer a second try; the visits of that time are made again")
	}
	if p.Changed != nil {
		p.Changed(now)
	}
}
