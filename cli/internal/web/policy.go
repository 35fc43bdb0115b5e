package web

import (
	"cmp"
	"context"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/sync/errgroup"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/webmap/coordinator"
	"github.com/netcrawl/netcrawl/webmap/store"
)

const (
	maxLookups    = 32               // at once
	lookupTimeout = 10 * time.Second // for all the seeds
)

// start is an address that a map starts from.
type start struct {
	ip   netip.Addr
	word frontier.Word
}

// keepPolicy completes policy, which has the run's --allow and --deny, with the map's
// own rules and with what its starts open, and stores the result. It reports
// whether the map may now reach more than it did.
func keepPolicy(e *command.Env, db *store.Store, flags command.KeptPolicyFlags, policy *frontier.Policy, starts []start) (widened bool, err error) {
	kept, err := db.Policy()
	if err != nil {
		return false, err
	}
	given := policy.Rules().Allow
	if err := flags.Inherit(e.Log, policy, kept.Rules()); err != nil {
		return false, err
	}
	kept[store.Allow] = append(kept[store.Allow], given...)
	for _, s := range starts {
		if opened := policy.Open(s.ip, s.word); len(opened.Inferred) > 0 {
			kept[store.Inferred] = append(kept[store.Inferred], opened.Inferred...)
		} else {
			kept[store.Home] = append(kept[store.Home], opened.Allow...)
		}
	}
	kept[store.Deny] = policy.Rules().Deny
	if len(kept[store.Home])+len(kept[store.Inferred]) == 0 {
		policy.Allow(frontier.Range{Kind: frontier.Public})
	}
	warnOfMixedHomes(e, kept)
	return db.SetPolicy(kept)
}

// startsOf returns the addresses of a run's starts. A name that does not
// resolve has none, and its job then reports why.
func startsOf(ctx context.Context, e *command.Env, config coordinator.Config) []start {
	// A name that is not looked up is taken to be public. Any public address stands for that.
	public := start{netip.AddrFrom4([4]byte{1}), frontier.Resolved}
	var (
		starts []start
		names  []string
	)
	for _, seed := range config.Seeds {
		if ip, err := netip.ParseAddr(seed.Domain); err == nil {
			starts = append(starts, start{ip, frontier.Typed})
		} else if isLocalhost(seed.Domain) {
			starts = append(starts, start{netip.IPv6Loopback(), frontier.Typed})
		} else if host, direct := directHost(seed.Domain, seed.Start[0]); direct {
			names = append(names, host)
		} else {
			starts = append(starts, public)
		}
	}
	for _, ip := range resolveAll(ctx, e, names, config.Time) {
		starts = append(starts, start{ip, frontier.Resolved})
	}
	for _, seed := range config.Listed {
		if ip, err := netip.ParseAddr(seed.Domain); err == nil {
			starts = append(starts, start{ip, frontier.Listed})
		} else if !isLocalhost(seed.Domain) {
			starts = append(starts, public)
		}
	}
	return slices.Compact(starts)
}

func isLocalhost(domain string) bool {
	return domain == "localhost" || strings.HasSuffix(domain, ".localhost")
}

// resolveAll returns the addresses that are found in a short time, or within limit if that is shorter.
func resolveAll(ctx context.Context, e *command.Env, names []string, limit time.Duration) []netip.Addr {
	ctx, cancel := context.WithTimeout(ctx, min(lookupTimeout, cmp.Or(limit, lookupTimeout)))
	defer cancel()
	var lookups errgroup.Group
	lookups.SetLimit(maxLookups)
	found := make([][]netip.Addr, len(names))
	for i, name := range names {
		lookups.Go(func() error {
			found[i], _ = e.Network.Resolve(ctx, name)
			return nil
		})
	}
	_ = lookups.Wait()
	return slices.Concat(found...)
}

// warnOfMixedHomes tells of a map in which public sites can link to the user's own network.
func warnOfMixedHomes(e *command.Env, kept store.Policy) {
	has := func(rule store.RuleKind, kind frontier.Kind) bool {
		return slices.Contains(kept[rule], frontier.Range{Kind: kind})
	}
	for _, kind := range []frontier.Kind{frontier.Loopback, frontier.Private} {
		if has(store.Home, frontier.Public) && has(store.Home, kind) && !has(store.Deny, kind) {
			e.Log.Warn().Msgf("one of this map's starts opened %[1]v addresses, so any site's links may lead there; --deny %[1]v closes them", kind)
		}
	}
}

// directHost returns the host of one of a domain's starts, unless a proxy may resolve it, by either scheme.
func directHost(domain, entry string) (host string, ok bool) {
	// Only the origin is parsed, since a browser allows paths that net/url does not.
	origin, schemes := url.URL{Host: domain}, []string{"https", "http"}
	if scheme, rest, _ := strings.Cut(entry, "//"); rest != "" && !strings.HasPrefix(scheme, "/") {
		origin.Host, _, _ = strings.Cut(rest, "/")
		if scheme != "" {
			schemes = []string{strings.TrimSuffix(scheme, ":")}
		}
	}
	proxyFor := httpproxy.FromEnvironment().ProxyFunc()
	for _, origin.Scheme = range schemes {
		if proxy, err := proxyFor(&origin); err != nil || proxy != nil {
			return "", false
		}
	}
	return origin.Hostname(), true
}
