package web

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/webmap/simweb"
)

// SimulateCommand is "netcrawl simulate web".
type SimulateCommand struct {
	Nodes int           `default:"10000" placeholder:"N" help:"The number of domains (default: ${default})."`
	Seed  uint64        `default:"1" placeholder:"N" help:"Which web of that size."`
	Port  uint16        `default:"6346" placeholder:"N" help:"The port of the HTTP proxy that serves it; 0 takes any (default: ${default})."`
	Delay time.Duration `placeholder:"D" help:"Wait this long before every reply."`
	Time  time.Duration `placeholder:"D" help:"Stop after this long (default: at Ctrl-C)."`
}

// Run prints the proxy and the URL to start from, and then serves.
func (c *SimulateCommand) Run(ctx context.Context, e *command.Env) error {
	web, err := command.Simulator(simweb.Start(simweb.Config{Domains: c.Nodes, Seed: c.Seed, Port: c.Port, Delay: c.Delay}))
	if err != nil {
		return err
	}
	defer web.Close()
	proxy := proxyURL(web)
	if _, err := fmt.Fprintln(e.Stdout, proxy, web.Start()); err != nil {
		return err
	}
	e.Log.Info().Msgf("serving a simulated web; map it with: HTTP_PROXY=%v HTTPS_PROXY=%[1]v netcrawl web map --db sim.db --delay 0 --summary %s", proxy, web.Start())

	command.Wait(ctx, c.Time)
	stats := web.Stats()
	e.Log.Info().Int64("requests", stats.Requests).Int64("pages", stats.Pages).Int64("repeats", stats.Repeats).Int64("forbidden", stats.Forbidden).Msg("stopped")
	return nil
}

func proxyURL(web *simweb.Web) *url.URL { return &url.URL{Scheme: "http", Host: web.Addr().String()} }
