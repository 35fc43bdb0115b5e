package crawl_test

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/node"
)

// shortOfSockets has 1,000 nodes, four in ten of them dead, and 50 sockets.
func shortOfSockets(seed uint64) (*model, crawl.Config) {
	m := newModel(seed, 1000, 300*time.Millisecond, lists, lists, refuses, dead, dead)
	config := m.config()
	config.Timeout, config.Sockets = 30*time.Second, 50
	return m, config
}

func (m *model) having(f fate) (n int) {
	for _, s := range m.servents {
		if s.fate == f {
			n++
		}
	}
	return n
}

// inTurn returns how long the crawl takes if each dead node keeps its socket for the whole timeout.
func (m *model) inTurn(config crawl.Config) time.Duration {
	waves := (m.having(dead) + config.Sockets - 1) / config.Sockets
	return time.Duration(waves) * config.Timeout
}

func TestLiveNodesAreReachedBeforeSilentOnesHaveTheirTimeout(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		m, config := shortOfSockets(seed)
		var lastLive time.Duration
		config.Observers = []crawl.Observer{crawl.OnResult(func(r *node.Result) {
			if r.Outcome == node.Crawled {
				lastLive = time.Since(m.start)
			}
		})}
		m.crawl(t, config)
		if took, inTurn := time.Since(m.start), m.inTurn(config); lastLive > inTurn/10 || took > inTurn*115/100 {
			t.Errorf("the live nodes took %v and the crawl %v, where the timeouts take %v", lastLive, took, inTurn)
		}
	})
}

func TestANodeThatIsSlowToAcceptGetsItsWholeTimeoutLater(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		m, config := shortOfSockets(seed)
		for i := 7; i < len(m.servents); i += 10 { // the first of which alone list others
			if i > 100 {
				m.servents[i].fate = everyFate()[i/10%len(everyFate())]
			}
			m.servents[i].accepts = []time.Duration{5 * time.Second, 25 * time.Second}[seed%2]
		}
		if s := m.crawl(t, config); len(s.Outages) > 0 {
			t.Errorf("the outages are %+v", s.Outages)
		}
	})
}

func TestNoNodeIsSetAsideUnlessSocketsAreWhatOthersWaitFor(t *testing.T) {
	for name, change := range map[string]func(*crawl.Config){
		"sockets to spare": func(c *crawl.Config) { c.Sockets = 1000 },
		"a low rate":       func(c *crawl.Config) { c.Sockets, c.Rate = 200, 10 },
		"a short timeout":  func(c *crawl.Config) { c.ConnectTimeout = 5 * time.Second },
	} {
		t.Run(name, func(t *testing.T) {
			inVirtualTime(t, func(t *testing.T) {
				m, config := shortOfSockets(1)
				change(&config)
				if s := m.crawl(t, config); m.dials != len(m.servents)+s.Audit.Rechecked {
					t.Errorf("%d dials, of which %d were the audit's", m.dials, s.Audit.Rechecked)
				}
			})
		})
	}
}

func TestANodeThatIsSetAsideAtTheEndIsUntried(t *testing.T) {
	inVirtualTime(t, func(t *testing.T) {
		m, config := shortOfSockets(1)
		config.Time = 28 * time.Second
		record, err := crawl.Run(t.Context(), config)
		if wrong, untried := m.wrong(t, record); err != nil || wrong > 0 || untried < m.having(dead) {
			t.Errorf("%d are wrong and %d untried, and the error is %v", wrong, untried, err)
		}
		decode(t, record).expect(t, "crawled", m.having(lists))
	})
}

func TestShortRunsThatResumeFinishACrawlThatIsShortOfSockets(t *testing.T) {
	inVirtualTime(t, func(t *testing.T) {
		m, config := shortOfSockets(1)
		config.Sockets, config.Time = 10, 35*time.Second // which cannot come to each silent node in one run
		m.servents, m.forgiving = m.servents[:800], true
		path := filepath.Join(t.TempDir(), "crawl.db")
		for run := 0; ; run++ {
			got := runStored(t.Context(), t, path, run > 0, config)
			if got.Counts()[node.Crawled] == m.having(lists) {
				expectSameReports(t, got, path, config.Report)
				return
			}
			if run == 3 {
				t.Fatalf("the outcomes are still %v", got.Counts())
			}
		}
	})
}

func TestAnOutageInEitherPassLeavesTheTruth(t *testing.T) {
	for _, from := range []time.Duration{5, 100} {
		t.Run(fmt.Sprint(int(from)), func(t *testing.T) {
			inVirtualTime(t, func(t *testing.T) {
				m, config := shortOfSockets(1)
				for i := 40; i < len(m.servents); i += 10 {
					m.servents[i].accepts = 5 * time.Second
				}
				m.breaks = []pathBreak{{period: seconds(from, from+45)}}
				if s := m.crawl(t, config); len(s.Outages) != 1 {
					t.Errorf("the outages are %+v", s.Outages)
				}
			})
		})
	}
}

// The timeout is so long that an engine which waits it out never comes to most nodes.
func TestEachEngineSetsSilentNodesAside(t *testing.T) {
	eachEngineAtOnce(t, func(t *testing.T, config crawl.Config) {
		network := simulate(t, sim.Config{Profile: sim.Realistic, Nodes: 120, MaxDelay: 10 * time.Millisecond})
		left := 0
		for want := range network.Truth(false) {
			if want.Outcome == node.Crawled {
				left++
			}
		}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		config.Timeout, config.Sockets = time.Hour, 25
		config.Observers = []crawl.Observer{crawl.OnResult(func(r *node.Result) {
			if r.Outcome == node.Crawled {
				left--
			}
			if left == 0 {
				stop()
			}
		})}
		got := crawlUntil(ctx, t, config, network.Bootstrap())
		got.expect(t, "connect_timeout", 0)
		if left > 0 || got.Summary.PeakSockets != config.Sockets {
			t.Errorf("%d live nodes were not reached, with %d sockets", left, got.Summary.PeakSockets)
		}
	})
}
