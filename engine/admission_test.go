package engine

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// sharer is a node's list, which comes at its own rate over a link that all share.
type sharer struct {
	size, rate int // in bytes, and bytes a second
	link       *link
}

// link carries one packet at a time.
type link struct {
	rate int
	busy chan struct{}
}

func (s *sharer) Read(p []byte) (int, error) {
	n := min(len(p), s.size, 4<<10)
	if n == 0 {
		return copy(p, "."), nil
	}
	s.size -= n
	time.Sleep(time.Duration(n) * time.Second / time.Duration(s.rate))
	s.link.busy <- struct{}{}
	time.Sleep(time.Duration(n) * time.Second / time.Duration(s.link.rate))
	<-s.link.busy
	return copy(p, strings.Repeat("x", n)), nil
}

// fetch asks for all the lists at once. It returns how many were whole, the most that
// ran together, and when the last began.
func fetch(t *testing.T, p *Pacer, linkRate int, sharers []sharer) (whole, most int, lastStart time.Duration) {
	t.Helper()
	var mu sync.Mutex
	var all sync.WaitGroup
	var running atomic.Int64
	budgets, began, l := NewBudgets(t.Context(), p), time.Now(), &link{linkRate, make(chan struct{}, 1)}
	for _, s := range sharers {
		s.link = l
		v, start := streaming(p), make(chan struct{})
		if v.AskTurn(time.Now(), func() { close(start) }) {
			close(start)
		}
		all.Go(func() {
			<-start
			v.TookTurn(time.Now())
			together, at := int(running.Add(1)), time.Since(began)
			v.Decode(budgets, &s)
			running.Add(-1)
			mu.Lock()
			defer mu.Unlock()
			most, lastStart = max(most, together), max(lastStart, at)
			if v.setback == nil && s.size == 0 {
				whole++
			}
			v.recycle()
		})
	}
	all.Wait()
	return whole, most, lastStart
}

func sharersOf(count, size, rate int) (sharers []sharer) {
	for range count {
		sharers = append(sharers, sharer{size: size, rate: rate})
	}
	return sharers
}

func TestListsOnAThinLinkTakeTurnsAndAreAllWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, _ := streamingPacer()
		p.Timeout = 10 * time.Second
		whole, most, _ := fetch(t, p, 500_000, sharersOf(600, 100<<10, 1<<30))
		if limit, _ := p.waits.longest(time.Now()); whole != 600 || most > 150 || limit != node.LimitThroughput {
			t.Errorf("%d lists were whole, and %d ran at once; the limit is %q", whole, most, limit)
		}
	})
}

func TestSlowSharersOnAFastLinkHoldUpNobody(t *testing.T) {
	for _, rate := range []int{100, 4 << 10, 20 << 10} {
		synctest.Test(t, func(t *testing.T) {
			p, _ := streamingPacer()
			sharers := append(sharersOf(500, min(30*rate, 100<<10), rate), sharersOf(100, 50<<10, 1<<30)...)
			if whole, _, last := fetch(t, p, 1<<30, sharers); whole != len(sharers) || last > 10*time.Second {
				t.Errorf("at %d bytes a second: %d lists were whole, and the last began after %v", rate, whole, last)
			}
		})
	}
}

func TestListsGrowNoFasterThanTheirThroughput(t *testing.T) {
	for name, c := range map[string]struct {
		bytes []int // in each period
		limit int
	}{
		"each adds its share": {[]int{40_000, 80_000, 160_000, 320_000}, 16 * fewLists},
		"the link is filling": {[]int{40_000, 50_000, 62_500}, 100},
	} {
		synctest.Test(t, func(t *testing.T) {
			p, _ := streamingPacer()
			for range 1000 {
				p.admission.enter(&turn{start: func() {}})
			}
			time.Sleep(admissionPeriod / 2)
			for _, n := range c.bytes {
				p.admission.received(n)
				time.Sleep(admissionPeriod)
			}
			p.admission.mu.Lock()
			defer p.admission.mu.Unlock()
			if p.admission.limit != c.limit {
				t.Errorf("%s: %d lists may run, want %d", name, p.admission.limit, c.limit)
			}
		})
	}
}
