package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/netcrawl/netcrawl/bench"
	"github.com/netcrawl/netcrawl/bench/floor"
	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/workqueue"
	"github.com/netcrawl/netcrawl/report"
)

type benchCommand struct {
	Engines  []string       `placeholder:"NAME" help:"The engines to compare: reactor, goroutine, thread; in the standard and quick presets also floor."`
	Sockets  []int          `placeholder:"N" help:"The socket counts to compare (default: from 100 to what this machine allows). The waiting scenario and the scale and snapshot presets take the largest."`
	Delay    *time.Duration `placeholder:"D" help:"How long each node keeps a socket waiting (default: 500ms in the sweep)."`
	Repeats  *int           `placeholder:"N" help:"Runs of each contender (default: 3 in the sweep and standard presets, otherwise 1)."`
	Against  string         `placeholder:"FILE" help:"Also measure this netcrawl program, such as an earlier release. Its rows are called other."`
	Out      string         `placeholder:"DIR" help:"Also write JSON, CSV, a page with the curves and SVG charts here. It must hold no earlier results."`
	Format   report.Format  `enum:"text,json,csv,html" default:"text" help:"What goes to stdout: text, json, csv or html."`
	Preset   *string        `enum:"sweep,snapshot,monitor,standard,quick,scale,cluster" placeholder:"NAME" help:"sweep (the default): how each engine scales with sockets. snapshot: how true a crawl is of a million nodes that come and go. monitor: what it costs to watch 100,000 nodes, in five minutes. standard: netcrawl's own targets, in under ten minutes. quick: most of its scenarios, small, in under a minute. scale: the reactor on a million nodes. cluster: one worker against four."`
	Nodes    *int           `placeholder:"N" help:"Simulate at most this many nodes."`
	Only     []string       `placeholder:"NAME" help:"Run only these scenarios of the standard or quick preset: instant, realistic, waiting, undelayed, stored, udp, udp-loss, and in standard million; in the scale preset small, million, realistic, files; in the cluster preset workers, coordinator."`
	NATS     string         `name:"nats" placeholder:"URL" help:"A NATS server with JetStream and no other workers, for the cluster preset."`
	Insecure bool           `help:"Do without a login to --nats, even off loopback."`
}

func (*benchCommand) Help() string {
	return `In two or three minutes, it finds what a node and a waiting socket cost each engine on this machine, where each stops scaling, and what stops it.

The simulator and each engine run as separate processes, on loopback, and every run is checked against the truth. The exit code is 1 if the reactor was wrong. Ctrl-C still writes the results so far.

Examples:

    netcrawl bench
    netcrawl bench --out bench-results
    netcrawl bench --engines reactor,thread --sockets 500,5000 --delay 2s
    netcrawl bench --preset standard --against ./netcrawl-old`
}

func (c *benchCommand) preset() string {
	switch {
	case c.Preset != nil:
		return *c.Preset
	case len(c.Only) > 0: // the sweep has no scenarios to choose from
		return "standard"
	}
	return "sweep"
}

func (c *benchCommand) plan() (*bench.Plan, error) {
	options := bench.Options{Preset: c.preset(), Sockets: c.Sockets, Only: c.Only, NATS: c.NATS, Insecure: c.Insecure, Against: c.Against}
	for _, name := range c.Engines {
		options.Engines = append(options.Engines, strings.ToLower(strings.TrimSpace(name)))
	}
	if c.Delay != nil {
		if *c.Delay == 0 {
			return nil, misuse.Errorf("--delay 0 would keep no socket waiting; for nodes that answer at once, write --only instant")
		}
		options.Delay = *c.Delay
	}
	if c.Repeats != nil {
		if options.Repeats = *c.Repeats; options.Repeats == 0 {
			return nil, misuse.Errorf("--repeats 0 would measure nothing; write 1 or more")
		}
	}
	if c.Nodes != nil {
		if options.Nodes = *c.Nodes; options.Nodes == 0 {
			return nil, misuse.Errorf("--nodes 0 would leave nothing to crawl; write 1 or more")
		}
	}
	plan, err := bench.NewPlan(options)
	if err != nil {
		return nil, misuse.Mark(err)
	}
	return plan, c.checkServer()
}

// checkServer refuses at once a --nats that each run would refuse.
func (c *benchCommand) checkServer() error {
	if c.NATS == "" {
		return nil
	}
	var server workqueue.Flags
	if _, err := kong.Must(&server).Parse(nil); err != nil { // for the login that the runs find in the environment
		return err
	}
	server.URL, server.Insecure = c.NATS, c.Insecure
	return server.Check()
}

func (c *benchCommand) Run(ctx context.Context, e *command.Env) error {
	if c.preset() == "monitor" {
		return c.monitor(ctx, e)
	}
	plan, err := c.plan()
	if err != nil {
		return err
	}
	if c.Out != "" {
		if err := bench.PrepareDir(c.Out); err != nil {
			return misuse.Errorf("--out: %w", err)
		}
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	e.Log.Info().Msgf("running %v; keep the machine otherwise idle", plan)
	results, err := plan.Run(ctx, program, e.Log)
	write := map[report.Format]func(io.Writer) error{
		report.Text: results.WriteText, report.JSON: results.WriteJSON, report.CSV: results.WriteCSV, report.HTML: results.WriteHTML,
	}[c.Format]
	return cmp.Or(c.save(results, e), write(e.Stdout), err, results.Err())
}

func (c *benchCommand) save(results *bench.Results, e *command.Env) error {
	if c.Out == "" {
		return nil
	}
	names, err := results.Save(c.Out)
	if err == nil {
		e.Log.Info().Msgf("wrote %s in %s", strings.Join(names, ", "), c.Out)
	}
	return err
}

// floorCommand is how the benchmark runs the floor in a process of its own.
type floorCommand struct {
	Bootstrap netip.AddrPort `arg:"" help:"A simulated network's bootstrap."`
	Sockets   int            `required:"" placeholder:"N" help:"Open sockets."`
	Timeout   time.Duration  `required:"" placeholder:"D" help:"The whole visit to one node."`
}

func (c *floorCommand) Run(ctx context.Context, e *command.Env) error {
	if c.Sockets == 0 {
		return misuse.Errorf("--sockets 0 would dial nothing; write 1 or more")
	}
	counts, err := floor.Run(ctx, c.Bootstrap, c.Sockets, c.Timeout)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(e.Stdout, `{"summary": {"discovered": %d, "answered": %d, "seconds": %g}}`+"\n",
		counts.Discovered, counts.Answered, counts.Elapsed.Seconds())
	return err
}
