package engine

import (
	"sync"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

const (
	// Throughput is judged once in each admissionPeriod, in bytes for that period.
	admissionPeriod = time.Second
	// fewLists may always run.
	fewLists = 32
	// fairShare is what each list is left of a link that is full.
	fairShare = 8 << 10
	// thinnestLink is the least throughput that is taken for a limit of ours.
	thinnestLink = 2 * fairShare
)

// admission starts fewer lists at once when they only slow each other. Their number
// grows as the total throughput does, until that is level near its peak. Then it falls to as
// many as get a fair share. If that costs much throughput, the nodes were slow and not the link, so it doubles.
type admission struct {
	report func(node.Limit, int) // as Pacer.Waiting

	mu      sync.Mutex
	running int
	limit   int
	line    []*turn
	bytes   int // in this period
	peak    int // of late
	ticking bool
	full    bool // lists are kept waiting for throughput that will not grow
}

// turn is one list's place in an admission.
type turn struct {
	asked   time.Time
	start   func() // nil once it has left
	running bool
}

// enter reports whether t may run at once. If not, it is started later.
func (a *admission) enter(t *turn) (admitted bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.ticking {
		a.ticking = true
		time.AfterFunc(admissionPeriod, a.tick)
	}
	if len(a.line) > 0 || !a.hasRoom() {
		a.line = append(a.line, t)
		return false
	}
	t.running = true
	a.running++
	return true
}

func (a *admission) leave(t *turn) {
	a.mu.Lock()
	defer a.mu.Unlock()
	t.start = nil
	if t.running {
		a.running--
	}
	a.serve()
}

func (a *admission) received(n int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.bytes += n
	a.serve()
}

func (a *admission) hasRoom() bool { return a.running < max(fewLists, a.limit, a.bytes/fairShare) }

func (a *admission) serve() {
	for len(a.line) > 0 && a.hasRoom() {
		a.startNext()
	}
}

func (a *admission) startNext() {
	t := a.line[0]
	a.line = dropFirst(a.line)
	if t.start != nil {
		t.running = true
		a.running++
		t.start()
	}
}

func (a *admission) tick() {
	a.mu.Lock()
	defer a.mu.Unlock()
	level := a.bytes >= max(thinnestLink, a.peak*3/4) && a.bytes <= a.peak*9/8
	wanted := 2 * a.running
	switch {
	case level:
		wanted = a.running * 7 / 8
	case a.bytes > a.peak && a.peak >= thinnestLink:
		wanted = min(wanted, int(float64(a.running)*float64(a.bytes)/float64(a.peak)))
	}
	a.limit = max(wanted, a.bytes/fairShare)
	a.peak = max(a.bytes, a.peak*31/32)
	a.bytes = 0
	if len(a.line) > 0 { // whatever the limit: a fast node may show that the link has more to give
		a.startNext()
	}
	a.serve()
	a.setFull(level && len(a.line) > 0)
	if a.ticking = a.running > 0; a.ticking {
		time.AfterFunc(admissionPeriod, a.tick)
	}
}

func (a *admission) setFull(full bool) {
	switch {
	case full && !a.full:
		a.report(node.LimitThroughput, +1)
	case a.full && !full:
		a.report(node.LimitThroughput, -1)
	}
	a.full = full
}

// isList reports whether the exchange is a long answer that is asked for by itself.
func (v *Visit) isList() bool { return v.Exchange.Streamed && v.Exchange.Checkpoint != "" }

// NeedsTurn reports whether [Visit.AskTurn] is due before the exchange is dialled.
func (v *Visit) NeedsTurn() bool { return v.isList() && v.turn == nil }

// AskTurn reports whether the list may be dialled at once. If not, some goroutine
// calls start, which must not block, and the engine then calls [Visit.TookTurn].
func (v *Visit) AskTurn(now time.Time, start func()) (admitted bool) {
	v.turn = &turn{asked: now, start: start}
	return v.pacer.admission.enter(v.turn)
}

// TookTurn takes the wait for the list's turn off the visit's clock.
func (v *Visit) TookTurn(now time.Time) { v.Excuse(now.Sub(v.turn.asked)) }

func (v *Visit) leaveTurn() {
	if v.turn != nil {
		v.pacer.admission.leave(v.turn)
		v.turn = nil
	}
}
