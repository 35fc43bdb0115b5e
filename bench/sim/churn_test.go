package sim_test

import (
	"bytes"
	"encoding/json"
	"math"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/node"
)

// still is a median session so long that nothing changes during a test.
const still = 300 * 24 * time.Hour

func history(n *sim.Network, until time.Time) map[netip.AddrPort]*sim.Servent {
	all := map[netip.AddrPort]*sim.Servent{}
	for s := range n.History(until) {
		s.Sessions, s.Neighbours = slices.Clone(s.Sessions), slices.Clone(s.Neighbours)
		all[s.Addr] = &s
	}
	return all
}

func expectNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if math.Abs(got/want-1) > tolerance {
		t.Errorf("%s: %.4g, want about %.4g", what, got, want)
	}
}

func TestSessionsHaveTheMedianAndAHeavyTailFromTheFirstInstant(t *testing.T) {
	const nodes, hours = 20_000, 8
	n := start(t, sim.Config{Nodes: nodes, Seed: 1, Churn: time.Hour})
	var lengths []float64
	var up, departures [2 * hours]float64 // by half hour
	for s := range n.History(n.Started().Add(hours * time.Hour)) {
		for k := range up {
			if s.UpAt(n.Started().Add(time.Duration(k) * time.Hour / 2)) {
				up[k]++
			}
		}
		for _, session := range s.Sessions {
			if session.Start.After(n.Started()) {
				lengths = append(lengths, session.End.Sub(session.Start).Hours())
			}
			if k := int(2 * session.End.Sub(n.Started()).Hours()); k >= 0 && k < len(departures) {
				departures[k]++
			}
		}
	}
	slices.Sort(lengths)
	expectNear(t, "the median in hours", lengths[len(lengths)/2], 1, 0.02)
	expectNear(t, "the 99th percentile", lengths[len(lengths)*99/100], 10.2, 0.1)
	for k := range up {
		expectNear(t, "nodes up", up[k], nodes/2, 0.03)
		expectNear(t, "departures in half an hour", departures[k], nodes/2*0.5/math.Exp(0.5), 0.06)
	}
}

func TestTheTruthOfAnInstantFollowsTheHistory(t *testing.T) {
	cfg := realistic(4000)
	cfg.Churn = time.Hour
	n := start(t, cfg)
	for _, after := range []time.Duration{0, time.Hour, 30 * time.Hour} {
		at := n.Started().Add(after)
		servents := history(n, at)
		var peers, listers float64
		for r := range n.TruthAt(at, true) {
			s := servents[r.Addr]
			if !s.UpAt(at) {
				if r.Outcome != node.ConnectTimeout && r.Outcome != node.Refused || r.Share != nil {
					t.Errorf("%v is down, but gives %+v", r.Addr, r)
				}
				continue
			}
			if last := s.Sessions[len(s.Sessions)-1]; r.Outcome != s.Outcome || r.LiveSince != 0 && int64(r.LiveSince) != last.Start.Unix() {
				t.Errorf("%v gives %v since %v, want %v since %v", r.Addr, r.Outcome, r.LiveSince.Time(), s.Outcome, last.Start)
			}
			if len(r.Peers) == 0 || s.Role != node.Ultrapeer {
				continue
			}
			peers, listers = peers+float64(len(r.Peers)), listers+1
			want := slices.DeleteFunc(slices.Clone(s.Neighbours), func(a netip.AddrPort) bool { return !servents[a].UpAt(at) })
			if got := slices.Concat(r.Peers, r.Leaves); !slices.Equal(got, want) {
				t.Errorf("%v lists %v, want %v", r.Addr, got, want)
			}
		}
		expectNear(t, "peers of an ultrapeer", peers/listers, 30, 0.15)
	}
}

func TestNodesThatAreDownNeitherAcceptNorAnswer(t *testing.T) {
	const nodes = 70_000 // more than the fewest listeners hold
	n := start(t, sim.Config{Nodes: nodes, Seed: 1, Churn: still})
	later := n.Started().Add(time.Hour)
	var up, down []node.Result
	k := 0
	for s := range n.History(later) {
		k++
		switch r := (node.Result{Addr: s.Addr}); {
		case k%173 != 0 && k < nodes-40:
		case len(s.Sessions) == 0:
			down = append(down, r)
		case s.UpAt(n.Started()) && s.UpAt(later):
			up = append(up, r)
		}
	}
	if len(up) < 100 || len(down) < 100 {
		t.Fatalf("sampled %d up and %d down", len(up), len(down))
	}
	each(down, len(down), func(r node.Result) {
		if _, err := ask(r.Addr, "", glance); !os.IsTimeout(err) {
			t.Errorf("dialling %v, which is down: %v", r.Addr, err)
		}
	})
	each(up, 20, func(r node.Result) {
		if got, err := visit(r.Addr, patience, patience); err != nil || got.Outcome != node.Crawled {
			t.Errorf("%v is up, but gives %v, %v", r.Addr, got.Outcome, err)
		}
	})
	client := newUDPClient(t)
	for k := range 100 {
		client.send(down[k].Addr, ping())
		client.ask(up[k].Addr, ping())
	}
}

func TestAChurningNetworkServesItsTruth(t *testing.T) {
	n := start(t, sim.Config{Nodes: 300, Seed: 1, Churn: still})
	each(truth(n, false), 20, func(want node.Result) {
		got, err := visit(want.Addr, patience, patience)
		if err != nil || got.LiveSince != want.LiveSince || !slices.Equal(got.Peers, want.Peers) {
			t.Errorf("got %+v, %v, want %+v", got, err, want)
		}
	})
}

func TestANodeLeavesAndReturns(t *testing.T) {
	n := start(t, sim.Config{Nodes: 2, Seed: 1, Churn: 100 * time.Millisecond})
	addr := netip.AddrPortFrom(n.Bootstrap().Addr().Next(), n.Bootstrap().Port())
	accepts := func() bool {
		conn, err := net.DialTimeout("tcp", addr.String(), 20*time.Millisecond)
		return err == nil && conn.Close() == nil
	}
	listed := func() bool {
		r, err := visit(n.Bootstrap(), patience, patience)
		return err != nil || len(r.Peers) > 0
	}
	for range 2 {
		eventually(t, "it is gone", func() bool { return !listed() && !accepts() })
		eventually(t, "it is back", func() bool { return listed() && accepts() })
	}
}

func TestTheHistoryIsWrittenAsJSON(t *testing.T) {
	n := start(t, sim.Config{Nodes: 50, Seed: 1, Churn: time.Hour})
	until := n.Started().Add(time.Hour)
	for summaryOnly, nodes := range map[bool]int{false: 50, true: 0} {
		var out bytes.Buffer
		var file struct {
			Nodes []struct {
				Addr       netip.AddrPort
				Sessions   []sim.Session
				Neighbours []netip.AddrPort
			}
			Summary struct {
				Median float64 `json:"session_median_seconds"`
			}
		}
		if err := n.WriteHistory(&out, until, summaryOnly); err != nil {
			t.Fatal(err)
		}
		err := json.Unmarshal(out.Bytes(), &file)
		if err != nil || len(file.Nodes) != nodes || file.Summary.Median != 3600 || strings.Contains(out.String(), "null") {
			t.Fatalf("%v in %s", err, &out)
		}
		servents := history(n, until)
		same := func(a, b sim.Session) bool { return a.Start.Equal(b.Start) && a.End.Equal(b.End) }
		for _, got := range file.Nodes {
			if want := servents[got.Addr]; !slices.EqualFunc(got.Sessions, want.Sessions, same) || !slices.Equal(got.Neighbours, want.Neighbours) {
				t.Errorf("wrote %+v, want %+v", got, want)
			}
		}
	}
}

func TestChurnThatCannotBeServedIsRefused(t *testing.T) {
	for want, cfg := range map[string]sim.Config{
		"out of range":  {Nodes: 10, Churn: -time.Second},
		"dual-stack":    {Nodes: 10, Churn: time.Second, DualStack: 1},
		"100ms or more": {Nodes: 10_000, Churn: 50 * time.Millisecond},
	} {
		if _, err := sim.Start(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %q", cfg, err, want)
		}
	}
}

func TestEachDistributionHasItsTailAndNeedsNoWarmUp(t *testing.T) {
	began := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for kind, tail := range map[sim.Lengths]float64{sim.Weibull: 0.112, sim.HeavyWeibull: 0.212, sim.Pareto: 0.0555} {
		servents, err := sim.History(sim.Config{Nodes: 20_000, Seed: 1, Port: 6346, Churn: time.Hour, Lengths: kind}, began, began.Add(20*time.Hour))
		if err != nil {
			t.Fatal(err)
		}
		var all, overMedian, overTen, early float64
		for s := range servents {
			for _, session := range s.Sessions {
				if session.Start.Before(began) || session.End.IsZero() {
					continue
				}
				hours := session.End.Sub(session.Start).Hours()
				all++
				overMedian += min(math.Floor(hours), 1)
				overTen += min(math.Floor(hours/10), 1)
				early += 1 - min(math.Floor(session.Start.Sub(began).Hours()/10), 1)
			}
		}
		expectNear(t, string(kind)+": the share over the median", overMedian/all, 0.5, 0.03)
		expectNear(t, string(kind)+": the share over ten medians", overTen/all, tail, 0.1)
		expectNear(t, string(kind)+": the share that begin in the first half", early/all, 0.5, 0.05)
	}
}
