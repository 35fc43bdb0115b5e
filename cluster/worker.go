package cluster

import (
	"encoding/json"
	"errors"
	"net/netip"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/version"
	"github.com/netcrawl/netcrawl/internal/workqueue"
)

// Worker is the [workqueue.Handler] of crawls. Each has a reactor of its own,
// and they share the worker's sockets, rate and policy.
type Worker struct {
	Name    string
	Agent   string
	Contact string // or else each crawl's
	Source  []netip.Addr
	Sockets int
	Rate    *engine.Rate
	Policy  *frontier.Policy
	Log     zerolog.Logger

	Visits atomic.Int64 // done so far
	Busy   atomic.Int64 // under way
	crawls atomic.Int64 // those with work in hand

	tamper func(*engine.Config) // lets tests break the path
}

// Kind implements [workqueue.Handler].
func (*Worker) Kind() workqueue.Kind { return kind }

// Join implements [workqueue.Handler].
func (w *Worker) Join(encoded json.RawMessage, session *workqueue.Session) (workqueue.Service, error) {
	var p engine.Settings
	if err := json.Unmarshal(encoded, &p); err != nil {
		return nil, err
	}
	if p.Timeout <= 0 {
		return nil, errors.New("the plan has no timeout")
	}
	if err := version.CheckContact(p.Contact); err != nil {
		return nil, err
	}
	return newVisitor(w, session, p)
}

// share returns the sockets that each crawl with work may have.
func (w *Worker) share() int { return max(w.Sockets/int(max(w.crawls.Load(), 1)), 1) }

// ahead returns how many nodes are worth having ready for a crawl: enough to
// keep its sockets full, and no more than the rate lets through in a second.
func (w *Worker) ahead() int {
	if w.Rate.N > 0 {
		return min(w.share()/2, w.Rate.N)
	}
	return w.share() / 2
}

// takeSocket reports false if the worker's crawls have them all.
func (w *Worker) takeSocket() bool {
	if int(w.Busy.Add(1)) > w.Sockets {
		w.Busy.Add(-1)
		return false
	}
	return true
}
