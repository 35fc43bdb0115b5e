package cli

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/outfile"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/loop"
	"github.com/netcrawl/netcrawl/monitor"
	"github.com/netcrawl/netcrawl/monitor/trends"
	"github.com/netcrawl/netcrawl/report"
)

// The demo's time is scaled down: its sessions last seconds where real ones last an hour.
const (
	demoSession = 4 * time.Second
	demoEvery   = time.Second
	demoProbe   = 100 * time.Millisecond
	demoWatch   = 9 * time.Second // before the stop, and again after it
	demoStop    = 2 * time.Second
)

func (c *demoCommand) monitor(ctx context.Context, e *command.Env) error {
	return command.WithDemoFile(c.DB, func(path string) error { return c.monitorInto(ctx, e, path) })
}

func (c *demoCommand) monitorInto(ctx context.Context, e *command.Env, path string) error {
	if err := c.watchSimulation(ctx, e, path); err != nil {
		return err
	}
	var err error
	if c.HTML != "" {
		err = outfile.Write(c.HTML, outfile.New, func(w io.Writer) error {
			return trends.Write(w, path, trends.Options{Format: report.HTML, Summary: c.Output.Summary})
		})
	}
	if format := c.Output.Format; format != report.JSONL {
		err = cmp.Or(trends.Write(e.Stdout, path, trends.Options{Format: format, Summary: c.Output.Summary || format == report.Text}), err)
	}
	e.Log.Info().Msgf("the simulator's true median is %v, of all sessions; the report leaves out the shortest, so its median is longer", demoSession)
	if c.HTML == "" {
		e.Log.Info().Msg("to see it in a browser: netcrawl demo monitor --html demo.html")
	}
	e.Log.Info().Msg("to watch a real network: netcrawl monitor --db week.db HOST:PORT")
	return err
}

// watchSimulation runs a monitor twice on one file, with a stop in between.
func (c *demoCommand) watchSimulation(ctx context.Context, e *command.Env, path string) error {
	budget, err := loop.Budget(crawl.DefaultSockets) // both ends of every connection are in this process
	if err != nil {
		return err
	}
	network, err := command.Simulator(sim.Start(sim.Config{Nodes: c.Nodes, Seed: c.Seed, Churn: demoSession, Gnutella2: c.Network == crawl.Gnutella2}))
	if err != nil {
		return err
	}
	defer network.Close()
	e.Log.Info().Msgf("watching %s that come and go, simulated on loopback, for %v; halfway the monitor stops for %v, to show a gap",
		text.Plural(c.Nodes, "node"), 2*demoWatch+demoStop, demoStop)
	policy := frontier.NewPolicy()
	policy.Allow(frontier.Range{Kind: frontier.Loopback})
	config := monitor.Config{Every: demoEvery, Probe: demoProbe, Snapshots: demoEvery, Summary: c.Output.Summary, Meter: new(monitor.Meter), Crawl: crawl.Config{
		Seeds: []crawl.Seed{{network.Bootstrap()}}, Bootstrap: []string{network.Bootstrap().String()}, Policy: policy,
		Network: c.Network, Simulated: true, Timeout: demoEvery / 2, Sockets: max(budget/2, 2),
	}}
	watch := func() error {
		ctx, cancel := context.WithTimeout(ctx, demoWatch)
		defer cancel()
		return runMonitor(ctx, e, path, config, c.Output.Format)
	}
	if err := watch(); err != nil {
		return err
	}
	command.Wait(ctx, demoStop)
	if ctx.Err() != nil {
		return nil
	}
	return watch()
}
