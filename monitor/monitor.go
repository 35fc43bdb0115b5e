// Package monitor watches a Gnutella network over time: it crawls now and then,
// and checks the live nodes in between.
//
// Package roster decides, history stores and trends reports. This one gives
// them sockets, a clock and goroutines. The roster belongs to the reactor's
// goroutine. A crawl, the file and the event stream each have their own.
package monitor

import (
	"cmp"
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/loop"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/overlay"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/report/stats"
)

const (
	// storeEvery keeps what a kill loses under a second.
	storeEvery = 400 * time.Millisecond
	tellEvery  = 100 * time.Millisecond
	// maxStoreLag is within the margin of the roster's rests, so that they hold after a kill.
	maxStoreLag = 4 * time.Second
	// maxUntold is how many changes may wait for the reader of the events.
	maxUntold = 500_000
)

// Config describes a monitor.
type Config struct {
	File         *history.File
	Every, Probe time.Duration
	// Snapshots is how often a crawl is kept for good. At 0, only the latest is kept.
	Snapshots time.Duration
	// Keep is the age at which anything is dropped. At 0, nothing is.
	Keep   time.Duration
	Locate overlay.Locator // optional, for the snapshots' countries and networks

	// Crawl describes each crawl, and needs a Policy and a Timeout. Its Sockets
	// are shared with the checks, and its Rate applies to each of the two.
	Crawl crawl.Config
	// Reseed, if set, gives the seeds of each crawl but a new file's first. Unanswered
	// tells that no node answered the crawl before.
	Reseed func(ctx context.Context, policy *frontier.Policy, unanswered bool) []crawl.Seed
	// Denials, if set, gives ranges to deny from now on. It is called before each
	// crawl and at each signal on Reread, by one goroutine at a time.
	Denials func() []frontier.Range
	Reread  <-chan os.Signal

	Events  io.Writer  // optional, for JSON Lines
	Summary bool       // Events leaves out those of single nodes
	Meter   *Meter     // optional
	Hosts   *HostCache // optional

	clock clock // tests bring their own
}

// Run watches until ctx ends, which is no error. It fails with
// crawl.ErrNoneCrawled if a crawl ends and no node has ever answered.
func Run(ctx context.Context, config Config) error {
	config.Meter = cmp.Or(config.Meter, new(Meter))
	if config.clock == nil {
		config.clock = newBootClock(config.File.Seen(), config.Probe)
	}
	sockets, err := loop.Budget(cmp.Or(config.Crawl.Sockets, crawl.DefaultSockets) + maxClients)
	if err != nil {
		return err
	}
	sockets = max(sockets-maxClients, sockets/2)
	config.Crawl.Sockets = max(sockets/2, 1)
	config.Crawl.RestWarning = new(sync.Once)
	l, err := loop.New(max(sockets/2, 1))
	if err != nil {
		return err
	}
	defer l.Close()
	m := &monitor{Config: config, loop: l, news: make(chan news, 16)}
	m.gate.policy, m.gate.stopCrawl = config.Crawl.Policy, func() {}
	m.prober, err = newProber(l, &config)
	if err != nil {
		return err
	}
	if err := m.begin(); err != nil {
		return err
	}
	return m.run(ctx)
}

// monitor is the loop's handler.
type monitor struct {
	Config
	*prober
	loop   *loop.Loop
	roster *roster.Roster
	gate   gate

	// These belong to the crawl's goroutine.
	dropped roster.Time // when old things last were
	listers listers     // of the last whole crawl

	changes        []roster.Change // since the last turn
	stored, untold outbox
	everAnswered   bool
	unanswered     bool // this run's latest crawl
	seedsAged      bool // Crawl.Seeds were found before a crawl, or before a wait

	startRound func(roster.Round)
	news       chan news // from the crawl and the gate; closed after the last has returned
	err        error     // why the loop was stopped
}

// begin takes up what the file holds.
func (m *monitor) begin() error {
	now, c := m.clock.now(), &m.Crawl
	settings := c.Settings()
	past, err := m.File.Begin(now, history.Settings{Settings: settings, Bootstrap: c.Bootstrap, Every: m.Every, Probe: m.Probe})
	if err != nil {
		return err
	}
	for _, round := range past.Rounds {
		m.everAnswered = m.everAnswered || round.Answered > 0
	}
	m.everAnswered = m.everAnswered || len(past.Nodes) > 0
	m.roster = roster.New(roster.Config{
		Every: m.Every, Probe: m.Probe, Timeout: settings.ConnectWait(), Full: c.Report.Full,
		MaxNodes: max(cmp.Or(c.MaxNodes, crawl.DefaultMaxNodes), 0), Allows: c.Policy.Allows, Voice: settings.Voice, Network: m.prober,
		Vendor: stats.Vendor,
		Record: func(change roster.Change) { m.changes = append(m.changes, change) },
	}, past, now)
	m.prober.roster, m.seedsAged = m.roster, past.Seen != 0
	if ahead := past.Seen.Sub(roster.TimeOf(time.Now())); ahead > time.Second {
		c.Log.Warn().Msgf("the file ends %v after this host's date, so this run's times will be ahead by as much; if the date is wrong, set it and start again",
			ahead.Round(time.Second))
	}
	if past.Seen != 0 {
		c.Log.Info().Msgf("carrying on; to keep within the servents' limits, checks resume in %v and crawls in %v",
			m.roster.Resumes().Sub(now).Round(time.Second), m.roster.NextRound().Sub(now).Round(time.Second))
	}
	return nil
}

// run starts the other goroutines, runs the loop, and sees the last change delivered.
func (m *monitor) run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	closeStore := m.stored.open(storeEvery, m.File.Store, stop)
	closeEvents := m.untold.open(tellEvery, m.tell, stop)
	var crawling sync.WaitGroup
	m.startRound = func(round roster.Round) {
		start := outset{live: m.roster.Live(), reseed: m.seedsAged, unanswered: m.unanswered}
		m.seedsAged = true
		crawling.Go(func() { m.crawl(ctx, round, start) })
	}
	crawling.Go(func() { m.rereadOnRequest(ctx) })
	crawling.Go(func() { m.keepTotals(ctx) })

	err := m.loop.Run(ctx, m)
	stop()
	go func() {
		crawling.Wait()
		close(m.news)
	}()
	for n := range m.news {
		m.hear(n)
	}
	m.post(m.roster.Now())
	return cmp.Or(closeStore(), closeEvents(), err, m.err)
}

// Turn implements loop.Handler. While the file or the reader of the events is
// too far behind it does nothing, and the roster takes that for a stall.
func (m *monitor) Turn() {
	m.clock.tick(m.loop)
	storeLag, _ := m.stored.backlog()
	_, untold := m.untold.backlog()
	if storeLag > maxStoreLag || untold > maxUntold {
		return
	}
	for range len(m.news) {
		m.hear(<-m.news)
	}
	m.drainPongs() // a pong that waited while we were busy was not late
	now := m.clock.now()
	m.roster.Tick(now)
	m.flushChecks()
	if m.err != nil {
		m.loop.Stop()
	} else if round, due := m.roster.BeginRound(now); due {
		m.startRound(round)
	}
	m.post(now)
}

// post hands on all that happened up to now.
func (m *monitor) post(now roster.Time) {
	m.stored.put(m.changes, now)
	m.untold.put(m.changes, now)
	m.Meter.update(m.changes, m.roster.Status(), m.sent)
	m.stockHosts(now)
	m.changes = nil
}
