package coordinator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// lab maps a web of names without their ".test", on a fake clock.
type lab struct {
	*testing.T
	path   string
	web    map[string][]string
	status map[string]webmap.Status // of those that fail

	mu   sync.Mutex
	jobs []webmap.Job // of the latest run
}

func inLab(t *testing.T, web map[string][]string, test func(*lab)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(&lab{T: t, path: filepath.Join(t.TempDir(), "web.db"), web: web, status: map[string]webmap.Status{}})
	})
}

func seeds(names ...string) (jobs []webmap.Job) {
	for _, name := range names {
		jobs = append(jobs, webmap.Job{Domain: name + ".test", Start: []string{"/"}})
	}
	return jobs
}

func (l *lab) index(ctx context.Context, job webmap.Job) (webmap.Summary, error) {
	l.mu.Lock()
	l.jobs = append(l.jobs, job)
	l.mu.Unlock()
	time.Sleep(time.Second)
	name := strings.TrimSuffix(job.Domain, ".test")
	if status, ok := l.status[name]; ok {
		return webmap.Summary{Domain: job.Domain, Status: status}, ctx.Err()
	}
	summary := webmap.Summary{Domain: job.Domain, Status: webmap.Indexed, Pages: 1}
	for _, to := range l.web[name] {
		summary.Links = append(summary.Links, webmap.Link{Domain: to + ".test", Count: 1, URLs: []string{"http://www." + to + ".test:81/" + name}})
	}
	return summary, ctx.Err()
}

func (l *lab) run(config Config) *store.Map { return l.runWith(config, InProcess(l.index, 1)) }

func (l *lab) runWith(config Config, runner Runner) *store.Map {
	l.Helper()
	l.jobs = nil
	db, err := store.Open(l.path, sqlitefile.Either)
	if err != nil {
		l.Fatal(err)
	}
	if err := errors.Join(Run(l.Context(), db, config, runner), db.Close()); err != nil {
		l.Fatal(err)
	}
	return l.stored()
}

func (l *lab) stored() *store.Map {
	l.Helper()
	m, err := store.Read(l.path)
	if err != nil {
		l.Fatal(err)
	}
	return m
}

func (l *lab) wantJobs(want string) {
	l.Helper()
	var got []string
	for _, job := range l.jobs {
		got = append(got, strings.TrimSuffix(job.Domain, ".test"))
	}
	if strings.Join(got, " ") != want {
		l.Errorf("read %v, want %q", got, want)
	}
}

func count(m *store.Map, status webmap.Status) int {
	return len(slices.DeleteFunc(slices.Clone(m.Domains), func(d store.Domain) bool { return d.Status != status }))
}

// tree returns a binary tree of n domains, rooted at d1.
func tree(n int) map[string][]string {
	web := map[string][]string{}
	for i := 2; i <= n; i++ {
		parent := fmt.Sprint("d", i/2)
		web[parent] = append(web[parent], fmt.Sprint("d", i))
	}
	return web
}

func TestDomainIsEnteredWhereItWasLinkedAndAtItsRootEvenInALaterRun(t *testing.T) {
	inLab(t, map[string][]string{"a": {"b", "c"}, "b": {"c"}}, func(l *lab) {
		if m := l.run(Config{Seeds: seeds("a"), MaxDomains: 2}); m.Ending != store.DomainLimit || count(m, store.Queued) != 1 {
			t.Errorf("the limit left %+v", m)
		}
		l.wantJobs("a b")
		if m := l.run(Config{MaxDomains: 1, Limits: webmap.Job{MaxPages: 7}}); m.Ending != store.Complete {
			t.Errorf("ended %s", m.Ending)
		}
		l.wantJobs("c")
		want := []string{"http://www.c.test:81/a", "http://c.test:81/", "http://www.c.test:81/b"}
		if job := l.jobs[0]; !slices.Equal(job.Start, want) || job.MaxPages != 7 {
			t.Errorf("got %+v", job)
		}
	})
}

func TestRootKeepsTheSchemeAndPortOfTheLink(t *testing.T) {
	for _, c := range []struct{ domain, url, want string }{
		{"a.test", "https://www.a.test/x?y", "https://a.test/"},
		{"a.test", "http://a.test:81/100%", "http://a.test:81/"},
		{"::1", "http://[::1]/x", "http://[::1]/"},
		{"::1", "http://[::1]:81/x", "http://[::1]:81/"},
	} {
		if got := root(webmap.Link{Domain: c.domain, URLs: []string{c.url}}); got != c.want {
			t.Errorf("the root of %s is %s, want %s", c.url, got, c.want)
		}
	}
}

func TestOnlyFailedSeedsAndNewlyAllowedDomainsAreRetried(t *testing.T) {
	inLab(t, map[string][]string{"a": {"c"}}, func(l *lab) {
		l.status["b"], l.status["c"] = webmap.DNSError, webmap.Excluded
		l.run(Config{Seeds: seeds("a", "b", "a")})
		l.wantJobs("a b c")
		l.run(Config{Seeds: seeds("a", "b")})
		l.wantJobs("b")
		l.run(Config{RetryExcluded: true})
		l.wantJobs("c")
	})
}

func TestProgressTellsFailuresFromSitesThatWereRead(t *testing.T) {
	inLab(t, map[string][]string{"a": {"b", "c"}}, func(l *lab) {
		l.status["b"] = webmap.DNSError
		var p Progress
		l.run(Config{Seeds: seeds("a"), Progress: &p})
		if p.Read.Load() != 2 || p.Failed.Load() != 1 {
			t.Errorf("%d read, %d failed", p.Read.Load(), p.Failed.Load())
		}
	})
}

func TestResultCountsOnceAndOnlyIfLeasedAndCredible(t *testing.T) {
	inLab(t, map[string][]string{"a": {"b"}}, func(l *lab) {
		m := l.runWith(Config{Seeds: seeds("a")}, func(ctx context.Context, source webmap.Source) error {
			job, _ := source.Lease(ctx)
			source.Complete(webmap.Summary{Domain: job.Domain, Status: "splendid"})
			job, _ = source.Lease(ctx)
			summary, _ := l.index(ctx, job)
			source.Complete(summary)
			source.Complete(summary)
			source.Return(job)
			source.Complete(webmap.Summary{Domain: "b.test", Status: webmap.Indexed})
			source.Complete(webmap.Summary{Domain: "unknown.test", Status: webmap.Indexed})
			return InProcess(l.index, 4)(ctx, source)
		})
		l.wantJobs("a b")
		if len(m.Scans) != 2 || len(m.Domains) != 2 || m.Links[0].Count != 1 {
			t.Errorf("got %+v", m)
		}
	})
}

// One worker takes all the jobs it can, refuses some, and dies of one.
func TestJobThatKillsWorkersIsAbandonedAndNoOther(t *testing.T) {
	for seed := range uint64(10) {
		inLab(t, tree(60), func(l *lab) {
			dice, deaths := rand.New(rand.NewPCG(seed, 0)), 0
			m := l.runWith(Config{Seeds: seeds("d1")}, func(ctx context.Context, source webmap.Source) error {
				for {
					held := map[string]webmap.Job{}
					for {
						briefly, cancel := context.WithTimeout(ctx, time.Millisecond)
						job, err := source.Lease(briefly)
						cancel()
						if errors.Is(err, io.EOF) {
							return nil
						} else if err != nil {
							break
						}
						if _, twice := held[job.Domain]; twice {
							t.Errorf("%s was leased twice at once", job.Domain)
						}
						if len(held) > 0 && dice.IntN(2) == 0 {
							source.Return(job)
						} else {
							held[job.Domain] = job
						}
					}
					_, dies := held["d40.test"]
					for _, job := range held {
						if dies {
							source.Return(job)
						} else {
							summary, _ := l.index(ctx, job)
							source.Complete(summary)
						}
					}
					if dies {
						deaths++
					}
				}
			})
			if count(m, webmap.Indexed) != 59 || count(m, store.Abandoned) != 1 || deaths > abandonAfter {
				t.Errorf("seed %d: %d deaths left %+v", seed, deaths, m.Domains)
			}
		})
	}
}

func TestStagesFollowTheRatioOfNewToKnownAcrossRuns(t *testing.T) {
	web := tree(400)
	for i := 100; i <= 400; i++ {
		name := fmt.Sprint("d", i)
		web[name] = append(web[name], "d1", "d2", "d3", "d4")
	}
	inLab(t, web, func(l *lab) {
		var stages []store.Stage
		l.run(Config{Seeds: seeds("d1"), MaxDomains: 110})
		l.run(Config{})
		m := l.run(Config{Rescan: new(time.Duration(0))})
		for _, scan := range m.Scans {
			stages = append(stages, scan.Stage)
		}
		// Known links are 4 a scan from the 100th on, and outnumber the window's 200 new ones at the 150th.
		turn := slices.Index(stages, store.Saturation) + 1
		if want := []store.Stage{store.Growth, store.Saturation, store.Rescanning}; !slices.Equal(slices.Compact(stages), want) || turn != 150 {
			t.Errorf("saturated at scan %d, in %v", turn, stages[:4])
		}
	})
}

func TestRescanReadsOldDomainsOnceOrWithRepeatAsTheyAge(t *testing.T) {
	inLab(t, map[string][]string{"a": {"b"}}, func(l *lab) {
		l.run(Config{Seeds: seeds("a")})
		time.Sleep(time.Hour)
		l.run(Config{Seeds: seeds("young")})
		l.web["b"] = []string{"c"}
		l.run(Config{Rescan: new(time.Minute)})
		l.wantJobs("a b c")
		m := l.run(Config{Rescan: new(time.Minute), Repeat: true, Time: 150 * time.Second})
		l.wantJobs("young a b c young a b c")
		if m.Ending != store.TimeLimit {
			t.Errorf("ended %s", m.Ending)
		}
	})
}

func TestResultIsInTheFileWithinASecond(t *testing.T) {
	inLab(t, tree(5), func(l *lab) {
		done := 0
		l.runWith(Config{Seeds: seeds("d1")}, InProcess(func(ctx context.Context, job webmap.Job) (webmap.Summary, error) {
			summary, err := l.index(ctx, job)
			if m := l.stored(); len(m.Scans) != done || m.Ending != store.Unfinished {
				t.Errorf("%d of %d results are stored, and the run is %s", len(m.Scans), done, m.Ending)
			}
			done++
			return summary, err
		}, 1))
	})
}

func TestFailureToSaveEndsTheRun(t *testing.T) {
	inLab(t, tree(100), func(l *lab) {
		db, err := store.Open(l.path, sqlitefile.New)
		if err != nil {
			t.Fatal(err)
		}
		time.AfterFunc(1100*time.Millisecond, func() { _ = db.Close() })
		if err := Run(l.Context(), db, Config{Seeds: seeds("d1")}, InProcess(l.index, 1)); err == nil {
			t.Error("the run succeeded")
		}
		l.wantJobs("d1 d2")
	})
}

func TestTheSameListCarriesOnPastItsFailures(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.status["a"] = webmap.DNSError
		config := Config{Listed: seeds("a", "b", "c"), MaxDomains: 2}
		l.run(config)
		l.wantJobs("a b")
		l.run(config)
		l.wantJobs("c")
	})
}

func TestDomainsStayQueuedIfNoneCanBeConnectedTo(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.status = map[string]webmap.Status{"a": webmap.ConnectError, "b": webmap.ConnectError, "c": webmap.ConnectError, "d": webmap.DNSError}
		db, err := store.Open(l.path, sqlitefile.Either)
		if err != nil {
			l.Fatal(err)
		}
		err = errors.Join(Run(l.Context(), db, Config{Listed: seeds("a", "b", "c", "d")}, InProcess(l.index, 2)), db.Close())
		if m := l.stored(); !strings.Contains(fmt.Sprint(err), "no site answered") || count(m, store.Queued) != 3 || m.Ending != store.Failed {
			t.Errorf("error %v, and %+v", err, m)
		}
		clear(l.status)
		l.run(Config{})
		l.wantJobs("a b c")
	})
}

func TestEarlyFailuresToConnectAreBelievedIfFewOrIfTheyRecur(t *testing.T) {
	for starts, want := range map[string]string{"x": "x", "x y a": "x y a", "x y z a": "x y z a x y z", "a x y z": "a x y z"} {
		inLab(t, nil, func(l *lab) {
			l.status = map[string]webmap.Status{"x": webmap.ConnectError, "y": webmap.ConnectError, "z": webmap.ConnectError}
			if m := l.run(Config{Listed: seeds(strings.Fields(starts)...)}); count(m, store.Queued) > 0 {
				t.Errorf("%s: %+v", starts, m)
			}
			l.wantJobs(want)
		})
	}
}

func TestARescanThatMeetsAWallKeepsTheLinks(t *testing.T) {
	inLab(t, map[string][]string{"a": {"b"}}, func(l *lab) {
		l.run(Config{Seeds: seeds("a")})
		wall := func(_ context.Context, job webmap.Job) (webmap.Summary, error) {
			return webmap.Summary{Domain: job.Domain, Status: webmap.Indexed, Pages: 1, Detail: "note: nofollow on 1 page"}, nil
		}
		if m := l.runWith(Config{Rescan: new(time.Duration)}, InProcess(wall, 1)); m.Domains[0].Detail == "" || m.Links[0].Count != 1 {
			t.Errorf("got %+v", m)
		}
	})
}
