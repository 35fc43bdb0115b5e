// Package cluster spreads a Gnutella crawl over workers. It says what a crawl's
// jobs and results are; workqueue carries them.
package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"net/netip"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/internal/workqueue"
	"github.com/netcrawl/netcrawl/node"
)

// kind is part of the protocol. The plan of such a stream is its engine.Settings.
const kind workqueue.Kind = "gnutella"

const (
	// spareAddresses are out beyond what the workers can hold.
	spareAddresses = 256
	// lookEvery is how often the coordinator acts when no result comes.
	lookEvery = 20 * time.Millisecond
	// storePatience is how long an ended crawl waits for its last commit.
	storePatience = 3 * time.Second
)

// Engine is the [crawl.Engine] that hands visits to the workers on a NATS server.
type Engine struct {
	Conn     *workqueue.Conn
	Stream   string // a new name, or that of a stream which an earlier run left
	MaxOut   int    // addresses with the workers or waiting for them; 0 for as many as they can use
	Replicas int
}

// coordinator joins a crawl to its stream. It runs on one goroutine.
type coordinator struct {
	Engine
	stream *workqueue.Stream
	log    *zerolog.Logger
	work   ledger
	reader findingReader

	// out is why a result counts once: the first takes its address from here.
	out       map[netip.AddrPort]*offer
	returned  []*offer // those of out that no worker has, and that are not in the stream
	witnesses witnesses
	trouble   trouble
	unsafe    []unsafeDelivery // in order of their marks
	excluders map[string]bool
}

// ledger is what a coordinator uses of a [crawl.Queue].
type ledger interface {
	Next(now time.Time) (job engine.Job, retry time.Time)
	Claim(netip.AddrPort) (engine.Job, bool)
	Announce(now time.Time, r *node.Result, at node.Checkpoint) (goOn bool)
	Finish(now time.Time, job engine.Job, r *node.Result)
	Drained() bool
	Marks() (current, safe uint64)
	Troubled(crawl.Trouble)
}

// unsafeDelivery stays in the stream until the store has committed its mark.
type unsafeDelivery struct {
	workqueue.Delivery
	mark uint64
}

// Traits implements [crawl.Engine]. Each worker runs the reactor.
func (Engine) Traits() crawl.Traits {
	return crawl.Traits{Name: crawl.Reactor{}.Traits().Name, Remote: true}
}

// Run implements [crawl.Engine]. It deletes the stream when it ends.
func (e Engine) Run(ctx context.Context, work crawl.Queue) error {
	// Setting up is not broken off, since it could leave a stream behind.
	setUp := context.WithoutCancel(ctx)
	stream, err := e.Conn.OpenStream(setUp, e.Stream, e.Replicas, kind, planOf(work.Settings))
	if err != nil {
		return err
	}
	co := newCoordinator(work, work.Settings, e.Conn.Log())
	co.Engine = e
	co.stream = stream
	for _, addr := range work.Witnesses {
		co.witnesses.add(time.Now(), &node.Result{Addr: addr, Outcome: node.Crawled}, false)
	}
	if err := co.reclaim(setUp); err != nil {
		return err // and the stream stays, for another try
	}
	err = stream.Start(setUp)
	if err == nil {
		err = co.run(ctx)
	}
	co.trouble.Down = co.trouble.Down && !work.Drained()
	work.Troubled(co.trouble.Trouble)
	co.abandon(time.Now())
	if co.awaitStore() {
		stream.Close()
	} else {
		stream.Leave() // it has the only copy of some results
	}
	return err
}

// planOf leaves out what is for the coordinator's host alone. The denied ranges
// are for the jobs that a killed run left in the stream: no new job holds such a node.
func planOf(settings engine.Settings) engine.Settings {
	settings.Source, settings.Allow, settings.Inferred = nil, nil, nil
	return settings
}

func newCoordinator(work ledger, settings engine.Settings, log *zerolog.Logger) *coordinator {
	return &coordinator{
		log: log, work: work, trouble: newTrouble(settings.Patience, log), witnesses: witnesses{voice: settings.Voice},
		out: map[netip.AddrPort]*offer{}, excluders: map[string]bool{},
	}
}

// abandon leaves the nodes that are still out to a later run.
func (co *coordinator) abandon(now time.Time) {
	for _, o := range co.out {
		co.work.Finish(now, o.Job, o.untried(""))
	}
}

// awaitStore reports whether the store commits what it was given within a few seconds.
func (co *coordinator) awaitStore() bool {
	deadline := time.Now().Add(storePatience)
	for co.acknowledge(); len(co.unsafe) > 0 && time.Now().Before(deadline); co.acknowledge() {
		time.Sleep(lookEvery)
	}
	return len(co.unsafe) == 0
}

// reclaim counts as out what a killed run left in the stream, so that none of
// those nodes is visited again.
func (co *coordinator) reclaim(ctx context.Context) error {
	claim := func(addr netip.AddrPort) {
		if !node.IsAddr(addr) {
			return
		}
		if job, claimed := co.work.Claim(addr); claimed {
			co.open(job)
		}
	}
	return co.stream.Leftovers(ctx, func(data []byte) {
		var job nodeJob
		if json.Unmarshal(data, &job) == nil {
			for _, addr := range job.Addrs {
				claim(addr)
			}
		}
	}, func(d workqueue.Delivery) {
		message, _ := readResults(d.Data) // a bad one is reported when it is delivered
		_ = co.reader.each(d.Worker, message.Nodes, func(r *node.Result, c caveats) {
			if !c.Early {
				claim(r.Addr)
			}
		})
	})
}

func (co *coordinator) run(ctx context.Context) error {
	for tick := time.Tick(lookEvery); ; {
		co.dispatch(time.Now())
		co.acknowledge()
		if co.work.Drained() {
			return nil
		}
		select {
		case d := <-co.stream.Results():
			co.receive(d)
		case <-tick:
			if err := co.look(ctx, time.Now()); err != nil {
				return err
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// look does what depends on time, and on who is at work.
func (co *coordinator) look(ctx context.Context, now time.Time) error {
	workers := co.stream.Workers()
	co.post(co.review(now, workers))
	err := co.trouble.review(now, workers)
	co.work.Troubled(co.trouble.Trouble)
	if err != nil {
		return err
	}
	return co.stream.Check(ctx, len(co.out)-len(co.returned))
}

func (co *coordinator) dispatch(now time.Time) {
	window := co.stream.Window(spareAddresses)
	if co.MaxOut > 0 {
		window = min(window, co.MaxOut)
	}
	size := min(batchSize, window)
	for len(co.out)+size <= window {
		offers := co.nextOffers(now, size)
		if len(offers) == 0 {
			return // lookEvery is soon enough to try again
		}
		co.post(offers)
	}
}

func (co *coordinator) nextOffers(now time.Time, size int) (offers []*offer) {
	for len(offers) < size {
		job, _ := co.work.Next(now)
		if !job.Addr.IsValid() {
			break
		}
		offers = append(offers, co.open(job))
	}
	return offers
}

// open counts a node that the crawl has given as out.
func (co *coordinator) open(job engine.Job) *offer {
	o := &offer{Job: job}
	co.out[job.Addr] = o
	return o
}

func (co *coordinator) post(offers []*offer) {
	for batch := range slices.Chunk(offers, batchSize) {
		co.stream.Post(newJob(batch, &co.witnesses))
	}
}

func (co *coordinator) receive(d workqueue.Delivery) {
	now := time.Now()
	message, messageErr := readResults(d.Data)
	nodesErr := co.reader.each(d.Worker, message.Nodes, func(r *node.Result, c caveats) { co.take(now, r, c) })
	sessionErr := co.trouble.hear(now, d.Worker, message)
	if err := cmp.Or(messageErr, nodesErr, sessionErr); err != nil {
		co.log.Warn().Msgf("ignored part of a message from worker %q: %v", d.Worker, err)
	}
	mark, _ := co.work.Marks()
	d.Data = nil
	co.unsafe = append(co.unsafe, unsafeDelivery{d, mark})
}

// take acts on what a worker says of one node.
func (co *coordinator) take(now time.Time, r *node.Result, c caveats) {
	o := co.out[r.Addr]
	switch {
	case o == nil:
		return
	case isRest(r) && o.Known == nil: // its start was lost with a killed run
		co.takeBack(now, o, r.Worker)
		return
	case isRest(r):
		*r = o.Known.Continued(r)
	}
	switch {
	case c.Early:
		o.Known = cmp.Or(o.Known, r.CutAt(r.Checkpoint)) // in case its worker is lost, or the crawl ends first
		co.witnesses.add(now, r, o.Turn != engine.FirstTurn)
		co.work.Announce(now, r, r.Checkpoint) // too late to call off a twin's browse; Finish drops its share
	case c.Returned, r.Outcome == node.SetAside && (o.Turn != engine.FirstTurn || o.Known != nil):
		if r.Checkpoint != "" {
			o.Known = r.Clone()
		}
		co.takeBack(now, o, r.Worker)
	case c.Unproven, r.Outcome == node.Excluded, r.Outcome == node.LocalLimit:
		co.warnOfExclusion(r)
		o.decline(r)
		co.takeBack(now, o, r.Worker)
	default:
		co.finish(now, o, r, c)
	}
}

// isRest reports whether r is of a visit that was taken up at a checkpoint, and so lacks the node's first answer.
func isRest(r *node.Result) bool {
	return r.Transport == node.Unanswered && (r.Share != nil || r.Checkpoint != "")
}

func (co *coordinator) warnOfExclusion(r *node.Result) {
	if r.Outcome == node.Excluded && !co.excluders[r.Worker] {
		co.excluders[r.Worker] = true
		co.log.Warn().Msgf("worker %q excludes %v, which this crawl allows; such nodes go to any other worker. "+
			"See that worker's --allow and --deny: by default it dials only public addresses", r.Worker, r.Addr)
	}
}

// finish gives the crawl a node's last result.
func (co *coordinator) finish(now time.Time, o *offer, r *node.Result, c caveats) {
	// A worker that gets a lost batch greets the node again. That may be too soon for it.
	if o.Known != nil && r.Share == nil && r.Checkpoint == "" && (r.Outcome.Status() == node.StatusUntried || r.Outcome == node.RateLimited) {
		r = o.untried(r.Worker)
	}
	co.trouble.finished(now, r, c)
	co.witnesses.add(now, r, o.Turn != engine.FirstTurn)
	delete(co.out, o.Addr)
	co.work.Finish(now, o.Job, r)
}

func (co *coordinator) acknowledge() {
	_, safe := co.work.Marks()
	for len(co.unsafe) > 0 && co.unsafe[0].mark <= safe {
		co.unsafe[0].Ack()
		co.unsafe = co.unsafe[1:]
	}
}
