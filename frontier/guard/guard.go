// Package guard keeps a name from leading to an address that must not be dialled.
// It resolves the name, applies the policy, and opens an ordinary connection.
package guard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/frontier"
)

// ErrExcluded means that the policy allows none of a host's addresses.
var ErrExcluded = errors.New("excluded by the address policy")

const (
	// fallbackAfter keeps a silent address from using up the time of its family's others.
	fallbackAfter = 3 * time.Second
	// headStart is how long a host's first family is dialled alone (RFC 8305, section 5).
	headStart = 250 * time.Millisecond
)

// Network is the way out of the process. Tests replace it.
type Network struct {
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// System returns the host's own resolver and sockets.
func System() Network {
	return Network{Lookup: net.DefaultResolver.LookupNetIP, Dial: new(net.Dialer).DialContext}
}

// Resolve returns the unmapped addresses of a name or an IP.
func (n Network) Resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip.Unmap()}, nil
	}
	found, err := n.Lookup(ctx, "ip", host)
	ips := make([]netip.Addr, len(found))
	for i, ip := range found {
		ips[i] = ip.Unmap()
	}
	return ips, err
}

// Dialer returns a dial function that tries a host's allowed addresses.
// It dials what it checked, so a name cannot change in between.
func (n Network) Dialer(policy *frontier.Policy) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		ips, err := n.Resolve(ctx, host)
		if err != nil {
			return nil, err
		}
		ips = slices.DeleteFunc(ips, func(ip netip.Addr) bool { return !policy.Allows(ip) })
		if len(ips) == 0 {
			return nil, fmt.Errorf("%s is %w", host, ErrExcluded)
		}
		return n.race(ctx, network, ips, port)
	}
}

// race dials both address families at once, since either may be silently broken.
// net.Dialer does so too, but only with its own resolver and sockets.
//
// It fails with IPv4's error. On a host without IPv6, "network is unreachable"
// would hide what happened.
func (n Network) race(ctx context.Context, network string, ips []netip.Addr, port string) (net.Conn, error) {
	first := slices.DeleteFunc(slices.Clone(ips), func(ip netip.Addr) bool { return ip.Is4() != ips[0].Is4() })
	second := slices.DeleteFunc(slices.Clone(ips), func(ip netip.Addr) bool { return ip.Is4() == ips[0].Is4() })
	if len(second) == 0 {
		return n.dialInTurn(ctx, network, first, port)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var (
		rival    net.Conn
		rivalErr error
	)
	lead, endLead := context.WithTimeout(ctx, headStart)
	done := make(chan struct{})
	go func() {
		defer close(done)
		<-lead.Done()
		if rivalErr = ctx.Err(); rivalErr != nil {
			return
		}
		if rival, rivalErr = n.dialInTurn(ctx, network, second, port); rivalErr == nil {
			cancel()
		}
	}()
	conn, err := n.dialInTurn(ctx, network, first, port)
	if err == nil {
		cancel()
	}
	endLead()
	<-done
	switch {
	case err == nil && rivalErr == nil:
		rival.Close()
	case err != nil && (rivalErr == nil || second[0].Is4()):
		return rival, rivalErr
	}
	return conn, err
}

func (n Network) dialInTurn(ctx context.Context, network string, ips []netip.Addr, port string) (net.Conn, error) {
	try, cancel := ctx, func() {}
	if len(ips) > 1 {
		try, cancel = context.WithTimeout(ctx, fallbackAfter)
	}
	conn, err := n.Dial(try, network, net.JoinHostPort(ips[0].String(), port))
	cancel()
	if err == nil || len(ips) == 1 || ctx.Err() != nil {
		return conn, err
	}
	return n.dialInTurn(ctx, network, ips[1:], port)
}
