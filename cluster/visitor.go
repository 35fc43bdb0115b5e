package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/engine/reactor"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/workqueue"
	"github.com/netcrawl/netcrawl/node"
)

const (
	// batchSize is small so that both of these hold: a worker has few more
	// unacknowledged addresses than sockets, and its sockets stay full even if
	// each of its batches is down to one slow node.
	batchSize = 4
	// maxAhead bounds the addresses that are fetched before a socket is free for them.
	maxAhead = 1024
	// reportEvery is how long a result waits for others to share its message.
	reportEvery = 20 * time.Millisecond
	// outageEvery is how often the coordinator is told that an outage goes on.
	outageEvery = 500 * time.Millisecond
	// feedPause is how soon a reactor with nothing to do looks for work again.
	feedPause = 5 * time.Millisecond
	// maxBacklog is the bytes of unpublished results at which visits stop.
	maxBacklog = 64 << 20
)

// visitor feeds one crawl's batches to a reactor, as its engine.Queue.
type visitor struct {
	worker  *Worker
	session *workqueue.Session
	policy  *frontier.Policy // the worker's, less what the crawl denies
	paced   *engine.Pacer
	id      string       // of the session
	audited atomic.Int64 // failures that the audit holds

	// The reactor's alone.
	out     int         // nodes that it has taken
	waiting int         // and those that it had not, when it last asked
	busy    int         // those of them that count in the worker's Busy
	tally   node.Audit  // as of its last result
	working bool        // counted in the worker's crawls
	reached bool        // some node has answered or refused
	leaving func() bool // whether the worker is leaving the crawl

	// The watch's alone: what the coordinator was last told, and when.
	told   pathState
	toldAt time.Time

	mu        sync.Mutex
	queue     []assignment
	witnesses []netip.AddrPort            // for the reactor to pass on, so that none appears between a verdict and its report
	owners    map[netip.AddrPort][]*batch // a batch may be delivered again while we have it
	findings  []finding
	completed []*workqueue.Lease

	cutOff                          bool
	restUntil, nextTrial, trialEnds time.Time
}

func newVisitor(w *Worker, session *workqueue.Session, plan engine.Settings) (*visitor, error) {
	plan.Source, plan.Contact = w.Source, cmp.Or(w.Contact, plan.Contact)
	protocol, err := crawl.NewProtocol(w.Agent, plan)
	if err != nil {
		return nil, err
	}
	v := &visitor{worker: w, session: session, id: rand.Text(), policy: w.Policy.Denying(plan.Deny), owners: map[netip.AddrPort][]*batch{}}
	config := engine.Config{
		Settings: plan, Protocol: protocol, Budget: w.Sockets, Limiter: w.Rate, Log: w.Log,
		Changed: v.tellOutages, GiveBack: v.abandon,
	}
	if w.tamper != nil {
		w.tamper(&config)
	}
	v.paced = engine.NewPacer(v, config, time.Now())
	return v, nil
}

type batch struct {
	lease *workqueue.Lease
	left  int
}

// Capacity is the most unacknowledged addresses that the worker has for this crawl.
// Each failure under audit may keep a batch open, and must not keep others out.
func (v *visitor) Capacity() int {
	return (batchSize+1)*v.worker.share() + batchSize*int(v.audited.Load())
}

func (v *visitor) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { v.session.Take(ctx, v.room, v.accept) })
	running.Go(func() {
		for ctx.Err() == nil {
			time.Sleep(reportEvery)
			v.followPath(time.Now())
			v.flush()
		}
	})
	v.leaving = func() bool { return ctx.Err() != nil }
	err := v.paced.Run(ctx, func(ctx context.Context) error {
		defer stop() // also if it fails
		return reactor.Run(ctx, v.paced)
	})
	v.worker.Busy.Add(-int64(v.busy))
	v.setWorking(false)
	running.Wait()
	v.flush()
	return err
}

func (v *visitor) Next(now time.Time) (engine.Job, engine.Wait) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, addr := range v.witnesses {
		v.paced.Vouch(addr, now)
	}
	v.witnesses = v.witnesses[:0]
	v.recount()
	v.setWorking(v.out > 0 || len(v.queue) > 0)
	v.waiting = len(v.queue)
	switch {
	case len(v.queue) == 0 || v.session.Backlog() > maxBacklog:
		return engine.Job{}, engine.Wait{Until: now.Add(feedPause)}
	case v.busy >= v.worker.share() || !v.worker.takeSocket():
		return engine.Job{}, engine.Wait{Until: now.Add(feedPause), On: node.LimitSockets}
	}
	a := v.queue[0]
	v.queue = v.queue[1:]
	v.out++
	v.busy++
	return a.Job, engine.Wait{}
}

// recount gives the worker back the sockets of visits that have ended, though the audit may hold their results.
func (v *visitor) recount() {
	audited := v.paced.Audited()
	v.audited.Store(int64(audited))
	v.worker.Busy.Add(int64(v.out - audited - v.busy))
	v.busy = v.out - audited
}

func (v *visitor) setWorking(working bool) {
	if working && !v.working {
		v.worker.crawls.Add(1)
	} else if !working && v.working {
		v.worker.crawls.Add(-1)
	}
	v.working = working
}

func (v *visitor) Announce(_ time.Time, r *node.Result, at node.Checkpoint) (goOn bool) {
	f := newFinding(r, caveats{Early: true})
	f.Checkpoint = at
	v.mu.Lock()
	defer v.mu.Unlock()
	v.findings = append(v.findings, f)
	return true
}

func (v *visitor) Finish(_ time.Time, r *node.Result) {
	v.release()
	if v.leaving() && (r.Outcome == node.Interrupted || r.Share.Interrupted()) {
		return // its batch goes back, for another worker
	}
	if r.Outcome != node.SetAside {
		v.worker.Visits.Add(1)
	}
	before := v.tally
	v.tally = v.paced.Load.Audit()
	c := caveats{
		Unproven:   audit.IsFailure(r.Outcome) && !v.paced.Knows(r.Addr), // the audit had no witness in its zone
		Rechecked:  v.tally.Rechecked > before.Rechecked,
		Overturned: v.tally.Overturned > before.Overturned,
	}
	v.reached = v.reached || r.Outcome.Connected() || r.Outcome == node.Refused
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.reached && (c.Unproven || r.Outcome == node.LocalLimit) {
		v.rest(longestRest)
	}
	v.finish(r, c)
}

// abandon takes from the reactor a node that an outage holds up.
func (v *visitor) abandon(r *node.Result) {
	v.release()
	v.mu.Lock()
	defer v.mu.Unlock()
	v.giveBack(r)
}

func (v *visitor) release() {
	v.out--
	v.recount()
}

// tellOutages sends the coordinator the whole list, since any of them may have grown or merged.
func (v *visitor) tellOutages(found audit.Findings) {
	if found.Down && v.told.CutOff && time.Since(v.toldAt) < outageEvery {
		return
	}
	v.told = pathState{Serial: v.told.Serial + 1, Outages: found.Outages, CutOff: found.Down}
	v.toldAt = time.Now()
	v.session.Report(nodeResults{Session: v.id, Path: &v.told})
}

func (v *visitor) Len() (waiting, out int) { return v.waiting, v.out }

func (*visitor) Drained() bool { return false }

// finish queues the last that this worker has to say of a node.
func (v *visitor) finish(r *node.Result, c caveats) {
	v.findings = append(v.findings, newFinding(r, c))
	for _, b := range v.owners[r.Addr] {
		b.left--
		if b.left == 0 {
			v.completed = append(v.completed, b.lease)
		}
	}
	delete(v.owners, r.Addr)
}

// flush reports what was found, in groups that keep each result below its limit.
func (v *visitor) flush() {
	const groupWeight = 1 << 20
	v.mu.Lock()
	findings, completed := v.findings, v.completed
	v.findings, v.completed = nil, nil
	v.mu.Unlock()
	for len(findings) > 0 {
		n := 0
		for weight := 0; n < len(findings) && weight < groupWeight; n++ {
			weight += findings[n].weight
		}
		group := nodeResults{Session: v.id, Nodes: findings[:n], Doubtful: v.paced.Load.Audit().Doubtful}
		findings = findings[n:]
		if len(findings) == 0 {
			v.session.Report(group, completed...)
		} else {
			v.session.Report(group)
		}
	}
}
