package engine

import (
	"cmp"
	"context"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/node"
)

// Config describes a pacer.
type Config struct {
	Settings
	Protocol node.Protocol
	Budget   int   // of sockets
	Limiter  *Rate // of new connections
	Log      zerolog.Logger

	// The rest is optional.
	Load *Load // the pacer keeps it current
	Cap  Cap
	// Backlog names what has too many finished results in hand for more long
	// answers to be read, or is "". Any goroutine may call it.
	Backlog func() node.Limit
	// Changed is given what has happened to the path, from another goroutine, while that changes.
	Changed func(audit.Findings)
	// GiveBack takes the nodes that would wait for an outage to end, so that another
	// host may visit them. Each comes as an untried result, in place of Finish.
	GiveBack func(*node.Result)
	// MayGreet is asked before a node that has answered is visited again, as a control.
	MayGreet func(netip.AddrPort) bool

	Probe func(context.Context, netip.AddrPort) error // by default, a TCP connect
	Sleep func(time.Duration)                         // by default, time.Sleep
}

// Load is how a pacer is doing, for any goroutine to read.
type Load struct {
	queued, active atomic.Int64

	mu    sync.Mutex
	audit node.Audit
}

// Get returns how many nodes wait for a visit, and how many are having one or being audited.
func (l *Load) Get() (queued, active int) { return int(l.queued.Load()), int(l.active.Load()) }

// Audit returns that of the results so far.
func (l *Load) Audit() node.Audit {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.audit
}

// Pacer stands between a queue and the sockets. One goroutine at a time may use
// it, or begin, announce and finish its visits. None of its methods block, but Run.
type Pacer struct {
	Config
	*audit.Path
	queue     Queue
	start     time.Time
	own       []netip.Addr // this host's addresses
	shortage  shortage
	usage     usage
	waits     waits
	admission admission

	audit    *audit.Audit[suspect]
	reviewed time.Time
	dry      bool // the queue had no job, when last asked

	// Jobs that wait for their turn. Controls wait for none.
	lanes    [audit.Zones][]Job
	capped   []Job // for want of a place at their IP
	held     int   // in all lanes, and capped
	controls []Job

	full         bool        // the last to want a socket found them all taken, or nearly
	stuck        bool        // so did a visit that had begun, which waits
	socketWanted atomic.Bool // they are full, and a node waits for one

	extras     int             // controls and second tries, waiting or under way
	socketless int             // visits under way that have no socket
	undone     int             // nodes that our trouble left untried for good
	ending     <-chan struct{} // closed when the engine is told to stop
}

// NewPacer returns a pacer of the queue's nodes.
func NewPacer(queue Queue, config Config, now time.Time) *Pacer {
	config.Load = cmp.Or(config.Load, new(Load))
	config.Cap = cmp.Or[Cap](config.Cap, noCap{})
	p := &Pacer{
		Config: config, queue: queue, start: now, own: ownAddresses(config.Source),
		Path:  audit.NewPath(config.Timeout, config.Voice, now),
		usage: newUsage(config.Budget, now), waits: waits{on: map[node.Limit]wait{}},
	}
	p.admission.report = p.Waiting
	p.audit = audit.New(p.Path, false, p.judge, now)
	return p
}

// Run watches the path while visit runs, and stops that if an outage outlasts the
// patience. What is then still in question goes to the queue as untried.
func (p *Pacer) Run(ctx context.Context, visit func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	p.ending = ctx.Done()
	watched := make(chan error)
	go func() {
		err := p.watch(ctx)
		stop()
		watched <- err
	}()
	err := visit(ctx)
	stop()
	err = cmp.Or(err, <-watched)
	p.abandon(time.Now())
	return err
}

// Next returns a job, for [Pacer.Begin] or [Pacer.Finish]. If there is none just now, its
// address is invalid, and retry is when to ask again; or zero, to ask after a visit.
func (p *Pacer) Next(now time.Time) (job Job, retry time.Time) {
	auditing := p.audit.Len() > 0
	p.review(now)
	p.uncap()
	job, wait := p.next(now)
	if job.Addr.IsValid() {
		p.full = p.socketsAreFull()
	} else { // a queue may keep sockets of its own
		waiting, _ := p.queue.Len()
		p.full = waiting > 0 && wait.On == node.LimitSockets
	}
	p.measure(now, wait.On)
	if !job.Addr.IsValid() && auditing {
		wait = sooner(wait, Wait{Until: now.Add(reviewEvery)})
	}
	return job, wait.Until
}

func (p *Pacer) next(now time.Time) (Job, Wait) {
	if until := p.shortage.pauseEnd(now, p.sockets()); !until.IsZero() {
		return Job{}, Wait{until, node.LimitShortage}
	}
	if len(p.controls) > 0 {
		job := p.controls[0]
		p.controls = dropFirst(p.controls)
		return job, Wait{On: node.LimitSockets}
	}
	// Many may have to be set aside for a zone that is down, and the engine must not wait for that.
	for range 1000 {
		job, wait, blocked := p.nextHeld(now)
		if job.Addr.IsValid() {
			// If the engine does not come back for more, it has no socket free.
			return job, Wait{On: node.LimitSockets}
		}
		if blocked {
			return job, wait
		}
		if p.audit.Len() >= maxAudited {
			return job, Wait{now.Add(reviewEvery), node.LimitOutage}
		}
		job, queueWait := p.queue.Next(now)
		if p.dry = !job.Addr.IsValid(); p.dry {
			return job, sooner(queueWait, wait)
		}
		p.hold(job)
	}
	return Job{}, Wait{now, node.LimitOutage}
}

// nextHeld returns a held job whose turn it is. Those that must wait block the
// ones behind them in the queue, unless their zone alone is down.
func (p *Pacer) nextHeld(now time.Time) (_ Job, wait Wait, blocked bool) {
	for z := audit.Zone(0); p.held > 0 && z < audit.Zones; z++ {
		l := &p.lanes[z]
		if len(*l) == 0 {
			continue
		}
		job := (*l)[0]
		if job.past != nil && p.givesBack(z) { // only a new node is worth a trial of the path
			p.giveBack(l)
			continue
		}
		turn := p.admit(now, z, job.Addr)
		if turn.Until.IsZero() && job.past != nil {
			if trial, ok := p.trial(now, z); ok {
				return trial, Wait{}, false
			}
		}
		if turn.Until.IsZero() {
			*l = dropFirst(*l)
			p.held--
			return job, Wait{}, false
		}
		if p.givesBack(z) {
			p.giveBack(l)
			continue
		}
		wait = sooner(turn, wait)
		_, alone := p.Down(z)
		blocked = blocked || !alone
	}
	return Job{}, wait, blocked
}

// trial returns a new job to try an outage with, since the nodes that have failed may all be dead.
func (p *Pacer) trial(now time.Time, z audit.Zone) (Job, bool) {
	if down, _ := p.Down(z); !down {
		return Job{}, false
	}
	job, _ := p.queue.Next(now)
	if job.Addr.IsValid() && audit.ZoneOf(job.Addr) != z {
		p.hold(job)
		return Job{}, false
	}
	return job, job.Addr.IsValid()
}

func (p *Pacer) givesBack(z audit.Zone) bool {
	if p.GiveBack == nil {
		return false
	}
	down, _ := p.Down(z)
	return down
}

func (p *Pacer) giveBack(lane *[]Job) {
	for _, job := range *lane {
		if c := job.recheck(); c != nil {
			p.extras--
			p.audit.Withdraw(c)
		}
		p.GiveBack(job.Untried())
	}
	p.held -= len(*lane)
	*lane = nil
}

func (p *Pacer) admit(now time.Time, z audit.Zone, addr netip.AddrPort) Wait {
	if until := p.Limiter.readyAt(now, addr.Addr()); !until.IsZero() {
		return Wait{until, node.LimitRate}
	}
	if until, limit := p.Admit(z, now); !until.IsZero() {
		return Wait{until, limit}
	}
	p.Limiter.charge(now, addr.Addr())
	return Wait{}
}

func (p *Pacer) hold(job Job) {
	l := &p.lanes[audit.ZoneOf(job.Addr)]
	*l = append(*l, job)
	p.held++
}

// dropFirst keeps the memory of a queue that empties, as it does at nearly every visit.
func dropFirst[T any](queue []T) []T {
	clear(queue[:1])
	if len(queue) == 1 {
		return queue[:0]
	}
	return queue[1:]
}

// sooner returns a, with b's time if that is sooner, and b's reason if it has one.
func sooner(a, b Wait) Wait {
	if a.Until.IsZero() || !b.Until.IsZero() && b.Until.Before(a.Until) {
		a.Until = b.Until
	}
	a.On = cmp.Or(b.On, a.On)
	return a
}

// Announce is as in [Queue]. The rest of the visit counts toward the rate limit.
func (p *Pacer) Announce(now time.Time, r *node.Result, at node.Checkpoint) (goOn bool) {
	goOn = p.queue.Announce(now, r, at)
	if goOn {
		p.Limiter.charge(now, r.Addr.Addr())
	}
	p.measure(now, p.usage.holdup)
	return goOn
}

// Drained reports whether all the work is done.
func (p *Pacer) Drained() bool { return p.queue.Drained() }

// Audited returns how many of the queue's nodes are failures that the audit holds.
func (p *Pacer) Audited() int { return p.audit.Len() }

// WithoutSocket changes the count of visits under way that have no socket.
func (p *Pacer) WithoutSocket(change int) { p.socketless += change }

func (p *Pacer) sockets() int {
	_, out := p.queue.Len()
	return max(out+p.extras-p.held-len(p.controls)-p.audit.Len()-p.socketless, 0)
}

func (p *Pacer) measure(now time.Time, holdup node.Limit) {
	waiting, out := p.queue.Len()
	p.noteDemand(waiting)
	waiting += p.held
	p.usage.observe(now, p.sockets(), waiting, holdup)
	p.Load.queued.Store(int64(waiting))
	p.Load.active.Store(int64(out + p.extras - p.held))
}
