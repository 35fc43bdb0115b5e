// Package sim serves a simulated Gnutella network on real loopback sockets,
// and tells what a crawl of it must find. It needs no privileges, cannot be
// reached from another host, and shares no wire code with any crawler.
//
// Node i lives at 127.1.0.1 plus i. Apart from its links, everything about a
// node is derived from the seed when it is needed.
package sim

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"sync"
	"time"
)

// Config describes a network. Equal configurations give equal networks, but
// for the port numbers if Port is 0.
type Config struct {
	Profile Profile
	Nodes   int // from 1 to 16,711,678; ignored with Topology
	Seed    uint64

	// Gnutella2 makes the network that one: its ultrapeers are hubs, and nodes list their neighbours by datagram.
	Gnutella2 bool

	// Topology is an optional undirected edge list: two non-negative integers
	// a line, split by tabs, spaces, commas or semicolons. Comments (# or %),
	// headings, further columns, repeated edges and self loops are passed over.
	// It may also be a report in the edges format, and be compressed with gzip.
	// Every node is an ultrapeer, numbered in order of first appearance.
	Topology io.Reader

	// Port is where live nodes listen. Port+1 refuses connections and Port+2
	// lets them time out. If it is 0, any three free ports are taken.
	Port uint16

	Delay    time.Duration // added before the reply to each handshake and browse
	MaxDelay time.Duration // caps the delays of the Realistic profile; 0 means 3s
	UDPLoss  float64       // share of datagrams dropped, in each direction

	// Now is the time from which the nodes' seeded ages count back. If it is zero, that
	// is noon of 9 May 2024, so that the truth is the same on any day. Churn overrides it.
	Now time.Time

	// These two add what older crawlers get wrong, and so are in no profile.
	DualStack int  // servents that also listen on a port of ::1, up to 1,000; none on a host without IPv6
	Shareaza  bool // half of the busy leaves answer as Shareaza does with Gnutella off

	// Churn, if not 0, is the median session of nodes that come and go. Their
	// absences are as long on average, so about half of the Nodes are up at any time. The
	// bootstrap node stays. See [Network.History] and [Network.TruthAt].
	Churn   time.Duration
	Lengths Lengths // of those sessions; log-normal by default

	// Limits, if set, make every servent a gtk-gnutella, which enforces them.
	Limits *Limits
}

func (c Config) validate() error {
	switch {
	case c.Profile > Realistic:
		return fmt.Errorf("unknown profile %d; use Instant or Realistic", c.Profile)
	case c.Topology == nil && (c.Nodes < 1 || c.Nodes > maxNodes):
		return fmt.Errorf("cannot simulate %d nodes; choose from 1 to %d", c.Nodes, maxNodes)
	case c.Port > math.MaxUint16-2:
		return fmt.Errorf("port %d is too high, as the next two are used too; choose up to %d", c.Port, math.MaxUint16-2)
	case c.Delay < 0 || c.MaxDelay < 0:
		return fmt.Errorf("delay %v is negative; choose 0 or more", min(c.Delay, c.MaxDelay))
	case c.DualStack < 0 || c.DualStack > maxDualStack:
		return fmt.Errorf("cannot simulate %d dual-stack servents; choose from 0 to %d", c.DualStack, maxDualStack)
	case !(c.UDPLoss >= 0 && c.UDPLoss <= 1): // written so as to catch NaN
		return fmt.Errorf("UDP loss %v is not a share; choose from 0 to 1", c.UDPLoss)
	case c.Churn != 0 && (c.Churn < minChurn || c.Churn > maxChurn):
		return fmt.Errorf("a median session of %v is out of range; choose from %v to a year", c.Churn, minChurn)
	case c.Gnutella2 && (c.DualStack > 0 || c.Shareaza || c.Limits != nil):
		return errors.New("dual-stack servents, Shareaza's refusals and gtk-gnutella's limits are options of Gnutella alone; leave them out")
	case c.Churn != 0 && c.DualStack > 0:
		return errors.New("dual-stack servents cannot come and go; choose them or churn")
	}
	return nil
}

// Network is a running simulation. Its methods are safe for concurrent use.
type Network struct {
	world  *world
	server *server
	close  func() error
}

// Start builds the network and serves it until [Network.Close].
func Start(cfg Config) (*Network, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	w, err := newWorld(cfg)
	if err != nil {
		return nil, err
	}
	socks, err := openSockets(cfg.Port, w.listenersNeeded())
	if err != nil {
		return nil, err
	}
	w.ports = socks.ports
	if err := socks.openDualStack(w, cfg.DualStack); err != nil {
		socks.close()
		return nil, err
	}
	w.started = time.Now()
	s, err := newServer(w.at(0), socks, cfg.UDPLoss)
	if err != nil {
		socks.close()
		return nil, err
	}
	done := make(chan error, 1)
	go func() { done <- s.serve() }()
	return &Network{world: w, server: s, close: sync.OnceValue(func() error {
		defer socks.close()
		if err := s.interrupt(); err != nil {
			return err
		}
		return <-done
	})}, nil
}

// Bootstrap returns the address of an ultrapeer that answers and lists its
// neighbours.
func (n *Network) Bootstrap() netip.AddrPort { return n.world.addr(bootstrap) }

// Silent returns an address that drops every connect, as does its port throughout 127.0.0.0/8.
func (n *Network) Silent() netip.AddrPort {
	return netip.AddrPortFrom(n.Bootstrap().Addr(), n.world.ports.stalling)
}

// Close drops every connection and frees the ports. Truth and Stats still work
// afterwards, and a second Close does nothing.
func (n *Network) Close() error { return n.close() }
