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

func listOf(size int) io.Reader { return strings.NewReader(strings.Repeat("x", size) + ".") }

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
		first.Decode(budgets, listOf(longList))
		time.AfterFunc(time.Hour, first.recycle)
		second.Decode(budgets, listOf(longList))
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
	first.Decode(budgets, listOf(longList))
	held := budgets.lists.held
	first.Finish(time.Now())

	streaming(p).Decode(budgets, listOf(longList))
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

func TestTimeGainedByWaitingLastsWhileTheNodeSends(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, _ := streamingPacer()
		v := streaming(p)
		patience := time.Until(v.Deadline)
		lull := patience / lullsInPatience
		expect := func(when string, left time.Duration) {
			if got := time.Until(v.Due()); got != left {
				t.Errorf("%s: %v is left, want %v", when, got, left)
			}
		}
		time.Sleep(time.Second)
		v.Waited(time.Second)
		expect("after a short wait", patience-time.Second)
		time.Sleep(time.Hour)
		v.Waited(time.Hour)
		expect("after a long wait", lull)
		time.Sleep(time.Second)
		v.Heard(1)
		expect("after a trickle", lull-time.Second)
		v.Heard(lullBytes)
		expect("after a real amount", lull)
		time.Sleep(patience - 2*time.Second)
		v.Heard(lullBytes)
		expect("near the end of its own time", time.Second)
	})
}
