package frontier

import (
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// sleeper is a node that waits for a time. To the rest of the frontier it is taken.
type sleeper struct {
	addr  netip.AddrPort
	until time.Time
}

// Rest takes back a node that was handed out and not dialled. It waits again, for
// [Frontier.Wake], which keeps the order of these calls.
func (f *Frontier) Rest(addr netip.AddrPort, until time.Time) {
	f.active--
	f.vacate(addr.Addr())
	f.waiting++
	f.resting = append(f.resting, sleeper{addr, until})
}

// Wake is [Frontier.Next] for the resting nodes. One whose IP is at its cap is put off until later.
func (f *Frontier) Wake(now, later time.Time) (netip.AddrPort, bool) {
	for len(f.resting) > 0 && !f.resting[0].until.After(now) {
		addr := f.resting[0].addr
		f.resting = f.resting[1:]
		if !f.atCap(addr.Addr()) {
			return f.start(addr), true
		}
		f.resting = append(f.resting, sleeper{addr, later})
	}
	return netip.AddrPort{}, false
}

// Resting returns how many of the waiting nodes rest, and when the first may wake.
func (f *Frontier) Resting() (n int, next time.Time) {
	if len(f.resting) == 0 {
		return 0, time.Time{}
	}
	return len(f.resting), f.resting[0].until
}

// Abandon tells of the nodes that the crawl's end leaves resting.
func (f *Frontier) Abandon() {
	for _, s := range f.resting {
		if id, known := f.index.Lookup(s.addr); known {
			f.config.Changed(id, f.entries[id].role, node.Resting)
		}
	}
}
