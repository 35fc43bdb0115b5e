package reactor

import (
	"time"

	"github.com/netcrawl/netcrawl/loop"
	"github.com/netcrawl/netcrawl/node"
)

// turns is a budget that so many visits may use at once. The rest wait in
// order, with their sockets paused.
type turns struct {
	name    node.Limit
	free    int
	start   func(loop.Slot) // lets a visit go on, now that it has its turn
	waiters []waiter
}

type waiter struct {
	slot  loop.Slot
	since time.Time
}

// take starts the visit's turn, now or once one is free.
func (r *reactor) take(t *turns, slot loop.Slot) {
	if t.free > 0 {
		t.free--
		t.start(slot)
		return
	}
	r.visits.get(slot).phase = waiting
	r.loop.Pause(slot)
	r.loop.SetDeadline(slot, time.Time{})
	r.pacer.Waiting(t.name, +1)
	t.waiters = append(t.waiters, waiter{slot, time.Now()})
}

// pass ends a turn, and gives it to the visit that has waited longest.
func (r *reactor) pass(t *turns) {
	if len(t.waiters) == 0 {
		t.free++
		return
	}
	w := t.waiters[0]
	t.waiters = t.waiters[1:]
	r.pacer.Waiting(t.name, -1)
	r.visits.get(w.slot).Waited(time.Since(w.since))
	r.loop.Resume(w.slot)
	t.start(w.slot)
}
