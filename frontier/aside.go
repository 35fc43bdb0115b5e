package frontier

import "net/netip"

// MaySetAside reports whether a node that was handed out may come back through [Frontier.SetAside].
// Each may once. The addresses of a bootstrap name may not, since they are tried in turn.
func (f *Frontier) MaySetAside(addr netip.AddrPort) bool {
	id, known := f.index.Lookup(addr)
	_, onTrial := f.trials[addr]
	return known && !onTrial && !f.entries[id].patient
}

// SetAside takes back a node that has been silent, to be handed out when no other can be.
func (f *Frontier) SetAside(addr netip.AddrPort) {
	id, _ := f.Done(addr, false)
	e := &f.entries[id]
	e.stage, e.patient = setAside, true
	e.standing = free // its crowd has paid for it
	f.aside.push(id)
	f.waiting++
}
