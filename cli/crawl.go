package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/cli/internal/metrics"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/internal/workqueue"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

type crawlCommand struct {
	Bootstrap []string `arg:"" optional:"" help:"Where to start: public for the built-in caches, host:port, @file or - for a list, a GWebCache's URL, or uhc:host:port."`

	visitFlags

	Time    time.Duration `placeholder:"D" help:"The whole crawl (default: until no node is left)."`
	NoRest  bool          `help:"Do not wait for the nodes that you visited lately. They may refuse you, or ban you."`
	Classic bool          `hidden:""` // the command line was in the classic form
	Output  outputFlags   `embed:"" group:"Output:"`

	DB      string `name:"db" placeholder:"FILE" group:"Keeping and watching:" help:"Keep the crawl in this new SQLite file as it goes."`
	Resume  bool   `group:"Keeping and watching:" help:"Carry on with the crawl in --db, with its settings unless others are given."`
	Retry   bool   `group:"Keeping and watching:" help:"With --resume, also dial again each node that gave no valid reply."`
	Metrics string `placeholder:"ADDR" group:"Keeping and watching:" help:"Serve Prometheus metrics and pprof on this address, such as 127.0.0.1:9090."`

	Cluster command.StreamFlags `embed:"" group:"Cluster:"`
}

func (*crawlCommand) Help() string {
	return `Results go to stdout, progress and logs to stderr. Ctrl-C ends the crawl and still writes the report.

Examples:

    netcrawl crawl --time 15m public
    netcrawl crawl --full --format json @hosts.txt > crawl.json
    netcrawl crawl --format jsonl example.org:6346 | jq .agent
    netcrawl crawl --db monday.db --time 15m example.org:6346
    netcrawl crawl --db monday.db --resume
    netcrawl crawl --summary --skip-leaves http://example.org/gwc.php`
}

func (c *crawlCommand) config(log zerolog.Logger) (crawl.Config, error) {
	switch {
	case c.Resume && c.DB == "":
		return crawl.Config{}, misuse.Errorf("--resume needs the crawl's file; write it as --db FILE --resume")
	case c.Retry && !c.Resume:
		return crawl.Config{}, misuse.Errorf("--retry is for a stored crawl; write it as --db FILE --resume --retry")
	case len(c.Bootstrap) == 0 && !c.Resume:
		return crawl.Config{}, misuse.Errorf("crawl needs a node to start from; write it as: netcrawl crawl example.org:6346, or ask the public network's caches for some: netcrawl crawl public")
	case c.Cluster.Server.URL != "" && c.Engine != reactorName:
		return crawl.Config{}, misuse.Errorf("workers run only the reactor; write --engine reactor")
	case c.KeepFiles && c.DB == "" && (c.Output.Summary || c.Output.Format == report.CSV):
		return crawl.Config{}, misuse.Errorf("--keep-files has nowhere to show the files; use --format text, json or jsonl, without --summary; or add --db")
	case c.KeepHeaders && c.DB == "" && c.Output.Summary:
		return crawl.Config{}, misuse.Errorf("--keep-headers has nowhere to show the headers; leave --summary out, or add --db")
	}
	config, err := c.visitFlags.config(log)
	config.Report.Summary, config.Report.FileNames = c.Output.Summary, c.KeepFiles && !c.Output.Summary
	config.Time, config.NoRest = c.Time, c.NoRest
	return config, err
}

func (c *crawlCommand) Run(ctx context.Context, e *command.Env, line *kong.Context) error {
	var db *store.Store
	if c.Resume && c.DB != "" { // first, for its settings
		var err error
		if db, err = store.Open(c.DB, true); err != nil {
			return err
		}
		defer db.Close()
		if err := c.inherit(db.Last, line); err != nil {
			return err
		}
	}
	config, err := c.config(e.Log)
	if err := cmp.Or(err, c.Sender.Apply(e)); err != nil {
		return err
	}
	reactorAlone := c.Engine == reactorName && c.Cluster.Server.URL == "" && c.DB == ""
	if config.Report.Full || reactorAlone {
		collectGarbageAt(crawlGarbage)
	}
	if c.Classic {
		mode := map[bool]string{false: "minimal", true: "full"}[config.Report.Full]
		from := text.WithoutUserinfo(strings.Join(c.Bootstrap, " and "))
		e.Log.Info().Msgf("understood: a %s crawl from %s, %v for each node, %v in all", mode, from, c.Timeout, c.Time)
	}
	sources, err := parseSources(c.Bootstrap, c.Network, command.Interruptible(ctx, e.Stdin), c.DB)
	if err != nil {
		return err
	}
	if err := c.inheritPolicy(e, config.Policy, db, sources); err != nil {
		return err
	}
	progress := new(metrics.Progress)
	if c.Metrics != "" {
		server, err := metrics.Serve(c.Metrics, progress)
		if err != nil {
			return err
		}
		defer server.Close()
		e.Log.Info().Msgf("serving http://%s/metrics and /debug/pprof/", server.Addr)
	}
	var conn *workqueue.Conn
	if c.Cluster.Server.URL != "" {
		if conn, err = c.Cluster.Server.Connect(ctx, e.Log); err != nil {
			return err
		}
		defer conn.Close()
	}
	if db == nil && c.DB != "" { // last, so that a mistake in the command leaves no file
		if db, err = createStore(c.DB); err != nil {
			return err
		}
		defer db.Close()
	}
	if db != nil {
		db.Retry = c.Retry
		config.Store = db
	}
	if conn != nil {
		config.Engine = c.clusterEngine(ctx, conn, db)
		if len(c.Sender.Source) > 0 {
			e.Log.Warn().Msg("--source applies here only to asking caches; give each worker its own")
		}
	}
	findSeeds(ctx, e, &config, sources)
	_, err = runCrawl(ctx, e, config, progress, c.Output.Format)
	return err
}
