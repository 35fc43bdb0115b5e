package metrics

import (
	"sync/atomic"

	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// Progress is a crawl.Counter that keeps figures for other goroutines to read.
type Progress struct {
	Discovered, Queued, Active, Files atomic.Int64

	Aside, Resting, RestLeft atomic.Int64 // as in report.Update

	Visits   atomic.Int64                   // that have ended in this run
	Restored atomic.Int64                   // of Discovered, by earlier runs
	Outcomes [node.Crawled + 1]atomic.Int64 // of the visits that have ended
}

// Begin counts what earlier runs found.
func (p *Progress) Begin(record *report.Crawl) error {
	for outcome, n := range record.Counts() {
		if node.Outcome(outcome).Status() != node.StatusUntried {
			p.Outcomes[outcome].Store(int64(n))
		}
	}
	p.Restored.Store(int64(record.Index().Len()))
	p.Discovered.Store(p.Restored.Load())
	return nil
}

// Observe counts the update.
func (p *Progress) Observe(u *report.Update) error {
	for _, h := range u.Heard {
		if int64(h.ID) == p.Discovered.Load() {
			p.Discovered.Add(1)
		}
	}
	for _, v := range u.Visits {
		p.Outcomes[v.Outcome].Add(1)
		p.Files.Add(int64(v.FileCount))
	}
	p.Visits.Add(int64(len(u.Visits)))
	p.Queued.Store(int64(u.Queued))
	p.Active.Store(int64(u.Active))
	p.Aside.Store(int64(u.Aside))
	p.Resting.Store(int64(u.Resting))
	p.RestLeft.Store(int64(u.RestLeft))
	return nil
}

// Failed returns how many visits ended in an error or a timeout.
func (p *Progress) Failed() (n int64) {
	for outcome := range node.Crawled {
		if outcome.Status() != node.StatusUntried {
			n += p.Outcomes[outcome].Load()
		}
	}
	return n
}

// End has nothing to add.
func (*Progress) End(*report.Crawl) error { return nil }

// OnlyCounts marks it as a crawl.Counter.
func (*Progress) OnlyCounts() {}
