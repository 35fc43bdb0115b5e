package engine

import (
	"context"
	"math"
	"net/netip"
	"time"

	"golang.org/x/time/rate"

	"github.com/netcrawl/netcrawl/frontier"
)

// Rate limits new connections. Several queues may share one.
type Rate struct {
	frontier.Limit
	limiter *rate.Limiter
}

// NewRate allows a burst of 20 ms, so that a timer that fires late still keeps up the rate.
func NewRate(limit frontier.Limit) *Rate {
	return &Rate{limit, rate.NewLimiter(rate.Limit(limit.N), limit.N/50+1)}
}

// Await takes a connection to ip from the limit, for work that may block.
func (r *Rate) Await(ctx context.Context, ip netip.Addr) error {
	if !r.Covers(ip) {
		return nil
	}
	return r.limiter.Wait(ctx)
}

// readyAt returns zero if a connection to ip may be opened now, or else when it may.
func (r *Rate) readyAt(now time.Time, ip netip.Addr) time.Time {
	if !r.Covers(ip) || r.limiter.TokensAt(now) >= 1 {
		return time.Time{}
	}
	seconds := (1 - r.limiter.TokensAt(now)) / float64(r.N)
	return now.Add(time.Duration(math.Ceil(seconds * float64(time.Second))))
}

// charge counts a connection. If it could not wait, later ones make up for it.
func (r *Rate) charge(now time.Time, ip netip.Addr) {
	if r.Covers(ip) {
		r.limiter.ReserveN(now, 1)
	}
}

// Politeness returns the chosen limit: none if that is negative, and if it is 0
// a default one that spares loopback.
func Politeness(chosen, otherwise int) frontier.Limit {
	if chosen == 0 {
		return frontier.Limit{N: otherwise, SpareLoopback: true}
	}
	return frontier.Limit{N: max(chosen, 0)}
}
