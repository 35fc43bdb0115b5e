package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/monitor/trends"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/report/geo"
)

// shortestInterval is for loopback. A monitor's times are whole milliseconds.
const shortestInterval = 10 * time.Millisecond

// shortestKeep holds at the intervals of a real watch, where --keep 12m is surely meant for months.
const shortestKeep = 24 * time.Hour

// monitorGarbage is the percentage by which the heap may outgrow what is live.
// Each crawl leaves its whole record as garbage, and there is time to spare.
const monitorGarbage = 30

type monitorCommand struct {
	Bootstrap []string `arg:"" optional:"" help:"Where to start: public for the built-in caches, host:port, @file or - for a list, a GWebCache's URL, or uhc:host:port."`

	DB     string        `name:"db" required:"" placeholder:"FILE" help:"Keep the history in this SQLite file. If it holds one already, carry on."`
	Every  time.Duration `default:"10m" placeholder:"D" help:"Crawl this often (default: ${default})."`
	Probe  time.Duration `default:"70s" placeholder:"D" help:"Between crawls, check each live node this often (default: ${default})."`
	Time   time.Duration `placeholder:"D" help:"Stop after this long (default: at Ctrl-C)."`
	Listen string        `aliases:"metrics" placeholder:"ADDR" help:"Serve the report with its nodes, /metrics and /healthz on this address, such as 127.0.0.1:9090."`
	Public string        `placeholder:"ADDR" help:"Serve a site that anyone may read on this address, such as :8080: the report with no node's address, and the host cache /gwc."`

	Snapshots time.Duration `default:"1h" placeholder:"D" help:"Keep a whole crawl this often, for report --at and diff; 0 keeps only the latest (default: ${default})."`
	Keep      time.Duration `placeholder:"D" help:"Drop all that is older than this, such as 90d (default: nothing is dropped)."`
	Geo       []string      `placeholder:"FILE" sep:"none" help:"Count each snapshot's countries or autonomous systems, from a MaxMind-format .mmdb file. Repeatable."`

	visitFlags

	Format  report.Format `enum:"text,json,jsonl,csv" default:"text" group:"Output:" help:"What goes to stdout: at the end, a summary as text or the report as json or csv; or jsonl, which gives events as they happen."`
	Summary bool          `group:"Output:" help:"Leave the node list out."`

	networkGiven bool
}

func (*monitorCommand) Help() string {
	return `It keeps within the servents' limits, also across restarts, and counts its own downtime and outages against no node. Read the file at any time with netcrawl report.

It rereads the files of --deny before each crawl, and at SIGHUP.

Examples:

    netcrawl monitor --db week.db public
    netcrawl monitor --db week.db --listen 127.0.0.1:9090 @hosts.txt
    netcrawl monitor --db week.db --format jsonl example.org:6346 | jq .
    netcrawl report --format html week.db > week.html`
}

func (c *monitorCommand) Run(ctx context.Context, e *command.Env, line *kong.Context) error {
	c.networkGiven = isGiven(line, "network")
	if c.Time > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Time)
		defer cancel()
	}
	hangups := make(chan os.Signal, 1)
	signal.Ignore(syscall.SIGHUP) // which takes it from main, where it ends a command
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Ignore(syscall.SIGHUP)
	config, err := c.prepare(ctx, e)
	if err != nil {
		return err
	}
	config.Reread, config.Snapshots, config.Keep = hangups, c.Snapshots, c.Keep
	databases, err := geo.Open(c.Geo)
	if err != nil {
		return misuse.Errorf("--geo: %w", err)
	}
	defer databases.Close()
	if len(c.Geo) > 0 {
		config.Locate = databases.Find
	}
	if c.Listen != "" {
		server, err := monitor.Serve(c.Listen, c.DB, config.Meter)
		if err != nil {
			return fmt.Errorf("--listen: %w; write a free address, such as 127.0.0.1:9090", err)
		}
		defer server.Close()
		e.Log.Info().Msgf("serving http://%s/, with /metrics and /healthz", server.Addr)
	}
	if c.Public != "" {
		config.Hosts = monitor.NewHostCache(config.Crawl.Network)
		server, err := monitor.ServePublic(c.Public, c.DB, config.Meter, config.Hosts)
		if err != nil {
			return fmt.Errorf("--public: %w; write a free address, such as :8080", err)
		}
		defer server.Close()
		e.Log.Info().Msgf("serving the public site at http://%s/, with the host cache /gwc", server.Addr)
	}
	if err := runMonitor(ctx, e, c.DB, config, c.Format); err != nil {
		return err
	}
	if err := checkGeo(e, databases); err != nil || c.Format == report.JSONL {
		return err
	}
	return trends.Write(e.Stdout, c.DB, trends.Options{Format: c.Format, Summary: c.Summary || c.Format == report.Text})
}

// prepare checks the flags and finds the seeds. It only reads the file, so that a mistake leaves none.
func (c *monitorCommand) prepare(ctx context.Context, e *command.Env) (config monitor.Config, err error) {
	switch {
	case len(c.Bootstrap) == 0:
		return config, misuse.Errorf("monitor needs a node to start from; write it as: netcrawl monitor --db %s example.org:6346, or ask the public network's caches for some: netcrawl monitor --db %[1]s public", c.DB)
	case c.Keep > 0 && c.Keep < shortestKeep && c.Every >= roster.CrawlRest:
		return config, misuse.Errorf("--keep %v is under a day, and would delete nearly all of the history; m means minutes, so write it in days, such as 90d", c.Keep)
	case c.Keep > 0 && c.Keep < c.Every:
		return config, misuse.Errorf("--keep %v would drop each crawl before the next; write it in hours or days, such as 90d", c.Keep)
	case min(c.Every, c.Probe) < shortestInterval:
		return config, misuse.Errorf("--every and --probe cannot be under %v; their defaults are 10m and 70s", shortestInterval)
	}
	config = monitor.Config{Every: c.Every, Probe: c.Probe, Summary: c.Summary, Meter: new(monitor.Meter)}
	config.Crawl, err = c.config(e.Log)
	if err := cmp.Or(err, c.Sender.Apply(e)); err != nil {
		return config, err
	}
	collectGarbageAt(monitorGarbage)
	if slices.ContainsFunc(c.Bootstrap, func(arg string) bool { return strings.HasPrefix(arg, "@") && isSameFile(arg[1:], c.DB) }) {
		return config, misuse.Errorf("%s is also the --db; name a node to start from, and the monitor adds those in its file", c.DB)
	}
	kept, err := history.ReadPolicy(c.DB)
	if err != nil {
		return config, err
	}
	config.Crawl.Network = cmp.Or(kept.Network, c.Network)
	if c.networkGiven && c.Network != config.Crawl.Network {
		return config, misuse.Errorf("%s is a history of %s; carry on without --network, or name a new file", c.DB, kept.Network)
	}
	sources, err := parseSources(c.Bootstrap, config.Crawl.Network, command.Interruptible(ctx, e.Stdin), c.DB)
	if err != nil {
		return config, err
	}
	if kept.DenialsLost && !c.Policy.SettleDenials() {
		return config, misuse.Errorf("%s was last run with --deny, and does not hold the ranges; give that --deny once more, or lift it with --undeny public", c.DB)
	}
	if err := inheritPolicy(e, config.Crawl.Policy, c.Policy, kept.Rules, kept.Starts, sources); err != nil {
		return config, err
	}
	findSeeds(ctx, e, &config.Crawl, sources)
	config.Denials = c.Policy.Rereader(e.Log)
	config.Reseed = func(ctx context.Context, policy *frontier.Policy, askCaches bool) []crawl.Seed {
		seeds, failures := newFinder(e, policy, c.Timeout).FindAgain(ctx, sources, askCaches)
		for _, failure := range failures {
			e.Log.Warn().Msg(text.Terminal(nameFlags(failure.Error())))
		}
		return seeds
	}
	return config, c.keepToLimits(config.Crawl.Policy)
}

// keepToLimits lets an interval that servents would not bear reach only loopback.
func (c *monitorCommand) keepToLimits(policy *frontier.Policy) error {
	var refusal error
	switch {
	case c.Every < roster.CrawlRest:
		refusal = misuse.Errorf("--every %v is too often off loopback: gtk-gnutella refuses a second crawl within 5 minutes, and bans one who keeps on; write --every %v or more",
			c.Every, roster.CrawlRest)
	case c.Probe < roster.PingRest:
		refusal = misuse.Errorf("--probe %v is too often off loopback: gtk-gnutella answers only one ping a minute; write --probe %v or more", c.Probe, roster.PingRest)
	default:
		return nil
	}
	rules := policy.Rules()
	if offLoopback := frontier.Without(rules.Allow, append(rules.Deny, frontier.Range{Kind: frontier.Loopback})); len(offLoopback) > 0 {
		return refusal
	}
	return nil
}

// runMonitor runs a monitor on the file at path, in view of the user.
func runMonitor(ctx context.Context, e *command.Env, path string, config monitor.Config, format report.Format) (err error) {
	config.File, err = history.Open(path)
	if err != nil {
		return err
	}
	if failure := config.Crawl.NoSeeds; failure != nil && config.File.Seen() != 0 {
		e.Log.Warn().Msgf("%s; starting from the nodes in %s", text.Terminal(nameFlags(failure.Error())), text.Terminal(path))
	}
	if format == report.JSONL {
		config.Events = e.Stdout
	}
	if e.Console.IsLive() && (format != report.JSONL || !e.SharesScreen()) { // elsewhere, each crawl's log line will do
		defer e.Watch(func() string { return describeMonitor(config.Meter.Read()) })()
	}
	config.Crawl.Log = e.Log
	return cmp.Or(monitor.Run(ctx, config), config.File.Close())
}

func describeMonitor(r monitor.Reading) string {
	fields := []string{text.Count(r.Live) + " up", text.Count(r.Ups) + " came", text.Count(r.Downs) + " left", text.Plural(r.Rounds, "crawl")}
	if r.Crawling {
		fields = append(fields, "crawling")
	}
	if trouble := r.Trouble(); trouble != "" {
		fields = append(fields, trouble)
	}
	return strings.Join(fields, command.FieldGap)
}

// reportHistory is the report command on a monitor's file.
func (c *reportCommand) reportHistory(e *command.Env) error {
	switch {
	case c.Format.IsGraph() && c.Format != report.HTML:
		return misuse.Errorf("%s is a monitor's file; for --format %s, choose one of its crawls, as with --at now", c.DB, c.Format)
	case c.Resolve:
		return misuse.Errorf("%s is a monitor's file; for --resolve, choose one of its crawls, as with --at now", c.DB)
	case c.Rows == "sessions" && (c.Format != report.CSV || c.Summary):
		return misuse.Errorf("--rows sessions is a table with addresses; give it with --format csv, and without --summary")
	}
	kept, err := history.ReadPolicy(c.DB)
	if err := cmp.Or(err, c.checkLookups(kept.Anonymized)); err != nil {
		return err
	}
	if kept.Anonymized && c.Format != report.Text { // which ends with it
		e.Log.Info().Msg(report.AnonymizedNote)
	}
	databases, err := geo.Open(c.Geo)
	if err != nil {
		return misuse.Errorf("--geo: %w", err)
	}
	defer databases.Close()
	options := trends.Options{
		Format: c.Format, Summary: c.Summary, Sessions: c.Rows == "sessions",
		Window: trends.Window{From: c.From.second(), To: c.To.second(), Step: c.Step},
	}
	if len(c.Geo) > 0 {
		options.Locate = databases.Find
	}
	if err := trends.Write(e.Stdout, c.DB, options); err != nil {
		return err
	}
	return checkGeo(e, databases)
}
