package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/netcrawl/netcrawl/bench"
	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/report"
)

// monitor is the preset of that name, which compares no engines.
func (c *benchCommand) monitor(ctx context.Context, e *command.Env) error {
	others := len(c.Engines)+len(c.Sockets)+len(c.Only) > 0 || c.Delay != nil || c.Against+c.Out+c.NATS != ""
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
