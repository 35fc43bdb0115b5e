package crawl

import (
	"net/netip"
	"sync"
	"time"

	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// A batch goes to its observer each deliverEvery, or once it has deliverWeight.
// Dialling waits while one is older or heavier than the two limits, which bounds
// memory, and what a crash can keep from the store. An event weighs 1, and so
// do each ten links or files. A file with a long name counts as several.
const (
	deliverEvery  = 100 * time.Millisecond
	deliverWeight = 1000
	maxAge        = 500 * time.Millisecond
	maxWeight     = 40_000

	// fileMemory is what a usual file takes.
	fileMemory = 100

	// catchUpPause is how soon dialling is tried again.
	catchUpPause = 5 * time.Millisecond
)

// relay carries events from the engine's goroutine, which must never block, to
// that of one observer.
type relay struct {
	observer Observer
	limit    node.Limit // what the summary blames if it holds the crawl back
	lists    bool       // the observer gets address lists
	direct   bool       // it gets each event at once, with mu held
	status   *status

	heavy   chan struct{} // asks for a delivery now
	closing chan struct{} // closed by observers.settle, after the last event
	done    chan struct{} // closed by run, after the last delivery

	mu               sync.Mutex
	pending          *batch
	taken, delivered uint64 // how many batches
	err              error  // the observer's
}

// batch is an update, and the memory behind it.
type batch struct {
	report.Update
	results []node.Result
	addrs   []netip.AddrPort
	ids     []node.ID
	weight  int
	since   time.Time // of the first event
}

func newRelay(observer Observer, limit node.Limit, status *status) *relay {
	return &relay{
		observer: observer, limit: limit, status: status, pending: new(batch),
		heavy: make(chan struct{}, 1), closing: make(chan struct{}), done: make(chan struct{}),
	}
}

func (r *relay) heard(now time.Time, h report.Hearsay) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending.Heard = append(r.pending.Heard, h)
	r.added(now, 1)
}

func (r *relay) named(now time.Time, namings []report.Naming) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending.Named = append(r.pending.Named, namings...)
	r.added(now, len(namings))
}

// visited keeps the visit's share, and copies all else.
func (r *relay) visited(now time.Time, v report.Visit) {
	r.mu.Lock()
	defer r.mu.Unlock()
	b := r.pending
	items := len(v.PeerIDs) + len(v.LeafIDs)
	if v.Share != nil {
		items += max(len(v.Share.Files), int(v.ListMemory/fileMemory))
	}
	if !r.direct {
		v = b.copy(v, r.lists)
	}
	b.Visits = append(b.Visits, v)
	r.added(now, 1+items/10)
}

func (b *batch) copy(v report.Visit, lists bool) report.Visit {
	b.results = append(b.results, *v.Result)
	v.Result = &b.results[len(b.results)-1]
	v.LeafAgents = nil // the update has them as namings
	v.PeerIDs = keep(&b.ids, v.PeerIDs)
	v.LeafIDs = keep(&b.ids, v.LeafIDs)
	if !lists {
		v.Peers, v.Leaves, v.Hints = nil, nil, nil
	}
	v.Peers = keep(&b.addrs, v.Peers)
	v.Leaves = keep(&b.addrs, v.Leaves)
	v.Hints = keep(&b.addrs, v.Hints)
	return v
}

// keep copies list to the end of the arena, and returns the copy.
func keep[T any](arena *[]T, list []T) []T {
	start := len(*arena)
	*arena = append(*arena, list...)
	return (*arena)[start:len(*arena):len(*arena)]
}

// added follows each event.
func (r *relay) added(now time.Time, weight int) {
	b := r.pending
	if r.direct {
		r.deliverDirectly()
		return
	}
	if b.weight == 0 {
		b.since = now
	}
	if b.weight < deliverWeight && b.weight+weight >= deliverWeight {
		select {
		case r.heavy <- struct{}{}:
		default:
		}
	}
	b.weight += weight
}

func (r *relay) deliverDirectly() {
	b := r.pending
	r.status.fill(&b.Update)
	_ = r.observer.Observe(&b.Update) // a Counter does not fail
	b.Heard, b.Named, b.Visits = b.Heard[:0], b.Named[:0], b.Visits[:0]
}

func (r *relay) behind(now time.Time) bool {
	if r.direct {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	b := r.pending
	return b.weight > maxWeight || b.weight > 0 && now.Sub(b.since) > maxAge
}

func (r *relay) overweight() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pending.weight > maxWeight
}

// marks returns the numbers of the batch being filled, and of the last one that the observer took whole.
func (r *relay) marks() (current, safe uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.taken + 1, r.delivered
}

func (r *relay) failure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// run delivers batches until the last, or until the observer fails.
func (r *relay) run(failed func()) {
	defer close(r.done)
	spare, tick := new(batch), time.Tick(deliverEvery)
	for last := false; !last; {
		select {
		case <-tick:
		case <-r.heavy:
		case <-r.closing:
			last = true
		}
		if r.direct {
			r.mu.Lock()
			r.deliverDirectly()
			r.mu.Unlock()
			continue
		}
		b := r.swap(spare)
		r.status.fill(&b.Update)
		if err := r.deliver(b); err != nil {
			failed()
			return
		}
		b.reset()
		spare = b
	}
}

func (r *relay) swap(empty *batch) *batch {
	r.mu.Lock()
	defer r.mu.Unlock()
	full := r.pending
	r.pending = empty
	r.taken++
	return full
}

func (r *relay) deliver(b *batch) error {
	for i := range b.Visits {
		b.Visits[i].CountFiles() // here, because it grows with the list
	}
	err := r.observer.Observe(&b.Update)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = err
	if err == nil {
		r.delivered++
	}
	return err
}

func (b *batch) reset() {
	clear(b.results) // lets their files go
	clear(b.Visits)
	update := report.Update{Heard: b.Heard[:0], Named: b.Named[:0], Visits: b.Visits[:0]}
	*b = batch{Update: update, results: b.results[:0], addrs: b.addrs[:0], ids: b.ids[:0]}
}
