package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/frontier/guard"
)

// atOnce bounds the sources being asked, to stay within the reserved descriptors.
const atOnce = 8

// Finder resolves sources and asks caches.
type Finder struct {
	Network guard.Network
	Policy  *frontier.Policy
	Agent   string
	Timeout time.Duration // for each name, and again for each cache
}

// Find returns the first nodes, each with its addresses, and an error for each
// source that gave none. It opens the policy for each source's own addresses, but
// not for the hosts that a cache returns. The sources remember what they gave.
func (f Finder) Find(ctx context.Context, sources []Source) (seeds [][]netip.AddrPort, failures []error) {
	lookups := f.resolve(ctx, sources, func(*Source) bool { return true })
	for _, l := range lookups {
		for _, ip := range l.ips {
			if !l.untrusted {
				f.Policy.Open(ip, l.word())
			}
		}
	}
	failures = f.ask(ctx, lookups)
	return seedsOf(sources), failures
}

// FindAgain follows the names of sources that [Finder.Find] has had, and opens
// nothing. A cache dislikes being asked often, so it is asked only if askCaches is set,
// or if its name has never resolved. A source that fails keeps the nodes that it last
// gave, and has an error only if it did not fail the time before.
func (f Finder) FindAgain(ctx context.Context, sources []Source, askCaches bool) (seeds [][]netip.AddrPort, failures []error) {
	lookups := f.resolve(ctx, sources, func(s *Source) bool {
		return !s.resolved || s.kind == plainNode && s.isName() || s.kind != plainNode && askCaches
	})
	failures = f.ask(ctx, lookups)
	return seedsOf(sources), failures
}

func seedsOf(sources []Source) (seeds [][]netip.AddrPort) {
	for _, source := range sources {
		seeds = append(seeds, source.seeds...)
	}
	return seeds
}

// lookup is one try at a source.
type lookup struct {
	*Source
	ips []netip.Addr
	err error
}

func (f Finder) resolve(ctx context.Context, sources []Source, wanted func(*Source) bool) (lookups []lookup) {
	for i := range sources {
		if wanted(&sources[i]) {
			lookups = append(lookups, lookup{Source: &sources[i]})
		}
	}
	f.each(ctx, lookups, func(ctx context.Context, l *lookup) { l.ips, l.err = f.Network.Resolve(ctx, l.host) })
	return lookups
}

// ask gets the nodes of the sources that resolved, and returns the failures that are news.
func (f Finder) ask(ctx context.Context, lookups []lookup) (failures []error) {
	f.each(ctx, lookups, func(ctx context.Context, l *lookup) {
		if l.err != nil {
			return
		}
		l.resolved = true
		var seeds [][]netip.AddrPort
		if seeds, l.err = f.nodes(ctx, *l.Source, l.ips); l.err == nil {
			l.seeds = seeds
		}
	})
	for _, l := range lookups {
		if l.err != nil && !l.failed {
			failures = append(failures, fmt.Errorf("bootstrap %q: %w", l.Source, f.explain(l.err)))
		}
		l.failed = l.err != nil
	}
	return failures
}

func (f Finder) explain(err error) error {
	switch dns, isDNS := errors.AsType[*net.DNSError](err); {
	case isDNS && dns.IsNotFound:
		return errors.New("no such host; check its spelling")
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("no answer within %v; try another, or a longer Finder.Timeout", f.Timeout)
	case errors.Is(err, io.EOF):
		return errors.New("the cache hung up without an answer; check the URL, or try another")
	case errors.Is(err, guard.ErrExcluded):
		return fmt.Errorf("%w; see Rules.Allow and Rules.Deny", err)
	}
	return err
}

func (f Finder) each(ctx context.Context, lookups []lookup, do func(context.Context, *lookup)) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range lookups {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, f.Timeout)
			defer cancel()
			do(ctx, &lookups[i])
			return nil
		})
	}
	_ = group.Wait()
}

func (f Finder) nodes(ctx context.Context, source Source, ips []netip.Addr) (seeds [][]netip.AddrPort, err error) {
	var hosts []netip.AddrPort
	switch source.kind {
	case webCache:
		hosts, err = f.askWebCache(ctx, source.url)
	case udpCache:
		hosts, err = f.askUDPCache(ctx, ips, source.port)
	default:
		for _, ip := range ips {
			hosts = append(hosts, netip.AddrPortFrom(ip, source.port))
		}
		return [][]netip.AddrPort{hosts}, nil
	}
	if err == nil && len(hosts) == 0 {
		err = errors.New("the cache knows no hosts; try another")
	}
	for _, host := range hosts {
		seeds = append(seeds, []netip.AddrPort{host})
	}
	return seeds, err
}
