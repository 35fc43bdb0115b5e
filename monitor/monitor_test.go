package monitor

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/loop"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/monitor/trends"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func serveNetwork(t *testing.T, config sim.Config) *sim.Network {
	t.Helper()
	network, err := sim.Start(config)
	must(t, err)
	t.Cleanup(func() { _ = network.Close() })
	return network
}

// quick describes a monitor with its time scaled down.
func quick(seed netip.AddrPort) Config {
	policy := frontier.NewPolicy()
	policy.Allow(frontier.Range{Kind: frontier.Loopback})
	return Config{
		Every: 300 * time.Millisecond, Probe: 200 * time.Millisecond, Meter: new(Meter),
		Crawl: crawl.Config{Seeds: []crawl.Seed{{seed}}, Policy: policy, Timeout: 20 * time.Second, Sockets: 200},
	}
}

// watchUntil runs a monitor until it fails, or each of the conditions has held in turn.
func watchUntil(t *testing.T, path string, config Config, conditions ...func(Reading) bool) (err error) {
	t.Helper()
	config.File, err = history.Open(path)
	must(t, err)
	defer config.File.Close()
	ctx, stop := context.WithTimeout(t.Context(), 3*time.Minute)
	defer stop()
	result := make(chan error)
	go func() { result <- Run(ctx, config) }()
	for poll := time.Tick(5 * time.Millisecond); len(conditions) > 0; {
		select {
		case err := <-result:
			return errors.Join(err, ctx.Err())
		case <-poll:
		}
		if conditions[0](config.Meter.Read()) {
			conditions = conditions[1:]
		}
	}
	stop()
	return <-result
}

func never(Reading) bool { return false }

// fastClock leaps ahead whenever no crawl is under way and the nodes have seen every ping.
type fastClock struct {
	time    atomic.Int64
	stopAt  roster.Time
	meter   *Meter
	network *sim.Network
	counted int // by the nodes, before this run
}

func (c *fastClock) now() roster.Time { return roster.Time(c.time.Load()) }

func (c *fastClock) tick(l *loop.Loop) {
	r, seen := c.meter.Read(), c.network.Stats()
	if r.Crawling || int(r.Pings) > seen.Pings+seen.Refusals-c.counted || c.now() >= c.stopAt {
		l.WakeAt(time.Now())
		return
	}
	c.time.Add(900)
	l.Wake()
}

func TestADayOnRealSocketsEarnsNoRefusal(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	const nodes, runs = 3, 7
	clock := new(fastClock)
	clock.time.Store(time.Now().UnixMilli())
	clock.network = serveNetwork(t, sim.Config{Nodes: nodes, Seed: 1, Limits: sim.NewLimits(func() time.Time { return clock.now().UTC() })})
	path := filepath.Join(t.TempDir(), "day.db")
	for run := range runs {
		config := quick(clock.network.Bootstrap())
		config.Every, config.Probe, config.clock = roster.CrawlRest, roster.PingRest, clock
		config.Crawl.Report.Full, config.Crawl.UDP = true, run%2 == 1
		clock.meter, clock.stopAt, clock.counted = config.Meter, clock.now().Add(day/runs), clock.network.Stats().Pings
		must(t, watchUntil(t, path, config, func(r Reading) bool {
			return clock.now() >= clock.stopAt && !r.Crawling && int(r.Pings) <= clock.network.Stats().Pings-clock.counted || clock.network.Stats().Refusals > 0
		}))
	}
	stats := clock.network.Stats()
	if stats.Refusals > 0 || stats.Resets > 0 || stats.Browses < 23*nodes || stats.Handshakes+stats.UDPCrawls < 275*nodes || stats.Pings < 1300*nodes {
		t.Errorf("the nodes saw %+v", stats)
	}
	readReport(t, path).expectOneSessionEach(t, nodes)
}

func TestLostDatagramsEndNoSessionInEitherFamily(t *testing.T) {
	network := serveNetwork(t, sim.Config{Nodes: 100, Seed: 1, UDPLoss: 0.1, DualStack: 3})
	path, config := filepath.Join(t.TempDir(), "loss.db"), quick(network.Bootstrap())
	must(t, watchUntil(t, path, config, func(r Reading) bool { return r.Connects > 100 && r.Rounds > 1 }))
	readReport(t, path).expectOneSessionEach(t, 100)
}

// servent answers handshakes on a port of its own, unless it is given no headers.
func servent(t *testing.T, headers func() string) (netip.AddrPort, io.Closer) {
	t.Helper()
	return answerer(t, func() string {
		if headers := headers(); headers != "" {
			return "GNUTELLA/0.6 200 OK\r\nUser-Agent: test\r\n" + headers + "\r\n\r\n"
		}
		return ""
	})
}

// answerer sends its reply to whatever it is asked, and hangs up.
func answerer(t *testing.T, reply func() string) (netip.AddrPort, io.Closer) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				if _, err := bufio.NewReader(conn).ReadString('\n'); err == nil {
					fmt.Fprint(conn, reply())
				}
			}()
		}
	}()
	return netip.MustParseAddrPort(listener.Addr().String()), listener
}

func TestCrawlsGoOnAfterTheBootstrapNodeHasLeft(t *testing.T) {
	network := serveNetwork(t, sim.Config{Nodes: 20, Seed: 1})
	seed, listener := servent(t, func() string { return "Peers: " + network.Bootstrap().String() })
	path := filepath.Join(t.TempDir(), "left.db")
	must(t, watchUntil(t, path, quick(seed),
		func(r Reading) bool { return r.Live == 21 && listener.Close() == nil },
		func(r Reading) bool { return r.Downs == 1 && r.LastRound.Answered == 20 }))
	must(t, watchUntil(t, path, quick(seed), func(r Reading) bool { return r.LastRound.Answered == 20 }))
	f := readReport(t, path)
	if first := f.Nodes[0]; first.Addr != seed || len(first.Sessions) != 1 || first.Sessions[0].EndedBy != roster.Left {
		t.Errorf("the bootstrap node has %+v", first)
	}
	f.Nodes = f.Nodes[1:]
	f.expectOneSessionEach(t, 20)
}

func TestACrawlEndsWhenTheNextIsDueAndSaysSo(t *testing.T) {
	t.Parallel()
	network := serveNetwork(t, sim.Config{Nodes: 200, Seed: 1})
	path, config := filepath.Join(t.TempDir(), "slow.db"), quick(network.Bootstrap())
	var log, text strings.Builder
	config.Crawl.Rate, config.Crawl.Timeout, config.Crawl.Log = 10, time.Second, zerolog.New(zerolog.SyncWriter(&log))
	must(t, watchUntil(t, path, config, func(r Reading) bool { return r.Rounds > 0 }))
	must(t, trends.Write(&text, path, trends.Options{}))
	first := readReport(t, path).Rounds[0]
	if first.Result != roster.Overdue || !strings.Contains(log.String(), "cut short") || !strings.Contains(text.String(), "Time ran out for 1 crawl") {
		t.Errorf("the round is %+v, the log %s and the report %s", first, &log, &text)
	}
}

func TestANewLiveSinceIsARestart(t *testing.T) {
	var year atomic.Int64
	seed, _ := servent(t, func() string {
		return fmt.Sprintf("Peers: \r\nX-Live-Since: Fri, 10 May %d 11:48:56 +0000", 2020+year.Load())
	})
	path := filepath.Join(t.TempDir(), "restart.db")
	must(t, watchUntil(t, path, quick(seed),
		func(r Reading) bool { return r.Rounds > 1 && year.Add(1) > 0 },
		func(r Reading) bool { return r.Ups == 2 }))
	if sessions := readReport(t, path).Nodes[0].Sessions; len(sessions) != 2 || sessions[0].EndedBy != roster.Restarted || !sessions[1].End.IsZero() {
		t.Errorf("the sessions are %+v", sessions)
	}
}

func TestAMonitorThatNeverFoundANodeFailsAndMayTryAgainAtOnce(t *testing.T) {
	seed, listener := servent(t, nil)
	listener.Close()
	path := filepath.Join(t.TempDir(), "none.db")
	for range 2 {
		config := quick(seed)
		config.Every = time.Hour
		if err := watchUntil(t, path, config, never); !errors.Is(err, crawl.ErrNoneCrawled) {
			t.Fatal(err)
		}
	}
}

func TestTheBootstrapIsAskedAgainWhenNoNodeAnswersThoughSomeSeemUp(t *testing.T) {
	network := serveNetwork(t, sim.Config{Nodes: 20, Seed: 1})
	var mute atomic.Bool
	seed, _ := servent(t, func() string {
		if mute.Load() {
			return ""
		}
		return "Peers: "
	})
	config := quick(seed)
	config.Reseed = func(_ context.Context, _ *frontier.Policy, unanswered bool) []crawl.Seed {
		if unanswered {
			return []crawl.Seed{{network.Bootstrap()}}
		}
		return []crawl.Seed{{seed}}
	}
	must(t, watchUntil(t, filepath.Join(t.TempDir(), "again.db"), config,
		func(r Reading) bool { return r.Rounds > 1 && r.Live == 1 && mute.CompareAndSwap(false, true) },
		func(r Reading) bool { return r.Live == 21 }))
}

func TestStuckReadersHoldNothingUp(t *testing.T) {
	network := serveNetwork(t, sim.Config{Nodes: 20, Seed: 1})
	path, config := filepath.Join(t.TempDir(), "served.db"), quick(network.Bootstrap())
	unread, events := io.Pipe()
	config.Events = events
	server, err := Serve("127.0.0.1:0", path, config.Meter)
	must(t, err)
	defer server.Close()
	ask := func(method, path string) string {
		request, _ := http.NewRequestWithContext(t.Context(), method, "http://"+server.Addr+path, nil)
		request.Close = true
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.Status + "\n" + string(body)
	}
	shows := func(method, path, want string) func(Reading) bool {
		return func(Reading) bool { return strings.Contains(ask(method, path), want) }
	}
	if got := ask(http.MethodGet, "/healthz"); !strings.HasPrefix(got, "503") {
		t.Errorf("before the start: %s", got)
	}
	for _, request := range []string{"", "GET / HT", "GET / HTTP/1.1\r\nHost: a\r\n\r\n"} {
		conn, err := net.Dial("tcp", server.Addr)
		must(t, err)
		defer conn.Close()
		fmt.Fprint(conn, request)
	}
	must(t, watchUntil(t, path, config,
		func(r Reading) bool { return r.Rounds > 1 },
		shows(http.MethodGet, "/", "of 20 that ever answered"),
		shows(http.MethodGet, "/metrics", "netcrawl_monitor_nodes_up 20\n"),
		shows(http.MethodGet, "/healthz", "200 OK\nok"),
		shows(http.MethodPost, "/", "405"),
		shows(http.MethodGet, "/served.db", "404"),
		func(Reading) bool {
			go io.Copy(io.Discard, unread) //nolint:errcheck // It ends with the pipe.
			return true
		}))
	events.Close()
}

func TestADateThatWasSetBackIsNamedAndTimeStillRunsForward(t *testing.T) {
	path, ahead := filepath.Join(t.TempDir(), "ahead.db"), roster.TimeOf(time.Now().Add(day))
	file, err := history.Open(path)
	must(t, err)
	_, err = file.Begin(ahead, history.Settings{})
	must(t, errors.Join(err, file.Close()))

	var log strings.Builder
	seed, _ := servent(t, func() string { return "Peers: " })
	config := quick(seed)
	config.Crawl.Log = zerolog.New(zerolog.SyncWriter(&log))
	must(t, watchUntil(t, path, config, func(r Reading) bool { return r.Live == 1 }))
	if start := readReport(t, path).Nodes[0].Sessions[0].Start; start.Before(ahead.UTC()) || !strings.Contains(log.String(), "after this host's date") {
		t.Errorf("a session starts at %v, and the log is %s", start, &log)
	}
}
