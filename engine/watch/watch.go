// Package watch tells trouble on our side from a fact about a node. It keeps the
// times at which this host could not reach the network, lost connections on the
// way, or did not run, and judges each failure against them.
//
// Its evidence is any packet from a node. When that stops, it connects to nodes
// that lately answered, and sends nothing.
package watch

import (
	"context"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/internal/source"
	"github.com/netcrawl/netcrawl/node"
)

const (
	// shortestStall is the longest that a busy machine may keep us waiting unremarked.
	shortestStall = time.Second
	// fresh is how long a packet vouches for the path.
	fresh = 250 * time.Millisecond
	// blink is the longest break in the path that may go unnoticed by a failing connect.
	blink = time.Second
	// longestGrace bounds what trouble on the network adds to one visit.
	longestGrace = 2 * time.Minute
)

// Config describes a watch.
type Config struct {
	Timeout  time.Duration // of a connect: the shorter, the sooner silence is looked into
	Patience time.Duration // with an outage, before Run gives up; 0 for no end
	Log      zerolog.Logger
	// Changed, if set, is given the outages so far, from Run's goroutine, while they change.
	Changed func([]node.Outage)

	Source source.Addrs
	Probe  func(context.Context, netip.AddrPort) error // by default, a TCP connect
	Sleep  func(time.Duration)                         // by default, time.Sleep
}

// Watch follows the path to the nodes of one crawl. It is safe for concurrent use.
type Watch struct {
	config Config

	mu       sync.Mutex
	zones    [Zones]zone
	lastSeen time.Time // running
	wokeAt   time.Time // at the start, or from the last stall
	stalls   spans
	outages  outageLog
	news     []string // for Run to log
}

// New returns a watch that knows no node yet.
func New(config Config, now time.Time) *Watch {
	return &Watch{config: config, lastSeen: now, wokeAt: now}
}

// lock is also the process's pulse: whoever runs first after a stall notices it.
func (w *Watch) lock(now time.Time) {
	w.mu.Lock()
	if gap := now.Sub(w.lastSeen); gap > shortestStall {
		w.stalls.add(w.lastSeen, now)
		w.woke(now, gap)
	}
	w.lastSeen = later(w.lastSeen, now)
}

// woke follows a time in which the process did not run, and so heard nothing.
func (w *Watch) woke(now time.Time, after time.Duration) {
	w.wokeAt = now
	for i := range w.zones {
		w.zones[i].doubtSince = time.Time{}
	}
	w.outages.stalled(now, after)
	w.tell("this process did not run for %v; that time is charged to no node", after.Round(100*time.Millisecond))
}

func (w *Watch) tell(format string, args ...any) {
	w.news = append(w.news, fmt.Sprintf(format, args...))
}

// judgeOf returns the zone whose evidence counts for nodes in z. That is z
// itself, once any node there has answered.
func (w *Watch) judgeOf(z Zone) *zone {
	if !w.zones[z].witnesses.any() {
		for i := range w.zones {
			if w.zones[i].witnesses.any() {
				return &w.zones[i]
			}
		}
	}
	return &w.zones[z]
}

// Vouch names a node that answered someone else, or an earlier run. It may be
// dialled to check the path.
func (w *Watch) Vouch(addr netip.AddrPort, now time.Time) {
	w.lock(now)
	defer w.mu.Unlock()
	w.zones[ZoneOf(addr)].witnesses.offer(addr)
}

// Knows reports whether any node in addr's zone is known to have answered.
func (w *Watch) Knows(addr netip.AddrPort) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.zones[ZoneOf(addr)].witnesses.any()
}

// Admit counts a visit to z as out, until [Watch.Release]. If it may not start
// yet, Admit instead returns when to ask again, and why.
func (w *Watch) Admit(z Zone, now time.Time) (retry time.Time, _ node.Limit) {
	w.lock(now)
	defer w.mu.Unlock()
	retry, limit := w.judgeOf(z).admit(now)
	if retry.IsZero() {
		w.zones[z].out++
	}
	return retry, limit
}

// Release ends a visit that was admitted, once its failure is no longer in question.
func (w *Watch) Release(z Zone) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.zones[z].out--
}

// Down reports whether z is in an outage, and if so whether another zone has
// been heard from since.
func (w *Watch) Down(z Zone) (down, alone bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	judge := w.judgeOf(z)
	if !judge.down() {
		return false, false
	}
	for i := range w.zones {
		alone = alone || !w.zones[i].down() && w.zones[i].lastLife.After(judge.downAt)
	}
	return true, alone
}

// Connected implements engine.Path.
func (w *Watch) Connected(addr netip.AddrPort, dialled, now time.Time, resent bool) {
	w.lock(now)
	defer w.mu.Unlock()
	z := &w.zones[ZoneOf(addr)]
	z.witnesses.add(addr)
	w.connected(z, dialled, now, resent)
}

func (w *Watch) connected(z *zone, dialled, now time.Time, resent bool) {
	w.alive(z, dialled, now)
	if !resent {
		z.roundTrip += (min(now.Sub(dialled), time.Second) - z.roundTrip) / 16
	} else if z.outages.touch(dialled, now) {
		return // which explains it
	}
	if z.throttle.connected(dialled, now, resent) {
		z.losses.add(dialled.Add(-time.Second), now)
	}
}

// Ended takes the evidence in a visit that began then, and ended now. It returns
// how much of that time this host was stalled or cut off.
func (w *Watch) Ended(r *node.Result, began, now time.Time) (lost time.Duration) {
	w.lock(now)
	defer w.mu.Unlock()
	z := &w.zones[ZoneOf(r.Addr)]
	switch {
	case r.Outcome == node.Refused:
		w.alive(z, began, now)
	case r.Transport == node.UDP && r.Share == nil:
		z.witnesses.offer(r.Addr) // it may not accept TCP, so it displaces none that did
		w.alive(z, began, now)
	}
	return w.stalls.within(began, now) + z.outages.within(began, now)
}

// alive notes a packet from the zone, in answer to one that was sent then or later.
func (w *Watch) alive(z *zone, sent, now time.Time) {
	if z.down() {
		z.outages.add(z.lastSent, now)
		w.tell("the network is back after %v; the visits that it spoiled are made again", now.Sub(z.silentSince).Round(100*time.Millisecond))
		w.outages.restored(now)
		z.downAt, z.backAt = time.Time{}, now
	}
	z.lastLife = later(z.lastLife, now)
	z.lastSent = later(z.lastSent, sent)
	z.doubtSince, z.wanted = time.Time{}, false
}

// Grace implements engine.Path. Outages count twice, and so does the time between
// them: TCP doubles its wait with each try, so a lost reply may come that much later.
func (w *Watch) Grace(addr netip.AddrPort, began, due, now time.Time) (grace time.Duration, sure bool) {
	w.lock(now)
	defer w.mu.Unlock()
	z := w.judgeOf(ZoneOf(addr))
	grace = w.stalls.within(began, now) + min(2*z.outages.extent(began), longestGrace)
	return grace, z.proven(z.lastLife.After(due.Add(-fresh)))
}

// Trouble is a set of the kinds of trouble on our side.
type Trouble uint8

// The kinds.
const (
	Outage Trouble = 1 << iota // nothing came from the network
	Stall                      // the process did not run
	Loss                       // connections were dropped on the way
)

// Failure is a visit that went wrong in a way that we may have caused.
type Failure struct {
	Zone     Zone
	Causes   Trouble   // that could have had this effect
	From, To time.Time // if they fell in this span
	Abrupt   bool      // a connect failed with an error, as at the very start of a break
}

// Verdict is what a failure tells.
type Verdict uint8

// The verdicts.
const (
	Pending  Verdict = iota // the path is being checked; ask again
	Stands                  // it is a fact about the node
	Doubtful                // no trouble is known, but some could have gone unnoticed
	Spoiled                 // we may have caused it
)

// Judge lets a failure stand only if the path is known to have worked meanwhile.
// If no node has ever answered, there is nothing to check with, and it stands.
func (w *Watch) Judge(f Failure, now time.Time) Verdict {
	w.lock(now)
	defer w.mu.Unlock()
	z := w.judgeOf(f.Zone)
	worked := z.lastLife.After(f.To.Add(-fresh))
	if f.Abrupt { // answers that were already on their way prove nothing
		worked = z.lastSent.After(f.To)
	}
	switch {
	case !z.proven(worked):
		return Pending
	case f.Causes&Outage != 0 && z.outages.touch(f.From, f.To),
		f.Causes&Stall != 0 && w.stalls.touch(f.From, f.To),
		f.Causes&Loss != 0 && z.losses.touch(f.From, f.To):
		return Spoiled
	case f.Abrupt && f.To.Sub(f.From) < blink, f.Causes&Loss != 0 && z.throttle.rate > 0:
		return Doubtful
	}
	return Stands
}

// Findings is what a watch saw.
type Findings struct {
	Outages []node.Outage
	Down    bool // the last outage has not ended
	Slowed  bool // dialling, because connections were dropped
	Lossy   bool // connections were lost however slowly they were dialled
}

// Findings sums up the run so far.
func (w *Watch) Findings(now time.Time) Findings {
	w.lock(now)
	defer w.mu.Unlock()
	f := Findings{Outages: w.outages.list(now)}
	for i := range w.zones {
		z := &w.zones[i]
		f.Down = f.Down || z.down()
		f.Slowed = f.Slowed || z.slowed
		f.Lossy = f.Lossy || z.throttle.futile()
	}
	return f
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
