package engine

import (
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// Parked is a visit that has heard nothing yet, in 80 bytes. Nearly all of a
// crawl's sockets are waiting in that state.
type Parked struct {
	addr             netip.AddrPort
	from             node.Checkpoint
	began            time.Duration // after the pacer's start
	dialled, excused time.Duration
	jobTurn          Turn
}

// Park ends the use of v. It reports false, and does nothing, if the visit knows
// more than a Parked can hold.
func (v *Visit) Park() (Parked, bool) {
	hasHeard := v.Known != nil || v.answered() || v.heard
	hasOwnDeadline := v.past != nil || v.Exchange.Patience > 0 || v.grace > 0 || v.waited > 0 || v.turn != nil
	if v.Exchange.Checkpoint == "" || hasHeard || hasOwnDeadline || v.NoBrowse {
		return Parked{}, false
	}
	parked := Parked{v.Addr, v.Exchange.Checkpoint, v.began.Sub(v.pacer.start), v.dialled, v.excused, v.Turn}
	v.recycle()
	return parked, true
}

// Unpark makes v the visit that was parked.
func (p *Pacer) Unpark(v *Visit, parked Parked) {
	*v = Visit{
		Job: Job{Addr: parked.addr, Turn: parked.jobTurn}, pacer: p, machine: p.Protocol.Visit(parked.addr, parked.from),
		began: p.start.Add(parked.began), dialled: parked.dialled, timeout: p.Timeout,
	}
	v.Advance(v.began)
	v.Excuse(parked.excused)
}
