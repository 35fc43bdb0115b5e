package engine

import (
	"io"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/netcrawl/netcrawl/engine/enginetest"
	"github.com/netcrawl/netcrawl/node"
)

const longList = 500 << 10

// streaming returns a visit that is taken up at a streamed exchange.
func streaming(p *Pacer) *Visit {
	v := p.Begin(Job{Addr: someNode(), Known: &node.Result{Addr: someNode(), Checkpoint: "1"}}, time.Now())
	v.Advance(time.Now())
	return &v
}

func longReader() io.Reader { return strings.NewReader(strings.Repeat("x", longList) + ".") }

func streamingPacer() (*Pacer, *list) {
	queue := newList()
	return newPacer(queue, enginetest.Script{{}, {Streamed: true, Checkpoint: "1"}}), queue
}

func TestListWaitsForMemoryWithItsClockStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, queue := streamingPacer()
		budgets := NewBudgets(t.Context(), p)
		budgets.lists.limit = 100 << 10
		first, second := streaming(p), streaming(p)
		first.Decode(budgets, longReader())
		time.AfterFunc(time.Hour, first.recycle)
		second.Decode(budgets, longReader())
		heard, excused := second.machine.Result().Agent, second.excused
		second.Finish(time.Now())
		if len(heard) != longList+1 || excused != time.Hour || budgets.lists.held != 0 {
			t.Errorf("%d bytes after %v; %d bytes are still held", len(heard), excused, budgets.lists.held)
		}
		if got := queue.results[someNode()].ListMemory; got < longList-ownListMemory {
			t.Errorf("the result is said to take %d bytes", got)
		}
	})
}

func TestListThatIsReadAgainIsCountedAgain(t *testing.T) {
	p, _ := streamingPacer()
	budgets := NewBudgets(t.Context(), p)
	first := streaming(p)
	first.Decode(budgets, longReader())
	held := budgets.lists.held
	first.Finish(time.Now())

	streaming(p).Decode(budgets, longReader())
	if held == 0 || budgets.lists.held != held {
		t.Errorf("the list held %d bytes at first, and %d when read again", held, budgets.lists.held)
	}
}

func TestAStreamThatBreaksCanBeTakenUpAtItsStart(t *testing.T) {
	p, _ := streamingPacer()
	v := streaming(p)
	v.Decode(NewBudgets(t.Context(), p), io.MultiReader(strings.NewReader("half"), iotest.ErrReader(syscall.ECONNRESET)))
	if s := v.setback; s == nil || s.Outcome != node.Reset || s.known.Checkpoint != "1" || s.known.Agent != "" {
		t.Errorf("the setback is %+v", s)
	}
}

func TestAWaitWithTheConnectionOpenRegainsOnlyAMoment(t *testing.T) {
	for wait, want := range map[time.Duration]time.Duration{time.Second: timeout - time.Second, time.Hour: timeout / 8} {
		synctest.Test(t, func(t *testing.T) {
			p, _ := streamingPacer()
			v := streaming(p)
			time.Sleep(wait)
			if v.Waited(wait); time.Until(v.Deadline) != want {
				t.Errorf("after %v: %v is left, want %v", wait, time.Until(v.Deadline), want)
			}
		})
	}
}

func TestOnlyRealProgressProlongsAList(t *testing.T) {
	const pause = timeout / 10
	for name, c := range map[string]struct {
		checkpoint node.Checkpoint
		step       node.Cost // after each pause
		lasts      time.Duration
	}{
		"progress":      {"1", node.Cost{Memory: progressStep / 8}, maxTimeouts * timeout},
		"a trickle":     {"1", node.Cost{Memory: progressStep / 16}, timeout},
		"waste":         {"1", node.Cost{Memory: progressStep, Wasteful: true}, timeout},
		"no checkpoint": {"", node.Cost{Memory: progressStep}, timeout},
	} {
		synctest.Test(t, func(t *testing.T) {
			const kept = 2 * pause // for the next exchange
			p := newPacer(newList(), enginetest.Script{{Streamed: true, Checkpoint: c.checkpoint, Patience: timeout - kept}})
			v := p.Begin(Job{Addr: someNode()}, time.Now())
			v.Advance(time.Now())
			s := &stream{visit: &v, budgets: NewBudgets(t.Context(), p)}
			for cost := c.step; time.Now().Before(v.Deadline); cost.Memory += c.step.Memory {
				time.Sleep(pause)
				if err := s.Spend(cost); err != nil {
					t.Fatal(err)
				}
			}
			took := time.Since(v.began)
			if took != c.lasts-kept || v.timeout-took != kept {
				t.Errorf("%s: it took %v of %v", name, took, v.timeout)
			}
		})
	}
}
