package cli

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/report/geo"
	"github.com/netcrawl/netcrawl/report/stats"
	"github.com/netcrawl/netcrawl/store"
)

type reportCommand struct {
	DB string `arg:"" help:"A file that crawl --db or monitor wrote, or is writing."`

	Format      report.Format `enum:"text,json,jsonl,csv,html,graphml,gexf,dot,edges" default:"text" help:"What goes to stdout: text, json, jsonl, csv, html, or the graph as graphml, gexf, dot or edges."`
	At          moment        `placeholder:"TIME" help:"Of a monitor's file, report the latest snapshot before this time, as a crawl: 2026-05-10T12:00 in UTC, or now."`
	From        moment        `placeholder:"TIME" help:"Of a monitor's file, report only from this time: 2026-05-10T12:00 in UTC, or 7d for so long ago."`
	To          moment        `placeholder:"TIME" help:"Of a monitor's file, report only until this time."`
	Step        time.Duration `placeholder:"D" help:"Of a monitor's file, the timeline's step. By default there are up to 150."`
	Rows        string        `enum:"nodes,sessions" default:"nodes" help:"Of a monitor's file, what a row of CSV is: nodes or sessions."`
	Summary     bool          `help:"Leave the node list out."`
	Topology    bool          `negatable:"" default:"true" help:"Measure the graph, in text and JSON."`
	Geo         []string      `placeholder:"FILE" sep:"none" help:"Add countries or autonomous systems from a MaxMind-format .mmdb file. Repeatable."`
	Resolve     bool          `help:"Add host names by reverse DNS."`
	ResolveTime time.Duration `default:"5m" placeholder:"D" help:"Stop resolving after this long (default: ${default})."`
}

func (*reportCommand) Help() string {
	return `Examples:

    netcrawl report --summary monday.db
    netcrawl report --format html --geo country.mmdb monday.db > monday.html
    netcrawl report --format gexf monday.db > monday.gexf
    netcrawl report --at 2026-05-10T12:00 week.db
    netcrawl report --summary --from 2026-05-10 --to 2026-05-12 --step 1h week.db`
}

func (c *reportCommand) Run(ctx context.Context, e *command.Env) error {
	return abandonable(ctx, func() error { return c.run(ctx, e) })
}

// abandonable stops waiting for work when ctx ends. It is for a command that
// changes nothing, and whose process is then about to exit.
func abandonable(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *reportCommand) run(ctx context.Context, e *command.Env) error {
	if c.At == 0 && history.Is(c.DB) {
		return c.reportHistory(e)
	}
	if _, err := os.Stat(c.DB); err == nil && (c.From != 0 || c.To != 0 || c.Step != 0 || c.Rows == "sessions") {
		return misuse.Errorf("--from, --to, --step and --rows are for a monitor's history, and this is one crawl; leave them out, or name a monitor's file without --at")
	}
	if c.Summary && c.Format.IsGraph() && c.Format != report.HTML {
		return misuse.Errorf("--format %s is a list of nodes; leave out --summary, or choose another format", c.Format)
	}
	databases, err := geo.Open(c.Geo)
	if err != nil {
		return misuse.Errorf("--geo: %w", err)
	}
	defer databases.Close()
	collectGarbageAt(reportGarbage)
	tabular := !c.Format.IsGraph()
	stop := e.Watch(func() string { return "reading " + text.Terminal(c.DB) })
	record, err := readCrawl(c.DB, roster.Time(c.At), report.Options{Summary: c.Summary, Topology: c.Topology || !tabular, FileNames: tabular && !c.Summary, Reword: nameFlags})
	stop()
	if err != nil {
		return err
	}
	if err := c.checkLookups(record.Run.Origin.Settings.Anonymized); err != nil {
		return err
	}
	logCaveats(e, record)
	c.Resolve = c.Resolve && !c.Summary // which shows no name, so the lookups would only tell others whom we crawled
	var hostnames map[netip.Addr]string
	if c.Resolve {
		hostnames = c.resolve(ctx, e, record)
	}
	if len(c.Geo) > 0 || c.Resolve {
		record.Locate(func(ip netip.Addr) stats.Place {
			place := databases.Find(ip)
			place.Hostname = hostnames[ip]
			return place
		})
	}
	if err := checkGeo(e, databases); err != nil {
		return err
	}
	return writeReport(e, record, c.Format)
}

func (c *reportCommand) checkLookups(anonymized bool) error {
	if anonymized && (len(c.Geo) > 0 || c.Resolve) {
		return misuse.Errorf("%s is anonymised, so it has no address to look up; leave out --geo and --resolve. It shows places if anonymize was given --geo", c.DB)
	}
	return nil
}

// readCrawl reads a crawl's file; or in a monitor's, the crawl of that time, and by default the latest.
func readCrawl(path string, at roster.Time, options report.Options) (*report.Crawl, error) {
	if history.Is(path) {
		return history.ReadCrawl(path, cmp.Or(at, history.Latest), options)
	}
	if _, err := os.Stat(path); err == nil && at != 0 {
		return nil, misuse.Errorf("%s is no monitor's file, so it has no snapshots to choose from; report it without a time, or compare it with a second file", path)
	}
	return store.Read(path, options)
}

// checkGeo follows the lookups in the files of --geo.
func checkGeo(e *command.Env, databases *geo.Databases) error {
	if err := databases.Err(); err != nil {
		return err
	}
	for _, warning := range databases.Warnings() {
		e.Log.Warn().Msg("--geo: " + text.Terminal(warning))
	}
	return nil
}

// logCaveats repeats what the run told its user on stderr, which no format but the page holds.
func logCaveats(e *command.Env, record *report.Crawl) {
	if failure := record.Failure(); failure != "" {
		e.Log.Warn().Msg("this crawl failed: " + text.Terminal(failure))
	}
	if record.Simulated() {
		e.Log.Info().Msg("this crawl is of a simulated network")
	}
}

// resolve leaves out excluded nodes: a stranger must not choose what we look up in a private network.
func (c *reportCommand) resolve(ctx context.Context, e *command.Env, record *report.Crawl) map[netip.Addr]string {
	var ips []netip.Addr
	for id := range node.ID(record.Index().Len()) {
		if record.Outcome(id) != node.Excluded {
			ips = append(ips, record.Index().Addr(id).Addr())
		}
	}
	ctx, cancel := context.WithTimeout(ctx, c.ResolveTime)
	defer cancel()
	stop := e.Watch(func() string { return "resolving the names of " + text.Plural(len(ips), "node") })
	hostnames, left := geo.Resolve(ctx, net.DefaultResolver.LookupAddr, ips)
	stop()
	if left > 0 {
		e.Log.Warn().Msgf("stopped with %s not looked up; see --resolve-time", text.Plural(left, "IP"))
	}
	return hostnames
}
