package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/node"
)

const (
	// refusalLasts is how long a worker counts as unable, after it last showed that.
	refusalLasts = 5 * time.Second
	// maxOutages bounds the list of one run.
	maxOutages = 10_000
)

// trouble is what a coordinator knows of its workers' outages and audits.
type trouble struct {
	crawl.Trouble
	patience time.Duration
	log      *zerolog.Logger

	workers    map[string]*condition
	sessions   map[string]session
	stuckSince time.Time // zero unless Down, and no node has been finished since
}

func newTrouble(patience time.Duration, log *zerolog.Logger) trouble {
	return trouble{patience: patience, log: log, workers: map[string]*condition{}, sessions: map[string]session{}}
}

// session is the latest that one has told. Its messages may come twice, and in any order.
type session struct {
	pathState
	doubtful float64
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

// hear takes what a message says of its session.
func (t *trouble) hear(now time.Time, worker string, message nodeResults) error {
	s := t.sessions[message.Session]
	if message.Doubtful > s.doubtful {
		t.Audit.Doubtful += message.Doubtful - s.doubtful
		s.doubtful = message.Doubtful
		t.sessions[message.Session] = s
	}
	path := message.Path
	if path == nil || path.Serial <= s.Serial {
		return nil
	}
	for i, o := range path.Outages {
		if o.Seconds < 0 || o.Cause != node.CutOff && o.Cause != node.Stalled {
			return errBeyondLimits
		}
		o.Worker, o.Start = worker, o.Start.UTC()
		path.Outages[i] = o
		if o.Cause == node.Stalled && !slices.Contains(s.Outages, o) {
			t.log.Warn().Msgf("worker %q did not run for %.1f s; that time is charged to no node", worker, o.Seconds)
		}
	}
	t.sessions[message.Session] = session{*path, s.doubtful}
	t.listOutages()
	t.noteCutOff(now, worker, path.CutOff)
	return nil
}

// listOutages makes a new list, since the crawl has the old one.
func (t *trouble) listOutages() {
	var all []node.Outage
	for _, s := range t.sessions {
		all = append(all, s.Outages...)
	}
	slices.SortFunc(all, func(a, b node.Outage) int { return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Worker, b.Worker)) })
	t.Outages = all[:min(len(all), maxOutages)]
}

func (t *trouble) noteCutOff(now time.Time, worker string, cutOff bool) {
	c := t.of(worker)
	switch {
	case cutOff && !c.cutOff:
		t.log.Warn().Msgf("worker %q is in an outage; its nodes go to other workers, or wait, and no node is blamed", worker)
	case !cutOff && c.cutOff:
		t.log.Warn().Msgf("worker %q can reach the network again", worker)
	}
	c.cutOff = cutOff
	if cutOff {
		c.refusedAt = now
	}
}

// finished counts a node's last result. Since a node has only one, the audit's
// counts hold however many workers or sessions have visited it.
func (t *trouble) finished(now time.Time, r *node.Result, c caveats) {
	stands := audit.IsFailure(r.Outcome)
	switch {
	case r.Outcome == node.Interrupted:
		t.Undone++
	case stands, c.Overturned:
		t.Audit = t.Audit.Plus(node.Audit{Failures: 1, Rechecked: oneIf(c.Rechecked), Overturned: oneIf(c.Overturned), Standing: oneIf(stands)})
	}
	t.of(r.Worker).finishedAt = now
	t.stuckSince = time.Time{}
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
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
