package engine

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/internal/rawsock"
	"github.com/netcrawl/netcrawl/node"
)

const (
	// redialPause is the wait before another try at a connection for which this
	// host had no port or descriptor.
	redialPause = 100 * time.Millisecond
	// slowConnect is just under the second after which TCP first sends a SYN again.
	slowConnect = 900 * time.Millisecond
	// longestDoubt is how long a connection is kept past its deadline, for a path that is not known to work.
	longestDoubt = time.Minute
)

// Socket calls a function with the descriptor of a visit's present socket.
type Socket func(func(fd int))

func (s Socket) is(test func(fd int) bool) (result bool) {
	if s != nil {
		s(func(fd int) { result = test(fd) })
	}
	return result
}

// Visit is a protocol's visit with a clock. An engine carries out one exchange after
// another for as long as [Visit.Advance] gives one, and then calls [Visit.Finish].
type Visit struct {
	Job
	Exchange node.Exchange
	Deadline time.Time // of the exchange

	pacer     *Pacer
	machine   node.Visit
	began     time.Time
	dialled   time.Duration // after began
	excused   time.Duration // off its clock
	grace     time.Duration // granted so far, for trouble on the path
	timeout   time.Duration // less than the crawl's in a second try that has got no further, and more after a long list
	heard     bool          // anything, in any exchange
	announced bool
	aside     bool       // it gave up its socket
	setback   *setback   // the first that it had
	list      *listShare // of the memory for streams, until the visit is done
	memory    int64      // what its streams have taken

	// Of the exchange.
	first     bool   // the node had not answered before it
	received  int    // bytes
	lastReply []byte // that ended it
	patience  time.Duration
	waited    time.Duration // for budgets
	turn      *turn         // of a list
}

// setback is the failure of an exchange with a node that had answered an earlier one.
type setback struct {
	audit.Failure
	known *node.Result // before that exchange, with its checkpoint
}

// Begin starts the job's visit. Its timeout runs from now.
func (p *Pacer) Begin(job Job, now time.Time) Visit {
	var from node.Checkpoint
	if job.Known != nil {
		from = job.Known.Checkpoint
	}
	v := Visit{Job: job, pacer: p, machine: p.Protocol.Visit(job.Addr, from), began: now, timeout: p.Timeout, announced: from != ""}
	if c := job.recheck(); c != nil {
		v.timeout = min(c.Hurry, p.Timeout)
	}
	return v
}

// Advance sets up the next exchange. It reports false if there is none.
func (v *Visit) Advance(now time.Time) (more bool) {
	v.leaveTurn()
	if v.aside {
		return false
	}
	if r := v.machine.Result(); v.first && r.Outcome.Answered() {
		r.Transport = cmp.Or(r.Transport, transportOf(v.Exchange.Route))
		v.timeout = v.pacer.Timeout
		if v.pacer.Full { // a list may be asked for only once, so a late answer must leave it time
			v.timeout = max(v.timeout, v.spent(now)+v.timeout/2)
		}
		v.pacer.Answered(v.Addr, r.Transport, v.dialledAt(), now)
	}
	v.first = !v.answered()
	if !v.first {
		v.grace, _ = v.pacer.Grace(v.Addr, v.began, v.began, now)
	}
	left := v.timeout - max(v.spent(now)-v.grace, 0)
	v.Exchange, more = v.machine.Next(left)
	v.patience = cmp.Or(v.Exchange.Patience, left)
	v.Deadline = now.Add(v.patience)
	v.received, v.lastReply, v.waited = 0, nil, 0
	if more && v.NoBrowse && v.canResume() {
		r := v.machine.Result()
		r.Share = cmp.Or(r.Share, &node.Share{Outcome: node.BrowseResting})
		return false
	}
	return more
}

func transportOf(route node.Route) node.Transport {
	if route == node.Datagram {
		return node.UDP
	}
	return node.TCP
}

func (v *Visit) spent(now time.Time) time.Duration { return max(now.Sub(v.began)-v.excused, 0) }

func (v *Visit) answered() bool { return v.machine.Result().Outcome.Connected() }

// canResume reports whether the visit has something to keep, and can be taken up at its present exchange.
func (v *Visit) canResume() bool { return v.Exchange.Checkpoint != "" && v.answered() }

// HasNews reports whether [Visit.Announce] is due before the exchange.
func (v *Visit) HasNews() bool { return !v.announced && v.canResume() }

// Announce gives the queue the result so far, so that the node's neighbours need not
// wait for the rest. It reports false if the visit is to be finished as it is.
func (v *Visit) Announce(now time.Time) (goOn bool) {
	v.announced = true
	return !v.isControl() && v.pacer.Announce(now, v.machine.Result(), v.Exchange.Checkpoint)
}

// Connected notes that the connect succeeded. It may move the deadline.
func (v *Visit) Connected(now time.Time) {
	if v.Exchange.Route != node.NewTCP {
		return
	}
	dialled := v.dialledAt()
	if now.Sub(dialled) > slowConnect { // the path lost a packet, or we were too busy to notice
		v.Excuse(now.Sub(dialled))
	}
	if c := v.recheck(); c != nil && !c.Outcome.Connected() { // it has got further than the first try
		v.Deadline = v.Deadline.Add(v.pacer.Timeout - v.timeout)
		v.patience += v.pacer.Timeout - v.timeout
		v.timeout = v.pacer.Timeout
	}
	v.pacer.Accepted(v.Addr, dialled, now)
}

// Receive takes bytes from the socket, and returns any to send at once. For a
// streamed exchange, ended means that it is time for [Visit.Decode].
func (v *Visit) Receive(p []byte, socket Socket) (reply []byte, ended bool) {
	v.received += len(p)
	v.heard = true
	reply, ended = v.machine.Receive(p)
	switch r := v.machine.Result(); {
	case v.Exchange.Streamed:
	case !ended && v.received >= node.MaxReply:
		v.Fail(node.ErrTooLarge, true)
		return nil, true
	case !ended, v.Exchange.Route == node.Datagram:
	case r.Outcome != node.Crawled && r.Transport == node.Unanswered && socket.is(rawsock.ToItself):
		*r = node.Result{Addr: v.Addr, Outcome: node.Refused} // what came was our own request
	default:
		v.lastReply = reply
	}
	return reply, ended
}

// Received returns how many bytes [Visit.Receive] has had in this exchange.
func (v *Visit) Received() int { return v.received }

// Fail ends the exchange with an error.
func (v *Visit) Fail(err error, connected bool) {
	if v.Exchange.Route == node.Datagram {
		connected = v.received > 0
	}
	if v.setback == nil && v.canResume() {
		v.setBack(v.machine.Result(), node.Classify(err, connected))
	}
	v.machine.Fail(err, connected)
}

// setBack notes that the exchange failed, and what was known before it.
func (v *Visit) setBack(known *node.Result, outcome node.Outcome) {
	if audit.IsFailure(outcome) || outcome == node.Interrupted {
		span := audit.Span{From: v.dialledAt(), To: time.Now()}
		v.setback = &setback{audit.Failure{Addr: v.Addr, Outcome: outcome, Span: span, Later: true}, v.cut(known)}
	}
}

// cut returns the result that lets the visit be taken up at its present exchange.
func (v *Visit) cut(known *node.Result) *node.Result {
	known = known.CutAt(v.Exchange.Checkpoint)
	if v.Known != nil {
		*known = v.Known.Continued(known)
	}
	return known
}

// Parting is how to leave a TCP connection. It is never with a reset, for which
// some servents list the caller as a bad host.
type Parting struct {
	Words      []byte // to send first, if any
	NodeCloses bool   // otherwise it may wait for us to
}

// Parting is for the exchange that has just ended.
func (v *Visit) Parting() Parting {
	return Parting{Words: v.Exchange.Farewell, NodeCloses: len(v.lastReply) > 0}
}

// Overdue decides about a connection whose deadline has passed with nothing left
// to read. It returns a later time to wait until, or else the error that ends the
// exchange. Waiting out our own trouble spares the node from being asked twice.
func (v *Visit) Overdue(now time.Time) (time.Time, error) {
	if v.Exchange.Route == node.Datagram || v.timeout < v.pacer.Timeout { // a lost datagram never comes
		return time.Time{}, os.ErrDeadlineExceeded
	}
	if now.Before(v.Deadline) { // it was put off meanwhile
		return v.Deadline, nil
	}
	grace, sure := v.pacer.Grace(v.Addr, v.began, v.Deadline, now)
	v.Deadline = v.Deadline.Add(grace - v.grace)
	v.grace = grace
	switch late := now.Sub(v.Deadline); {
	case late < 0:
		return v.Deadline, nil
	case sure:
		return time.Time{}, os.ErrDeadlineExceeded
	case late > longestDoubt:
		return time.Time{}, context.Canceled
	default:
		return now.Add(20*time.Millisecond + late/8), nil
	}
}

// RedialAt returns when to try again a dial that failed with err, or zero to
// fail the exchange. Only a node that has answered waits out a shortage here:
// any other can go back in the queue.
func (v *Visit) RedialAt(now time.Time, err error) time.Time {
	retry := now.Add(redialPause)
	if v.answered() && node.Classify(err, false) == node.LocalLimit && retry.Before(v.Deadline) {
		return retry
	}
	return time.Time{}
}

// Excuse takes a wait that was not the node's doing off the visit's clock.
func (v *Visit) Excuse(wait time.Duration) {
	v.excused += wait
	v.Deadline = v.Deadline.Add(wait)
}

// Waited is [Visit.Excuse] for a wait with the connection open, which has just ended.
// What the node sent meanwhile is at hand, so it regains only a moment. Otherwise each
// silent node in a line would sit on its turn for a whole timeout.
func (v *Visit) Waited(wait time.Duration) {
	v.excused += wait
	v.waited += wait
	v.Deadline = v.Deadline.Add(min(wait, max(v.patience/8-time.Until(v.Deadline), 0)))
}

// Finish gives the pacer the result, and ends the use of v.
func (v *Visit) Finish(now time.Time) {
	defer v.recycle()
	r := v.machine.Result()
	if v.aside {
		*r = node.Result{Addr: v.Addr, Outcome: node.SetAside}
		v.pacer.queue.Finish(now, r)
		v.pacer.measure(now, v.pacer.usage.holdup)
		return
	}
	r.Addr, r.Elapsed, r.Excused, r.ListMemory = v.Addr, v.spent(now), v.excused, v.memory
	if v.Known != nil {
		*r = v.Known.Continued(r)
	}
	v.pacer.finish(now, v.Job, r, v.setback)
}

// Interrupt is [Visit.Finish] for a visit that the run's end has cut short in an exchange.
func (v *Visit) Interrupt(now time.Time) {
	for more := true; more; more = v.Advance(now) {
		v.Fail(context.Canceled, false)
	}
	v.Finish(now)
}

// Abandon is [Visit.Interrupt] for an exchange that has not begun, and that a later run can make.
func (v *Visit) Abandon(now time.Time) {
	if !v.canResume() {
		v.Interrupt(now)
		return
	}
	v.pacer.finish(now, v.Job, v.cut(v.machine.Result()), nil)
	v.recycle()
}

func (v *Visit) recycle() {
	v.leaveTurn()
	if v.list != nil {
		v.list.release()
	}
	if pooled, ok := v.machine.(node.Recycler); ok {
		pooled.Recycle()
	}
	*v = Visit{}
}
