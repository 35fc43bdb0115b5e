package census

import (
	"context"
	"net/netip"
	"runtime/debug"
	"slices"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/icmptrain/tally"
	"github.com/netcrawl/netcrawl/internal/misuse"
)

// summaryMemory is the heap at which the collector must work. Left alone, it
// would let garbage grow as large as the tally.
const summaryMemory = 880e6

type summaryCommand struct {
	Format string `enum:"text,json,csv,html" default:"text" help:"text; json, with every /24; csv, a row for each /24; or html, one page with the map."`
	Rows   string `enum:"blocks,rounds,outages" default:"blocks" help:"What the CSV lists: blocks, or a survey's rounds or outages."`
	Blocks bool   `negatable:"" default:"true" help:"List single /24s (the default)."`
	scanFlags
}

func (*summaryCommand) Help() string {
	return `A block's availability is the share of its probes that drew an echo reply. For a survey, which probes the same addresses round after round, the summary adds availability over time and the /24s that went dark. Damage or Ctrl-C still gives the summary so far, marked as incomplete.

Examples:

    netcrawl census summary it29w.*.bz2
    netcrawl census summary --format csv -o blocks.csv it29w.*.bz2
    netcrawl census summary --format html --prefix 198.18.0.0/15 -o report.html it29w.*.bz2
    netcrawl census summary --format csv --rows outages survey.*.bz2`
}

func (c *summaryCommand) Run(ctx context.Context, e *command.Env) error {
	if c.Format != "csv" && c.Rows != "blocks" {
		return misuse.Errorf("--rows chooses what a CSV lists; add --format csv")
	}
	if c.Format == "csv" && c.Rows == "blocks" && !c.Blocks {
		return misuse.Errorf("--format csv is the list of blocks; leave out --no-blocks")
	}
	job, err := c.start(ctx, e, summaryOutput)
	if err != nil {
		return err
	}
	c.warnOfName(e, c.Format, "json", "csv", "html")
	c.warnOfClass(e)
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), summaryMemory))
	var picture *tally.Map
	if c.Format == "html" {
		picture = tally.NewMap(job.scan.Filter.Frame(), 1024)
	}
	counts := tally.New(picture)
	counts.PartBlocks = slices.ContainsFunc(job.scan.Filter.Prefixes, func(p netip.Prefix) bool { return p.Bits() > 24 })
	job.scan.Distinct = true
	job.run(ctx, counts, true)
	write := counts.WriteText
	switch c.Format {
	case "csv":
		return job.finish(c.writeCSV(job, counts))
	case "json":
		write = counts.WriteJSON
	case "html":
		write = counts.WriteHTML
	}
	return job.finish(write(job.out, job.notes(), c.Blocks))
}

// writeCSV logs the caveats, for which a CSV has no place.
func (c *summaryCommand) writeCSV(job *scanJob, counts *tally.Tally) error {
	for _, caveat := range counts.Caveats() {
		job.Log.Warn().Msg(caveat)
	}
	switch c.Rows {
	case "rounds":
		return counts.WriteRounds(job.out)
	case "outages":
		return counts.WriteOutages(job.out)
	}
	if counts.IsSurvey() {
		job.Log.Info().Msg("this is a survey: --rows rounds gives availability over time, and --rows outages the /24s that went dark")
	}
	return counts.WriteCSV(job.out)
}
