package crawl_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

func everyFate() []fate {
	return []fate{lists, lists, conceals, dead, dead, refuses, unroutable, silent, closes, babbles}
}

func (f fate) outcome() string {
	return [...]string{
		"crawled", "crawled", "connect_timeout", "connect_error refused", "connect_error host_unreachable",
		"protocol_error timeout", "protocol_error closed", "protocol_error not_gnutella",
	}[f]
}

// expectTruth lets nodes be untried only if partly is set.
func (m *model) expectTruth(t *testing.T, record *report.Crawl, partly bool) {
	t.Helper()
	got, wrong := decode(t, record), 0
	missed := 0 // on a path that drops dials throughout, the crawl is held to its stated bound
	for _, n := range got.Nodes {
		i := number(n.Addr)
		f := m.servents[i].fate
		have := n.outcome()
		want := f.outcome()
		if m.busy(i) && f <= conceals {
			want = "protocol_error busy"
		}
		if got.Summary.Files != nil && f <= conceals {
			have += fmt.Sprint(" ", n.Files.Status, n.Files.Count, n.Files.PongCount != nil)
			want += map[fate]string{lists: " listed3 false", conceals: " refused0 true"}[f]
		}
		if f <= conceals && n.Status != "untried" && (n.Agent != fmt.Sprint("node/", i) || (i*fanOut+1 < len(m.servents)) != (len(n.Peers) > 0)) {
			have += ", without its agent or peers"
		}
		if have != want && n.Status == "connect_timeout" && m.dropped > 0 {
			missed++
			continue
		}
		if have != want && (!partly || n.Status != "untried") {
			wrong++
			if wrong <= 3 {
				t.Errorf("%v is %q, want %q", n.Addr, have, want)
			}
		}
	}
	if bound := record.Run.Audit.Doubtful; float64(missed) > bound {
		t.Errorf("%d timeouts are wrong, and the crawl owns up to %.1f", missed, bound)
	}
	if wrong > 0 || !partly && len(got.Nodes) != len(m.servents) {
		t.Errorf("found %d of %d nodes, and %d are wrong; %q", len(got.Nodes), len(m.servents), wrong, got.Summary.Notes)
	}
}

// expectNoneAskedTwice allows a few controls, each a second handshake and no more.
func (m *model) expectNoneAskedTwice(t *testing.T) {
	t.Helper()
	controls := 0
	for i, s := range m.servents {
		if s.fate > conceals {
			continue
		}
		controls += m.handshakesOf[i] / 2
		if m.handshakesOf[i] > 3 || m.browsesOf[i] > 1 || controls > 15+m.dropped/1000 {
			t.Fatalf("%v had %d handshakes and %d browses, after %d controls", m.addr(i), m.handshakesOf[i], m.browsesOf[i], controls)
		}
	}
}

func (m *model) crawl(t *testing.T, config crawl.Config) *report.Summary {
	t.Helper()
	record, err := crawl.Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	m.expectTruth(t, record, false)
	return record.Summary()
}

func seconds(from, to time.Duration) period { return period{from * time.Second, to * time.Second} }

func TestAnyOutagesAndStallsLeaveTheTruth(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			inVirtualTime(t, func(t *testing.T) {
				dice := rand.New(rand.NewPCG(seed, 1))
				between := func(least, most float64) time.Duration {
					return time.Duration((least + dice.Float64()*(most-least)) * float64(time.Second))
				}
				m := newModel(seed, 400, time.Second, everyFate()...)
				m.someBusy = true
				at := between(0.1, 3)
				for range 1 + dice.IntN(3) {
					trouble := period{at, at + between(3, 25)}
					if kind := dice.IntN(3); kind == 2 {
						m.stalls = append(m.stalls, trouble)
					} else {
						m.breaks = append(m.breaks, pathBreak{period: trouble, err: []error{nil, syscall.ENETUNREACH}[kind]})
					}
					at = trouble.to + between(1, 8)
				}
				config := m.config()
				config.Report.Full, config.Timeout = seed%2 == 1, between(4, 12)
				t.Logf("breaks %v, stalls %v, timeout %v", m.breaks, m.stalls, config.Timeout)
				if s := m.crawl(t, config); len(s.Outages) == 0 {
					t.Errorf("no outage is listed for %v and %v", m.breaks, m.stalls)
				}
				m.expectNoneAskedTwice(t)
			})
		})
	}
}

// Replies that were on their way still arrive as a break begins, and the visits that they move on fail at once.
func TestAnErrorAtAnyStepOfAFullVisitLeavesTheTruth(t *testing.T) {
	errs := []error{syscall.ENETUNREACH, syscall.EHOSTUNREACH, syscall.EPERM}
	for _, length := range []time.Duration{300 * time.Millisecond, 5 * time.Second} {
		for seed := range 12 {
			t.Run(fmt.Sprint(length, "/", seed), func(t *testing.T) {
				inVirtualTime(t, func(t *testing.T) {
					m := newModel(uint64(seed), 300, 100*time.Millisecond, conceals)
					from := time.Second + time.Duration(seed)*time.Millisecond
					m.breaks = []pathBreak{{period: period{from, from + length}, err: errs[seed%len(errs)]}}
					config := m.config()
					config.Report.Full = true
					m.crawl(t, config)
					m.expectNoneAskedTwice(t)
				})
			})
		}
	}
}

func TestOutagePausesDiallingAndIsLoggedAndListed(t *testing.T) {
	for _, err := range []error{nil, syscall.ENETUNREACH, syscall.EHOSTUNREACH, syscall.EPERM} {
		inVirtualTime(t, func(t *testing.T) {
			var log bytes.Buffer
			m := newModel(1, 3000, 100*time.Millisecond, lists)
			m.breaks = []pathBreak{{period: seconds(2, 12), err: err}}
			config := m.config()
			config.Log = zerolog.New(&log).Level(zerolog.WarnLevel)
			s := m.crawl(t, config)
			if len(s.Outages) != 1 || math.Abs(s.Outages[0].Seconds-10) > 0.5 || s.Outages[0].Start.Sub(m.start).Round(time.Second) != 2*time.Second {
				t.Errorf("%v: the outages are %+v", err, s.Outages)
			}
			if lines := strings.Split(log.String(), "\n"); len(lines) != 3 || !strings.Contains(lines[0], "dialling pauses") || !strings.Contains(lines[1], "back after 10") {
				t.Errorf("%v: the log is %s", err, &log)
			}
			if m.dialsDuringBreaks > 2*config.Rate || s.Seconds > 27 {
				t.Errorf("%v: %d dials fell in the outage, and the crawl took %v s", err, m.dialsDuringBreaks, s.Seconds)
			}
		})
	}
}

func TestBlinkTooShortToNoticeBlamesNoNode(t *testing.T) {
	inVirtualTime(t, func(t *testing.T) {
		m := newModel(1, 1000, 100*time.Millisecond, lists)
		m.breaks = []pathBreak{{period: period{time.Second, 1200 * time.Millisecond}, err: syscall.ENETUNREACH}}
		m.crawl(t, m.config())
	})
}

func TestOnASoundPathTheAuditFindsNothingAndAddsLittle(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	for _, nodes := range []int{2, 20, 3000} { // with one witness, and with many
		for f := range babbles + 1 {
			inVirtualTime(t, func(t *testing.T) {
				m := newModel(1, nodes, time.Millisecond, f)
				config := m.config()
				config.Rate = crawl.NoLimit
				s := m.crawl(t, config)
				unaudited := map[bool]float64{false: 0.5, true: config.Timeout.Seconds() + 0.5}[f == dead || f == silent]
				if len(s.Outages) > 0 || s.Seconds > unaudited+4.5 {
					t.Errorf("%d of fate %d: %v s, outages %v, notes %q", nodes, f, s.Seconds, s.Outages, s.Notes)
				}
				if extra := m.probes + m.dials - nodes; f <= conceals && extra > 0 || extra > 400 {
					t.Errorf("%d of fate %d: %d probes and %d dials", nodes, f, m.probes, m.dials)
				}
			})
		}
	}
}

func TestDeadBootstrapFailsAtOnce(t *testing.T) {
	for f, want := range map[fate]time.Duration{dead: 5 * time.Second, refuses: 0, unroutable: 0} {
		inVirtualTime(t, func(t *testing.T) {
			m := newModel(1, 1, time.Second, f)
			if _, err := crawl.Run(t.Context(), m.config()); !errors.Is(err, crawl.ErrNoneCrawled) || time.Since(m.start) > want+200*time.Millisecond {
				t.Errorf("got %v after %v", err, time.Since(m.start))
			}
		})
	}
}

func TestDiallingSlowsUntilARoutersLossesStop(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	for name, limit := range map[string]func(*model){
		"rate":        func(m *model) { m.rateCap = 100 },
		"connections": func(m *model) { m.connectionCap = 100 },
	} {
		for seed := range uint64(4) {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				inVirtualTime(t, func(t *testing.T) {
					m := newModel(seed, 3000, time.Second, [][]fate{{lists}, everyFate()}[seed%2]...)
					limit(m)
					config := m.config()
					config.Rate, config.Report.Full = 1000, seed >= 2
					s := m.crawl(t, config)
					t.Logf("%.0f s, %d dials, %d SYNs dropped", s.Seconds, m.dials, m.dropped)
					if !slices.ContainsFunc(s.Notes, func(note string) bool { return strings.Contains(note, "Dialling slowed") }) {
						t.Errorf("the notes are %q", s.Notes)
					}
					m.expectNoneAskedTwice(t)
				})
			})
		}
	}
}

func TestOrdinaryLossOnALongPathIsNoOutage(t *testing.T) {
	for seed := range uint64(24) {
		inVirtualTime(t, func(t *testing.T) {
			m := newModel(seed, 10, time.Second, everyFate()...)
			m.loss, m.roundTrip = 0.02, 700*time.Millisecond+time.Duration(seed)*13*time.Millisecond
			config := m.config()
			config.Timeout = crawl.DefaultTimeout
			if s := m.crawl(t, config); len(s.Outages) > 0 {
				t.Errorf("seed %d: %+v", seed, s.Outages)
			}
		})
	}
}

func TestBrokenIPv6HoldsUpNoIPv4Node(t *testing.T) {
	inVirtualTime(t, func(t *testing.T) {
		m := newModel(1, 3000, 100*time.Millisecond, lists)
		for i := 200; i < len(m.servents); i += 3 {
			m.servents[i].six = true
		}
		m.breaks = []pathBreak{{period: seconds(3, 9999), onlySix: true}}
		record, err := crawl.Run(t.Context(), m.config())
		m.expectTruth(t, record, true)
		for _, n := range decode(t, record).Nodes {
			if n.Addr.Addr().Is4() && n.Status != "crawled" || !errors.Is(err, crawl.ErrOutage) {
				t.Fatalf("%v is %s, and the error is %v", n.Addr, n.outcome(), err)
			}
		}
	})
}

func TestWitnessesThatLeaveHoldUpNoLiveNode(t *testing.T) {
	inVirtualTime(t, func(t *testing.T) {
		m := newModel(1, 300, 100*time.Millisecond, lists)
		for i := 100; i < 110; i++ {
			m.servents[i].fate = dead
		}
		m.witnessesLeave = true
		config := m.config()
		config.Sockets = 5
		record, _ := crawl.Run(t.Context(), config)
		m.expectTruth(t, record, true)
		decode(t, record).expect(t, "crawled", 290)
	})
}

func (m *model) runStored(t *testing.T, path string, config crawl.Config, resume, retry bool) (*report.Crawl, error) {
	t.Helper()
	db, err := store.Open(path, resume)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	db.Retry, config.Store = retry, db
	return crawl.Run(t.Context(), config)
}

func TestLastingOutageLeavesNodesUntriedAndResumeFinishes(t *testing.T) {
	for name, limit := range map[string]func(*crawl.Config){
		"Config.Patience": func(c *crawl.Config) { c.Patience = 20 * time.Second },
		"at the end":      func(c *crawl.Config) { c.Time = 20 * time.Second },
	} {
		inVirtualTime(t, func(t *testing.T) {
			m, path := newModel(1, 1000, time.Second, everyFate()...), filepath.Join(t.TempDir(), "crawl.db")
			m.someBusy, m.forgiving = true, true
			m.breaks = []pathBreak{{period: seconds(4, 100), err: syscall.ENETUNREACH}}
			config := m.config()
			config.Report.Full = true
			limited := config
			limit(&limited)
			for run := range 2 { // the second begins in the outage
				record, err := m.runStored(t, path, limited, run > 0, false)
				if s := record.Summary(); !errors.Is(err, crawl.ErrOutage) || !strings.Contains(err.Error(), name) || s.Limit != node.LimitOutage {
					t.Errorf("got %v, with the limit %q", err, s.Limit)
				}
				m.expectTruth(t, record, true)
				expectSameReports(t, record, path, config.Report)
			}
			greeted := slices.Clone(m.handshakesOf)
			stored, _ := store.Read(path, config.Report)

			record, err := m.runStored(t, path, config, true, false)
			if m.expectTruth(t, record, false); err != nil || len(record.Run.Outages) != 3 {
				t.Errorf("got %v, and the outages %v", err, record.Run.Outages)
			}
			for _, n := range decode(t, stored).Nodes {
				if i := number(n.Addr); n.Transport != "" && m.handshakesOf[i] != greeted[i] {
					t.Fatalf("%v was greeted again", n.Addr)
				}
			}
		})
	}
}

func TestRetryDialsAgainOnlyThoseThatGaveNoValidReply(t *testing.T) {
	inVirtualTime(t, func(t *testing.T) {
		m, path := newModel(1, 300, time.Second, everyFate()...), filepath.Join(t.TempDir(), "crawl.db")
		config := m.config()
		_, err := m.runStored(t, path, config, false, false)
		dials := m.dials
		if _, again := m.runStored(t, path, config, true, false); err != nil || again != nil || m.dials != dials {
			t.Fatalf("got %v and %v, and a plain resume made %d dials", err, again, m.dials-dials)
		}
		for i, s := range m.servents {
			if s.fate > conceals {
				m.servents[i].fate, m.handshakesOf[i] = lists, 0
			}
		}
		record, _ := m.runStored(t, path, config, true, true)
		m.expectTruth(t, record, false)
		if slices.Max(m.handshakesOf) != 1 || record.Run.Audit != (node.Audit{}) {
			t.Error("a node that had answered was asked again, or the old audit stands")
		}
	})
}

// slowSeeding takes as long over the first node as a crawl does over millions of them.
type slowSeeding struct{ crawl.OnResult }

func (slowSeeding) OnlyCounts() {}

func (slowSeeding) Observe(u *report.Update) error {
	if len(u.Heard) > 0 && u.Heard[0].ID == 0 {
		time.Sleep(3 * time.Second)
	}
	return nil
}

func TestLongStartIsNoStall(t *testing.T) {
	inVirtualTime(t, func(t *testing.T) {
		m := newModel(1, 10, time.Second, lists)
		config := m.config()
		config.Observers = []crawl.Observer{slowSeeding{}}
		if outages := m.crawl(t, config).Outages; len(outages) > 0 {
			t.Errorf("got %+v", outages)
		}
	})
}
