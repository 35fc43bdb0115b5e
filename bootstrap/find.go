package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/frontier/guard"
)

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
		if l.kind == publicList {
			f.Policy.Allow(frontier.Range{Kind: frontier.Public})
		}
		for _, ip := range l.ips {
			if !l.untrusted {
				f.Policy.Open(ip, l.word())
			}
		}
	}
	failures = f.ask(ctx, lookups)
	return f.seeds(sources), failures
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
	return f.seeds(sources), failures
}

// fewSeeds is how many first nodes keep their order. More are shuffled: an earlier crawl is sorted by
// address, as many lists are, and the times of the visits would give that order away in an anonymised copy.
const fewSeeds = 16

// seeds returns what the sources gave, and tells the policy which of that is hearsay.
func (f Finder) seeds(sources []Source) (seeds [][]netip.AddrPort) {
	hearsay := map[netip.AddrPort]bool{}
	for _, source := range sources {
		seeds = append(seeds, source.seeds...)
		if source.isHearsay() {
			for _, addr := range slices.Concat(source.seeds...) {
				hearsay[netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port())] = true
			}
		}
	}
	for _, source := range sources {
		if !source.isHearsay() {
			for _, addr := range slices.Concat(source.seeds...) {
				delete(hearsay, addr)
			}
		}
	}
	f.Policy.SetHearsay(hearsay)
	if len(seeds) > fewSeeds {
		rand.Shuffle(len(seeds), func(i, j int) { seeds[i], seeds[j] = seeds[j], seeds[i] })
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
	if deadline, ok := ctx.Deadline(); ok { // a silent name must leave time to ask the caches
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	f.each(ctx, lookups, func(ctx context.Context, l *lookup) (err error) {
		if l.kind != publicList { // whose names are looked up only when their turn comes
			l.ips, err = f.Network.Resolve(ctx, l.host)
		}
		return err
	})
	return lookups
}

// ask gets the nodes of the sources that resolved, and returns the failures that are news.
func (f Finder) ask(ctx context.Context, lookups []lookup) (failures []error) {
	f.each(ctx, lookups, func(ctx context.Context, l *lookup) error {
		l.resolved = true
		seeds, err := f.nodes(ctx, *l.Source, l.ips)
		if err == nil {
			l.seeds = seeds
		}
		return err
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

// each tries all the lookups at once, or as many as the descriptors allow.
func (f Finder) each(ctx context.Context, lookups []lookup, do func(context.Context, *lookup) error) {
	var group errgroup.Group
	group.SetLimit(atOnce())
	for i := range lookups {
		l := &lookups[i]
		if l.err != nil {
			continue
		}
		group.Go(func() error {
			try, cancel := context.WithTimeout(ctx, f.Timeout)
			defer cancel()
			if l.err = do(try, l); errors.Is(l.err, context.DeadlineExceeded) && ctx.Err() != nil {
				l.err = errors.New("the time for finding nodes ran out; try a longer Config.Time")
			}
			return nil
		})
	}
	_ = group.Wait()
}

// atOnce is far above the caches of any real list, unless descriptors are scarce. A source may need several.
func atOnce() int {
	var descriptors syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &descriptors) // 0 gives the least
	return int(min(max(descriptors.Cur/8, 8), 128))
}

// hosts returns a node's own addresses, or the hosts that a cache knows.
func (f Finder) hosts(ctx context.Context, source Source, ips []netip.Addr) (hosts []netip.AddrPort, err error) {
	switch source.kind {
	case webCache:
		return f.askWebCache(ctx, source.url, source.network)
	case udpCache:
		return f.askUDPCache(ctx, ips, source.port)
	case publicList:
		return f.askPublicCaches(ctx, source.network)
	}
	for _, ip := range ips {
		hosts = append(hosts, netip.AddrPortFrom(ip, source.port))
	}
	return hosts, nil
}

func (f Finder) nodes(ctx context.Context, source Source, ips []netip.Addr) (seeds [][]netip.AddrPort, err error) {
	hosts, err := f.hosts(ctx, source, ips)
	switch {
	case err != nil:
		return nil, err
	case source.kind == plainNode:
		return [][]netip.AddrPort{hosts}, nil
	case len(hosts) == 0:
		return nil, errors.New("the cache knows no hosts; try another")
	}
	for _, host := range hosts {
		seeds = append(seeds, []netip.AddrPort{host})
	}
	return seeds, nil
}
