package engine

import (
	"cmp"
	"time"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/node"
)

const (
	// reviewEvery is how often the audit is asked for its verdicts.
	reviewEvery = 20 * time.Millisecond
	// maxAudited stops a path that fails every dial at once from draining the queue.
	maxAudited = 50_000
	// maxTries ends a crawl on a path that is never sound for a whole visit.
	maxTries = 20
	// maxAskedLater bounds the requests for a file list: gtk-gnutella bans whoever makes a third.
	maxAskedLater = 2
	// A failure waits so long for the next sample: busyWait, or dryWait while no node waits for a visit.
	busyWait = 30 * time.Second
	dryWait  = 2 * time.Second
)

// past is what is remembered of a node that is tried again.
type past struct {
	first node.Outcome // of its first visit, if that was a failure
	tries int

	// How many of its first and of its later exchanges may have reached it. It may refuse the next as too soon.
	asked, askedLater int

	// A job is at most one of these.
	recheck *audit.Case[suspect]
	control bool
}

// suspect is a result that trouble on our side may have caused.
type suspect struct {
	result *node.Result
	again  Job // that makes the failed exchange again
}

// untried takes from the result what our trouble may have caused.
func (s suspect) untried() *node.Result {
	if s.again.Known != nil {
		return s.again.Known
	}
	return &node.Result{Addr: s.again.Addr, Outcome: node.Interrupted}
}

// Finish takes the result of a job that was not made by a [Visit].
func (p *Pacer) Finish(now time.Time, job Job, r *node.Result) {
	if r.Worker != "" { // who has audited it
		p.queue.Finish(now, r)
		p.measure(now, p.usage.holdup)
		return
	}
	if r.Outcome.Answered() {
		p.Answered(r.Addr, r.Transport, now.Add(-r.Elapsed), now)
	}
	p.finish(now, job, r, nil)
}

func (p *Pacer) finish(now time.Time, job Job, r *node.Result, later *setback) {
	defer func() { p.measure(now, p.usage.holdup) }()
	f := audit.Failure{Addr: r.Addr, Outcome: r.Outcome, Span: audit.Span{From: now.Add(-r.Elapsed - r.Excused), To: now}}
	if r.Outcome.Connected() {
		f.Slack = r.Excused
	}
	lost := min(p.Lost(r.Addr, f.From, now), r.Elapsed)
	r.Elapsed, r.Excused = r.Elapsed-lost, r.Excused+lost
	var at node.Checkpoint
	if later != nil {
		f, at = later.Failure, later.known.Checkpoint
	}
	switch {
	case lacksFamily(p.own, r) && !p.Knows(r.Addr):
		r.Outcome, f.Outcome = node.LocalLimit, node.LocalLimit
	case p.shortage.excuses(now, r, p.sockets()-1, &p.Log):
		p.hold(job)
		return
	}
	if job.past != nil && !p.counts(now, job, f, at) {
		return
	}
	f.Repeat = job.past != nil && audit.Agree(job.past.first, f.Outcome)
	again := Job{Addr: job.Addr, NoBrowse: job.NoBrowse, past: job.past}
	switch {
	case later != nil:
		again.Known = later.known
		p.Cap.Pause(job.Addr)
		p.audit.Add(f, suspect{r.Clone(), again})
	case audit.IsFailure(f.Outcome):
		p.Cap.Pause(job.Addr)
		p.audit.Add(f, suspect{r.Clone(), again})
	case f.Outcome != node.Interrupted, r.Checkpoint != "", p.isEnding():
		p.deliver(now, r, job.past)
	case r.Transport != node.Unanswered: // and only a second handshake could have the rest
		p.undone++
		p.deliver(now, r, job.past)
	default:
		p.hold(again.after(f))
	}
}

// counts ends a control or a second try. It reports whether the job's result is the node's.
func (p *Pacer) counts(now time.Time, job Job, f audit.Failure, at node.Checkpoint) bool {
	if !job.isExtra() {
		return true
	}
	p.extras--
	c := job.past.recheck
	job.past.recheck = nil
	switch {
	case job.past.control:
		return false
	case f.Outcome == node.Interrupted && p.isEnding() && f.Later == c.Later:
		return false // the audit's end decides
	case f.Later != c.Later || f.Later && at != job.Known.Checkpoint:
		f.Outcome = node.Crawled // it got further
	}
	overturned := p.audit.Rechecked(c, f.Outcome, now)
	if !overturned && !c.IsClosed() {
		p.Cap.Pause(job.Addr)
	}
	return overturned
}

// isExtra reports whether the job is a control or a second try, which the queue does not know of.
func (j Job) isExtra() bool { return j.isControl() || j.recheck() != nil }

func (j Job) isControl() bool { return j.past != nil && j.past.control }

func (j Job) recheck() *audit.Case[suspect] {
	if j.past == nil {
		return nil
	}
	return j.past.recheck
}

// after returns the job, as one that follows the failure.
func (j Job) after(f audit.Failure) Job {
	j.past = cmp.Or(j.past, new(past))
	switch reached := f.Outcome.Connected() || f.Outcome == node.Interrupted; {
	case reached && f.Later:
		j.past.askedLater++
	case reached:
		j.past.asked++
	}
	if !f.Later && audit.IsFailure(f.Outcome) {
		j.past.first = cmp.Or(j.past.first, f.Outcome)
	}
	return j
}

// review has the audit's verdicts carried out, and starts any control that needs a visit.
func (p *Pacer) review(now time.Time) {
	if p.audit.Len()+p.held == 0 || now.Sub(p.reviewed) < reviewEvery || p.isEnding() {
		return
	}
	p.reviewed = now
	patience := busyWait
	switch _, out := p.queue.Len(); {
	case p.dry && out == p.audit.Len():
		patience = 0
	case p.dry, p.audit.Len() >= maxAudited:
		patience = dryWait
	}
	p.audit.Review(now, patience)
	for _, addr := range p.Greetings(now, patience == 0) {
		if p.MayGreet != nil && !p.MayGreet(addr) {
			continue
		}
		p.Log.Debug().Stringer("addr", addr).Msg("asked again, as a control")
		p.extras++
		p.controls = append(p.controls, Job{Addr: addr, past: &past{control: true}})
	}
}

// judge carries out a verdict.
func (p *Pacer) judge(c *audit.Case[suspect], verdict audit.Verdict) {
	now := time.Now()
	if verdict == audit.Stands {
		p.deliver(now, c.Item.result, c.Item.again.past)
		return
	}
	job := c.Item.again.after(c.Failure)
	c.Item.again = job
	down, _ := p.Down(audit.ZoneOf(c.Addr))
	switch {
	case verdict == audit.Recheck:
		job.past.recheck = c
		p.extras++
	case p.isEnding():
		p.deliver(now, c.Item.untried(), nil)
		return
	case job.past.tries >= maxTries, job.past.askedLater >= maxAskedLater:
		p.undone++
		p.deliver(now, c.Item.untried(), nil)
		return
	}
	if !down { // for the patience bounds an outage
		job.past.tries++
	}
	p.holdAgain(job)
}

func (p *Pacer) isEnding() bool {
	select {
	case <-p.ending:
		return true
	default:
		return false
	}
}

// deliver gives the queue a result that is no longer in question.
func (p *Pacer) deliver(now time.Time, r *node.Result, before *past) {
	first := r.Outcome
	if before != nil {
		first = cmp.Or(before.first, first)
		switch {
		case before.asked > 0 && r.Outcome == node.RateLimited: // which then tells only of us
			*r = node.Result{Addr: r.Addr, Outcome: node.Interrupted}
			p.undone++
		case before.askedLater > 0 && r.Share != nil && r.Share.Outcome == node.BrowseRateLimited:
			r.Share.Outcome = node.BrowseLocalLimit
		}
	}
	if audit.IsFailure(first) && r.Outcome.Status() != node.StatusUntried {
		p.count(first, r.Outcome, before != nil)
	}
	if event := p.Log.Debug(); event.Enabled() {
		event.Stringer("addr", r.Addr).Stringer("status", r.Outcome).Err(r.Err).Msg("visited")
	}
	p.queue.Finish(now, r)
}

// count adds a node whose first visit failed to the audit's figures.
func (p *Pacer) count(first, last node.Outcome, rechecked bool) {
	l := p.Load
	l.mu.Lock()
	defer l.mu.Unlock()
	l.audit.Failures++
	l.audit.Doubtful = p.audit.Doubtful()
	if rechecked {
		l.audit.Rechecked++
	}
	if !audit.Agree(first, last) {
		l.audit.Overturned++
	}
	if audit.IsFailure(last) {
		l.audit.Standing++
	}
}

// abandon gives back what the engine's end left in question.
func (p *Pacer) abandon(now time.Time) {
	p.audit.Close(now)
	for _, lane := range append(p.lanes[:], p.capped) {
		for _, job := range lane {
			if job.Known != nil && !job.isExtra() {
				p.deliver(now, job.Known, nil)
			}
		}
	}
}
