package webmap

import (
	"context"
	"sync"
	"time"
)

const (
	// The pause between tries doubles from the first to the second.
	minPause = 100 * time.Millisecond
	maxPause = 2 * time.Second

	notifyEvery = time.Minute
)

// OutageError is a fault on the indexer's own side: of its proxy, its resolver,
// its network or its host. It says nothing of any site.
type OutageError struct {
	Err    error
	Remedy string
}

func (e *OutageError) Error() string { return e.Err.Error() + "; " + e.Remedy }
func (e *OutageError) Unwrap() error { return e.Err }

// stalls counts the jobs that wait for an outage to end.
type stalls struct {
	mu               sync.Mutex
	running, stalled int
	since            time.Time // of the outage; zero once any request has got out
	started          bool      // some request has
	notified         time.Time
}

func (s *stalls) add(running, stalled int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running += running
	s.stalled += stalled
}

func (s *stalls) alone() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running == 1
}

// moved notes a request that met no outage.
func (s *stalls) moved() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.since = time.Time{}
	s.started = true
}

// judge is called by a stalled job whose retry has failed. While another job
// moves there is hope: it may free a descriptor, or clear the way of suspicion.
func (s *stalls) judge(patience time.Duration) (giveUp, notify bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if s.since.IsZero() {
		s.since = now
	}
	if patience > 0 && s.stalled == s.running && (!s.started || now.Sub(s.since) >= patience) {
		return true, false
	}
	notify = now.Sub(s.notified) >= notifyEvery
	if notify {
		s.notified = now
	}
	return false, notify
}

// waitOut repeats a request that met an outage, until it gets out. Its error is
// an *OutageError or ctx's. The job's clock stands still meanwhile.
func (c *client) waitOut(ctx context.Context, last attempt, w want) (attempt, error) {
	x := c.indexer
	x.stalls.add(0, 1)
	defer x.stalls.add(0, -1)
	for pause := minPause; ; {
		c.closeConnections()
		x.relay.CloseIdleConnections()
		if err := sleep(ctx, pause); err != nil {
			return attempt{}, err
		}
		if last.reached == HTTPError { // the site may have seen it
			if err := sleep(ctx, time.Until(c.turn())); err != nil {
				return attempt{}, err
			}
		}
		c.deadline = c.deadline.Add(time.Since(last.began))
		next := c.exchange(ctx, last.url, w)
		outage := c.outage(ctx, next, last.began)
		if outage == nil || ctx.Err() != nil {
			return next, ctx.Err()
		}
		if giveUp, notify := x.stalls.judge(x.config.Patience); giveUp {
			return attempt{}, outage
		} else if notify && x.config.Notify != nil {
			x.config.Notify(outage)
		}
		last = next
		if !isShortage(outage) {
			pause = min(2*pause, maxPause)
		}
	}
}
