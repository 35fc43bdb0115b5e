package workqueue

import "time"

// rollCall is how long announcements must have been coming before every worker is taken to have made one.
const rollCall = 2 * heartbeat

// hearing is the present unbroken run of announcements. It begins anew after a
// time without the server, without workers, or in which this process did not run.
type hearing struct{ since, last time.Time }

func (h *hearing) note(now time.Time) {
	if now.Sub(h.last) > quietFor {
		h.since = now
	}
	h.last = now
}

// Workers returns the names of those at work on the stream, or none while some may not have been heard yet.
func (s *Stream) Workers() (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if h := s.hearing; time.Since(h.last) > quietFor || h.last.Sub(h.since) < rollCall {
		return nil
	}
	for _, w := range s.workers {
		names = append(names, w.Name)
	}
	return names
}
