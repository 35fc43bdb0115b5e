package cluster

import (
	"net/netip"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/node"
)

// witnessesPerJob is few, since a worker gathers them from all its jobs.
const witnessesPerJob = 3

// witnesses is the nodes of each zone that most lately answered any worker. A
// worker that no node has answered needs them to tell whether its path works.
type witnesses [audit.Zones]struct {
	ring          [64]netip.AddrPort
	added, picked uint64
}

// add takes r's node, if it answered. One that did so by UDP may not accept TCP,
// so it displaces no other.
func (w *witnesses) add(r *node.Result) {
	z := &w[audit.ZoneOf(r.Addr)]
	if r.Outcome.Connected() && (r.Transport != node.UDP || z.added < 64) {
		z.ring[z.added%64] = r.Addr
		z.added++
	}
}

// cover reports whether addr's zone has a witness.
func (w *witnesses) cover(addr netip.AddrPort) bool { return w[audit.ZoneOf(addr)].added > 0 }

// pick returns a few of the zone's witnesses, in turn.
func (w *witnesses) pick(zone audit.Zone) (addrs []netip.AddrPort) {
	z := &w[zone]
	known := min(z.added, 64)
	for range min(known, witnessesPerJob) {
		addrs = append(addrs, z.ring[z.picked%known])
		z.picked++
	}
	return addrs
}
