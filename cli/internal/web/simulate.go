package web

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"syscall"
	"time"

	"github.com/netcrawl/netcrawl/bench/simweb"
	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/internal/misuse"
)

// Simulate is "netcrawl simulate web". It serves until ctx ends or limit, unless 0, has passed.
func Simulate(ctx context.Context, e *command.Env, config simweb.Config, limit time.Duration) error {
	web, err := startSimulator(config)
	if err != nil {
		return err
	}
	defer web.Close()
	proxy := proxyURL(web)
	if _, err := fmt.Fprintln(e.Stdout, proxy, web.Start()); err != nil {
		return err
	}
	e.Log.Info().Msgf("serving a simulated web; map it with: HTTP_PROXY=%v HTTPS_PROXY=%[1]v netcrawl web map --db sim.db --delay 0 --summary %s", proxy, web.Start())

	command.Wait(ctx, limit)
	stats := web.Stats()
	e.Log.Info().Int64("requests", stats.Requests).Int64("pages", stats.Pages).Int64("repeats", stats.Repeats).Int64("forbidden", stats.Forbidden).Msg("stopped")
	return nil
}

// startSimulator tells a bad configuration from a failure of the system.
func startSimulator(config simweb.Config) (*simweb.Web, error) {
	web, err := simweb.Start(config)
	if _, system := errors.AsType[syscall.Errno](err); err != nil && !system {
		return nil, misuse.Mark(err)
	}
	return web, err
}

func proxyURL(web *simweb.Web) *url.URL { return &url.URL{Scheme: "http", Host: web.Addr().String()} }
