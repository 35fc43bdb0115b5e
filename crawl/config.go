package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/gnutella/rest"
	"github.com/netcrawl/netcrawl/internal/source"
	"github.com/netcrawl/netcrawl/internal/version"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// The defaults. Those for Rate and PerIP do not apply to loopback.
const (
	DefaultTimeout  = 30 * time.Second
	DefaultPatience = 5 * time.Minute
	DefaultSockets  = 10_000
	DefaultRate     = 1000
	DefaultPerIP    = 16
	DefaultMaxNodes = 20_000_000
	// DefaultNameMemory is for Report.NameMemory, which NoLimit lifts.
	DefaultNameMemory = 256_000_000
)

// NoLimit lifts the limit of Rate, PerIP or MaxNodes.
const NoLimit = -1

// Seed is a node to start from. Several addresses are those of one name, and are tried in turn.
type Seed = []netip.AddrPort

// Config describes one crawl. Only Seeds is needed: every zero value is a safe default.
type Config struct {
	Seeds     []Seed
	Bootstrap []string // what the report calls the seeds; by default, their addresses
	NoSeeds   error    // why Bootstrap gave no Seeds, if it did not
	Simulated bool     // the nodes are not real, which the record then says

	Network string // Gnutella, the default, or Gnutella2
	// Protocol, if set, is how a node of some other network is visited.
	Protocol node.Protocol

	// Policy says who may be dialled, seeds included. By default that is the
	// kinds of network that the seeds are in: loopback, private or public.
	Policy *frontier.Policy

	Report      report.Options // whether to list files, and what the record keeps
	KeepFiles   bool           // have the Store keep each file's name, even if the record does not
	KeepHeaders bool           // keep every header of each handshake reply
	UDP         bool           // ask by datagram first
	SkipLeaves  bool           // list leaves without dialling them
	SkipPings   bool           // do not ping a node for its file count or its other address; not in a cluster
	NoRest      bool           // do not wait for the nodes that this user visited lately, nor remember these visits
	Source      []netip.Addr   // local addresses to send from, at most one of each family
	Agent       string         // what the crawler calls itself; by default, netcrawl and its version
	Contact     string         // a URL to add to the agent, at which operators can reach you

	Timeout        time.Duration // of one whole visit
	ConnectTimeout time.Duration // of a connect alone; by default, Timeout
	Time           time.Duration // of the crawl; by default, until no node is left
	Patience       time.Duration // with an outage, before the crawl fails with ErrOutage
	TimeSpent      time.Duration // of Time, already, on finding the seeds

	Sockets  int // open at once, or as many as the descriptor limit allows
	Rate     int // new connections a second
	PerIP    int // visits under way to one IP
	MaxNodes int // addresses beyond these are ignored

	Engine    Engine // by default, the Reactor
	Store     Store  // optional; the crawl carries on from what it holds
	Observers []Observer
	Log       zerolog.Logger // by default, silent

	// RestWarning, if several runs share it, has only the first of them warn that rests cannot be remembered.
	RestWarning *sync.Once

	// Probe checks the path when nodes fall silent, by connecting to one that lately
	// answered and sending nothing. By default it is a plain TCP connect.
	Probe func(context.Context, netip.AddrPort) error

	sleep    func(time.Duration) // lets tests stall the watch on the path
	rests    rest.Config         // lets them rest on loopback, by another clock
	restLook time.Duration
}

// complete checks the configuration, and returns a copy with the defaults that
// the report does not tell from a choice.
func (c Config) complete() (Config, error) {
	switch {
	case len(c.Seeds) == 0 && len(c.Bootstrap) == 0 && c.Store == nil:
		return c, errors.New("a crawl needs a node to start from; set Config.Seeds")
	case min(c.Timeout, c.ConnectTimeout, c.Time, c.Patience) < 0:
		return c, errors.New("a crawl's Timeout, ConnectTimeout, Time and Patience cannot be negative")
	case c.Sockets < 0, min(c.Rate, c.PerIP, c.MaxNodes) < NoLimit:
		return c, errors.New("a crawl's limits cannot be negative; for no Rate, PerIP or MaxNodes, use NoLimit")
	}
	if err := cmp.Or(source.Addrs(c.Source).Check(), version.CheckContact(c.Contact)); err != nil {
		return c, err
	}
	seeds := make([]Seed, len(c.Seeds))
	homes, names := frontier.NewPolicy(), []string{}
	for i, seed := range c.Seeds {
		for _, addr := range seed {
			if !addr.IsValid() || addr.Port() == 0 || addr.Addr().Zone() != "" {
				return c, fmt.Errorf("the seed %q needs an IP without a zone, and a port", addr)
			}
			addr = netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port())
			seeds[i] = append(seeds[i], addr)
			homes.Open(addr.Addr(), frontier.Typed)
			names = append(names, addr.String())
		}
	}
	c.Seeds = seeds
	if c.Bootstrap == nil {
		c.Bootstrap = names
	}
	c.Policy = cmp.Or(c.Policy, homes)
	c.Agent = cmp.Or(c.Agent, version.Agent())
	c.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	c.Patience = cmp.Or(c.Patience, DefaultPatience)
	c.MaxNodes = cmp.Or(c.MaxNodes, DefaultMaxNodes)
	c.Report.NameMemory = cmp.Or(c.Report.NameMemory, DefaultNameMemory)
	if c.Engine == nil {
		c.Engine = Reactor{}
	}
	var err error
	if c.Protocol == nil {
		c.Protocol, err = NewProtocol(c.Agent, c.Settings())
	} else if c.Engine.Traits().Remote {
		return c, errors.New("a cluster's workers have only their own protocols; leave Config.Protocol out")
	}
	return c, err
}

func (c *Config) sockets() int { return cmp.Or(c.Sockets, DefaultSockets) }

// Settings returns what the configuration asks for, as engines, reports and files have it.
func (c *Config) Settings() engine.Settings {
	chosen := func(limit int) *int {
		if limit == 0 {
			return nil
		}
		return new(max(limit, 0))
	}
	s := engine.Settings{
		Network:        c.Network,
		Full:           c.Report.Full,
		KeepFiles:      c.KeepFiles || c.Report.FileNames,
		KeepHeaders:    c.KeepHeaders,
		SkipLeaves:     c.SkipLeaves,
		SkipPings:      c.SkipPings,
		UDP:            c.UDP,
		Simulated:      c.Simulated,
		Timeout:        c.Timeout,
		ConnectTimeout: c.ConnectTimeout,
		Patience:       c.Patience,
		Time:           c.Time,
		MaxNodes:       max(c.MaxNodes, 0),
		Sockets:        chosen(c.Sockets),
		Rate:           chosen(c.Rate),
		PerIP:          chosen(c.PerIP),
		Source:         c.Source,
		Contact:        c.Contact,
	}
	if c.Engine != nil {
		s.Engine, s.Cluster = c.Engine.Traits().Name, c.Engine.Traits().Remote
	}
	if c.Protocol != nil {
		s.Network = c.Protocol.Network().Name
	}
	rules := c.Policy.Rules()
	s.Allow, s.Inferred, s.Deny = rules.Allow, rules.Inferred, rules.Deny
	return s
}

// rate leaves a remote engine's default rate to each of its workers.
func (c *Config) rate() frontier.Limit {
	if c.Rate == 0 && c.Engine.Traits().Remote {
		return frontier.Limit{}
	}
	return engine.Politeness(c.Rate, DefaultRate)
}

func (c *Config) perIP() frontier.Limit { return engine.Politeness(c.PerIP, DefaultPerIP) }
