// Package advice turns how a crawl went into sentences for its user: what held
// it back, what it left out, and which setting would change that. They name settings as a
// Go program does, and pass through [report.Crawl.Reword].
package advice

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/report/stats"
)

// Facts is what is known of a run that has ended.
type Facts struct {
	Record *report.Crawl
	Policy *frontier.Policy
	Usage  engine.Usage
	Ending report.Ending

	Seeds, Sockets, Rate, PerIP int // as asked for
	Budget                      int // the sockets that the run could have
	Dropped                     int // mentions of nodes beyond the limit on them
	Unheeded                    int // mentions beyond what one voice may add
	CutLists                    int // by the run's end
	Resting                     int // nodes, at the run's end
}

func (f *Facts) settings() engine.Settings { return f.Record.Run.Origin.Latest().Settings }

// Conclude adds the run, which took elapsed, to the record.
func (f *Facts) Conclude(elapsed time.Duration) {
	run, earlier := &f.Record.Run, f.Record.Run
	*run = report.Run{
		Origin: earlier.Origin, Elapsed: earlier.Elapsed + elapsed, Ending: f.Ending, Outages: slices.Concat(earlier.Outages, f.Usage.Outages),
		Audit:       earlier.Audit.Plus(f.Usage.Audit),
		PeakSockets: max(f.Usage.PeakSockets, earlier.PeakSockets), SocketUse: cmp.Or(f.Usage.SocketUse, earlier.SocketUse),
	}
	note := func(format string, args ...any) { run.Notes = append(run.Notes, fmt.Sprintf(format, args...)) }

	counts := f.Record.Counts()
	left := text.Plural(unvisited(counts)+counts[node.Resting], "node")
	if f.CutLists > 0 {
		left += " and " + text.Plural(f.CutLists, "file list")
	}
	switch f.Ending {
	case report.TimeLimit:
		run.Limit = node.LimitTime
		note("The time limit (Config.Time=%v) ended the crawl with %s left.", f.settings().Time, left)
	case report.Interrupted, report.Failed:
		note("The crawl was cut short with %s left.", left)
	}
	if f.Resting > 0 {
		note("The crawl ended with %s still resting from an earlier one. A rest takes up to 5 minutes.", text.Plural(f.Resting, "node"))
	}
	if f.Usage.Down {
		run.Limit = node.LimitOutage
	}
	run.Notes = append(run.Notes, f.pathNotes()...)
	if f.Dropped > 0 {
		run.Limit = node.LimitMaxNodes
		note("Config.MaxNodes=%d was reached, and %s of further nodes ignored.", f.settings().MaxNodes, text.Plural(f.Dropped, "mention"))
	} else if earlier.Limit == node.LimitMaxNodes {
		run.Limit = node.LimitMaxNodes
		note("An earlier run reached Config.MaxNodes. The nodes that it ignored are missing, unless others named them since.")
	}
	if limit := f.limit(); limit != "" {
		run.Limit = cmp.Or(run.Limit, limit)
		note("For %.0f%% of the run, nodes waited on %s.", 100*f.Usage.Share, f.describe(limit))
	}
	if counts[node.Excluded] > 0 {
		run.Notes = append(run.Notes, f.exclusions()...)
	}
	if n := counts[node.CrowdedIP]; n > 0 {
		note("Left out %s at IPs where too many ports did not answer; Config.PerIP=0 would include them.", text.Plural(n, "node"))
	}
	if f.Unheeded > 0 {
		note("Ignored %s of further nodes by IPs that had each added %s; Config.PerIP=0 would include them.",
			text.Plural(f.Unheeded, "mention"), text.Plural(frontier.MaxAdded, "node"))
	}
	if n := counts[node.LocalLimit]; n > 0 {
		note("This host could not dial %s: it lacks their address family, or ran out of ports or descriptors.", text.Plural(n, "node"))
	}
	if n := counts[node.OtherNetwork]; n > 0 {
		note("%s named another network; %s.", text.Plural(n, "node"), f.otherNetwork())
	}
	if f.settings().Gnutella() {
		run.Notes = append(run.Notes, f.serventNotes()...)
	} else if n := counts[node.RateLimited]; n > 0 && !f.settings().Simulated {
		note("%s refused to be crawled so often. %s.", text.Plural(n, "node"), f.wait())
	}
	if f.settings().Gnutella2() {
		run.Notes = append(run.Notes, f.datagramNotes()...)
	}
	for i, note := range run.Notes {
		run.Notes[i] = f.Record.Reword(note)
	}
}

// limit tells what a lack of sockets came from.
func (f *Facts) limit() node.Limit {
	switch {
	case f.Usage.Limit != node.LimitSockets:
		return f.Usage.Limit
	case f.settings().Cluster:
		return node.LimitWorkers
	case f.Budget < f.Sockets:
		return node.LimitDescriptors
	}
	return node.LimitSockets
}

func (f *Facts) describe(limit node.Limit) string {
	switch limit {
	case node.LimitSockets:
		return fmt.Sprintf("Config.Sockets=%d", f.Budget)
	case node.LimitDescriptors:
		return fmt.Sprintf("the descriptor limit (ulimit -Hn), which leaves %d sockets", f.Budget)
	case node.LimitRate:
		return fmt.Sprintf("Config.Rate=%d", f.Rate)
	case node.LimitPerIP:
		return fmt.Sprintf("Config.PerIP=%d", f.PerIP)
	case node.LimitRest:
		return "their rests from an earlier crawl, which keep this host from a ban"
	case node.LimitCPU:
		return "the processor"
	case node.LimitWorkers:
		return "the workers"
	case node.LimitDisk:
		return "the disk that holds Config.Store"
	case node.LimitOutage:
		return "an outage"
	case node.LimitLoss:
		return "a NAT or a rate limit on the way"
	case node.LimitHandshakeMemory:
		return "the memory for long handshake replies"
	case node.LimitListMemory:
		return "the memory for file lists"
	case node.LimitThroughput:
		return "this host's link or processor, which more file lists at once would only share"
	case node.LimitDecoders:
		return "the decoders of file lists and pongs"
	case node.LimitOutput:
		return "the reader of the results"
	}
	return "this host's descriptors, ports or buffers"
}

// unvisited returns how many nodes were waiting for a visit, or having one, when the run ended.
func unvisited(counts stats.Counts) int {
	return counts[node.Queued] + counts[node.Interrupted] + counts[node.SetAside]
}
