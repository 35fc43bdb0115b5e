package frontier

import (
	"net/netip"

	"github.com/netcrawl/netcrawl/node"
)

// MaySetAside reports whether a node that was handed out may come back through [Frontier.SetAside],
// or already has. Each may once. The addresses of a bootstrap name may not, since they are tried in turn.
func (f *Frontier) MaySetAside(addr netip.AddrPort) (may, was bool) {
	id, known := f.index.Lookup(addr)
	_, onTrial := f.trials[addr]
	was = known && f.entries[id].patient
	return known && !onTrial && !was, was
}

// SetAside takes back a node that has been silent, to be handed out when no other can be.
func (f *Frontier) SetAside(addr netip.AddrPort) {
	id, _ := f.Done(addr, false)
	f.waiting++
	f.putLast(id)
	f.changed(id)
}

func (f *Frontier) putLast(id node.ID) {
	e := &f.entries[id]
	e.stage, e.patient = setAside, true
	f.aside.push(id)
}

// Aside returns how many of the waiting nodes have been set aside.
func (f *Frontier) Aside() int { return len(f.aside) }
