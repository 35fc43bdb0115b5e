package crawl

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// Observer is told what a crawl finds. report.Stream is one, and [OnResult]
// makes one of a function.
//
// Each observer has a goroutine of its own, so it may block: dialling slows
// while it is behind, and nothing is lost. An error ends the crawl, and that
// observer is not called again.
type Observer interface {
	// Begin is called before the first visit, with what earlier runs found. The
	// record is not to be used again until End.
	Begin(*report.Crawl) error
	// Observe is called at least ten times a second, if it keeps up. The update
	// must not be changed, and is valid only during the call.
	Observe(*report.Update) error
	// End is called after the last update, with the whole record.
	End(*report.Crawl) error
}

// Counter is an observer that never blocks or fails, and needs no address lists.
// That lets a crawl spare it the copying, and call it from the engine's goroutine.
type Counter interface {
	Observer
	OnlyCounts()
}

// Store is an observer that keeps a crawl, so that a later run can carry on. Its
// updates give links by ID, and have no address lists.
type Store interface {
	Observer
	// Network returns the name of the one that earlier runs crawled, or "" if there were none.
	Network() string
	// Load returns what earlier runs found, and the visits that they left at a checkpoint.
	Load(report.Options) (record *report.Crawl, unfinished []*node.Result, err error)
}

// OnResult is an observer that is called with the result of each visit, one at
// a time. The address lists are valid only during the call.
type OnResult func(*node.Result)

// Begin implements [Observer].
func (OnResult) Begin(*report.Crawl) error { return nil }

// Observe implements [Observer].
func (f OnResult) Observe(u *report.Update) error {
	for _, v := range u.Visits {
		f(v.Result)
	}
	return nil
}

// End implements [Observer].
func (OnResult) End(*report.Crawl) error { return nil }

// recorder is the observer that fills the record.
type recorder struct{ record *report.Crawl }

func (recorder) OnlyCounts()               {}
func (recorder) Begin(*report.Crawl) error { return nil }
func (recorder) End(*report.Crawl) error   { return nil }

func (r recorder) Observe(u *report.Update) error {
	r.record.Observe(u)
	return nil
}

// status is the part of an update that is not an event.
type status struct {
	load    engine.Load
	outages atomic.Pointer[[]node.Outage]
	remote  atomic.Pointer[Trouble]
	resting atomic.Pointer[resting]
	aside   atomic.Int64
}

func (s *status) setOutages(found audit.Findings) { s.outages.Store(&found.Outages) }

func (s *status) fill(u *report.Update) {
	u.Queued, u.Active = s.load.Get()
	u.Outages, u.Audit = nil, s.load.Audit()
	u.Aside = int(s.aside.Load())
	u.Resting, u.RestLeft = 0, 0
	if r := s.resting.Load(); r != nil {
		u.Resting, u.RestLeft = r.nodes, max(time.Until(r.until), 0)
	}
	if outages := s.outages.Load(); outages != nil {
		u.Outages = *outages
	}
	if remote := s.remote.Load(); remote != nil {
		u.Outages = slices.Concat(u.Outages, remote.Outages)
		u.Audit = u.Audit.Plus(remote.Audit)
	}
}

// observers passes a crawl's events to each of its observers.
type observers struct {
	relays []*relay // the record's, then the store's, then the user's
	store  *relay   // or nil
	status status
}

func newObservers(record *report.Crawl, config *Config) *observers {
	o := new(observers)
	add := func(observer Observer, limit node.Limit) *relay {
		r := newRelay(observer, limit, &o.status)
		_, counter := observer.(Counter)
		r.lists = !counter && limit == node.LimitOutput
		r.direct = counter && !config.Report.Full // file lists are too long to count there
		o.relays = append(o.relays, r)
		return r
	}
	add(recorder{record}, node.LimitCPU)
	if config.Store != nil {
		o.store = add(config.Store, node.LimitDisk)
	}
	for _, observer := range config.Observers {
		add(observer, node.LimitOutput)
	}
	return o
}

// begin goes backwards, so that the store notes no run that another observer refuses.
func (o *observers) begin(record *report.Crawl) error {
	for _, r := range slices.Backward(o.relays) {
		if err := r.observer.Begin(record); err != nil {
			return err
		}
	}
	return nil
}

func (o *observers) start(failed func()) {
	for _, r := range o.relays {
		go r.run(failed)
	}
}

func (o *observers) heard(now time.Time, h report.Hearsay) {
	for _, r := range o.relays {
		r.heard(now, h)
	}
}

func (o *observers) named(now time.Time, namings []report.Naming) {
	for _, r := range o.relays {
		r.named(now, namings)
	}
}

func (o *observers) visited(now time.Time, v report.Visit) {
	for _, r := range o.relays {
		r.visited(now, v)
	}
}

// wait names an observer that is too far behind for dialling to go on.
func (o *observers) wait(now time.Time) (_ engine.Wait, behind bool) {
	for _, r := range o.relays {
		if r.behind(now) {
			return engine.Wait{Until: now.Add(catchUpPause), On: r.limit}, true
		}
	}
	return engine.Wait{}, false
}

// backlog names an observer whose next batch is too heavy. Any goroutine may call it.
func (o *observers) backlog() node.Limit {
	for _, r := range o.relays {
		if r.overweight() {
			return r.limit
		}
	}
	return ""
}

func (o *observers) marks() (current, safe uint64) {
	if o.store == nil {
		return 0, 0
	}
	return o.store.marks()
}

// settle waits until the record and the store have every event. It does not
// wait for the others, lest a stuck reader keep the store from its end.
func (o *observers) settle() error {
	for _, r := range o.relays {
		close(r.closing)
	}
	var err error
	for _, r := range o.relays {
		if r.limit != node.LimitOutput {
			<-r.done
		}
		err = cmp.Or(err, r.failure())
	}
	return err
}

// end returns the first error of any observer, and marks the record with it.
func (o *observers) end(record *report.Crawl) error {
	var first error
	for _, r := range o.relays {
		<-r.done
		err := r.failure()
		if err == nil {
			err = r.observer.End(record)
		}
		if err != nil {
			record.Run.Ending = report.Failed
		}
		first = cmp.Or(first, err)
	}
	return first
}
