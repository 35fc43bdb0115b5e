package engine

import (
	"time"

	"github.com/netcrawl/netcrawl/engine/watch"
	"github.com/netcrawl/netcrawl/node"
)

const (
	// verdictPause is how soon a pending verdict is asked for again.
	verdictPause = 10 * time.Millisecond
	// maxSuspects stops a path that fails every dial at once from draining the queue.
	maxSuspects = 20_000
	// maxRetries ends a crawl on a path that is never sound for a whole visit.
	maxRetries = 20
	// fairChance is the start of a connect. In it TCP tries at least three times,
	// after any question by UDP, so later trouble does not explain a timeout.
	fairChance = 6 * time.Second

	anyTrouble = watch.Outage | watch.Stall | watch.Loss
)

// suspect is a result that trouble on our side may have caused.
type suspect struct {
	result  node.Result
	again   Job // that makes the failed exchange again
	ending  ending
	failure watch.Failure
}

// ending is which exchange of a visit failed, and how.
type ending struct {
	at      node.Checkpoint
	outcome node.Outcome
}

// retry is what is remembered of a node that is to be visited again.
type retry struct {
	times   int
	asked   bool   // the node may have had the request, and so may refuse the next as too soon
	doubted ending // of the last try, if that was doubtful; the same again is believed
}

// Finish takes the result of a job that was not made by a [Visit].
func (p *Pacer) Finish(now time.Time, r *node.Result) { p.finish(now, r, nil) }

func (p *Pacer) finish(now time.Time, r *node.Result, later *setback) {
	defer func() { p.measure(now, p.usage.holdup) }()
	if r.Worker != "" { // who has judged it
		p.deliver(now, r)
		return
	}
	z, began := watch.ZoneOf(r.Addr), now.Add(-r.Elapsed-r.Excused)
	lost := min(p.Ended(r, began, now), r.Elapsed)
	r.Elapsed -= lost
	r.Excused += lost
	s := suspect{again: Job{Addr: r.Addr}, ending: ending{outcome: r.Outcome}, failure: suspicion(z, r.Outcome, began, now)}
	if later != nil {
		s.again.Known = later.known
		s.ending = ending{later.known.Checkpoint, later.outcome}
		s.failure = suspicion(z, later.outcome, later.from, later.to)
	}
	switch {
	case lacksFamily(p.own, r) && !p.Knows(r.Addr):
		r.Outcome = node.LocalLimit
		p.deliver(now, r)
	case p.shortage.excuses(now, r, p.sockets()-1, &p.Log):
		p.hold(s.again)
	case s.failure.Causes == 0, r.Checkpoint != "":
		p.deliver(now, r)
	default:
		s.result = *r.Clone()
		p.lanes[z].suspects = append(p.lanes[z].suspects, s)
		p.suspects++
		p.settle(now)
		return
	}
	p.Release(z)
}

// suspicion says which trouble could have caused an outcome. A connection that stayed
// open has had any stall added to its deadline, so that explains no timeout.
func suspicion(z watch.Zone, outcome node.Outcome, from, to time.Time) watch.Failure {
	f := watch.Failure{Zone: z, From: from, To: to}
	switch outcome {
	case node.ConnectTimeout:
		f.Causes = anyTrouble
		f.To = from.Add(min(fairChance, to.Sub(from)))
	case node.HostUnreachable, node.NetworkUnreachable, node.Prohibited, node.OtherConnectError:
		f.Causes = anyTrouble
		f.Abrupt = true
	case node.Closed, node.Reset:
		f.Causes = watch.Outage | watch.Stall
	case node.Timeout, node.Interrupted:
		f.Causes = watch.Outage
	}
	return f
}

// settle acts on the verdicts that are in. Each lane's come in order.
func (p *Pacer) settle(now time.Time) {
	for z := watch.Zone(0); p.suspects > 0 && z < watch.Zones && !p.isEnding(); z++ {
		l := &p.lanes[z]
		for len(l.suspects) > 0 {
			s := &l.suspects[0]
			verdict := p.Judge(s.failure, now)
			if verdict == watch.Pending && p.givesBack(z) {
				verdict = watch.Spoiled
			}
			if verdict == watch.Pending {
				break
			}
			p.sentence(s, verdict, now)
			l.suspects = dropFirst(l.suspects)
			p.suspects--
			p.Release(z)
		}
	}
}

func (p *Pacer) isEnding() bool {
	select {
	case <-p.ending:
		return true
	default:
		return false
	}
}

// sentence delivers the suspect, or has its node visited again.
func (p *Pacer) sentence(s *suspect, verdict watch.Verdict, now time.Time) {
	r, again := &s.result, p.retries[s.result.Addr]
	if verdict == watch.Stands || verdict == watch.Doubtful && again.doubted == s.ending {
		p.deliver(now, r)
		return
	}
	cannotResume := s.again.Known == nil && r.Transport != node.Unanswered
	if cannotResume || again.times == maxRetries {
		p.undone++
		p.deliver(now, s.untried())
		return
	}
	again.times++
	again.doubted = ending{}
	if verdict == watch.Doubtful {
		again.doubted = s.ending
	}
	again.asked = again.asked || s.ending.outcome.Connected() || s.ending.outcome == node.Interrupted
	p.retries[r.Addr] = again
	p.hold(s.again)
}

// untried takes from the result what our trouble may have caused.
func (s *suspect) untried() *node.Result {
	if s.again.Known != nil {
		return s.again.Known
	}
	return s.result.CutAt("")
}

// deliver gives the queue a result that is no longer in question.
func (p *Pacer) deliver(now time.Time, r *node.Result) {
	if len(p.retries) > 0 {
		p.forget(r)
	}
	if event := p.Log.Debug(); event.Enabled() {
		event.Stringer("addr", r.Addr).Stringer("status", r.Outcome).Err(r.Err).Msg("visited")
	}
	p.queue.Finish(now, r)
}

// forget ends a retry.
func (p *Pacer) forget(r *node.Result) {
	if p.retries[r.Addr].asked {
		if r.Outcome == node.RateLimited {
			p.undone++
		}
		r.AskedTwice()
	}
	delete(p.retries, r.Addr)
}

// abandon gives back what the engine's end left in question. A node that has
// answered keeps its result, unless trouble is known to have touched it.
func (p *Pacer) abandon(now time.Time) {
	for z := range watch.Zones {
		down, _ := p.Down(z)
		for _, s := range p.lanes[z].suspects {
			verdict := p.Judge(s.failure, now)
			if verdict == watch.Stands || verdict != watch.Spoiled && s.again.Known != nil && !down {
				p.deliver(now, &s.result)
			} else {
				p.deliver(now, s.untried())
			}
		}
		for _, job := range p.lanes[z].held {
			if job.Known != nil {
				p.deliver(now, job.Known)
			}
		}
		p.lanes[z].suspects = nil
	}
	p.suspects = 0
}
