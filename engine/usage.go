package engine

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// notableShare is the part of a run for which a limit must hold it back to be named.
const notableShare = 0.2

// usage measures how the socket budget was used, and what kept queued nodes waiting.
type usage struct {
	budget   int
	start    time.Time
	cpuStart time.Duration

	// The state since the last observation.
	since           time.Time
	active, waiting int
	holdup          node.Limit

	peak       int
	queuedTime time.Duration // while any node was waiting
	socketTime float64       // the sockets in use, integrated over queuedTime
	heldFor    map[node.Limit]time.Duration
}

func newUsage(budget int, now time.Time) usage {
	return usage{budget: budget, start: now, since: now, cpuStart: cpuTime(), heldFor: map[node.Limit]time.Duration{}}
}

func (u *usage) observe(now time.Time, active, waiting int, holdup node.Limit) {
	if span := now.Sub(u.since); span > 0 {
		if u.waiting > 0 {
			u.queuedTime += span
			u.socketTime += float64(u.active) * float64(span)
			u.heldFor[u.holdup] += span
		}
		u.since = now
	}
	u.active, u.waiting, u.holdup = min(active, u.budget), waiting, holdup
	u.peak = max(u.peak, u.active)
}

// Usage is how a run used its sockets, and what held it back.
type Usage struct {
	PeakSockets int
	SocketUse   float64    // the mean share of the budget in use while nodes were queued
	Limit       node.Limit // or "", if nothing did for a fifth of the run
	Share       float64    // of the run, that nodes waited on Limit

	audit.Findings
	Audit  node.Audit
	Undone int // nodes left untried because our trouble spoiled each visit that could be made
}

// Usage sums up the run so far.
func (p *Pacer) Usage(now time.Time) Usage {
	u := &p.usage
	p.measure(now, u.holdup)
	limit, share := u.limit(now)
	// Visits that wait for a budget keep their sockets, so a lack of those is only its effect.
	budget, span := p.waits.longest(now)
	if s := text.Ratio(span, now.Sub(u.start)); s > notableShare && (s > share || limit == node.LimitSockets) {
		limit, share = budget, s
	}
	return Usage{u.peak, text.Ratio(text.Ratio(u.socketTime, u.queuedTime), u.budget), limit, share, p.Findings(now), p.Load.Audit(), p.undone}
}

// limit returns what kept nodes waiting for the longest, if that was a fifth
// of the run or more, and for what share of the run.
func (u *usage) limit(now time.Time) (limit node.Limit, share float64) {
	elapsed := now.Sub(u.start)
	for holdup, span := range u.heldFor {
		if s := text.Ratio(span, elapsed); s > max(share, notableShare) {
			limit, share = holdup, s
		}
	}
	// A busy reactor leaves nodes waiting too, and more sockets would not help it.
	if limit == node.LimitSockets && text.Ratio(cpuTime()-u.cpuStart, elapsed) > 0.8 {
		return node.LimitCPU, share
	}
	if limit == node.LimitSockets && u.peak < u.budget {
		return "", 0
	}
	return limit, share
}

func cpuTime() time.Duration {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
