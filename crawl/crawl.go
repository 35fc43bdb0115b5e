// Package crawl maps an overlay, by default a Gnutella one: from a few seeds, it
// visits every node that it hears of, once.
//
// [Run] joins three parts. The frontier says who is next, an [Engine] makes the
// visits, and each [Observer] is told what they found. The package knows no
// database, cluster or benchmark: those are engines and observers.
package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/crawl/internal/advice"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/internal/version"
	"github.com/netcrawl/netcrawl/loop"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// ErrNoneCrawled means that a crawl ran its course and reached no node.
var ErrNoneCrawled = errors.New("no node was crawled")

// ErrOutage means that this host could not reach the network, so that nodes are
// left untried. A run with the same Store takes them up.
var ErrOutage = errors.New("an outage left the crawl unfinished")

// maxWitnesses is how many nodes of each zone are taken from earlier runs, to check the path with.
const maxWitnesses = 64

var errTimeLimit = errors.New("time limit reached")

// Run crawls until no node is left, the time is up, or ctx ends; none of those
// is an error. The record holds all that was found, even beside an error, and
// is nil only if the crawl could not start.
func Run(ctx context.Context, config Config) (*report.Crawl, error) {
	c, err := newCrawl(config)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := c.observers.begin(c.record); err != nil {
		return nil, err
	}
	if config.Time > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, config.Time-config.TimeSpent, errTimeLimit)
		defer cancel()
	}

	start := time.Now()
	source := newScheduler(&c.Config, c.record, c.unfinished, c.observers, start)
	defer source.book.Close()
	// The pacer starts only now: it would take the time spent on millions of known nodes for a stall.
	queue := c.newQueue(source, time.Now())
	c.observers.start(stop)
	err = queue.Run(ctx, func(ctx context.Context) error { return c.Engine.Run(ctx, queue) })
	ending, end := endingOf(ctx), time.Now()
	usage := queue.usage(end)
	source.frontier.Abandon()
	resting, _ := source.frontier.Resting()

	err = cmp.Or(c.observers.settle(), err)
	if err != nil {
		ending = report.Failed
	}
	if ending == report.Finished && !usage.Down && usage.Undone == 0 {
		source.servents.Settle()
	}
	c.record.JoinPhantoms()
	facts := advice.Facts{
		Record: c.record, Policy: c.Policy, Usage: usage, Ending: ending, Seeds: len(c.Seeds),
		Budget: c.budget, Sockets: c.sockets(), Rate: c.rate().N, PerIP: c.perIP().N,
		Dropped: source.dropped, Unheeded: source.unheeded, CutLists: source.cutLists, Resting: resting,
	}
	facts.Conclude(end.Sub(start))
	err = c.explain(err, &facts)
	if err != nil {
		c.record.Run.Failure = err.Error()
	}
	return c.record, cmp.Or(c.observers.end(c.record), err)
}

// explain returns why a run failed, or nil if it did not. err is what the engine or an observer returned.
func (c *crawl) explain(err error, facts *advice.Facts) error {
	ranItsCourse := err == nil && facts.Ending != report.Interrupted
	switch {
	case errors.Is(err, engine.ErrPatience), ranItsCourse && (facts.Usage.Down || facts.Usage.Undone > 0):
		return fmt.Errorf("%w: %s", ErrOutage, c.record.Reword(facts.WhyUnfinished()))
	case !ranItsCourse || c.record.Counts()[node.Crawled] > 0:
		return err
	case c.NoSeeds != nil:
		return fmt.Errorf("%w: %w", ErrNoneCrawled, c.NoSeeds)
	}
	return fmt.Errorf("%w: %s", ErrNoneCrawled, c.record.Reword(facts.WhyNoneCrawled()))
}

// crawl is a run that is ready to start.
type crawl struct {
	Config     // with its defaults filled in
	settings   engine.Settings
	budget     int // of sockets; 0 for a remote engine
	record     *report.Crawl
	unfinished []*node.Result // by an earlier run
	witnesses  []netip.AddrPort
	observers  *observers
}

func newCrawl(config Config) (*crawl, error) {
	config, err := config.complete()
	if err != nil {
		return nil, err
	}
	c := &crawl{Config: config, record: report.New(node.NewIndex(), config.Report)}
	c.settings = c.Settings()
	if !c.settings.Cluster {
		c.budget, err = loop.Budget(c.sockets())
	}
	if err == nil && c.Store != nil {
		if network := c.Store.Network(); network != "" && network != c.settings.Network { // before Load changes the store
			return nil, fmt.Errorf("the stored crawl is of the network %q, and not %q; start a new one", network, c.settings.Network)
		}
		c.record, c.unfinished, err = c.Store.Load(c.Report)
	}
	if err != nil {
		return nil, err
	}
	c.witnesses = c.findWitnesses()
	started := time.Now().UTC().Truncate(time.Second)
	c.record.Begin(report.Origin{Started: started, Version: version.String(), Bootstrap: c.Bootstrap, Settings: c.settings})
	c.observers = newObservers(c.record, &c.Config)
	return c, nil
}

// newQueue puts the source behind the rate limit, and the audit.
func (c *crawl) newQueue(source *scheduler, now time.Time) Queue {
	status := &c.observers.status
	q := Queue{source: source, Witnesses: c.witnesses, Pacer: engine.NewPacer(source, engine.Config{
		Settings: c.settings, Protocol: c.Protocol, Budget: c.budget, Limiter: engine.NewRate(c.rate()), Log: c.Log,
		Cap: source.frontier, Load: &status.load, Backlog: c.observers.backlog, Changed: status.setOutages, Probe: c.Probe, Sleep: c.sleep,
		MayGreet: source.book.Control,
	}, now)}
	if !c.settings.Cluster {
		for _, addr := range q.Witnesses {
			q.Vouch(addr, now)
		}
	}
	return q
}

// findWitnesses returns some nodes of each zone that answered earlier runs. A run
// that begins in an outage needs them to tell.
func (c *crawl) findWitnesses() (addrs []netip.AddrPort) {
	var counts [audit.Zones]int
	add := func(addr netip.AddrPort) {
		if z := audit.ZoneOf(addr); counts[z] < maxWitnesses && c.Policy.Allows(addr.Addr()) {
			counts[z]++
			addrs = append(addrs, addr)
		}
	}
	for _, r := range c.unfinished {
		add(r.Addr)
	}
	index := c.record.Index()
	for id := range node.ID(index.Len()) {
		if c.record.Outcome(id).Answered() {
			add(index.Addr(id))
		}
	}
	return addrs
}

func endingOf(ctx context.Context) report.Ending {
	switch {
	case ctx.Err() == nil:
		return report.Finished
	case errors.Is(context.Cause(ctx), errTimeLimit):
		return report.TimeLimit
	}
	return report.Interrupted
}
