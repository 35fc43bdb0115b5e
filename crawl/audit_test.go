package crawl_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/report"
)

var auditSeeds = flag.Uint64("audit.seeds", 200, "how many faulty crawls to hold against their bounds") //nolint:gochecknoglobals // Flags are parsed before any test.

// wrong returns how many nodes have a result that was never true of them.
func (m *model) wrong(t *testing.T, record *report.Crawl) (wrong, untried int) {
	t.Helper()
	for _, n := range decode(t, record).Nodes {
		i := number(n.Addr)
		switch have := n.outcome(); {
		case n.Status == "untried":
			untried++
		case have != m.servents[i].fate.outcome() && have != m.fateOf(i).outcome() && (m.servents[i].comes == 0 || have != "crawled"):
			wrong++
		}
	}
	return wrong, untried
}

// faultyModel draws a network, its churn, and one or two faults.
func faultyModel(seed uint64) *model {
	dice := rand.New(rand.NewPCG(seed, 2))
	nodes := []int{40, 150, 300, 700}[dice.IntN(4)]
	m := newModel(seed, nodes, 500*time.Millisecond, everyFate()...)
	m.forgiving, m.departures = dice.IntN(2) == 0, []float64{0, 0.02, 0.8}[dice.IntN(3)]
	for i := range m.servents {
		if f := m.servents[i].fate; (f == dead || f == refuses) && dice.Float64() < 0.01 {
			m.servents[i].comes = time.Duration(1 + dice.Int64N(int64(30*time.Second)))
		}
	}
	dialling := time.Duration(nodes) * time.Second / 200
	for range 1 + dice.IntN(2) {
		from := 600*time.Millisecond + time.Duration(dice.Int64N(int64(dialling+time.Second)))
		length := time.Duration(float64(20*time.Second) * dice.Float64() * dice.Float64())
		m.faults = append(m.faults, fault{
			period: period{from, from + length}, share: min(0.05+1.3*dice.Float64(), 1),
			effect: drops + effect(dice.IntN(int(garbles))), open: dice.IntN(2) == 0,
		})
	}
	return m
}

func TestWhateverTheFaultTheBoundHoldsAsOftenAsItClaims(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	var broken, exact, unfinished uint64
	for seed := range *auditSeeds {
		inVirtualTime(t, func(t *testing.T) {
			m := faultyModel(seed)
			config := m.config()
			config.Patience = time.Minute
			record, err := crawl.Run(t.Context(), config)
			wrong, untried := m.wrong(t, record)
			if (untried > 0) != errors.Is(err, crawl.ErrOutage) {
				t.Errorf("seed %d: %d nodes are untried, and the error is %v", seed, untried, err)
			}
			audit := record.Run.Audit
			switch {
			case float64(wrong) > audit.Doubtful:
				broken++
				t.Logf("seed %d: %d of %d are wrong under %+v, with %+v", seed, wrong, len(m.servents), m.faults, audit)
			case untried > 0:
				unfinished++
			case wrong == 0:
				exact++
			}
		})
	}
	t.Logf("of %d crawls, %d are exact, %d own up to untried nodes, and %d break their bound", *auditSeeds, exact, unfinished, broken)
	if broken > *auditSeeds/20 || exact < *auditSeeds/2 {
		t.Fail()
	}
}

func TestTroubleThatAnswersInTheNodesNameLeavesTheTruth(t *testing.T) {
	for name, trouble := range map[string]func(*model){
		"a kill switch": func(m *model) { m.breaks = []pathBreak{{period: seconds(1, 6), err: syscall.ECONNREFUSED}} },
		"a portal":      func(m *model) { m.faults = []fault{{period: seconds(1, 5), share: 1, effect: garbles}} },
		"a blink": func(m *model) {
			m.faults = []fault{{period: period{3 * time.Second, 3300 * time.Millisecond}, share: 1, effect: rejects}}
		},
	} {
		for seed := range uint64(4) {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				inVirtualTime(t, func(t *testing.T) {
					m := newModel(seed, 2000, 200*time.Millisecond, [][]fate{{lists}, everyFate()}[seed%2]...)
					trouble(m)
					if s := m.crawl(t, m.config()); len(s.Outages) != 1 {
						t.Errorf("the outages are %+v", s.Outages)
					}
				})
			})
		}
	}
}

func TestTheAuditAddsUnderATwentiethToALargeCrawl(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	inVirtualTime(t, func(t *testing.T) {
		const nodes = 20_000
		m := newModel(1, nodes, 2*time.Second, lists, lists, lists, dead, dead, dead, dead, refuses, refuses, silent, closes)
		config := m.config()
		config.Rate, config.Timeout = crawl.DefaultRate, 10*time.Second
		record, err := crawl.Run(t.Context(), config)
		m.expectTruth(t, record, false)
		audit := record.Run.Audit
		t.Logf("%d dials and %d controls; %+v", m.dials, m.probes, audit)
		if extra := m.dials + m.probes - nodes; err != nil || extra > nodes/20 || audit.Overturned > 0 || audit.WrongAtMost() > 0.01 || audit.Rechecked == 0 {
			t.Errorf("got %v", err)
		}
	})
}
