// Package web holds the commands that map which domains link to which, one to a
// file. The machinery is in the packages below it, and in webmap.
package web

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/coordinator"
	"github.com/netcrawl/netcrawl/webmap/report"
	"github.com/netcrawl/netcrawl/webmap/store"
)

const defaultTop = 10

// Command is "netcrawl web".
type Command struct {
	Map    mapCommand    `cmd:"" help:"Map which domains link to which, here or (--nats) on a NATS cluster."`
	Serve  serveCommand  `cmd:"" help:"Coordinate a map for 'web work' processes, over MTIWP; needs no NATS."`
	Work   workCommand   `cmd:"" help:"Read sites for a 'web serve', over MTIWP; for NATS, see 'worker'."`
	Report reportCommand `cmd:"" help:"Report on a stored map: as rankings, as a graph, or as a web page."`
	Robots robotsCommand `cmd:"" help:"Tell whether a robots.txt allows a URL, and by which line."`
}

// coordinatorFlags is what web map and web serve share.
type coordinatorFlags struct {
	Start []string `arg:"" optional:"" name:"url" help:"Where to start: URLs, domains, @FILE for a list of them, or - for a list on standard input. With none, the map in --db carries on."`

	DB         string         `name:"db" required:"" placeholder:"FILE" help:"Keep the map in this SQLite file. If it holds one, carry on with it."`
	Rescan     *time.Duration `placeholder:"AGE" help:"Also read again the domains that were last read this long ago."`
	Repeat     bool           `help:"Keep rescanning as domains come of age, until --time or Ctrl-C."`
	Time       time.Duration  `group:"Limits:" placeholder:"D" help:"This whole run (default: until no domain is left)."`
	MaxDomains int            `group:"Limits:" default:"1000" placeholder:"N" help:"Read this many domains in this run, rescans aside; 0 for no limit (default: ${default})."`
	MaxPages   int            `group:"Limits:" default:"50" placeholder:"N" help:"Pages to read on one domain (default: ${default})."`
	Delay      time.Duration  `group:"Limits:" default:"1s" placeholder:"D" help:"Between requests to one site; a longer Crawl-delay wins (default: ${default})."`
	Timeout    time.Duration  `group:"Limits:" default:"5m" placeholder:"D" help:"The whole visit to one domain (default: ${default})."`

	Format  report.Format `group:"Output:" enum:"text,json,csv" default:"text" help:"What goes to stdout: text, json or csv."`
	Summary bool          `group:"Output:" help:"Leave the lists of domains and links out."`
}

func (f *coordinatorFlags) config(ctx context.Context, e *command.Env) (coordinator.Config, error) {
	milliseconds := func(d time.Duration) int { return int((d + time.Millisecond - 1) / time.Millisecond) }
	config := coordinator.Config{
		Limits: webmap.Job{MaxPages: f.MaxPages, DelayMS: milliseconds(f.Delay), TimeMS: milliseconds(f.Timeout)},
		Time:   f.Time, MaxDomains: f.MaxDomains, Rescan: f.Rescan, Repeat: f.Repeat,
	}
	switch {
	case f.MaxPages == 0:
		return config, misuse.Errorf("--max-pages 0 would read nothing; write 1 or more")
	case f.Timeout == 0:
		return config, misuse.Errorf("--timeout 0 would time every domain out; write it as --timeout 5m")
	case f.Repeat && f.Rescan == nil:
		return config, misuse.Errorf("--repeat needs an age; write it as --rescan 24h --repeat")
	}
	var list startList
	for _, start := range f.Start {
		if isList(start) {
			if err := list.read(ctx, e, start); err != nil {
				return config, cmp.Or(ctx.Err(), misuse.Mark(err))
			}
			continue
		}
		seed, err := webmap.NewJob(start)
		if err != nil {
			return config, misuse.Mark(err)
		}
		config.Seeds = append(config.Seeds, seed)
	}
	config.Listed = list.jobs
	return config, nil
}

// open makes no file for a map with nowhere to start.
func (f *coordinatorFlags) open() (*store.Store, error) {
	if len(f.Start) > 0 {
		return store.Open(f.DB, sqlitefile.Either)
	}
	db, err := store.Open(f.DB, sqlitefile.Existing)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, misuse.Errorf("%s does not exist, and a new map needs somewhere to start; add a URL or a domain, such as example.org", f.DB)
	}
	return db, err
}

// mapWeb runs a map in view of the user, and writes its report.
func mapWeb(ctx context.Context, e *command.Env, db *store.Store, config coordinator.Config, runner coordinator.Runner, format report.Format, summary bool) (*report.Report, error) {
	config.Log = e.Log
	config.Progress = new(coordinator.Progress)
	start := time.Now()
	stop := e.Watch(func() string { return describeProgress(config.Progress, time.Since(start)) })
	err := coordinator.Run(ctx, db, config, runner)
	stop()
	stored, readErr := db.Map()
	if readErr != nil {
		return nil, cmp.Or(err, readErr)
	}
	result := report.New(stored, report.Options{Top: defaultTop, Summary: summary})
	return result, cmp.Or(writeReport(e, result, format), err, result.Failure())
}

func writeReport(e *command.Env, result *report.Report, format report.Format) error {
	if format != report.Text { // which ends with them
		for _, note := range result.Summary.Notes {
			e.Log.Info().Msg(note)
		}
	}
	return result.Write(e.Stdout, format)
}

// describeProgress puts what matters most first, since a narrow terminal drops the rest.
func describeProgress(p *coordinator.Progress, elapsed time.Duration) string {
	pages := p.Pages.Load()
	return strings.Join([]string{
		elapsed.Truncate(time.Second).String(),
		text.Count(p.Known.Load()) + " found", text.Count(p.Read.Load()) + " read", text.Count(p.Failed.Load()) + " failed",
		text.Count(p.Active.Load()) + " open", text.Count(p.Queued.Load()) + " queued",
		text.Count(pages) + " pages", text.Number(float64(pages)/elapsed.Seconds()) + " pages/s",
	}, command.FieldGap)
}
