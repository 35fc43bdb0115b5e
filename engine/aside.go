package engine

import (
	"context"
	"os"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// A connect is set aside only if its timeout is so many times what a live node needs.
// A silent node then costs a seventh more at most, while sockets stay short.
const worthSettingAside = 7

// Dial notes that a connect begins now. It returns when to call [Visit.Unaccepted], if it has not ended by then.
func (v *Visit) Dial(now time.Time) time.Time {
	v.dialled = now.Sub(v.began)
	return v.nextLook(now)
}

// Unaccepted decides about a connect that is still silent. It returns a later
// time to wait until, or else the error that ends the exchange.
//
// Live nodes go first: if another node wants the socket, this one gives it up. It goes
// to the back of the queue, and has its whole timeout then.
func (v *Visit) Unaccepted(now time.Time) (time.Time, error) {
	if !now.Before(v.connectDeadline()) {
		return time.Time{}, os.ErrDeadlineExceeded
	}
	need, known := v.pacer.AcceptTime(v.Addr)
	if v.mayGiveWay() && known && now.Sub(v.dialledAt()) >= need && v.pacer.socketWanted.Load() {
		v.aside = true
		return time.Time{}, context.Canceled
	}
	return v.nextLook(now), nil
}

func (v *Visit) mayGiveWay() bool {
	return v.Turn == FirstTurn && v.Exchange.Route == node.NewTCP && !v.heard && !v.answered()
}

func (v *Visit) dialledAt() time.Time { return v.began.Add(v.dialled) }

func (v *Visit) connectDeadline() time.Time {
	limit := v.dialledAt().Add(v.pacer.ConnectTimeout)
	if v.pacer.ConnectTimeout > 0 && v.Exchange.Route == node.NewTCP && limit.Before(v.Deadline) {
		return limit
	}
	return v.Deadline
}

// nextLook doubles its wait each time. A connect that has had half of its time keeps the rest.
func (v *Visit) nextLook(now time.Time) time.Time {
	deadline := v.connectDeadline()
	if !v.mayGiveWay() {
		return deadline
	}
	need, _ := v.pacer.AcceptTime(v.Addr)
	allowed, silent := deadline.Sub(v.dialledAt()), now.Sub(v.dialledAt())
	look := need
	if silent >= need {
		look = 2 * silent
	}
	if need > allowed/worthSettingAside || look > allowed/2 {
		return deadline
	}
	return v.dialledAt().Add(look)
}

// AwaitSockets tells how many visits have begun without a socket, and now wait for one.
func (p *Pacer) AwaitSockets(visits int) {
	p.stuck = visits > 0 && p.socketsAreFull()
	waiting, _ := p.queue.Len()
	p.noteDemand(waiting)
}

// noteDemand takes how many nodes are in the queue.
func (p *Pacer) noteDemand(waiting int) { p.socketWanted.Store(p.stuck || p.full && waiting > 0) }

// socketsAreFull leaves out an eighth, for those that wait for their nodes to close.
func (p *Pacer) socketsAreFull() bool { return 8*p.sockets() >= 7*p.Budget }
