package cli

import (
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/cli/internal/metrics"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/node"
)

func TestTheProgressLineShowsFailuresAndCountsDownToTheLimit(t *testing.T) {
	p := new(metrics.Progress)
	p.Discovered.Store(1200)
	for outcome, n := range map[node.Outcome]int64{node.Crawled: 7, node.Refused: 1, node.ConnectTimeout: 2, node.Busy: 3, node.LocalLimit: 50} {
		p.Outcomes[outcome].Store(n)
	}
	line := newProgressLine(p, &crawl.Config{Time: 15 * time.Minute, TimeSpent: 2 * time.Second})
	const want = "10s  14m48s left  1,200 found  7 crawled  6 failed  0 open  0 queued  120 found/s"
	if got := line.describe(10 * time.Second); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestWithoutALimitTheTimeLeftIsAGuess(t *testing.T) {
	p := new(metrics.Progress)
	line := newProgressLine(p, &crawl.Config{Timeout: 30 * time.Second})
	for _, moment := range []struct {
		second              time.Duration
		ended, open, queued int64
		want                string
	}{
		{1, 0, 0, 1, ""},
		{10, 50, 50, 200, "~50s left"},
		{30, 250, 50, 0, "~30s left"},
		{55, 299, 1, 0, "~5s left"},
		{61, 299, 1, 0, ""},
	} {
		p.Visits.Store(moment.ended)
		p.Active.Store(moment.open)
		p.Queued.Store(moment.queued)
		if got := line.timeLeft(moment.second * time.Second); got != moment.want {
			t.Errorf("%+v: got %q", moment, got)
		}
	}
}

func TestEachNodeThatIsSetAsideAddsItsTimeoutToTheGuess(t *testing.T) {
	p := new(metrics.Progress)
	p.Visits.Store(550)
	p.Active.Store(50)
	p.Queued.Store(1400)
	p.Aside.Store(400)
	// As many again are to come: 10 s for their first turns, 16 waves of second turns, and the last timeout.
	if got := newProgressLine(p, &crawl.Config{Timeout: 30 * time.Second}).timeLeft(10 * time.Second); got != "~8m40s left" {
		t.Errorf("got %q", got)
	}
}
