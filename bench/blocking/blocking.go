// Package blocking holds the baselines that the reactor is measured against:
// a goroutine for each connection, and an operating-system thread for each.
// They run the same state machine on the same queue, and only their I/O differs.
package blocking

import (
	"context"
	"sync"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/engine"
)

// Model is a way of waiting for a socket. Each is a [crawl.Engine].
type Model uint8

// The models.
const (
	Goroutine Model = iota // package net, on the Go runtime's poller
	Thread                 // blocking system calls
)

// Traits implements [crawl.Engine].
func (m Model) Traits() crawl.Traits {
	return crawl.Traits{Name: [...]string{Goroutine: "goroutine", Thread: "thread"}[m]}
}

// Run implements [crawl.Engine].
func (m Model) Run(ctx context.Context, queue crawl.Queue) error {
	if m == Thread {
		if err := allowThreads(queue.Budget); err != nil {
			return err
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := &pool{
		model: m, ctx: ctx, stop: stop, pacer: queue.Pacer, retry: time.NewTimer(0),
		budgets: engine.NewBudgets(ctx, queue.Pacer), longReplies: make(chan struct{}, engine.LongReplies),
	}
	for ctx.Err() == nil {
		select {
		case <-p.retry.C:
			p.update(func(time.Time) {})
		case <-ctx.Done():
		}
	}
	p.dismiss()
	return nil
}

// pool hands work straight from one worker to the next. Workers live as long
// as the crawl, so that none pays again for a thread or a grown stack.
type pool struct {
	model   Model
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	budgets     *engine.Budgets
	longReplies chan struct{} // an element for each visit that has such a turn

	mu      sync.Mutex
	pacer   *engine.Pacer
	retry   *time.Timer
	workers []*worker
	idle    []*worker // a stack: a worker that finishes takes the next job itself
}

// update changes the queue, then gives out whatever work it has.
func (p *pool) update(change func(now time.Time)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	change(now)
	for p.ctx.Err() == nil && (len(p.idle) > 0 || len(p.workers) < p.pacer.Budget) {
		job, retry := p.pacer.Next(now)
		if !job.Addr.IsValid() {
			if !retry.IsZero() {
				p.retry.Reset(retry.Sub(now))
			}
			break
		}
		if len(p.idle) == 0 {
			p.hire()
		}
		p.idle[len(p.idle)-1].jobs <- job
		p.idle = p.idle[:len(p.idle)-1]
	}
	if p.pacer.Drained() {
		p.stop()
	}
}

// dismiss ends the workers, once the context has ended and no job is given out.
func (p *pool) dismiss() {
	p.mu.Lock()
	workers := p.workers
	p.mu.Unlock()
	for _, w := range workers {
		close(w.jobs)
	}
	gone := make(chan struct{})
	go func() {
		p.running.Wait()
		close(gone)
	}()
	// An interrupt is lost on a socket that is just about to connect, so it is repeated.
	for again := time.Tick(100 * time.Millisecond); ; {
		for _, w := range workers {
			w.line.interrupt()
		}
		select {
		case <-gone:
			return
		case <-again:
		}
	}
}

func (p *pool) hire() {
	w := &worker{pool: p, jobs: make(chan engine.Job, 1), line: &netLine{ctx: p.ctx, source: p.pacer.Source}}
	if p.model == Thread {
		w.line = &threadLine{fd: -1, source: p.pacer.Source}
	}
	p.workers = append(p.workers, w)
	p.idle = append(p.idle, w)
	p.running.Go(func() {
		for job := range w.jobs {
			w.visit(job)
		}
	})
}
