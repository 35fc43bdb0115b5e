package engine

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/internal/source"
	"github.com/netcrawl/netcrawl/node"
)

const (
	// shortagePause is how long dialling stays below the level that ran short.
	shortagePause = 100 * time.Millisecond
	// shortagePatience is how long a crawl may be unable to dial at all before
	// its nodes are given up. It outlasts the minute that ports spend in TIME_WAIT.
	shortagePatience = 70 * time.Second
)

// shortage slows dialling while this host lacks descriptors, ports or buffers.
type shortage struct {
	ceiling    int // the sockets that were open when it last ran short
	until      time.Time
	stuckSince time.Time // when dialling last began to fail with no socket open
	warned     bool
}

// pauseEnd returns zero if one more socket may be opened, or else when to try again.
func (s *shortage) pauseEnd(now time.Time, sockets int) time.Time {
	if sockets >= s.ceiling && now.Before(s.until) {
		return s.until
	}
	return time.Time{}
}

// excuses reports whether r tells of a passing shortage, and not of its node.
func (s *shortage) excuses(now time.Time, r *node.Result, otherSockets int, log *zerolog.Logger) bool {
	if r.Outcome != node.LocalLimit {
		s.stuckSince = time.Time{}
		return false
	}
	if !s.warned {
		s.warned = true
		log.Warn().Err(r.Err).Int("sockets", otherSockets).Msg("this host ran short; dialling slows down, and no node is blamed")
	}
	if !s.stuckSince.IsZero() && now.Sub(s.stuckSince) >= shortagePatience {
		return false
	}
	if s.stuckSince.IsZero() || otherSockets > 0 {
		s.stuckSince = now
	}
	s.ceiling = otherSockets
	s.until = now.Add(shortagePause)
	return true
}

// lacksFamily reports whether r failed because no address of this host could
// reach it. IPv6 has no NAT to speak of, so only a public address reaches a public one.
func lacksFamily(own []netip.Addr, r *node.Result) bool {
	if errors.Is(r.Err, syscall.EAFNOSUPPORT) { // the kernel has none, or this process may not use it
		return true
	}
	unsent := r.Outcome == node.LocalLimit || r.Outcome == node.NetworkUnreachable ||
		errors.Is(r.Err, syscall.EINVAL) // as from a loopback source address to another host
	if len(own) == 0 || !unsent {
		return false
	}
	ip := r.Addr.Addr()
	return !slices.ContainsFunc(own, func(own netip.Addr) bool {
		switch {
		case own.Is4() != ip.Is4():
			return false
		case ip.IsLoopback():
			return own.IsLoopback()
		}
		return own.IsGlobalUnicast() && (own.Is4() || ip.IsPrivate() || !own.IsPrivate())
	})
}

// ownAddresses returns those that this host may send from. It returns nothing if
// the host will not tell, and then no family is ruled out.
func ownAddresses(chosen source.Addrs) []netip.Addr {
	addrs, _ := net.InterfaceAddrs()
	var own []netip.Addr
	for _, addr := range addrs {
		if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
			own = append(own, cmp.Or(chosen.For(prefix.Addr()), prefix.Addr()))
		}
	}
	return own
}
