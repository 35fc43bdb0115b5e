package advice

import (
	"fmt"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// suspiciousZone is how many nodes of one zone must fail, with none answering, to suggest that we cannot reach it.
const suspiciousZone = 20

const resumeAdvice = "with Config.Store, a resumed run finishes the job"

// WhyUnfinished explains a run that an outage ended, or left nodes untried in.
func (f *Facts) WhyUnfinished() string {
	left := text.Plural(unvisited(f.Record.Counts()), "node")
	switch {
	case f.Ending == report.Failed:
		return fmt.Sprintf("the network stayed out of reach for all of Config.Patience, with %s untried; %s", left, resumeAdvice)
	case f.Usage.Down:
		return fmt.Sprintf("the network was still out of reach at the end, with %s untried; %s", left, resumeAdvice)
	}
	return fmt.Sprintf("it spoiled every visit that could be made to %s; %s", text.Plural(f.Usage.Undone, "node"), resumeAdvice)
}

// pathNotes tells what the path did to the run, and where it may have done more than is known.
func (f *Facts) pathNotes() (notes []string) {
	if f.Usage.Undone > 0 {
		notes = append(notes, fmt.Sprintf("Trouble on our side left %s untried; %s.", text.Plural(f.Usage.Undone, "node"), resumeAdvice))
	}
	if f.Usage.Slowed {
		notes = append(notes, "Our trouble recurred, as when a NAT or a rate limit on the way is full. Dialling slowed, and the visits that it spoiled were made again.")
	}
	var failed, reached [audit.Zones]int
	for id := range node.ID(f.Record.Index().Len()) {
		z := audit.ZoneOf(f.Record.Index().Addr(id))
		switch outcome := f.Record.Outcome(id); {
		case outcome.Connected(), outcome == node.Refused:
			reached[z]++
		case outcome.Status() != node.StatusUntried:
			failed[z]++
		}
	}
	for z := range audit.Zones {
		if reached[z] == 0 && failed[z] >= suspiciousZone {
			notes = append(notes, fmt.Sprintf("None of the %s %v nodes answered or refused. This host may have no way to them, "+
				"and their statuses may then be wrong; a resumed run with Store.Retry dials them again.", text.Count(failed[z]), z))
		}
	}
	return notes
}
