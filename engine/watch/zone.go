package watch

import (
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// Zone is a set of addresses that share a path: one can break while the others work.
type Zone uint8

// The zones, the farthest first.
const (
	public4 Zone = iota
	public6
	private4
	private6
	loopback4
	loopback6

	Zones // their number
)

// ZoneOf returns the zone that addr is in.
func ZoneOf(addr netip.AddrPort) Zone {
	ip, z := addr.Addr(), public4
	if ip.IsLoopback() {
		z = loopback4
	} else if ip.IsPrivate() {
		z = private4
	}
	if ip.Is6() {
		z++
	}
	return z
}

// String returns words such as "public IPv6".
func (z Zone) String() string {
	return [...]string{"public", "private", "loopback"}[z/2] + [...]string{" IPv4", " IPv6"}[z%2]
}

const (
	// trickleEvery lets a few visits through an outage, in case it is only the witnesses that have gone.
	trickleEvery = time.Second
	// recheck is how soon a held visit asks whether the outage has ended.
	recheck = 50 * time.Millisecond
)

// zone is what is known of the path to one Zone.
type zone struct {
	witnesses witnesses
	throttle  throttle
	slowed    bool          // the throttle has been on
	out       int           // visits under way, or awaiting a verdict
	roundTrip time.Duration // of a typical connect

	outages, losses spans

	lastLife    time.Time // of the latest packet
	lastSent    time.Time // of the latest of ours that was answered
	silentSince time.Time // of lastLife, or of the last time that none was awaited
	wanted      bool      // someone waits for the next packet
	lastProbe   time.Time
	doubtSince  time.Time // of the first probe since lastLife; or zero
	downAt      time.Time // when the present outage was noticed; or zero
	backAt      time.Time // when the last one ended
	lastTrickle time.Time
}

func (z *zone) down() bool { return !z.downAt.IsZero() }

// proven reports whether the path is known to have worked, or cannot be checked.
// If not, it has it checked.
func (z *zone) proven(worked bool) bool {
	if !z.witnesses.any() || worked && !z.down() {
		return true
	}
	z.wanted = true
	return false
}

func (z *zone) admit(now time.Time) (retry time.Time, _ node.Limit) {
	if !z.down() {
		return z.throttle.admit(now), node.LimitLoss
	}
	if now.Sub(later(z.lastTrickle, z.downAt)) < trickleEvery {
		return now.Add(recheck), node.LimitOutage
	}
	z.lastTrickle = now
	return time.Time{}, node.LimitOutage
}
