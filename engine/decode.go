package engine

import (
	"io"
	"runtime"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// Gathered reports whether a streamed exchange has kept anything for [Visit.Decode].
func (v *Visit) Gathered() bool { return v.Exchange.Streamed && v.machine.(node.Decoder).Gathered() }

// Decode runs a streamed exchange to its end, taking turns at the budgets. It owns the
// whole visit until it returns, so r is where [Visit.Overdue] is called from meanwhile.
func (v *Visit) Decode(budgets *Budgets, r io.Reader) {
	known, canResume := *v.machine.Result(), v.canResume()
	s := &stream{visit: v, budgets: budgets, source: r}
	err := v.machine.(node.Decoder).Decode(s)
	s.leaveProcessor()
	if v.list != nil {
		v.list.stop()
	}
	if err != nil && canResume && v.setback == nil {
		v.setBack(&known, node.Classify(err, true))
	}
}

// stream implements node.Stream.
type stream struct {
	visit        *Visit
	budgets      *Budgets
	source       io.Reader
	hasProcessor bool
}

// Read may block, and so gives up the stream's turn on a processor.
func (s *stream) Read(p []byte) (int, error) {
	s.leaveProcessor()
	n, err := s.source.Read(p)
	s.visit.Heard(n)
	return n, err
}

func (s *stream) Spend(cost node.Cost) error {
	v := s.visit
	s.leaveProcessor()
	if err := s.holdMemory(cost.Memory); err != nil {
		return err
	}
	wait, err := s.budgets.Take(s.budgets.processors, node.LimitCPU)
	if err != nil {
		return err
	}
	s.hasProcessor = true
	runtime.Gosched()   // or streams could hand the processor round among themselves for ever
	if !cost.Wasteful { // those that are make the queue, and would stop each other's clocks
		v.Waited(wait)
	}
	if now := time.Now(); now.After(v.Deadline) {
		_, err = v.Overdue(now)
	}
	return err
}

func (s *stream) Starved() bool { return s.visit.waited > s.visit.patience }

func (s *stream) holdMemory(size int64) error {
	v := s.visit
	if size <= max(ownListMemory, v.memory) {
		return nil
	}
	if v.list == nil {
		v.list = s.budgets.lists.join()
	}
	v.memory = size
	wait, err := s.budgets.grow(v.list, size-ownListMemory)
	v.Waited(wait)
	return err
}

func (s *stream) leaveProcessor() {
	if s.hasProcessor {
		<-s.budgets.processors
		s.hasProcessor = false
	}
}
