package monitor

import (
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
)

// leave ends the sessions of all nodes but one in every so many.
func (m *model) leave(spared int) (left int) {
	for i, addr := range m.addrs {
		if i%spared != 0 {
			m.nodes[addr].Sessions[0].End = m.now.UTC()
			left++
		}
	}
	return left
}

func (m *model) expectLive(want int) {
	m.t.Helper()
	if status := m.roster.Status(); status.Live != want || status.Blind || status.Behind {
		m.t.Errorf("%+v, want %d live and watched", status, want)
	}
}

func TestAFirewallThatRejectsIsAGap(t *testing.T) {
	m := newModel(t, sim.Config{Nodes: 30, Seed: 1}, day)
	m.run(3 * time.Minute)
	m.outage(2*time.Minute, node.Refused)
	if !m.roster.Status().Blind {
		t.Error("it claims to be watching")
	}
	m.run(3 * time.Minute)
	m.expectLive(30)
	f := m.finish()
	f.expectOneSessionEach(t, 30)
	if gaps := f.Summary.Gaps; len(gaps) != 1 || gaps[0].Cause != roster.CutOff || gaps[0].Seconds < 110 || gaps[0].Seconds > 130 {
		t.Errorf("the gaps are %+v", gaps)
	}
}

func TestNoNodeLeavesBehindABusyRouter(t *testing.T) {
	t.Run("it takes the first of each second", func(t *testing.T) { behindARouter(t, false) })
	t.Run("it takes any", func(t *testing.T) { behindARouter(t, true) })
}

func behindARouter(t *testing.T, byChance bool) {
	const admits = 10 // new flows a second
	m := newModel(t, sim.Config{Nodes: 2000, Seed: 1}, day)
	m.run(2 * time.Minute)
	flows := map[roster.Time]int{}
	router := func() effect {
		flows[m.now/1000]++
		place := flows[m.now/1000]
		if byChance {
			place = 1 + m.rng.IntN(max(place, flows[m.now/1000-1]))
		}
		if place > admits {
			return effect{outcome: node.ConnectTimeout}
		}
		return effect{}
	}
	m.suffer(time.Minute, router)
	healthy := 0
	for range 360 {
		m.suffer(10*time.Second, router)
		if (Reading{Status: m.roster.Status(), Updated: time.Now()}).Trouble() == "" {
			healthy++
		}
	}
	if healthy > 18 { // until the first checks are late
		t.Errorf("it was healthy at %d of 360 looks, with room for a third of its checks", healthy)
	}
	m.run(30 * time.Minute)
	m.expectLive(2000)
	f := m.finish()
	f.expectOneSessionEach(t, 2000)
	t.Logf("healthy at %d of 360 looks; %d gaps", healthy, len(f.Summary.Gaps))
}

func TestAPortalMakesNoNodeArrive(t *testing.T) {
	m := newModel(t, sim.Config{Nodes: 60, Seed: 1}, day)
	m.run(2 * time.Minute)
	left := m.leave(2)
	m.run(3 * time.Minute)
	m.outage(20*time.Minute, node.Closed)
	m.expectLive(60 - left)
	if faults := m.invented(m.finish()); len(faults) > 0 {
		t.Error(faults)
	}
}

func TestMostNodesLeavingAtOnceIsNoGap(t *testing.T) {
	for _, nodes := range []int{10, 100, 1000} {
		for _, udpLoss := range []float64{0, 1} {
			m := newModel(t, sim.Config{Nodes: nodes, Seed: 1}, day)
			m.udpLoss = udpLoss
			m.run(3 * time.Minute)
			left := m.leave(10)
			m.run(3 * time.Minute)
			m.expectLive(nodes - left)
			if gaps := m.finish().Summary.Gaps; len(gaps) > 0 {
				t.Errorf("%d nodes and a UDP loss of %v give the gaps %+v", nodes, udpLoss, gaps)
			}
		}
	}
}

// Each run has one fault, known only by its effect on a share of the new flows, while nodes come and go.
func TestWhateverThePathDoesSessionsAreTrue(t *testing.T) {
	if testing.Short() {
		t.Skip("hours of virtual time take long")
	}
	t.Parallel()
	const runs = 100
	effects := []effect{{outcome: node.ConnectTimeout}, {outcome: node.Refused}, {outcome: node.Reset}, {outcome: node.NotGnutella}, {delay: 3 * time.Second}, {delay: 12 * time.Second}}
	held := 0
	for seed := range uint64(runs) {
		m := newModel(t, sim.Config{Nodes: 30 << (seed % 5), Seed: seed, Churn: time.Hour}, time.Hour)
		e, share := effects[m.rng.IntN(len(effects))], min(1.5*m.rng.Float64(), 1)
		window := time.Duration(1+m.rng.IntN(180)) * time.Second
		m.udpLoss = []float64{0, 0.1, 1}[m.rng.IntN(3)]
		m.run(time.Duration(60+m.rng.IntN(600)) * time.Second)
		m.suffer(window, func() effect {
			if m.rng.Float64() < share {
				return e
			}
			return effect{}
		})
		m.run(5 * time.Minute)
		f := m.finish()
		faults := append(m.invented(f), m.missed(f)...)
		if len(faults) == 0 {
			held++
			continue
		}
		t.Logf("seed %d, %d nodes, %v for %.0f%% over %v: %d faults, such as %s", seed, len(m.addrs), e, 100*share, window, len(faults), faults[0])
	}
	t.Logf("it held in %d of %d runs", held, runs)
	if held < runs*95/100 {
		t.Fail()
	}
}

// missed returns the nodes that are taken to be up, though they left minutes ago.
func (m *model) missed(f findings) (faults []string) {
	for _, n := range f.Nodes {
		last := m.now.Add(-4 * time.Minute)
		for last <= m.now && !m.nodes[n.Addr].UpAt(last.UTC()) {
			last = last.Add(time.Second)
		}
		if last > m.now && n.Sessions[len(n.Sessions)-1].End.IsZero() {
			faults = append(faults, n.Addr.String()+" is long gone")
		}
	}
	return faults
}
