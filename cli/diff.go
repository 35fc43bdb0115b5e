package cli

import (
	"context"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

type diffCommand struct {
	Before string `arg:"" help:"The earlier crawl's file."`
	After  string `arg:"" help:"The later crawl's file."`

	Format  report.Format `enum:"text,json,csv" default:"text" help:"What goes to stdout: text, json or csv."`
	Summary bool          `help:"Leave the node list out."`
}

func (*diffCommand) Help() string {
	return `Counts the answering nodes, listed nodes and links that came and left, and warns if settings, rate limits or an
outage may explain that. Then lists each node that came, left, or changed status or agent.

Example:

    netcrawl diff --summary monday.db tuesday.db`
}

func (c *diffCommand) Run(ctx context.Context, e *command.Env) error {
	return abandonable(ctx, func() error { return c.run(e) })
}

func (c *diffCommand) run(e *command.Env) error {
	collectGarbageAt(reportGarbage)
	var crawls [2]*report.Crawl
	for i, path := range []string{c.Before, c.After} {
		var err error
		if crawls[i], err = store.Read(path, report.Options{Summary: c.Summary, Topology: true, Reword: nameFlags}); err != nil {
			return err
		}
	}
	if c.Format != report.Text || !e.SharesScreen() { // or the user would read them twice
		for _, warning := range crawls[0].DiffWarnings(crawls[1]) {
			e.Log.Warn().Msg(text.Terminal(warning))
		}
	}
	return crawls[0].WriteDiff(e.Stdout, crawls[1], c.Format)
}
