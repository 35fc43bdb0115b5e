package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/bench"
	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/report"
)

type benchCommand struct {
	Engines []string       `placeholder:"NAME" help:"The engines to compare: reactor, goroutine, thread."`
	Sockets []int          `placeholder:"N" help:"The socket counts to compare (default: from 100 to what this machine allows). The snapshot preset takes the largest."`
	Delay   *time.Duration `placeholder:"D" help:"How long each node keeps a socket waiting (default: 500ms in the sweep)."`
	Repeats *int           `placeholder:"N" help:"Runs of each contender (default: 3 in the sweep, otherwise 1)."`
	Against string         `placeholder:"FILE" help:"Also measure this netcrawl program, such as an earlier release. Its rows are called other."`
	Out     string         `placeholder:"DIR" help:"Also write JSON, CSV, a page with the curves and SVG charts here. It must hold no earlier results."`
	Format  report.Format  `enum:"text,json,csv,html" default:"text" help:"What goes to stdout: text, json, csv or html."`
	Preset  string         `enum:"sweep,snapshot,monitor" default:"sweep" placeholder:"NAME" help:"sweep (the default): how each engine scales with sockets. snapshot: how true a crawl is of a million nodes that come and go. monitor: what it costs to watch 100,000 nodes, in five minutes."`
	Nodes   *int           `placeholder:"N" help:"Simulate at most this many nodes."`
}

func (*benchCommand) Help() string {
	return `In two or three minutes, it finds what a node and a waiting socket cost each engine on this machine, where each stops scaling, and what stops it.

The simulator and each engine run as separate processes, on loopback, and every run is checked against the truth. The exit code is 1 if the reactor was wrong. Ctrl-C still writes the results so far.

Examples:

    netcrawl bench
    netcrawl bench --out bench-results
    netcrawl bench --engines reactor,thread --sockets 500,5000 --delay 2s
    netcrawl bench --engines reactor --against ./netcrawl-old`
}

func (c *benchCommand) plan() (*bench.Plan, error) {
	options := bench.Options{Preset: c.Preset, Sockets: c.Sockets, Against: c.Against}
	for _, name := range c.Engines {
		options.Engines = append(options.Engines, strings.ToLower(strings.TrimSpace(name)))
	}
	if c.Delay != nil {
		if *c.Delay == 0 {
			return nil, misuse.Errorf("--delay 0 would keep no socket waiting; write 1ms or more")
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
	return plan, nil
}

func (c *benchCommand) Run(ctx context.Context, e *command.Env) error {
	if c.Preset == "monitor" {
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

// monitor is the preset of that name, which compares no engines.
func (c *benchCommand) monitor(ctx context.Context, e *command.Env) error {
	others := len(c.Engines)+len(c.Sockets) > 0 || c.Delay != nil || c.Against+c.Out != ""
	if others || c.Format != report.Text && c.Format != report.JSON {
		return misuse.Errorf("the monitor preset takes only --nodes, --repeats, and --format text or json")
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	results, err := bench.MeasureMonitor(ctx, program, bench.Options{Nodes: *cmp.Or(c.Nodes, new(0)), Repeats: *cmp.Or(c.Repeats, new(0))}, e.Log)
	switch {
	case err != nil:
		return err
	case c.Format == report.JSON:
		return results.WriteJSON(e.Stdout)
	}
	return results.WriteText(e.Stdout)
}
