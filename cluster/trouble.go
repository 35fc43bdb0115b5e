package cluster

import (
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/node"
)

const (
	// refusalLasts is how long a worker counts as unable, after it last showed that.
	refusalLasts = 5 * time.Second
	// maxOutages bounds the list of one run.
	maxOutages = 10_000
)

// trouble is what a coordinator knows of its workers' outages.
type trouble struct {
	crawl.Trouble
	patience time.Duration
	log      *zerolog.Logger

	workers    map[string]*condition
	stuckSince time.Time // zero unless Down, and no node has been finished since
}

func newTrouble(patience time.Duration, log *zerolog.Logger) trouble {
	return trouble{patience: patience, log: log, workers: map[string]*condition{}}
}

// condition is how one worker is doing.
type condition struct {
	cutOff     bool      // by its latest word
	refusedAt  time.Time // when it last said that, or gave a node back
	finishedAt time.Time // when it last finished one
}

// able reports whether the worker may yet finish nodes that are left.
func (c *condition) able(now time.Time) bool {
	return now.Sub(c.refusedAt) > refusalLasts || !c.cutOff && now.Sub(c.finishedAt) < refusalLasts
}

func (t *trouble) of(worker string) *condition {
	if t.workers[worker] == nil {
		t.workers[worker] = new(condition)
	}
	return t.workers[worker]
}

// hear takes the outages in a worker's message.
func (t *trouble) hear(now time.Time, worker string, message nodeResults) error {
	if len(message.Outages) == 0 {
		return nil
	}
	t.Outages = slices.Clone(t.Outages) // the crawl has the old list
	for _, o := range message.Outages {
		if o.Seconds < 0 || o.Cause != node.CutOff && o.Cause != node.Stalled {
			return errBeyondLimits
		}
		o.Worker = worker
		o.Start = o.Start.UTC()
		t.add(o)
	}
	c := t.of(worker)
	switch {
	case message.CutOff && !c.cutOff:
		t.log.Warn().Msgf("worker %q is in an outage; its nodes go to other workers, or wait, and no node is blamed", worker)
	case !message.CutOff && c.cutOff:
		t.log.Warn().Msgf("worker %q can reach the network again", worker)
	}
	c.cutOff = message.CutOff
	if message.CutOff {
		c.refusedAt = now
	}
	return nil
}

// add lists an outage, or lengthens the one that it continues.
func (t *trouble) add(o node.Outage) {
	i := slices.IndexFunc(t.Outages, func(known node.Outage) bool {
		return known.Worker == o.Worker && known.Cause == o.Cause && known.Start.Equal(o.Start)
	})
	if i >= 0 {
		t.Outages[i].Seconds = max(t.Outages[i].Seconds, o.Seconds)
		return
	}
	if o.Cause == node.Stalled {
		t.log.Warn().Msgf("worker %q did not run for %.1f s; that time is charged to no node", o.Worker, o.Seconds)
	}
	if len(t.Outages) < maxOutages {
		t.Outages = append(t.Outages, o)
	}
}

// progress notes that the worker finished a node.
func (t *trouble) progress(now time.Time, worker string) {
	t.of(worker).finishedAt = now
	t.stuckSince = time.Time{}
}

// review works out whether an outage holds the crawl up: some worker is cut off,
// and the others are too, or decline what is left. It fails once the patience is spent.
func (t *trouble) review(now time.Time, workers []string) error {
	anyCutOff, anyAble := false, false
	for _, worker := range workers {
		anyCutOff = anyCutOff || t.of(worker).cutOff
		anyAble = anyAble || t.of(worker).able(now)
	}
	t.Down = anyCutOff && !anyAble
	switch {
	case !t.Down:
		t.stuckSince = time.Time{}
	case t.stuckSince.IsZero():
		t.stuckSince = now
	case now.Sub(t.stuckSince) > t.patience:
		return engine.ErrPatience
	}
	return nil
}
