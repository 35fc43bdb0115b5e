package webcluster

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/version"
	"github.com/netcrawl/netcrawl/internal/workqueue"
	"github.com/netcrawl/netcrawl/webmap"
)

// Worker is the [workqueue.Handler] of web maps. They share its limits.
type Worker struct {
	Domains atomic.Int64 // read so far

	policy     *frontier.Policy
	newIndexer func(*frontier.Policy, Manners) *webmap.Indexer
	turns      chan struct{} // holds one for each domain being read
}

// NewWorker returns a worker that reads so many domains at once, within policy.
func NewWorker(policy *frontier.Policy, jobs int, newIndexer func(*frontier.Policy, Manners) *webmap.Indexer) *Worker {
	return &Worker{policy: policy, newIndexer: newIndexer, turns: make(chan struct{}, jobs)}
}

// Kind implements [workqueue.Handler].
func (*Worker) Kind() workqueue.Kind { return kind }

// Join implements [workqueue.Handler].
func (w *Worker) Join(encoded json.RawMessage, session *workqueue.Session) (workqueue.Service, error) {
	var p plan
	if err := json.Unmarshal(encoded, &p); err != nil {
		return nil, err
	}
	if err := version.CheckContact(p.Contact); err != nil {
		return nil, err
	}
	policy := frontier.NewPolicy()
	policy.Inherit(frontier.Rules{Allow: p.Allow, Deny: p.Deny})
	policy.Confine(w.policy)
	return &service{worker: w, session: session, policy: policy, manners: p.Manners}, nil
}

// service reads the domains of one map.
type service struct {
	worker  *Worker
	session *workqueue.Session
	policy  *frontier.Policy // the map's, within the worker's
	manners Manners
}

func (s *service) Capacity() int { return cap(s.worker.turns) }

func (s *service) Run(ctx context.Context) error {
	indexer := s.worker.newIndexer(s.policy, s.manners)
	defer indexer.Close()
	var indexing sync.WaitGroup
	defer indexing.Wait()
	room := func() int { return s.Capacity() - s.session.Held() }
	s.session.Take(ctx, room, func(lease *workqueue.Lease) error {
		var job webmap.Job
		if err := lease.Decode(&job); err != nil {
			return err
		}
		indexing.Go(func() {
			select {
			case s.worker.turns <- struct{}{}:
				defer func() { <-s.worker.turns }()
			case <-ctx.Done():
				return
			}
			if summary, err := indexer.Index(ctx, job); err == nil {
				s.worker.Domains.Add(1)
				s.session.Report(summary, lease)
			}
		})
		return nil
	})
	return nil
}
