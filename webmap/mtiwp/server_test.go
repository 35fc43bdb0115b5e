package mtiwp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/webmap"
)

// finishMap runs a worker until the map is over.
func finishMap(t *testing.T, r *rig, config WorkerConfig) {
	t.Helper()
	if config.Dial == nil {
		config.Dial = r.dial
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	if err := Work(ctx, config); err != nil {
		t.Fatalf("Work: %v", err)
	}
	if err := r.wait(); err != nil {
		t.Fatalf("Serve: %v", err)
	}
}

func TestWorkersShareTheJobsWithinTheirLimits(t *testing.T) {
	for _, limit := range []int{1, 7, MaxJobs, 500} {
		synctest.Test(t, func(t *testing.T) {
			q := newQueue(t, someJobs(600)...)
			r := serve(t, q)
			other := background(t, func() error {
				return Work(t.Context(), WorkerConfig{Dial: r.dial, Index: indexIn(70 * time.Millisecond), Jobs: 3})
			})
			var running atomic.Int64
			var filled atomic.Bool
			finishMap(t, r, WorkerConfig{Jobs: limit, Index: func(ctx context.Context, job webmap.Job) (webmap.Summary, error) {
				defer running.Add(-1)
				switch n := int(running.Add(1)); {
				case n > limit:
					t.Errorf("%d jobs ran at once, over %d", n, limit)
				case n == min(limit, MaxJobs):
					filled.Store(true)
				}
				return indexIn(50*time.Millisecond)(ctx, job)
			}})
			if err := other(); err != nil || !filled.Load() {
				t.Errorf("limit %d: filled=%v, the other worker ended with %v", limit, filled.Load(), err)
			}
			if q.returned > 0 {
				t.Errorf("limit %d: %d refusals were charged to their jobs", limit, q.returned)
			}
		})
	}
}

func TestLargeListsCrossASlowLinkWithNoHeartbeatMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		jobs := someJobs(3)
		var links []webmap.Link
		for i := range 4000 {
			domain := fmt.Sprintf("link%d.test", i)
			links = append(links, webmap.Link{Domain: domain, Count: i, URLs: []string{"http://" + domain + "/é"}})
			jobs[0].Start = append(jobs[0].Start, "/a/path/to/"+domain)
		}
		q := newQueue(t, jobs...)
		r := serve(t, q)
		finishMap(t, r, WorkerConfig{Dial: r.dialSlow, Index: func(_ context.Context, job webmap.Job) (webmap.Summary, error) {
			if job.Domain == jobs[0].Domain && !reflect.DeepEqual(job, jobs[0]) {
				t.Errorf("the job came with %d starts", len(job.Start))
			}
			return webmap.Summary{Domain: job.Domain, Status: webmap.Indexed, Detail: "cut", Pages: 9, Links: links}, nil
		}})
		for domain, got := range q.results {
			if !reflect.DeepEqual(got, webmap.Summary{Domain: domain, Status: webmap.Indexed, Detail: "cut", Pages: 9, Links: links}) {
				t.Errorf("%s came with %d links", domain, len(got.Links))
			}
		}
		if len(r.events) != 2 || q.returned != 0 {
			t.Errorf("%d jobs returned; events: %v", q.returned, r.events)
		}
	})
}

func TestSlowSourceDoesNotStopTheHeartbeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(t, someJobs(300)...)
		q.slow = 3 * silence
		r := serve(t, q)
		finishMap(t, r, WorkerConfig{Index: indexIn(0)})
		if len(r.events) != 2 {
			t.Errorf("events: %v", r.events)
		}
	})
}

func TestWorkerThatGoesLosesItsJobs(t *testing.T) {
	for want, leave := range map[string]func(*peer, channel){
		"closed the connection": func(p *peer, _ channel) { p.Close() },
		"said Goodbye":          func(p *peer, _ channel) { p.send(initChannel, methodGoodbye, "") },
		"no Pong":               func(*peer, channel) {},
		"out of disk":           func(p *peer, _ channel) { p.send(initChannel, methodError, `{"message":"out of disk"}`) },
		"only 2 of a header": func(p *peer, c channel) {
			p.send(c, methodSummary, `{"domain":"d0.test","more":true}`)
			_, _ = p.Write([]byte{0, 1})
			p.Close()
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			q := newQueue(t, someJobs(1)...)
			r := serve(t, q)
			p := r.join(t)
			leave(p, p.accept())
			time.Sleep(2*heartbeat + linger)
			synctest.Wait()
			if e := r.events[1]; e.Jobs != 1 || !strings.Contains(e.String(), want) {
				t.Errorf("%v; want %q", e, want)
			}
			finishMap(t, r, WorkerConfig{Index: indexIn(0)})
		})
	}
}

func TestOverrunJobIsCancelledAndRunAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(t, someJobs(1)...)
		r := serve(t, q)
		began, times := time.Now(), make(chan time.Duration, 2)
		times <- time.Hour
		times <- 0
		finishMap(t, r, WorkerConfig{Index: func(ctx context.Context, job webmap.Job) (webmap.Summary, error) {
			return indexIn(<-times)(ctx, job)
		}})
		if took := time.Since(began); took != time.Minute+grace || q.returned != 1 || len(r.events) != 2 {
			t.Errorf("took %v with %d returned; events: %v", took, q.returned, r.events)
		}
	})
}

func TestWorkerThatIgnoresCancelIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := serve(t, newQueue(t, someJobs(1)...)).join(t)
		p.accept()
		p.expect(methodCancel)
		p.expectError(initChannel, codeTimeout)
	})
}

func TestFullWorkerIsOfferedNothingUntilAJobEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := serve(t, newQueue(t, someJobs(5)...)).join(t)
		c := p.accept()
		p.send(p.expect(methodIndex).channel, methodError, `{"code":"full"}`)
		for range 10 {
			p.expect(methodPing)
			p.send(heartbeatChannel, methodPong, "")
		}
		p.send(c, methodSummary, `{"domain":"d0.test"}`)
		p.expect(methodACK)
		p.send(c, methodChannelEnd, "")
		p.expect(methodIndex)
	})
}

func TestUnfinishedSummaryIsNotAResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := serve(t, newQueue(t, someJobs(1)...)).join(t)
		c := p.accept()
		p.send(c, methodSummary, `{"domain":"d0.test","more":true}`)
		p.expect(methodACK)
		p.send(c, methodChannelEnd, "")
		p.expect(methodIndex)
	})
}

func TestWorkersMistakeEarnsAnError(t *testing.T) {
	for _, tc := range []struct {
		want code
		act  func(*peer, channel)
	}{
		{codeBadVersion, func(p *peer, _ channel) { _, _ = io.WriteString(p, "GET / HTTP/1.1\r\nHost: a\r\n\r\n") }},
		{codeBadMethod, func(p *peer, c channel) { p.send(c, 11, "") }},
		{codeBadDirection, func(p *peer, _ channel) { p.send(heartbeatChannel, methodPing, "") }},
		{codeBadChannel, func(p *peer, _ channel) { p.send(0x100, methodACK, "") }},
		{codeBadChannel, func(p *peer, _ channel) { p.send(firstWorkerChannel, methodACK, "") }},
		{codeBadSender, func(p *peer, _ channel) { p.self[5]++; p.send(heartbeatChannel, methodPong, "") }},
		{codeBadPayload, func(p *peer, _ channel) { p.send(heartbeatChannel, methodPong, "x") }},
		{codeBadPayload, func(p *peer, c channel) { p.send(c, methodSummary, "[") }},
		{codeBadPayload, func(p *peer, c channel) { p.send(c, methodSummary, `{"domain":"`+strings.Repeat("<", 60_000)+`"}`) }},
		{codeUnexpected, func(p *peer, _ channel) { p.send(initChannel, methodHello, "") }},
		{codeUnexpected, func(p *peer, c channel) { p.send(c, methodACK, "") }},
		{codeTooLarge, func(p *peer, c channel) {
			part := fmt.Sprintf("%-*s", maxPayload, `{"domain":"d0.test","more":true}`)
			for range maxSummarySize / maxPayload {
				p.send(c, methodSummary, part)
				p.expect(methodACK)
			}
			p.send(c, methodSummary, part)
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := serve(t, newQueue(t, someJobs(1)...)).join(t)
			tc.act(p, p.accept())
			p.expectError(initChannel, tc.want)
		})
	}
}

func TestBadOpeningEarnsAnError(t *testing.T) {
	for want, act := range map[code]func(*peer){
		codeTimeout:    func(*peer) {},
		codeTruncated:  func(p *peer) { _, _ = p.Write([]byte{0, 1, 0}) },
		codeUnexpected: func(p *peer) { p.send(heartbeatChannel, methodPong, "") },
		codeBadSender:  func(p *peer) { p.self[0] = 1; p.send(initChannel, methodHello, "") },
	} {
		synctest.Test(t, func(t *testing.T) {
			p := serve(t, newQueue(t, someJobs(1)...)).connect(t)
			act(p)
			p.expectError(initChannel, want)
		})
	}
}

func TestStalledTLSHandshakeEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener, q := newPipes(), newQueue(t, someJobs(1)...)
		background(t, func() error {
			return Serve(t.Context(), tls.NewListener(listener, &tls.Config{}), q, ServerConfig{})
		})
		c, _ := listener.dial(t.Context())
		began := time.Now()
		if _, err := io.Copy(io.Discard, c); err != nil || time.Since(began) > silence+linger {
			t.Errorf("closed after %v: %v", time.Since(began), err)
		}
	})
}

func TestGoodbyeSaysWhetherTheMapIsOver(t *testing.T) {
	for cause, want := range map[error]string{io.EOF: `{"finished":true}`, context.Canceled: ""} {
		synctest.Test(t, func(t *testing.T) {
			r := serve(t, newQueue(t, someJobs(1)...))
			p := r.join(t)
			p.accept()
			r.stop(cause)
			if got := p.expect(methodGoodbye).payload; string(got) != want {
				t.Errorf("%v: Goodbye says %q", cause, got)
			}
			if err := r.wait(); (err == nil) != errors.Is(cause, io.EOF) {
				t.Errorf("%v: Serve returned %v", cause, err)
			}
		})
	}
}

func FuzzServerSettlesEveryLease(f *testing.F) {
	f.Add([]byte{byte(methodACK), byte(methodSummary), byte(methodChannelEnd)}, `{"domain":"d0.test"}`)
	f.Add([]byte{byte(methodError), byte(methodChannelEnd), byte(methodSummary)}, `null`)
	f.Fuzz(func(t *testing.T, methods []byte, payload string) {
		synctest.Test(t, func(t *testing.T) {
			r := serve(t, newQueue(t, someJobs(2)...))
			p := r.join(t)
			c := p.expect(methodIndex).channel
			for _, m := range methods {
				rule, _ := method(m).rule()
				p.send(c, method(m), payload[:min(len(payload), rule.longest)])
			}
			finishMap(t, r, WorkerConfig{Index: indexIn(time.Second)})
		})
	})
}

func TestAWorkerHasAllTheDenialsBeforeItsFirstJobAndNoScreenedOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := ServerConfig{Screen: func(_ context.Context, domain, _ string) bool { return domain != "d1.test" }}
		for ip := netip.MustParseAddr("10.100.100.0"); len(config.Deny) < maxJobSize/16; ip = ip.Next() {
			config.Deny = append(config.Deny, frontier.Range{Prefix: netip.PrefixFrom(ip, 32)})
		}
		q := newQueue(t, someJobs(5)...)
		var obeyed []frontier.Range
		finishMap(t, serveWith(t, q, config), WorkerConfig{
			Obey: func(denied []frontier.Range) { obeyed = append(obeyed, denied...) },
			Index: func(ctx context.Context, job webmap.Job) (webmap.Summary, error) {
				if job.Domain == "d1.test" || len(job.Start) != 1 || !reflect.DeepEqual(obeyed, config.Deny) {
					t.Errorf("%+v began with %d denials", job, len(obeyed))
				}
				return indexIn(time.Second)(ctx, job)
			},
		})
		if got := q.results["d1.test"].Status; got != webmap.Excluded || q.returned > 0 {
			t.Errorf("the screened job is %q, and %d were returned", got, q.returned)
		}
	})
}
