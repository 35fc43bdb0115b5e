package engine

import (
	"slices"
	"sync"
)

// listMemory shares memory between file lists, whose sizes are not known until
// they end. If all were stopped at one limit, each could be left waiting for the
// others. So the longer a list has been growing, the further it may pass the
// limit, and the eldest waits only for lists that are already read.
type listMemory struct {
	limit int64

	mu      sync.Mutex
	held    int64
	growing []*listShare // the eldest first
}

// listShare is one list's part of a listMemory.
type listShare struct {
	memory       *listMemory
	held, wanted int64
	granted      chan struct{} // while it waits; closed by grant
}

// join returns a share of nothing, which must be stopped and then released.
func (m *listMemory) join() *listShare {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &listShare{memory: m}
	m.growing = append(m.growing, s)
	return s
}

// grow asks for size bytes in all. It returns nil if the list has them, and
// otherwise a channel that is closed once it does.
func (s *listShare) grow(size int64) <-chan struct{} {
	m := s.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	s.wanted = size
	if m.grant(s, slices.Index(m.growing, s)) {
		return nil
	}
	s.granted = make(chan struct{})
	return s.granted
}

// stop notes that the list will grow no more.
func (s *listShare) stop() {
	m := s.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	rank := slices.Index(m.growing, s)
	m.growing = slices.Delete(m.growing, rank, rank+1)
	m.serve()
}

func (s *listShare) release() {
	m := s.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	m.held -= s.held
	m.serve()
}

func (m *listMemory) serve() {
	for rank, s := range m.growing {
		if s.granted != nil && m.grant(s, rank) {
			close(s.granted)
			s.granted = nil
		}
	}
}

// grant gives a list what it wants, if it may have it with rank lists ahead of it.
func (m *listMemory) grant(s *listShare, rank int) bool {
	counted := m.held - s.held
	if rank > 0 {
		counted += s.wanted
	}
	if counted > m.limit+m.limit/int64(rank+1) {
		return false
	}
	m.held += s.wanted - s.held
	s.held = s.wanted
	return true
}
