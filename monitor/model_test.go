package monitor

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"net/netip"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/monitor/trends"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/report/stats"
)

const (
	modelTick  = 500 * time.Millisecond
	modelCrawl = 60 // ticks
	day        = 24 * time.Hour
)

// model runs the real roster, file and report at the default intervals, in
// virtual time, against the simulator's sessions and limits.
type model struct {
	t      *testing.T
	path   string
	rng    *rand.Rand
	start  roster.Time
	now    roster.Time
	addrs  []netip.AddrPort
	nodes  map[netip.AddrPort]*sim.Servent
	limits *sim.Limits

	udpLoss float64       // each way
	fault   func() effect // on the next packet; nil on a sound path
	silent  bool          // no node tells its start time

	file    *history.File
	roster  *roster.Roster
	changes []roster.Change
	later   map[roster.Time][]func()
}

func newModel(t *testing.T, config sim.Config, length time.Duration) *model {
	t.Helper()
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	m := &model{
		t: t, path: filepath.Join(t.TempDir(), "model.db"), rng: rand.New(rand.NewPCG(config.Seed, 1)),
		start: roster.TimeOf(start), now: roster.TimeOf(start), nodes: map[netip.AddrPort]*sim.Servent{},
	}
	m.limits = sim.NewLimits(func() time.Time { return m.now.UTC() })
	config.Port = 6346
	servents, err := sim.History(config, start, start.Add(length))
	must(t, err)
	for s := range servents {
		s.Sessions = slices.Clone(s.Sessions)
		m.addrs, m.nodes[s.Addr] = append(m.addrs, s.Addr), &s
	}
	m.boot()
	return m
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (m *model) boot() {
	settings := history.Settings{Every: 10 * time.Minute, Probe: 70 * time.Second}
	var err error
	m.file, err = history.Open(m.path)
	must(m.t, err)
	past, err := m.file.Begin(m.now, settings)
	must(m.t, err)
	m.changes, m.later = nil, map[roster.Time][]func(){}
	m.roster = roster.New(roster.Config{
		Every: settings.Every, Probe: settings.Probe, Timeout: 30 * time.Second, Full: true,
		Allows: func(netip.Addr) bool { return true }, Voice: new(engine.Settings).Voice,
		Vendor: stats.Vendor, Network: m, Record: func(c roster.Change) { m.changes = append(m.changes, c) },
	}, past, m.now)
}

func (m *model) after(d time.Duration, f func()) {
	at := m.now.Add(d.Round(modelTick))
	m.later[at] = append(m.later[at], f)
}

func (m *model) run(d time.Duration) {
	for end := m.now.Add(d); m.now < end; {
		m.now = m.now.Add(modelTick)
		for _, f := range m.later[m.now] {
			f()
		}
		delete(m.later, m.now)
		m.roster.Tick(m.now)
		if round, due := m.roster.BeginRound(m.now); due {
			m.crawl(round)
		}
	}
}

// kill loses the last second, and starts the monitor again after a while.
func (m *model) kill(down time.Duration) {
	must(m.t, m.file.Store(m.changes, m.now))
	m.run(time.Second)
	must(m.t, m.file.Close())
	m.now = m.now.Add(down)
	m.boot()
}

// stall stops the process. What was awaited happens when it runs again.
func (m *model) stall(d time.Duration) {
	shifted := map[roster.Time][]func(){}
	for at, work := range m.later {
		shifted[at.Add(d)] = work
	}
	m.now, m.later = m.now.Add(d), shifted
}

func (m *model) outage(d time.Duration, outcome node.Outcome) {
	m.suffer(d, func() effect { return effect{outcome: outcome} })
}

// effect is what the path does to a new flow. The zero value lets it pass.
type effect struct {
	outcome node.Outcome // of a connect, whatever the node does; a datagram is lost
	delay   time.Duration
}

func (m *model) suffer(d time.Duration, fault func() effect) {
	m.fault = fault
	m.run(d)
	m.fault = nil
}

// send returns what becomes of a new flow, and whether it reaches a live node.
func (m *model) send(addr netip.AddrPort) (e effect, reaches bool) {
	if m.fault != nil {
		e = m.fault()
	}
	return e, e.outcome == node.Queued && m.nodes[addr].UpAt(m.now.UTC())
}

func (m *model) allows(addr netip.AddrPort, q sim.Query) bool {
	return m.limits.Admit(addr.Addr(), netip.IPv6Loopback(), q) == sim.Allowed
}

// Ping is ignored by one node in five.
func (m *model) Ping(addr netip.AddrPort) bool {
	e, reaches := m.send(addr)
	arrives := reaches && e.delay < 2*pongLife && addr.Addr().As4()[3]%5 != 0 && m.rng.Float64() >= m.udpLoss
	if arrives && m.allows(addr, sim.Ping) && m.rng.Float64() >= m.udpLoss {
		m.after(modelTick+e.delay, func() { m.roster.Ponged(m.now, addr) })
	}
	return true
}

func (m *model) Connect(d roster.Dial) bool {
	outcome, wait := node.ConnectTimeout, d.Timeout
	switch e, reaches := m.send(d.Addr); {
	case e.outcome == node.ConnectTimeout, e.delay >= d.Timeout:
	case e.outcome != node.Queued:
		outcome, wait = e.outcome, modelTick
	case reaches:
		outcome, wait = node.Closed, modelTick+e.delay
	case d.Addr.Addr().As4()[3]%3 == 0:
		outcome, wait = node.Refused, modelTick+e.delay
	}
	m.after(wait, func() { m.roster.Dialled(m.now, d, outcome) })
	return true
}

// crawl visits the nodes in another order each time.
func (m *model) crawl(round roster.Round) {
	var err error
	round.ID, err = m.file.BeginRound(round)
	must(m.t, err)
	for _, addr := range m.addrs {
		m.after(time.Duration(1+m.rng.IntN(modelCrawl-1))*modelTick, func() {
			if _, reaches := m.send(addr); !reaches {
				return
			}
			round.Connected++
			round.Answered++
			m.allows(addr, sim.Handshake)
			if round.Full {
				m.allows(addr, sim.Browse)
			}
			m.roster.Sighted(m.now, roster.Sighting{Addr: addr, Asked: m.now, Agent: m.nodes[addr].Agent, LiveSince: m.liveSince(addr)})
		})
	}
	m.after(modelCrawl*modelTick, func() {
		round.Result = roster.Finished
		m.roster.EndRound(m.now, round)
	})
}

func (m *model) liveSince(addr netip.AddrPort) node.UnixTime {
	s := m.nodes[addr]
	if m.silent || s.Agent[0] != 'g' {
		return 0
	}
	current := slices.IndexFunc(s.Sessions, func(s sim.Session) bool { return s.End.IsZero() || s.End.After(m.now.UTC()) })
	return node.UnixTimeOf(s.Sessions[current].Start)
}

// findings is what the tests read of a JSON report.
type findings struct {
	Nodes []struct {
		Addr         netip.AddrPort
		Availability float64
		Sessions     []struct {
			Start, End time.Time
			EndedBy    roster.Ending `json:"ended_by"`
		}
	}
	Rounds []struct {
		Result   roster.Result
		Answered int
		Files    *int
	}
	Summary struct {
		Present, Unlisted, Arrivals int
		Measured                    int     `json:"sessions_measured"`
		Median                      float64 `json:"session_median_seconds"`
		Floor                       float64 `json:"session_floor_seconds"`
		P90                         float64 `json:"session_p90_seconds"`
		Gaps                        []struct {
			Start   time.Time
			Seconds float64
			Cause   roster.Cause
		}
	}
}

func (m *model) finish() findings {
	must(m.t, m.file.Store(m.changes, m.now))
	must(m.t, m.file.Close())
	if refusals, bans := m.limits.Counts(); refusals > 0 {
		m.t.Errorf("servents refused %d queries, and banned us %d times", refusals, bans)
	}
	return readReport(m.t, m.path)
}

func readReport(t *testing.T, path string) (f findings) {
	t.Helper()
	var out bytes.Buffer
	must(t, trends.Write(&out, path, trends.Options{Format: report.JSON}))
	must(t, json.Unmarshal(out.Bytes(), &f))
	return f
}

func (f findings) expectOneSessionEach(t *testing.T, nodes int) {
	t.Helper()
	if len(f.Nodes) != nodes {
		t.Errorf("%d nodes, want %d", len(f.Nodes), nodes)
	}
	for _, n := range f.Nodes {
		if len(n.Sessions) != 1 || !n.Sessions[0].End.IsZero() || n.Availability != 1 {
			t.Fatalf("a node that never left has %+v", n)
		}
	}
}
