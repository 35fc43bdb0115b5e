package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/cli/internal/metrics"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/report"
)

type outputFlags struct {
	Format  report.Format `enum:"text,json,jsonl,csv" default:"text" help:"What goes to stdout: text, json, csv, or jsonl, which gives each node as its result comes."`
	Summary bool          `help:"Leave the node list out."`
}

// runCrawl runs a crawl in view of the user, and writes its report.
func runCrawl(ctx context.Context, e *command.Env, config crawl.Config, progress *metrics.Progress, format report.Format) (*report.Crawl, error) {
	record, err := watchCrawl(ctx, e, config, progress, format)
	switch {
	case record == nil:
		return nil, err
	case format == report.JSONL:
		logNotes(e, record)
		return record, err
	}
	return record, cmp.Or(writeReport(e, record, format), err)
}

// watchCrawl runs a crawl under a progress line. It writes only what the format streams.
func watchCrawl(ctx context.Context, e *command.Env, config crawl.Config, progress *metrics.Progress, format report.Format) (*report.Crawl, error) {
	config.Log = e.Log
	config.Observers = []crawl.Observer{progress}
	if format == report.JSONL {
		config.Observers = append(config.Observers, report.NewStream(e.Stdout))
		config.Report.Streamed = true
	}
	if format != report.JSONL || !e.SharesScreen() { // or it would be drawn among the lines
		line, start := newProgressLine(progress, &config), time.Now()
		stop := e.Watch(func() string { return line.describe(time.Since(start)) })
		defer stop()
	}
	return crawl.Run(ctx, config)
}

func writeReport(e *command.Env, record *report.Crawl, format report.Format) error {
	if format != report.Text { // which ends with them
		logNotes(e, record)
	}
	return record.Write(e.Stdout, format)
}

func logNotes(e *command.Env, record *report.Crawl) {
	for _, note := range record.Notes() {
		e.Log.Info().Msg(text.Terminal(note))
	}
}
