package bootstrap

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"time"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/frontier/guard"
	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/internal/version"
)

// DefaultTimeout is long enough for one name or cache.
const DefaultTimeout = 10 * time.Second

// Seeds returns the first nodes of a Gnutella crawl. Each start is "host:port", the URL of a GWebCache,
// "uhc:host:port", "@file" for a list or an earlier crawl, or "public" for the built-in caches.
//
// It opens policy for the networks that the starts are in, and adds to it what an
// earlier crawl denied, so give the crawl the same policy. If some starts fail,
// it returns the nodes of the others beside the error.
func Seeds(ctx context.Context, policy *frontier.Policy, starts ...string) ([][]netip.AddrPort, error) {
	var sources []Source
	for _, start := range starts {
		parsed, err := Parse(start, gnutella.Name, os.Stdin)
		if err != nil {
			return nil, err
		}
		sources = append(sources, parsed...)
	}
	if DenialsCut(sources) {
		return nil, errors.New("a JSON file to start from lacks some of the ranges that its run denied; start from a crawl's database or a plain list")
	}
	policy.Inherit(frontier.Rules{Deny: Denials(sources)})
	finder := Finder{Network: guard.System(), Policy: policy, Agent: version.Agent(), Timeout: DefaultTimeout}
	seeds, failures := finder.Find(ctx, sources)
	return seeds, errors.Join(failures...)
}
