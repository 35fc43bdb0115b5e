package engine

import (
	"io"
	"math"
	"runtime"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// A list that is still arriving is not late: each time that it has yielded another
// progressStep, it has a whole timeout from then. Its visit takes maxTimeouts at most.
const (
	progressStep = 16 << 10
	maxTimeouts  = 20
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
	if err != nil && canResume && v.setback == nil && v.overtimeLeft() > 0 { // one that outlasts the cap would do so again
		v.setBack(&known, node.Classify(err, true))
	}
}

// stream implements node.Stream.
type stream struct {
	visit        *Visit
	budgets      *Budgets
	source       io.Reader
	hasProcessor bool
	yielded      int64 // at its last step of progress
}

// Read may block, and so gives up the stream's turn on a processor.
func (s *stream) Read(p []byte) (int, error) {
	s.leaveProcessor()
	n, err := s.source.Read(p)
	s.visit.pacer.admission.received(n)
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
		s.excuse(wait)
	}
	if v.isList() && !cost.Wasteful && cost.Memory >= s.yielded+progressStep {
		s.yielded = cost.Memory
		v.prolong()
	}
	if now := time.Now(); now.After(v.Deadline) {
		_, err = v.Overdue(now)
	}
	return err
}

// prolong gives the exchange a timeout from now. Those after it keep the time that they had.
func (v *Visit) prolong() {
	gain := max(min(v.pacer.Timeout-time.Until(v.Deadline), v.overtimeLeft()), 0)
	v.Deadline = v.Deadline.Add(gain)
	v.timeout += gain
}

func (v *Visit) overtimeLeft() time.Duration {
	return maxTimeouts*min(v.pacer.Timeout, math.MaxInt64/maxTimeouts) - v.timeout
}

func (s *stream) excuse(wait time.Duration) {
	s.visit.Excuse(wait)
	s.visit.waited += wait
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
	s.excuse(wait)
	return err
}

func (s *stream) leaveProcessor() {
	if s.hasProcessor {
		<-s.budgets.processors
		s.hasProcessor = false
	}
}
