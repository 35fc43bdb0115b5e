package reactor

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/loop"
)

// pipeBuffer is how far the reactor may run ahead of a decoder. One read of
// 32 KiB may come on top, so all pipes together hold under 48 MiB.
const pipeBuffer = 16 << 10

var errExpired = errors.New("the deadline that the reactor had has passed")

// pipe carries a socket's bytes to its decoder. The writing end never blocks.
type pipe struct {
	slot     loop.Slot
	visit    *engine.Visit // the decoder's
	decoders *decoders

	mu      sync.Mutex
	changed sync.Cond
	buffer  bytes.Buffer
	err     error
	full    bool // the reactor has paused the socket
	expired bool // so it has, until the decoder gives a later deadline
}

func newPipe(d *decoders) *pipe {
	s := &pipe{decoders: d}
	s.changed.L = &s.mu
	return s
}

// reset readies a pipe that no decoder is reading for another socket, which may have ended.
func (s *pipe) reset(slot loop.Slot, visit *engine.Visit, ended error) {
	s.slot, s.visit, s.err = slot, visit, ended
	s.full, s.expired = false, false
	s.buffer.Reset()
}

// feed adds p, and reports whether to pause until the decoder asks for more.
func (s *pipe) feed(p []byte) (full bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.buffer.Write(p)
	}
	s.full = s.err != nil || s.buffer.Len() >= pipeBuffer
	s.changed.Signal()
	return s.full
}

// end makes Read return err, after the bytes that it already has.
func (s *pipe) end(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = err
	}
	s.changed.Signal()
}

// expire has Read look at the visit's clock, after the bytes that it already has.
func (s *pipe) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expired = true
	s.changed.Signal()
}

// cancel makes Read fail at once.
func (s *pipe) cancel() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.buffer.Reset()
	s.err = context.Canceled
	s.changed.Signal()
}

// Read implements io.Reader for the decoder.
func (s *pipe) Read(p []byte) (int, error) {
	for {
		n, err := s.take(p)
		if !errors.Is(err, errExpired) {
			return n, err
		}
		due, err := s.visit.Overdue(time.Now())
		if err != nil {
			return 0, err
		}
		s.decoders.post(decoderNews{slot: s.slot, kind: wantsTime, due: due})
	}
}

func (s *pipe) take(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.buffer.Len() == 0 {
		if s.err != nil {
			return 0, s.err
		}
		if s.expired {
			s.expired = false
			return 0, errExpired
		}
		s.changed.Wait()
	}
	n, _ := s.buffer.Read(p)
	if s.full && s.buffer.Len() < pipeBuffer {
		s.full = false
		s.decoders.post(decoderNews{slot: s.slot, kind: wantsBytes})
	}
	return n, nil
}
