package cluster

import (
	"context"
	"net/netip"
	"syscall"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/node"
)

// Unroute leaves the worker without a route to the nodes, whenever broken says so.
func (w *Worker) Unroute(broken func() bool) {
	w.tamper = func(config *engine.Config) {
		config.Protocol = unrouted{config.Protocol, broken}
		config.Probe = func(context.Context, netip.AddrPort) error {
			if broken() {
				return syscall.ENETUNREACH
			}
			return nil
		}
	}
}

type unrouted struct {
	node.Protocol
	broken func() bool
}

func (u unrouted) Visit(addr netip.AddrPort, from node.Checkpoint) node.Visit {
	v := u.Protocol.Visit(addr, from)
	return &unroutedVisit{Visit: v, Decoder: v.(node.Decoder), broken: u.broken}
}

type unroutedVisit struct {
	node.Visit
	node.Decoder
	broken func() bool
	lost   bool // the present exchange
}

// Next puts a datagram too large to send in place of each exchange, since a connect cannot fail on loopback.
func (v *unroutedVisit) Next(left time.Duration) (node.Exchange, bool) {
	e, more := v.Visit.Next(left)
	v.lost = e.Route != node.SameTCP && v.broken()
	if v.lost {
		e = node.Exchange{Route: node.Datagram, Request: make([]byte, 1<<16), Checkpoint: e.Checkpoint}
	}
	return e, more
}

func (v *unroutedVisit) Fail(err error, connected bool) {
	if v.lost {
		err, connected = syscall.ENETUNREACH, false
	}
	v.Visit.Fail(err, connected)
}
