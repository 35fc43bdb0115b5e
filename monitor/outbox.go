package monitor

import (
	"sync"
	"time"

	"github.com/netcrawl/netcrawl/monitor/roster"
)

// outbox carries changes from the loop, which must never block, to a goroutine that may.
type outbox struct {
	mu      sync.Mutex
	changes []roster.Change
	upTo    roster.Time
	busy    time.Time // since when a delivery has been under way; or zero
}

// put adds all that happened up to now.
func (o *outbox) put(changes []roster.Change, now roster.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.changes = append(o.changes, changes...)
	o.upTo = now
}

// backlog returns how long the present delivery has taken, and how many changes wait for the next.
func (o *outbox) backlog() (lag time.Duration, waiting int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.busy.IsZero() {
		lag = time.Since(o.busy)
	}
	return lag, len(o.changes)
}

// open calls deliver each period, until that fails or finish is called, which delivers the rest.
func (o *outbox) open(period time.Duration, deliver func([]roster.Change, roster.Time) error, failed func()) (finish func() error) {
	closing, result := make(chan struct{}), make(chan error, 1)
	go func() {
		var err error
		for tick, last := time.Tick(period), false; !last && err == nil; {
			select {
			case <-tick:
			case <-closing:
				last = true
			}
			err = o.empty(deliver)
		}
		if err != nil {
			failed()
		}
		result <- err
	}()
	return func() error {
		close(closing)
		return <-result
	}
}

func (o *outbox) empty(deliver func([]roster.Change, roster.Time) error) error {
	o.mu.Lock()
	changes, upTo := o.changes, o.upTo
	o.changes, o.busy = nil, time.Now()
	o.mu.Unlock()

	err := deliver(changes, upTo)

	o.mu.Lock()
	defer o.mu.Unlock()
	o.busy = time.Time{}
	return err
}
