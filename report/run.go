package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// Run is how a crawl went, as opposed to what it found.
type Run struct {
	Origin      Origin
	Elapsed     time.Duration
	Ending      Ending
	Failure     string // the error that the latest run ended with, if any
	Limit       node.Limit
	PeakSockets int
	SocketUse   float64       // the mean share of the budget in use while nodes were queued
	Outages     []node.Outage // of all runs
	Audit       node.Audit    // likewise
	Notes       []string      // sentences for the user
}

// runStart ties the crawl's own clock, which stands between runs, to the calendar.
type runStart struct {
	at   time.Duration // into the crawl
	date time.Time
}

// Begin takes in the crawl's first run, or its next. Run.Elapsed must be that of the runs before it.
func (c *Crawl) Begin(origin Origin) {
	c.Run.Origin.Add(origin)
	c.starts = append(c.starts, runStart{c.Run.Elapsed.Truncate(time.Millisecond), origin.Started})
}

// Date returns the calendar's time at so far into the crawl, up to a second early. It is zero if no run began.
func (c *Crawl) Date(at time.Duration) time.Time {
	for _, run := range slices.Backward(c.starts) {
		if run.at <= at {
			return run.date.Add(at - run.at)
		}
	}
	return time.Time{}
}

// distinctOutages lists each outage once, at its full length. A worker that
// outlives a run tells the next one of the same outage.
func (r *Run) distinctOutages() []node.Outage {
	type key struct {
		start  time.Time
		cause  node.Cause
		worker string
	}
	outages := []node.Outage{}
	positions := map[key]int{}
	for _, o := range r.Outages {
		k := key{o.Start.UTC(), o.Cause, o.Worker}
		if i, listed := positions[k]; listed {
			outages[i].Seconds = max(outages[i].Seconds, o.Seconds)
			continue
		}
		positions[k] = len(outages)
		outages = append(outages, o)
	}
	return outages
}

// describeOutages returns a sentence for each cause that occurred.
func describeOutages(outages []node.Outage) (sentences []string) {
	words := map[node.Cause]string{node.CutOff: "The network was out of reach", node.Stalled: "netcrawl did not run"}
	for _, cause := range []node.Cause{node.CutOff, node.Stalled} {
		count, seconds, first := 0, 0.0, time.Time{}
		for _, o := range slices.Backward(outages) {
			if o.Cause == cause {
				count++
				seconds += o.Seconds
				first = o.Start
			}
		}
		if count > 0 {
			sentences = append(sentences, fmt.Sprintf("%s for %s s, in %s from %s UTC. No node is blamed for that time.",
				words[cause], text.Number(seconds), text.Plural(count, "outage"), first.UTC().Format(time.DateTime)))
		}
	}
	return sentences
}

// Ending tells why a crawl stopped.
type Ending string

// The endings.
const (
	Finished    Ending = "finished" // no node was left
	TimeLimit   Ending = "time_limit"
	Interrupted Ending = "interrupted"
	Failed      Ending = "failed"
	Unfinished  Ending = "unfinished" // it is still running, or was killed
)
