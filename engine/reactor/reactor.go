// Package reactor is the crawl's own engine: one goroutine drives every visit
// from the events of a loop.Loop. It does not know where its nodes come from.
package reactor

import (
	"cmp"
	"context"
	"io"
	"math"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/loop"
	"github.com/netcrawl/netcrawl/node"
)

// dialsPerTurn bounds how far one turn may add to the open sockets, so that a
// burst of connects cannot keep answers waiting.
const dialsPerTurn = 64

// gatherRead is the most that is read at once of a stream that has no decoder.
const gatherRead = 4 << 10

// reactor is the loop's handler. A visit that has a slot keeps it to its end,
// and so never has more than one socket.
type reactor struct {
	loop        *loop.Loop
	pacer       *engine.Pacer
	visits      visits
	decoders    decoders
	longReplies turns
	questions   *questions // nil until a visit begins with a datagram
	released    int        // slots, since the last turn
	burst       int        // the dials that this turn has left
	err         error      // why the loop was stopped
}

// Run visits the pacer's nodes until they are drained or ctx ends.
func Run(ctx context.Context, pacer *engine.Pacer) error {
	l, err := loop.New(pacer.Budget)
	if err != nil {
		return err
	}
	defer l.Close()
	l.SendFrom(pacer.Source...)
	r := &reactor{loop: l, pacer: pacer, visits: visits{pacer: pacer, slots: make([]place, pacer.Budget)}}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r.longReplies = turns{name: node.LimitHandshakeMemory, free: engine.LongReplies, start: r.startLongReply}
	r.decoders = decoders{
		turns:   turns{name: node.LimitDecoders, free: MaxDecoders, start: r.startDecoder},
		budgets: engine.NewBudgets(ctx, pacer), wake: l.Wake,
	}
	l.LimitReads(r.room)
	err = l.Run(ctx, r)
	stop()
	r.interrupt()
	return cmp.Or(err, r.err)
}

// Turn implements loop.Handler.
func (r *reactor) Turn() {
	now := time.Now()
	r.serveDecoders(now)
	r.burst = r.released + dialsPerTurn
	r.released = 0
	for r.questions == nil && r.err == nil && r.mayDial() {
		v := r.next(now)
		if v == nil {
			break
		}
		if isQuestion(v) {
			r.openQuestions(v, now)
		} else {
			r.seat(v, time.Now())
		}
	}
	if r.questions != nil {
		r.serveQuestions(now)
	}
	if r.pacer.Drained() || r.err != nil {
		r.loop.Stop()
	}
}

// next returns a new visit at its first exchange, or nil if there is none just now.
func (r *reactor) next(now time.Time) *visit {
	for {
		job, retry := r.pacer.Next(now)
		if !job.Addr.IsValid() {
			r.retryAt(retry)
			return nil
		}
		v, start := r.visits.blank(), time.Now()
		v.Visit = r.pacer.Begin(job, start)
		if v.Advance(start) {
			return v
		}
		v.Finish(start)
		r.visits.discard(v)
	}
}

// mayDial reports whether this turn has room for another visit. If only its
// burst is spent, it asks for another turn.
func (r *reactor) mayDial() bool {
	if r.loop.Free() > 0 && r.burst == 0 {
		r.loop.Wake()
	}
	return r.loop.Free() > 0 && r.burst > 0
}

// retryAt asks for a turn at t, unless that is zero.
func (r *reactor) retryAt(t time.Time) {
	if !t.IsZero() {
		r.loop.WakeAt(t)
	}
}

// seat gives the visit a slot, and starts its exchange there.
func (r *reactor) seat(v *visit, now time.Time) {
	r.burst--
	slot := r.loop.Acquire()
	r.visits.slots[slot].whole = v
	r.dial(slot, now)
}

// advance moves on from an exchange that has ended. It reports false if the visit is done.
func (r *reactor) advance(v *visit, now time.Time) (more bool) {
	more = v.Advance(now)
	if more && v.HasNews() {
		r.loop.Wake() // for its neighbours
		return v.Announce(now)
	}
	return more
}

func (r *reactor) dial(slot loop.Slot, now time.Time) {
	v := r.visits.get(slot)
	if v.NeedsTurn() && !v.AskTurn(now, func() { r.decoders.post(decoderNews{slot: slot, kind: hasTurn}) }) {
		v.phase = waiting
		r.loop.SetDeadline(slot, time.Time{})
		return
	}
	network := loop.TCP
	if v.Exchange.Route == node.Datagram {
		network = loop.UDP
	}
	v.phase = connecting
	err := r.loop.Dial(slot, network, v.Addr, v.Exchange.Request)
	if err == nil {
		r.loop.SetDeadline(slot, v.Dial(now))
		r.visits.park(slot)
		return
	}
	if retry := v.RedialAt(now, err); !retry.IsZero() {
		v.phase = redialling
		r.loop.SetDeadline(slot, retry)
		return
	}
	r.Failed(slot, err)
}

func (r *reactor) socket(slot loop.Slot) engine.Socket {
	return func(f func(fd int)) { r.loop.Control(slot, f) }
}

// Connected implements loop.Handler.
func (r *reactor) Connected(slot loop.Slot) {
	v := r.visits.get(slot)
	v.phase = receiving
	v.Connected(time.Now())
	r.loop.SetDeadline(slot, v.Deadline)
	r.visits.park(slot)
}

// room returns how much may be read for a visit: no more than it may keep, should it have to wait.
func (r *reactor) room(slot loop.Slot) int {
	v := r.visits.peek(slot)
	switch {
	case v.pipe != nil, v.Exchange.Route == node.Datagram:
		return math.MaxInt
	case v.Exchange.Streamed:
		return gatherRead
	case v.longReply:
		return engine.OwnReply
	case r.longReplies.free == 0, r.decoders.free == 0:
		return engine.OwnReply - v.Received()
	}
	return math.MaxInt
}

// Received implements loop.Handler.
func (r *reactor) Received(slot loop.Slot, p []byte) {
	v := r.visits.get(slot)
	if v.phase == decoding {
		if full := v.pipe.feed(p); full {
			r.loop.Pause(slot)
		}
		return
	}
	reply, ended := v.Receive(p, r.socket(slot))
	r.send(slot, reply)
	switch {
	case v.Exchange.Streamed && ended:
		r.take(&r.decoders.turns, slot)
	case v.Exchange.Streamed:
	case ended:
		r.endExchange(slot, time.Now())
	case v.Received() >= engine.OwnReply && !v.longReply:
		r.take(&r.longReplies, slot)
	}
}

func (r *reactor) send(slot loop.Slot, p []byte) {
	if len(p) > 0 {
		r.loop.Send(slot, p)
	}
}

func (r *reactor) startLongReply(slot loop.Slot) {
	v := r.visits.get(slot)
	v.longReply = true
	v.phase = receiving
	r.loop.SetDeadline(slot, v.Deadline)
}

// Failed implements loop.Handler.
func (r *reactor) Failed(slot loop.Slot, err error) {
	v := r.visits.get(slot)
	switch {
	case v.pipe != nil:
		r.loop.SetDeadline(slot, time.Time{})
		v.pipe.end(err) // the visit goes on when its decoder returns
	case v.Gathered():
		r.loop.Pause(slot)
		r.loop.SetDeadline(slot, time.Time{})
		v.ended = err
		r.take(&r.decoders.turns, slot)
	default:
		v.Fail(err, v.phase == receiving)
		r.endExchange(slot, time.Now())
	}
}

// Expired implements loop.Handler.
func (r *reactor) Expired(slot loop.Slot) {
	switch v := r.visits.get(slot); v.phase {
	case redialling:
		r.dial(slot, time.Now())
	case connecting:
		r.waitOn(slot, v.Unaccepted)
	case decoding:
		v.phase = expired
		r.loop.Pause(slot)
		v.pipe.expire()
	default:
		r.waitOn(slot, v.Overdue)
	}
}

// waitOn sets the later deadline that decide gives, or fails the exchange with its error.
func (r *reactor) waitOn(slot loop.Slot, decide func(now time.Time) (time.Time, error)) {
	again, err := decide(time.Now())
	if err != nil {
		r.Failed(slot, err)
		return
	}
	r.loop.SetDeadline(slot, again)
	r.visits.park(slot)
}

// endExchange takes leave of the node, unless the next exchange needs the connection, and goes on to that.
func (r *reactor) endExchange(slot loop.Slot, now time.Time) {
	v := r.visits.get(slot)
	if v.longReply {
		v.longReply = false
		r.pass(&r.longReplies)
	}
	parting := v.Parting()
	switch more := r.advance(v, now); {
	case !more:
		r.leave(slot, parting)
		v.Finish(now)
		r.release(slot)
	case v.Exchange.Route == node.SameTCP && !r.loop.IsOpen(slot):
		v.phase = receiving
		r.Failed(slot, io.EOF)
	case v.Exchange.Route == node.SameTCP:
		v.phase = receiving
		r.send(slot, v.Exchange.Request)
		r.loop.SetDeadline(slot, v.Deadline)
		r.loop.Resume(slot)
		if v.Gathered() { // some of the answer came with the one before
			r.Received(slot, nil)
		}
	default:
		r.leave(slot, parting)
		r.dial(slot, now)
	}
}

func (r *reactor) leave(slot loop.Slot, parting engine.Parting) {
	r.send(slot, parting.Words)
	if parting.NodeCloses {
		r.loop.AwaitClose(slot)
	} else {
		r.loop.Shutdown(slot)
	}
}

func (r *reactor) release(slot loop.Slot) {
	r.loop.Release(slot)
	r.released++
	r.visits.remove(slot)
}

// interrupt ends the visits that are still under way.
func (r *reactor) interrupt() {
	busy := r.visits.busy()
	for _, slot := range busy {
		if v := r.visits.slots[slot].whole; v != nil && v.pipe != nil {
			v.pipe.cancel()
		}
	}
	r.decoders.running.Wait()
	now := time.Now()
	if r.questions != nil {
		r.interruptQuestions(now)
	}
	for _, slot := range busy {
		r.loop.Shutdown(slot)
		v := r.visits.get(slot)
		if v.pipe == nil || v.Advance(now) { // a decoder has ended its exchange
			v.Interrupt(now)
		} else {
			v.Finish(now)
		}
		r.release(slot)
	}
}
