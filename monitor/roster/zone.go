package roster

import (
	"net/netip"

	"github.com/netcrawl/netcrawl/engine/audit"
)

// zone is the members that share a path, and the gaps in which it failed them.
type zone struct {
	audit.Zone
	live int

	reached   bool // a node of the zone has answered
	sweptFrom Time // the start of the last whole crawl that could have found its nodes; or none

	// The members that wait to be sent something, in the order that they are served. Second
	// tries go first, or a router that drops the end of each burst would bear out every failure.
	retries, urgent, unpinged, idle []*member

	gap      Gap  // the present one, if it has a start
	troubled Time // the end of all trouble that is known so far
	newsAt   Time // when that last moved
	backAt   Time // when the last gap ended
}

func (r *Roster) zoneOf(addr netip.AddrPort) *zone { return &r.zones[audit.ZoneOf(addr)] }

// mainZone returns the zone with the most live nodes.
func (r *Roster) mainZone() *zone {
	most := &r.zones[0]
	for z := range r.zones {
		if r.zones[z].live > most.live {
			most = &r.zones[z]
		}
	}
	return most
}

func (z *zone) inGap() bool { return z.gap.Start != 0 }

// watchedSince reports whether no gap of the zone has come after t.
func (r *Roster) watchedSince(z *zone, t Time) bool {
	return !z.inGap() && t >= max(r.wokeAt, z.backAt)
}

// recordGaps turns the path's trouble into gaps. Second tries bring it to light
// a piece at a time, so a gap is kept open for as long as more may come.
func (r *Roster) recordGaps(z *zone) {
	trouble := r.path.Trouble(z.Zone, z.troubled.UTC(), r.now.UTC())
	switch {
	case !trouble.To.IsZero():
		if !z.inGap() {
			z.gap = Gap{Start: max(TimeOf(trouble.From), z.backAt), Cause: CutOff, Zone: z.String()}
			r.config.Record(z.gap)
		}
		z.troubled, z.newsAt = TimeOf(trouble.To), r.now
	case z.inGap() && r.now.Sub(z.newsAt) >= r.timing.window:
		z.gap.End = max(z.troubled, z.gap.Start+1)
		r.config.Record(z.gap)
		z.gap, z.backAt = Gap{}, z.gap.End
	}
}
