package monitor

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
)

// troubles returns each way of being blind for a while.
func troubles() map[string]func(*model, time.Duration) {
	return map[string]func(*model, time.Duration){
		"router drops":     func(m *model, d time.Duration) { m.outage(d, node.ConnectTimeout) },
		"firewall rejects": func(m *model, d time.Duration) { m.outage(d, node.Refused) },
		"link down":        func(m *model, d time.Duration) { m.outage(d, node.NetworkUnreachable) },
		"address removed":  func(m *model, d time.Duration) { m.outage(d, node.LocalLimit) },
		"killed":           (*model).kill,
		"stalled":          (*model).stall,
	}
}

func TestTheMedianSessionIsWithinATenthOfTheTruthDespiteABlindSpell(t *testing.T) {
	if testing.Short() {
		t.Skip("hours of virtual time take long")
	}
	// Heavier tails leave fewer sessions to end, and a flatter curve to read the median from.
	watches := map[sim.Lengths]time.Duration{sim.LogNormal: 5 * time.Hour, sim.Pareto: 8 * time.Hour, sim.Weibull: 16 * time.Hour, sim.HeavyWeibull: 48 * time.Hour}
	for seed, c := range []struct {
		lengths sim.Lengths
		trouble string
		silent  bool
	}{
		{sim.LogNormal, "router drops", false},
		{sim.Weibull, "killed", false},
		{sim.HeavyWeibull, "stalled", true},
		{sim.Pareto, "stalled", true},
	} {
		t.Run(string(c.lengths), func(t *testing.T) {
			t.Parallel()
			watch := watches[c.lengths]
			m := newModel(t, sim.Config{Nodes: 2000, Seed: uint64(seed), Churn: time.Hour, Lengths: c.lengths}, watch+time.Minute)
			m.udpLoss, m.silent = 0.1, c.silent
			m.run(watch * 4 / 10)
			troubles()[c.trouble](m, watch/10)
			m.run(watch * 5 / 10)
			f := m.finish()
			want := m.trueMedian(f.Summary.Floor)
			t.Logf("of the sessions over %.0f s, the median is %.0f s, and truly %.0f s", f.Summary.Floor, f.Summary.Median, want)
			if math.Abs(f.Summary.Median/want-1) > 0.1 || f.Summary.Floor != 600 {
				t.Error("that is too far off")
			}
			for _, fault := range m.invented(f) {
				t.Error(fault)
			}
		})
	}
}

// trueMedian is that of the sessions that began during the watch, and outlasted the floor.
func (m *model) trueMedian(floor float64) float64 {
	var lengths []float64
	for _, n := range m.nodes {
		for _, s := range n.Sessions {
			if length := s.End.Sub(s.Start).Seconds(); s.Start.After(m.start.UTC()) && length > floor {
				lengths = append(lengths, length)
			}
		}
	}
	slices.Sort(lengths)
	return lengths[len(lengths)/2]
}

// invented matches each session's start and end with the truth, and with the gaps.
func (m *model) invented(f findings) (faults []string) {
	note := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	const slack = time.Second // of an answer on its way, and of live_since
	for _, n := range f.Nodes {
		truth := m.nodes[n.Addr]
		if len(n.Sessions) > len(truth.Sessions) {
			note("%v has %d sessions, of a true %d", n.Addr, len(n.Sessions), len(truth.Sessions))
		}
		for _, s := range n.Sessions {
			if !truth.UpAt(s.Start.Add(-slack)) && !truth.UpAt(s.Start) && !truth.UpAt(s.Start.Add(slack)) {
				note("%v was not up at %v", n.Addr, s.Start)
			}
			left := slices.ContainsFunc(truth.Sessions, func(actual sim.Session) bool {
				return actual.End.After(s.Start.Add(-slack)) && actual.End.Before(s.End.Add(5*time.Second))
			})
			if !s.End.IsZero() && !left {
				note("%v did not leave between %v and %v", n.Addr, s.Start, s.End)
			}
			for _, g := range f.Summary.Gaps {
				if into := s.End.Sub(g.Start).Seconds(); s.EndedBy == roster.Left && into > 0 && into < g.Seconds {
					note("a session of %v ends %v s into a gap", n.Addr, into)
				}
			}
		}
	}
	return faults
}

func TestOurOwnTroubleInventsNoSession(t *testing.T) {
	if testing.Short() {
		t.Skip("hours of virtual time take long")
	}
	for name, trouble := range troubles() {
		for _, nodes := range []int{1, 5, 300} {
			t.Run(fmt.Sprint(name, "/", nodes), func(t *testing.T) {
				t.Parallel()
				m := newModel(t, sim.Config{Nodes: nodes, Seed: 1}, day)
				m.udpLoss = 0.1
				for seconds := 1; seconds < 200; seconds += 1 + seconds/2 {
					m.run(3*time.Minute + time.Duration(m.rng.IntN(70))*time.Second)
					trouble(m, time.Duration(seconds)*time.Second)
				}
				m.run(15 * time.Minute)
				began := m.now.UTC()
				trouble(m, time.Hour)
				m.run(5 * time.Minute)
				f := m.finish()
				f.expectOneSessionEach(t, nodes)
				last := f.Summary.Gaps[len(f.Summary.Gaps)-1]
				if early := began.Sub(last.Start).Seconds(); math.Abs(early) > 71 || last.Seconds < 3600-71 || last.Seconds > 3600+2*71 {
					t.Errorf("an hour's trouble from %v left the gap %+v", began, last)
				}
			})
		}
	}
}

func TestADayOfKillsEarnsNoRefusal(t *testing.T) {
	if testing.Short() {
		t.Skip("hours of virtual time take long")
	}
	t.Parallel()
	m := newModel(t, sim.Config{Nodes: 100, Seed: 1, Churn: time.Hour}, 2*day)
	for m.now.Sub(m.start) < day {
		m.run(time.Duration(m.rng.IntN(30)) * time.Minute)
		for range m.rng.IntN(3) { // some come during a crawl, and some at once
			m.kill(time.Duration(m.rng.IntN(5)) * time.Second)
			for waits := m.rng.IntN(2) == 0; waits && !m.roster.Status().Crawling; {
				m.run(20 * time.Second)
			}
		}
	}
	f := m.finish()
	browses := 0
	for _, r := range f.Rounds {
		if r.Files != nil {
			browses++
		}
	}
	if len(f.Rounds) < 100 || browses < 12 {
		t.Errorf("only %d crawls, and %d with files", len(f.Rounds), browses)
	}
}

func TestNothingWrapsAfter49Days(t *testing.T) {
	t.Parallel()
	m := newModel(t, sim.Config{Nodes: 3, Seed: 1}, day)
	for range 4 {
		m.run(time.Hour)
		m.stall(30 * day)
	}
	m.run(time.Hour)
	f := m.finish()
	f.expectOneSessionEach(t, 3)
	if len(f.Rounds) < 30 || len(f.Summary.Gaps) != 4 || math.Abs(f.Summary.Gaps[3].Seconds-30*day.Seconds()) > 1 {
		t.Errorf("%d rounds, and the gaps %+v", len(f.Rounds), f.Summary.Gaps)
	}
}
