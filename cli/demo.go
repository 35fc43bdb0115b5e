package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/cli/internal/metrics"
	"github.com/netcrawl/netcrawl/cli/internal/web"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/outfile"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/loop"
	"github.com/netcrawl/netcrawl/report"
)

// The demo's nodes are slow and often dead, but never as slow as its timeout.
const (
	demoMaxDelay = 300 * time.Millisecond
	demoTimeout  = 2 * time.Second
)

// demoDualStack is few, since each takes two of the process's descriptors.
const demoDualStack = 4

type demoCommand struct {
	Gnutella demoGnutellaCommand `cmd:"" default:"1" help:"Crawl a simulated network, in a few seconds and with no set-up (the default)."`
	Monitor  demoMonitorCommand  `cmd:"" help:"Watch a simulated network whose nodes come and go."`
	Web      demoWebCommand      `cmd:"" help:"Map a simulated web."`

	Network string      `enum:"gnutella,gnutella2" default:"gnutella" help:"The network: gnutella or gnutella2."`
	Nodes   int         `default:"2000" placeholder:"N" help:"The size of the network (default: ${default})."`
	Seed    uint64      `default:"1" placeholder:"N" help:"Which network of that size."`
	DB      string      `name:"db" placeholder:"FILE" help:"Leave the result behind in this new SQLite file."`
	HTML    string      `name:"html" placeholder:"FILE" help:"Leave a report behind as this new web page."`
	Output  outputFlags `embed:""`

	brief bool // the output is to fit a screen
}

// The demos share their parent's flags.
type (
	demoGnutellaCommand struct{}
	demoMonitorCommand  struct{}
	demoWebCommand      struct{}
)

func (demoGnutellaCommand) Run(ctx context.Context, e *command.Env, line *kong.Context, c *demoCommand) error {
	return c.run(ctx, e, line, c.crawl)
}

func (demoMonitorCommand) Run(ctx context.Context, e *command.Env, line *kong.Context, c *demoCommand) error {
	return c.run(ctx, e, line, c.monitor)
}

func (demoWebCommand) Run(ctx context.Context, e *command.Env, line *kong.Context, c *demoCommand) error {
	return c.run(ctx, e, line, c.mapWeb)
}

func (c *demoCommand) run(ctx context.Context, e *command.Env, line *kong.Context, demo func(context.Context, *command.Env) error) error {
	if _, err := os.Stat(c.HTML); err == nil {
		return fmt.Errorf("%s exists, and was left as it is; name a new file", c.HTML)
	}
	if _, err := os.Stat(filepath.Dir(c.HTML)); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	c.brief = command.IsTerminal(e.Stdout) && !isGiven(line, "format")
	if c.HTML == "" && c.DB == "" {
		return demo(ctx, e)
	}
	return e.OutliveReader(func() error { return demo(ctx, e) })
}

func (c *demoCommand) mapWeb(ctx context.Context, e *command.Env) error {
	if c.Output.Format == report.JSONL {
		return misuse.Errorf("demo web has no --format jsonl; choose text, json or csv")
	}
	if c.Network != crawl.Gnutella {
		return misuse.Errorf("demo web has no --network; leave it out")
	}
	demo := web.Demo{Domains: c.Nodes, Seed: c.Seed, DB: c.DB, HTML: c.HTML, Format: string(c.Output.Format), Summary: c.Output.Summary, Brief: c.brief}
	return demo.Run(ctx, e)
}

func (c *demoCommand) crawl(ctx context.Context, e *command.Env) error {
	// Both ends of every connection are in this process.
	budget, err := loop.Budget(crawl.DefaultSockets)
	if err != nil {
		return err
	}
	simulation := sim.Config{Profile: sim.Realistic, Nodes: c.Nodes, Seed: c.Seed, MaxDelay: demoMaxDelay, Now: time.Now()}
	if c.Network == crawl.Gnutella2 {
		simulation.Gnutella2 = true
	} else {
		simulation.DualStack, simulation.Shareaza = demoDualStack, true
	}
	network, err := command.Simulator(sim.Start(simulation))
	if err != nil {
		return err
	}
	defer network.Close()

	config := crawl.Config{
		Seeds:     []crawl.Seed{{network.Bootstrap()}},
		Report:    report.Options{Full: true, Summary: c.Output.Summary, Reword: nameFlags},
		Network:   c.Network,
		Simulated: true,
		Timeout:   demoTimeout,
		Sockets:   max(budget/2-8-demoDualStack, 1),
	}
	if c.HTML != "" && c.Output.Summary {
		config.Report.Topology = true // the page needs the links
	}
	if c.DB != "" {
		db, err := createStore(c.DB)
		if err != nil {
			return err
		}
		defer db.Close()
		config.Store = db
	}
	e.Log.Info().Msgf("crawling a simulated network of %s on loopback; nothing leaves this machine", text.Plural(c.Nodes, "node"))
	record, err := c.show(ctx, e, config)
	if record != nil && c.HTML != "" {
		err = cmp.Or(outfile.Write(c.HTML, outfile.New, func(w io.Writer) error { return record.Write(w, report.HTML) }), err)
	}
	if err != nil {
		return err
	}
	if c.brief {
		_, err = fmt.Fprintf(e.Stdout, "\n%s", c.nextSteps())
		return err
	}
	if c.DB == "" && c.HTML == "" {
		e.Log.Info().Msg("to keep it and see it in a browser: netcrawl demo --db demo.db --html demo.html")
	}
	e.Log.Info().Msg("that network was simulated; to crawl a real one: " + c.realCrawl())
	return nil
}

// show runs the crawl, and writes its report or only the headline.
func (c *demoCommand) show(ctx context.Context, e *command.Env, config crawl.Config) (*report.Crawl, error) {
	if !c.brief {
		return runCrawl(ctx, e, config, new(metrics.Progress), c.Output.Format)
	}
	record, err := watchCrawl(ctx, e, config, new(metrics.Progress), c.Output.Format)
	if record == nil {
		return nil, err
	}
	return record, cmp.Or(record.WriteBrief(e.Stdout), err)
}

// realCrawl returns the command that crawls the network that the demo imitates.
func (c *demoCommand) realCrawl() string {
	if c.Network == crawl.Gnutella2 {
		return "netcrawl crawl --time 15m --network gnutella2 public"
	}
	return "netcrawl crawl --time 15m public"
}

func (c *demoCommand) nextSteps() *text.Table {
	steps := text.NewTable("That network was simulated. Try next:", "")
	if c.HTML == "" {
		steps.Row("  netcrawl demo --html demo.html", "the graph and charts, for a browser")
	} else {
		steps.Row("  xdg-open "+c.HTML, "the graph and charts, in a browser")
	}
	if c.DB == "" {
		steps.Row("  netcrawl demo | less", "every node, and all the statistics")
	} else {
		steps.Row("  netcrawl report "+c.DB+" | less", "every node, and all the statistics")
	}
	steps.Row("  "+c.realCrawl(), "a real network")
	return steps
}
