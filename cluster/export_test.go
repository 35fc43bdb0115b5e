package cluster

import (
	"context"
	"net/netip"
	"syscall"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/engine/reactor"
	"github.com/netcrawl/netcrawl/node"
)

// Unroute has the worker's connects fail at once, whenever broken says so.
func (w *Worker) Unroute(broken func() bool) {
	w.probe = func(context.Context, netip.AddrPort) error {
		if broken() {
			return syscall.ENETUNREACH
		}
		return nil
	}
	w.engine = func(ctx context.Context, queue reactor.Queue, config reactor.Config) error {
		config.Path = unroutedPath{config.Path, broken}
		return reactor.Run(ctx, unrouted{queue, broken}, config)
	}
}

// unroutedPath hides the connects that visits under way still make while the path is broken.
type unroutedPath struct {
	engine.Path
	broken func() bool
}

func (u unroutedPath) Connected(addr netip.AddrPort, dialled, now time.Time, resent bool) {
	if !u.broken() {
		u.Path.Connected(addr, dialled, now, resent)
	}
}

type unrouted struct {
	reactor.Queue
	broken func() bool
}

func (u unrouted) Next(now time.Time) (netip.AddrPort, time.Time) {
	for {
		addr, retry := u.Queue.Next(now)
		if !addr.IsValid() || !u.broken() {
			return addr, retry
		}
		r := u.Answered(addr)
		if r == nil {
			r = &node.Result{Addr: addr, Outcome: node.NetworkUnreachable}
		} else {
			r.Share = &node.Share{Outcome: node.BrowseConnect}
		}
		u.Queue.Finish(now, r)
	}
}

// Finish spoils a browse that ends while the path is broken.
func (u unrouted) Finish(now time.Time, r *node.Result) {
	if r.Outcome == node.Crawled && r.Share != nil && u.broken() {
		r.Share = &node.Share{Outcome: node.BrowseConnect}
	}
	u.Queue.Finish(now, r)
}
