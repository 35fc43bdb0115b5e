package reactor

import (
	"net/netip"
	"os"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/loop"
	"github.com/netcrawl/netcrawl/node"
)

const (
	// maxQuestions bounds the questions that are out at once.
	maxQuestions = 1 << 16
	// freshFor is how long a question has a place kept for its answer in the
	// receive buffer. Most nodes never answer, so it cannot be kept for good;
	// and the reactor reads the buffer far more often than this.
	freshFor = 20 * time.Millisecond
)

// questions are the datagram exchanges of visits that have no slot. They share
// one socket, and only the address that was asked can answer.
type questions struct {
	socket *loop.Datagrams
	asked  map[netip.AddrPort]uint32 // the numbers of those that are open

	// Questions are numbered as they are sent. Those from oldest are in ring,
	// and those from fresh were sent within freshFor.
	ring                []pending
	oldest, fresh, next uint32
	openFresh           int

	// Visits whose clocks stand while they wait to ask, or for a slot.
	toAsk, toSeat []pending

	patient int // of the visits that have no slot, those on their second turn
}

type pending struct {
	*visit // nil in the ring, once the exchange has ended
	since  time.Time
}

func isQuestion(v *visit) bool {
	return v.Exchange.Route == node.Datagram && v.Addr.Addr().Is4() && len(v.Exchange.Request) <= loop.MaxDatagram
}

func (q *questions) at(number uint32) *pending { return &q.ring[number%maxQuestions] }

// hasRoom reports whether one more question may be asked.
func (q *questions) hasRoom() bool {
	return q.next-q.oldest < maxQuestions && q.openFresh < q.socket.Capacity() && q.socket.Room() > 0
}

func (q *questions) ask(v *visit, now time.Time) {
	v.Dial(now)
	*q.at(q.next) = pending{v, now}
	q.asked[v.Addr] = q.next
	q.next++
	q.openFresh++
	q.socket.Queue(v.Addr, v.Exchange.Request)
}

// close ends a question, and returns its visit.
func (q *questions) close(number uint32) *visit {
	v := q.at(number).visit
	q.at(number).visit = nil
	delete(q.asked, v.Addr)
	if number-q.fresh < q.next-q.fresh {
		q.openFresh--
	}
	return v
}

// resume takes the first visit of a line, and starts its clock again.
func resume(line *[]pending, now time.Time) *visit {
	first := (*line)[0]
	(*line)[0] = pending{}
	*line = (*line)[1:]
	first.Excuse(now.Sub(first.since))
	return first.visit
}

// openQuestions opens the shared socket, for the first visit that needs it.
func (r *reactor) openQuestions(v *visit, now time.Time) {
	socket, err := r.loop.OpenDatagrams(r.receiveDatagram)
	if err != nil {
		r.err = err
		v.Interrupt(now)
		return
	}
	r.questions = &questions{socket: socket, asked: map[netip.AddrPort]uint32{}, ring: make([]pending, maxQuestions)}
	r.countSlotless(v, +1)
	r.route(v, now)
}

// countSlotless changes the count of the visits that have no slot, for v.
func (r *reactor) countSlotless(v *visit, change int) {
	r.pacer.WithoutSocket(change)
	if v.Turn == engine.SecondTurn {
		r.questions.patient += change
	}
}

// route starts the exchange of a visit that has no slot, or has it wait for that.
func (r *reactor) route(v *visit, now time.Time) {
	switch q := r.questions; {
	case !isQuestion(v):
		q.toSeat = append(q.toSeat, pending{v, now})
		r.loop.Wake()
	case q.hasRoom():
		q.ask(v, now)
	default:
		q.toAsk = append(q.toAsk, pending{v, now})
	}
}

// serveQuestions gives slots to the visits that need one, and then asks new nodes.
func (r *reactor) serveQuestions(now time.Time) {
	q := r.questions
	q.socket.Drain() // an answer that waited while we were busy was not late
	r.expireQuestions(now)
	for len(q.toSeat) > 0 && r.mayDial() {
		start := time.Now()
		v := resume(&q.toSeat, start)
		r.countSlotless(v, -1)
		r.seat(v, start)
	}
	for len(q.toAsk) > 0 && q.hasRoom() {
		q.ask(resume(&q.toAsk, now), now)
	}
	for q.hasRoom() && r.slotsCanFollow() {
		r.pacer.WithoutSocket(+1) // or the job would count as a socket meanwhile
		v := r.next(now)
		r.pacer.WithoutSocket(-1)
		if v == nil {
			break
		}
		r.countSlotless(v, +1)
		r.route(v, now)
	}
	r.pacer.AwaitSockets(len(q.toSeat))
	batchWasFull := q.socket.Room() == 0
	if sent := q.socket.Flush(); !sent {
		r.loop.WakeAt(now.Add(time.Millisecond))
	} else if batchWasFull {
		r.loop.Wake()
	}
	if len(q.asked)+len(q.toAsk) > 0 {
		r.loop.WakeAt(now.Add(freshFor))
	}
}

// slotsCanFollow reports whether few enough of the visits without a slot will want one. Asking
// faster would only grow their line, and keep second tries and new nodes behind it.
func (r *reactor) slotsCanFollow() bool {
	q := r.questions
	wanted := len(q.toSeat)
	if r.pacer.Full {
		wanted += len(q.asked)
	}
	return wanted < r.pacer.Budget && q.patient <= r.loop.Free()+r.pacer.Budget/4
}

// expireQuestions ends those that are overdue, in the order that they were sent.
func (r *reactor) expireQuestions(now time.Time) {
	q := r.questions
	for ; q.fresh != q.next; q.fresh++ {
		if p := q.at(q.fresh); p.visit != nil {
			if now.Sub(p.since) < freshFor {
				break
			}
			q.openFresh--
		}
	}
	for ; q.oldest != q.fresh; q.oldest++ {
		if p := q.at(q.oldest); p.visit != nil {
			if p.Deadline.After(now) {
				break
			}
			p.Excuse(now.Sub(p.Deadline))
			p.Fail(os.ErrDeadlineExceeded, true)
			r.endQuestion(q.oldest, now)
		}
	}
}

func (r *reactor) receiveDatagram(from netip.AddrPort, datagram []byte) {
	q := r.questions
	number, open := q.asked[from]
	if !open {
		return
	}
	r.loop.Wake()
	reply, ended := q.at(number).Receive(datagram, nil)
	if len(reply) > 0 && len(reply) <= loop.MaxDatagram && (q.socket.Room() > 0 || q.socket.Flush()) {
		q.socket.Queue(from, reply)
	}
	if ended {
		r.endQuestion(number, time.Now())
	}
}

func (r *reactor) endQuestion(number uint32, now time.Time) {
	v := r.questions.close(number)
	if r.advance(v, now) {
		r.route(v, now)
		return
	}
	r.countSlotless(v, -1)
	v.Finish(now)
	r.visits.discard(v)
}

// interruptQuestions ends the visits that have no slot.
func (r *reactor) interruptQuestions(now time.Time) {
	q := r.questions
	for _, number := range q.asked {
		v := q.close(number)
		r.countSlotless(v, -1)
		v.Abandon(now)
	}
	for _, p := range append(q.toAsk, q.toSeat...) {
		r.countSlotless(p.visit, -1)
		p.Abandon(now)
	}
}
