package reactor

import (
	"cmp"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/loop"
)

// visit is a visit that is being worked on, or that has heard from its node.
type visit struct {
	engine.Visit
	pipe      *pipe // set while the visit has a decoder
	ended     error // how a stream ended before it had one
	phase     phase
	longReply bool // it has one of those turns
}

type phase uint8

const (
	idle       phase = iota
	connecting       // until the socket is established
	redialling       // after a local shortage in a later exchange
	receiving        // bytes go to the visit
	waiting          // for a turn, with any socket paused
	decoding         // bytes go to the pipe, and the visit belongs to its decoder
	expired          // as decoding, with the socket paused while the decoder looks at the clock
)

// visits is the visits under way, by slot. One that waits for its first byte is
// parked, and costs 96 bytes.
type visits struct {
	pacer   *engine.Pacer
	slots   []place
	spare   []*visit
	unheard visit // never changed
}

type place struct {
	whole  *visit // nil if it is parked, or idle
	parked engine.Parked
	phase  phase // of the parked visit
}

// get returns the slot's visit, which is valid until that is parked or removed.
func (vs *visits) get(slot loop.Slot) *visit {
	p := &vs.slots[slot]
	if p.whole == nil {
		p.whole = vs.blank()
		p.whole.phase = p.phase
		vs.pacer.Unpark(&p.whole.Visit, p.parked)
	}
	return p.whole
}

// peek is get, for a look at how far the exchange has come. A visit that is parked
// stays so, and shows as one that has heard nothing.
func (vs *visits) peek(slot loop.Slot) *visit {
	return cmp.Or(vs.slots[slot].whole, &vs.unheard)
}

// blank returns a visit to fill in, which comes back through discard.
func (vs *visits) blank() *visit {
	if len(vs.spare) == 0 {
		vs.spare = append(vs.spare, new(visit))
	}
	last := len(vs.spare) - 1
	v := vs.spare[last]
	vs.spare = vs.spare[:last]
	return v
}

func (vs *visits) discard(v *visit) {
	*v = visit{}
	vs.spare = append(vs.spare, v)
}

// park shrinks the slot's visit, if it can.
func (vs *visits) park(slot loop.Slot) {
	v := vs.slots[slot].whole
	if parked, ok := v.Park(); ok {
		phase := v.phase
		vs.remove(slot)
		vs.slots[slot] = place{parked: parked, phase: phase}
	}
}

func (vs *visits) remove(slot loop.Slot) {
	vs.discard(vs.slots[slot].whole)
	vs.slots[slot] = place{}
}

// busy returns the slots that have a visit.
func (vs *visits) busy() (slots []loop.Slot) {
	for slot, p := range vs.slots {
		if p.whole != nil || p.phase != idle {
			slots = append(slots, loop.Slot(slot))
		}
	}
	return slots
}
