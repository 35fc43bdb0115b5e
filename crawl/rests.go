package crawl

import (
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/gnutella/rest"
	"github.com/netcrawl/netcrawl/node"
)

const (
	// restLook is how often a resting node is looked up, since another run may end its rest or renew it.
	restLook = 2 * time.Second
	// maxLooks keeps a long run of resting nodes from holding up the engine.
	maxLooks = 256
)

func (c *Config) newBook() *rest.Book {
	config := c.rests
	config.Network, config.Off, config.Log = c.Protocol.Network().Name, c.NoRest, c.Log
	config.Warning = c.RestWarning
	return rest.New(config)
}

// nextRested returns the next node that needs no more rest, and sets aside those that do.
func (s *scheduler) nextRested(now time.Time) (netip.AddrPort, engine.Wait) {
	later := now.Add(s.restLook)
	for range maxLooks {
		addr, ok := s.frontier.Wake(now, later)
		if !ok {
			addr, ok = s.frontier.Next()
		}
		if !ok {
			return addr, s.idle()
		}
		var wait time.Duration
		if s.unfinished[addr] == nil { // or else it is past its handshake
			wait = s.book.Begin(addr)
		}
		if wait == 0 {
			s.tellRests(time.Time{})
			return addr, engine.Wait{On: node.LimitSockets}
		}
		s.frontier.Rest(addr, later)
		s.tellRests(now.Add(wait))
	}
	return netip.AddrPort{}, engine.Wait{Until: now, On: node.LimitRest}
}

// idle tells why the frontier has no node to give.
func (s *scheduler) idle() engine.Wait {
	switch resting, next := s.frontier.Resting(); {
	case s.frontier.Waiting() > resting:
		return engine.Wait{Until: next, On: node.LimitPerIP}
	case resting > 0:
		return engine.Wait{Until: next, On: node.LimitRest}
	}
	return engine.Wait{On: node.LimitSockets}
}

// resting is how many nodes rest, and the latest time at which one was to be ready.
type resting struct {
	nodes int
	until time.Time
}

// tellRests keeps the observers' figures current. until is the end of a rest, or zero.
func (s *scheduler) tellRests(until time.Time) {
	told := &s.observers.status.resting
	n, _ := s.frontier.Resting()
	before := told.Load()
	if before != nil && before.until.After(until) {
		until = before.until
	}
	if n > 0 {
		told.Store(&resting{n, until})
	} else if before != nil {
		told.Store(nil)
	}
}
