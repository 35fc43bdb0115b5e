package coordinator

import (
	"time"

	"github.com/netcrawl/netcrawl/webmap/store"
)

// A job comes back if it kills its worker, but also if a neighbour does. So a
// suspect runs alone before it is blamed.
const (
	suspectAfter = 3
	abandonAfter = suspectAfter + 2
)

// domain is in at most one queue.
type domain struct {
	name    string
	start   []string
	scanned time.Time // zero if never
	rescan  bool      // its next scan is due to its age
	leased  bool
	returns uint8 // since its last result
}

type queue []*domain

func (q *queue) push(d *domain) { *q = append(*q, d) }

func (q *queue) pop() *domain {
	d := (*q)[0]
	*q = (*q)[1:]
	return d
}

// schedule says which domain is next. It has no lock and no clock.
type schedule struct {
	maxDomains int           // 0 for no limit
	age        time.Duration // at which an aging domain is due

	ready, suspects queue
	aging           queue // oldest first
	offered, leased int
}

// offer queues a domain, unless it is beyond the limit.
func (s *schedule) offer(d *domain) {
	s.offered++
	if !s.overflowed() {
		s.ready.push(d)
	}
}

func (s *schedule) overflowed() bool { return s.maxDomains > 0 && s.offered > s.maxDomains }

// take leases the next domain, or returns nil if it must be waited for. A
// suspect stays at the head of its queue while it runs, which holds the rest back.
func (s *schedule) take(now time.Time) (d *domain) {
	switch {
	case len(s.ready) > 0:
		d = s.ready.pop()
	case len(s.suspects) > 0 && s.leased == 0:
		d = s.suspects[0]
	case len(s.suspects) == 0 && len(s.aging) > 0 && !now.Before(s.due()):
		d = s.aging.pop()
		d.rescan = true
	default:
		return nil
	}
	d.leased = true
	s.leased++
	return d
}

// due returns when the oldest aging domain comes of age.
func (s *schedule) due() time.Time { return s.aging[0].scanned.Add(s.age) }

// release ends a lease.
func (s *schedule) release(d *domain) {
	d.leased = false
	s.leased--
	if d.returns >= suspectAfter {
		s.suspects.pop()
	}
}

// retry queues a released domain again, unless it has come back too often.
func (s *schedule) retry(d *domain) bool {
	d.returns++
	switch {
	case d.returns >= abandonAfter:
		return false
	case d.returns >= suspectAfter:
		s.suspects.push(d)
	default:
		s.ready.push(d)
	}
	return true
}

// busy reports whether any domain is being read or waits to be, rescans aside.
func (s *schedule) busy() bool { return s.leased+len(s.ready)+len(s.suspects) > 0 }

// ending returns Unfinished, or why take will never return a domain again.
func (s *schedule) ending() store.Ending {
	switch {
	case s.busy() || len(s.aging) > 0:
		return store.Unfinished
	case s.overflowed():
		return store.DomainLimit
	}
	return store.Complete
}
