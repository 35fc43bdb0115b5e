package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/bootstrap"
	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/report"
)

// parseSources reads the bootstrap arguments of a crawl that writes to db, or to no file if that is "".
func parseSources(args []string, network string, stdin io.Reader, db string) ([]bootstrap.Source, error) {
	var sources []bootstrap.Source
	for _, arg := range args {
		// To close a file drops all of this process's locks on it, SQLite's among them.
		if path, ok := strings.CutPrefix(arg, "@"); ok && isSameFile(path, db) {
			return nil, misuse.Errorf("%s is also the --db; name a new file, or carry on with it: netcrawl crawl --db %s --resume", arg, db)
		}
		parsed, err := parseSource(arg, network, stdin)
		if err != nil {
			return nil, misuse.Mark(err)
		}
		sources = append(sources, parsed...)
	}
	return sources, nil
}

// parseSource is [bootstrap.Parse], which knows no monitor's file, with those too.
func parseSource(arg, network string, stdin io.Reader) ([]bootstrap.Source, error) {
	path, isFile := strings.CutPrefix(arg, "@")
	if info, err := os.Stat(path); !isFile || err != nil || !info.Mode().IsRegular() || !history.Is(path) {
		return bootstrap.Parse(arg, network, stdin)
	}
	policy, policyErr := history.ReadPolicy(path)
	record, err := history.ReadCrawl(path, history.Latest, report.Options{Summary: true})
	if err := cmp.Or(policyErr, err); err != nil {
		return nil, err
	}
	return bootstrap.FromCrawl(record, path, policy.DenialsLost)
}

func isSameFile(a, b string) bool {
	aInfo, aErr := os.Stat(a)
	bInfo, bErr := os.Stat(b)
	return aErr == nil && bErr == nil && os.SameFile(aInfo, bInfo)
}

// findSeeds puts the sources' nodes in config. It warns of each source that
// gave none; but if all did, the crawl is to fail with the first one's cause.
func findSeeds(ctx context.Context, e *command.Env, config *crawl.Config, sources []bootstrap.Source) {
	if config.Time > 0 { // a dead cache must not starve live nodes of time
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, config.Time/2)
		defer cancel()
	}
	for _, source := range sources {
		config.Bootstrap = append(config.Bootstrap, source.String())
		if crawled := source.Crawled(); crawled != "" && crawled != config.Network {
			e.Log.Warn().Msgf("these nodes are from a crawl of %s, and this one is of %s; see --network", text.Terminal(crawled), config.Network)
		}
	}
	start := time.Now()
	stop := e.Watch(func() string { return "looking up names and asking caches" })
	seeds, failures := newFinder(e, config.Policy, config.Timeout).Find(ctx, sources)
	stop()
	config.Seeds, config.TimeSpent = seeds, time.Since(start)
	for i, failure := range failures {
		if i == 0 && len(seeds) == 0 {
			config.NoSeeds = failure
		} else {
			e.Log.Warn().Msg(text.Terminal(nameFlags(failure.Error())))
		}
	}
}

func newFinder(e *command.Env, policy *frontier.Policy, timeout time.Duration) bootstrap.Finder {
	return bootstrap.Finder{Network: e.Network, Policy: policy, Agent: e.Agent, Timeout: min(timeout, bootstrap.DefaultTimeout)}
}
