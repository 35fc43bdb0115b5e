package engine

import (
	"sync"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// waits measures for how long each shared budget kept any visit waiting.
type waits struct {
	mu sync.Mutex
	on map[node.Limit]wait
}

type wait struct {
	visits int
	since  time.Time // when visits last changed
	total  time.Duration
}

func (w wait) until(now time.Time) time.Duration {
	if w.visits == 0 {
		return w.total
	}
	return w.total + now.Sub(w.since)
}

// Waiting changes the count of visits that wait on a limit. Any goroutine may call it.
func (p *Pacer) Waiting(on node.Limit, change int) {
	p.waits.mu.Lock()
	defer p.waits.mu.Unlock()
	now, w := time.Now(), p.waits.on[on]
	p.waits.on[on] = wait{visits: w.visits + change, since: now, total: w.until(now)}
}

func (p *Pacer) backlog() node.Limit {
	if p.Backlog == nil {
		return ""
	}
	return p.Backlog()
}

// longest returns the budget that kept visits waiting for the longest.
func (w *waits) longest(now time.Time) (limit node.Limit, span time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for on, wait := range w.on {
		if total := wait.until(now); total > span {
			limit, span = on, total
		}
	}
	return limit, span
}
