package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/report"
)

type diffCommand struct {
	Before string `arg:"" help:"The earlier crawl's file, or a monitor's."`
	After  string `arg:"" optional:"" help:"The later crawl's file."`

	From moment `placeholder:"TIME" help:"In a monitor's file, compare the latest snapshot before this time (default: the first)."`
	To   moment `placeholder:"TIME" help:"Compare it with the latest before this time (default: now)."`

	Format  report.Format `enum:"text,json,csv" default:"text" help:"What goes to stdout: text, json or csv."`
	Summary bool          `help:"Leave the node list out."`
}

func (*diffCommand) Help() string {
	return `Counts the answering nodes, listed nodes and links that came and left, and warns if settings, rate limits or an
outage may explain that. Then lists each node that came, left, or changed status or agent.

Examples:

    netcrawl diff --summary monday.db tuesday.db
    netcrawl diff --from 2026-05-10 --to 2026-05-11 week.db`
}

func (c *diffCommand) Run(ctx context.Context, e *command.Env) error {
	return abandonable(ctx, func() error { return c.run(e) })
}

func (c *diffCommand) run(e *command.Env) error {
	collectGarbageAt(reportGarbage)
	times := [2]roster.Time{roster.Time(c.From), roster.Time(c.To)}
	switch {
	case c.To != 0 && c.From > c.To:
		return misuse.Errorf("--from is later than --to; swap them")
	case c.After == "" && !history.Is(c.Before):
		return misuse.Errorf("diff needs two crawls' files, or one monitor's; write it as: netcrawl diff %s tuesday.db", c.Before)
	case c.After == "":
		times[0] = cmp.Or(times[0], history.First)
	}
	var crawls [2]*report.Crawl
	for i, path := range []string{c.Before, cmp.Or(c.After, c.Before)} {
		var err error
		if crawls[i], err = readCrawl(path, times[i], report.Options{Summary: c.Summary, Topology: true, Reword: nameFlags}); err != nil {
			return err
		}
	}
	if c.After == "" {
		if crawls[0].Run.Origin.Started.Equal(crawls[1].Run.Origin.Started) {
			return fmt.Errorf("%s keeps only one crawl for that time, so there is nothing to compare", c.Before)
		}
		e.Log.Info().Msgf("comparing the crawls of %s and %s UTC",
			crawls[0].Run.Origin.Started.Format(time.DateTime), crawls[1].Run.Origin.Started.Format(time.DateTime))
	}
	if c.Format != report.Text || !e.SharesScreen() { // or the user would read them twice
		for _, warning := range crawls[0].DiffWarnings(crawls[1]) {
			e.Log.Warn().Msg(text.Terminal(warning))
		}
	}
	return crawls[0].WriteDiff(e.Stdout, crawls[1], c.Format)
}
