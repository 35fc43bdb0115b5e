package watch

import (
	"net/netip"
	"time"
)

// Witnesses is how many nodes of a zone are kept to check the path with.
const Witnesses = 64

// gtk-gnutella and LimeWire take a connect with nothing sent every 2 s, without
// a ban. A witness gets no more on average, and up to witnessBurst in a row.
const (
	witnessRest  = 2 * time.Second
	witnessBurst = 3
)

// witnesses is the nodes that answered most lately.
type witnesses struct {
	ring  [Witnesses]witness
	added uint64
	turn  int // the next to be asked
}

type witness struct {
	addr   netip.AddrPort
	rested time.Time // from when it may be asked
}

func (w *witnesses) any() bool { return w.added > 0 }

func (w *witnesses) list() []witness { return w.ring[:min(w.added, Witnesses)] }

// add replaces the oldest witness once the ring is full. Repeats matter only
// before that, when they would let a few nodes be asked too often.
func (w *witnesses) add(addr netip.AddrPort) {
	if w.added < Witnesses {
		for _, known := range w.list() {
			if known.addr == addr {
				return
			}
		}
	}
	w.ring[w.added%Witnesses] = witness{addr: addr}
	w.added++
}

// offer adds addr only if there is room.
func (w *witnesses) offer(addr netip.AddrPort) {
	if w.added < Witnesses {
		w.add(addr)
	}
}

// ask returns the next witness that has rested. An urgent question may cut that short.
func (w *witnesses) ask(now time.Time, urgent bool) (netip.AddrPort, bool) {
	by := now
	if urgent {
		by = now.Add((witnessBurst - 1) * witnessRest)
	}
	list := w.list()
	for range list {
		w.turn = (w.turn + 1) % len(list)
		if next := &list[w.turn]; !next.rested.After(by) {
			next.rested = later(next.rested, now).Add(witnessRest)
			return next.addr, true
		}
	}
	return netip.AddrPort{}, false
}
