package frontier

import "net/netip"

// Pause notes that a node which was handed out has no visit under way, so that
// another of its voice may have one. It must still come back through [Frontier.Done].
func (f *Frontier) Pause(addr netip.AddrPort) {
	if id, known := f.index.Lookup(addr); known && f.entries[id].stage == taken {
		f.entries[id].stage = paused
		f.vacate(addr.Addr())
	}
}

// Unpause lets the node be visited again. It reports false if its voice is at the cap.
func (f *Frontier) Unpause(addr netip.AddrPort) bool {
	id, known := f.index.Lookup(addr)
	if !known || f.entries[id].stage != paused {
		return true
	}
	if f.atCap(addr.Addr()) {
		return false
	}
	f.entries[id].stage = taken
	f.occupy(addr.Addr())
	return true
}
