package monitor

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// shortestCrawl is how many timeouts a crawl may take, however soon the next is due.
const shortestCrawl = 3

// news is what the loop is told: what a crawl saw, a crawl's end, or a narrower policy.
type news struct {
	sightings []roster.Sighting
	misses    []roster.Miss
	ended     *roster.Round
	policy    *frontier.Policy
	err       error // with ended or policy
}

// outset is what the loop knows when a round begins.
type outset struct {
	live       []netip.AddrPort
	reseed     bool
	unanswered bool
}

// crawl runs one round, on a goroutine of its own.
func (m *monitor) crawl(running context.Context, round roster.Round, start outset) {
	m.reread()
	ctx, stop := context.WithCancel(running)
	defer stop()
	r := &roundStore{monitor: m, round: round, evidence: evidence{before: m.listers, listers: listers{}}}
	config := m.Crawl
	config.Policy = m.gate.admit(stop)
	config.Seeds = m.seeds(ctx, config.Policy, start)
	config.Report = report.Options{Full: round.Full, Summary: true, Reword: config.Report.Reword}
	config.SkipPings = true // the checks use up each node's allowance
	config.Time = max(m.Every, shortestCrawl*config.Timeout)
	config.Store = r
	record, err := crawl.Run(ctx, config)
	r.round.Result = r.result(record, err)
	if r.round.Whole() {
		m.listers = r.evidence.listers
	}
	if r.ended {
		err = cmp.Or(r.keep(running, record), err)
	}
	if r.draft != nil {
		r.draft.Discard()
	}
	m.send(news{ended: &r.round, err: err})
}

// seeds returns the live nodes, after the bootstrap's.
func (m *monitor) seeds(ctx context.Context, policy *frontier.Policy, start outset) []crawl.Seed {
	seeds := slices.Clone(m.Crawl.Seeds)
	if start.reseed && m.Reseed != nil {
		seeds = m.Reseed(ctx, policy, start.unanswered)
	}
	for i := range start.live {
		seeds = append(seeds, start.live[i:i+1])
	}
	return seeds
}

func (r *roundStore) result(record *report.Crawl, err error) roster.Result {
	switch {
	case errors.Is(err, crawl.ErrOutage):
		return roster.Cut
	case record != nil && record.Run.Ending == report.TimeLimit:
		return roster.Overdue
	case record == nil, record.Run.Ending != report.Finished:
		return roster.Interrupted
	case record.Run.Limit == node.LimitMaxNodes:
		return roster.Capped
	case float64(r.evidence.refused) > refusalsInAWholeRound*float64(r.round.Answered):
		return roster.Refused
	}
	return roster.Finished
}

// send waits while the loop is behind, which slows the crawl.
func (m *monitor) send(n news) {
	m.news <- n
	m.loop.Wake()
}

// hear takes news on the loop's goroutine.
func (m *monitor) hear(n news) {
	now := m.clock.now()
	for _, s := range n.sightings {
		m.roster.Sighted(now, s)
		m.everAnswered = true
	}
	for _, miss := range n.misses {
		m.roster.Missed(now, miss)
	}
	if n.policy != nil {
		m.roster.Narrow(now, n.policy.Allows)
		m.err = cmp.Or(m.err, n.err)
	}
	if n.ended == nil {
		return
	}
	m.roster.EndRound(now, *n.ended)
	m.unanswered = n.ended.Answered == 0
	mayPass := errors.Is(n.err, crawl.ErrOutage) || errors.Is(n.err, crawl.ErrNoneCrawled)
	if !mayPass || !m.everAnswered {
		m.err = cmp.Or(m.err, n.err)
	}
}

// roundStore is the crawl.Store of one round. It starts empty.
type roundStore struct {
	*monitor
	round    roster.Round
	evidence evidence
	held     history.Held   // before this round
	draft    *history.Draft // once it has begun
	ended    bool           // the draft is whole
}

func (*roundStore) Network() string { return "" }

func (r *roundStore) Load(options report.Options) (_ *report.Crawl, _ []*node.Result, err error) {
	r.held, err = r.File.Held()
	options.Topology = r.snapshotDue(r.round, r.held) // whose figures need the links
	return report.New(node.NewIndex(), options), nil, err
}

func (r *roundStore) Begin(record *report.Crawl) (err error) {
	if r.draft, err = r.File.Draft(r.round, record); err == nil {
		r.round.ID = r.draft.Round.ID
	}
	return err
}

func (r *roundStore) Observe(u *report.Update) error {
	var sightings []roster.Sighting
	for _, v := range u.Visits {
		r.round.Files += int64(v.FileCount)
		if v.Outcome.Connected() || v.Outcome == node.Interrupted {
			r.round.Connected++
		}
		if v.Transport != node.Unanswered {
			r.round.Answered++
		}
		asked := r.clock.now().Add(-time.Since(v.Seen) - v.Elapsed - v.Excused)
		if s, ready := r.evidence.take(v, asked); ready {
			sightings = append(sightings, s)
		}
	}
	if len(sightings) > 0 {
		r.send(news{sightings: sightings})
	}
	return r.draft.Observe(u)
}

func (r *roundStore) End(record *report.Crawl) error {
	r.round.Discovered = record.Index().Len()
	r.round.Answering, r.round.Present, r.round.Unlisted = r.evidence.count(record)
	r.send(r.evidence.rest(record))
	err := r.draft.End(record)
	r.ended = err == nil
	return err
}
