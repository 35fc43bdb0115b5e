package crawl

import (
	"context"
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/engine/reactor"
	"github.com/netcrawl/netcrawl/node"
)

// Engine is a way of making visits. [Reactor] is the fast one, and package
// bench/blocking has the two that it is measured against.
type Engine interface {
	Traits() Traits
	// Run visits the queue's nodes until it is drained or ctx ends. Visits that
	// are then under way are finished as node.Interrupted.
	Run(ctx context.Context, queue Queue) error
}

// Traits is what a crawl needs to know of its engine.
type Traits struct {
	Name   string // of the I/O model, for the report
	Remote bool   // other machines make the visits, within their own sockets and rate
}

// Trouble is what has hindered the hosts of a remote engine, in this run so far.
type Trouble struct {
	Outages []node.Outage
	Down    bool // an outage keeps them all from nodes that are left
	Audit   node.Audit
	Undone  int // nodes that trouble left untried
}

// Queue is a crawl as its engine sees it: the engine takes jobs from Next, and gives
// their results to Finish. The rest is for an engine that has other machines do that.
type Queue struct {
	*engine.Pacer
	Witnesses []netip.AddrPort // nodes that answered earlier runs, to check a path with

	source *scheduler
}

// Claim takes a particular node as if Next had given it. It reports false if
// the node is taken already, or may not be visited.
func (q Queue) Claim(addr netip.AddrPort) (engine.Job, bool) {
	if !q.source.frontier.Claim(addr) {
		return engine.Job{}, false
	}
	return q.source.job(addr), true
}

// Marks tells how far the store has got: what was finished at one call is
// stored once a later call's safe reaches that one's current.
func (q Queue) Marks() (current, safe uint64) { return q.source.observers.marks() }

// Troubled tells of the other machines' trouble. The crawl keeps the list.
func (q Queue) Troubled(t Trouble) { q.source.observers.status.remote.Store(&t) }

// usage includes that trouble.
func (q Queue) usage(now time.Time) engine.Usage {
	u := q.Usage(now)
	if remote := q.source.observers.status.remote.Load(); remote != nil {
		u.Outages = append(u.Outages, remote.Outages...)
		u.Down = u.Down || remote.Down
		u.Audit = u.Audit.Plus(remote.Audit)
		u.Undone += remote.Undone
	}
	return u
}

// Reactor is the engine in which one goroutine drives every socket, on epoll.
type Reactor struct{}

// Traits implements [Engine].
func (Reactor) Traits() Traits { return Traits{Name: "reactor"} }

// Run implements [Engine].
func (Reactor) Run(ctx context.Context, queue Queue) error { return reactor.Run(ctx, queue.Pacer) }
