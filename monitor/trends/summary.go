package trends

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/report"
)

// shownAgents is how many agents the summary follows over time.
const shownAgents = 20

// method says how session lengths are estimated.
const method = "Session lengths come from a life table: at each age, the sessions that ended then, over the time for which sessions of that age were watched. " +
	"One that has not ended counts for as long as it was watched. One that began before we looked, or at an unknown time in a gap, is left out. " +
	"The figures are of the sessions that outlast the time between two crawls, since too few of the shorter ones are seen."

// lateArrivals says why a timeline droops at its end.
const lateArrivals = "the latest arrivals are missing until a crawl finds them"

// summary is the statistics of a history. An estimate is nil if there is too little to make it from.
type summary struct {
	Started    roster.Time `json:"started"`
	Ended      roster.Time `json:"ended"`
	Seconds    float64     `json:"seconds"`
	Nodes      int         `json:"nodes"`
	Up         int         `json:"up"` // at the end
	Arrivals   int         `json:"arrivals"`
	Departures int         `json:"departures"`
	presence               // at the end

	Sessions         int        `json:"sessions"`
	SessionsMeasured int        `json:"sessions_measured"`     // those whose start is known
	SessionsEnded    int        `json:"sessions_ended"`        // those of them that ended in view, above the floor
	Floor            float64    `json:"session_floor_seconds"` // the estimates are of the sessions that outlast it
	Median           *float64   `json:"session_median_seconds"`
	MedianLow        *float64   `json:"session_median_low_seconds"`
	MedianHigh       *float64   `json:"session_median_high_seconds"`
	P25              *float64   `json:"session_p25_seconds"`
	P75              *float64   `json:"session_p75_seconds"`
	P90              *float64   `json:"session_p90_seconds"`
	Survival         []survival `json:"session_survival"`
	Method           string     `json:"session_method"`

	Gaps        []gap                      `json:"gaps"`
	StepSeconds float64                    `json:"step_seconds"`
	Timeline    []moment                   `json:"timeline"`
	Agents      []agentTrend               `json:"agents"`
	Overlay     *overlayTrend              `json:"overlay,omitempty"`
	Notes       []string                   `json:"notes"`
	Version     string                     `json:"version"` // of the latest run, like the next
	Settings    history.Settings           `json:"-"`
	Stated      map[string]json.RawMessage `json:"settings"`

	rounds  []round
	watched float64 // seconds outside the gaps of the main zone
}

type gap struct {
	Start   roster.Time  `json:"start"`
	Seconds float64      `json:"seconds"`
	Cause   roster.Cause `json:"cause"`
	Zone    string       `json:"zone,omitempty"`
}

// gapOf takes a gap that lasts to end now.
func gapOf(g roster.Gap, now roster.Time) gap {
	return gap{g.Start, secondsBetween(g.Start, cmp.Or(g.End, now)), g.Cause, g.Zone}
}

type round struct {
	Started    roster.Time   `json:"started"`
	Seconds    float64       `json:"seconds"`
	Result     roster.Result `json:"result"`
	Discovered int           `json:"discovered"`
	Answered   int           `json:"answered"`
	Files      *int64        `json:"files,omitempty"`
	presence
}

func roundOf(r roster.Round) round {
	shown := round{Started: r.Started, Seconds: secondsBetween(r.Started, r.Ended), Result: r.Result, Discovered: r.Discovered, Answered: r.Answered}
	shown.presence = presenceOf(r)
	if r.Full {
		shown.Files = &r.Files
	}
	return shown
}

type agentTrend struct {
	Agent  text.JSON `json:"agent"`
	Counts []*int    `json:"counts"` // one for each moment of the timeline; nil in a gap
}

// summary follows the last node.
func (s *survey) summary() *summary {
	floor, main, run := s.floor(), s.mainZone(), s.RunAt(s.window.To)
	curve := s.Lengths.curve(floor)
	sum := &summary{
		Started: s.window.From, Ended: s.window.To, Seconds: secondsBetween(s.window.From, s.window.To), Up: s.Live,
		Arrivals: s.Arrivals, Departures: s.Departures,
		Sessions: s.Sessions, SessionsMeasured: s.Measured, SessionsEnded: s.Lengths.ended(floor), Floor: rounded(floor.seconds()),
		Median: curve.quantile(0.5), P25: curve.quantile(0.25), P75: curve.quantile(0.75), P90: curve.quantile(0.9),
		Survival: curve.points(), Method: method,
		Gaps: []gap{}, StepSeconds: s.Timeline.Step.Seconds(), Timeline: s.Timeline.moments(s.History, main),
		Version: run.Version, Settings: run.Settings, Stated: run.Stated, rounds: []round{}, watched: s.secondsWatched(main),
	}
	sum.presence = presenceAt(s.History, s.window.To)
	sum.MedianLow, sum.MedianHigh = curve.medianBounds()
	sum.Agents = s.Timeline.commonestAgents(shownAgents, sum.Timeline)
	for _, nodes := range s.Nodes {
		sum.Nodes += nodes
	}
	for _, g := range s.Gaps {
		if s.shows(history.Span{From: g.Start, To: cmp.Or(g.End, s.Seen())}) {
			sum.Gaps = append(sum.Gaps, gapOf(g, s.Seen()))
		}
	}
	for _, r := range s.Rounds {
		if r.Result != roster.Unfinished && s.window.Holds(r.Started) { // an unfinished one has no counts
			sum.rounds = append(sum.rounds, roundOf(r))
		}
	}
	sum.Notes = append(sum.doubts(), s.gapNotes()...)
	return sum
}

// simulated reports whether the nodes were not real: the monitor was told so, or their agents say so.
func (s *summary) simulated() bool {
	online := map[string]int{}
	for _, trend := range s.Agents {
		for _, nodes := range trend.Counts {
			if nodes != nil {
				online[string(trend.Agent)] += *nodes
			}
		}
	}
	return s.Settings.Simulated || report.MostlySimulated(maps.All(online))
}

// doubts returns a sentence for each reason that a figure may be missing or wrong.
func (s *summary) doubts() []string {
	notes := []string{}
	if s.Settings.Anonymized {
		notes = append(notes, report.AnonymizedNote)
	}
	if s.simulated() {
		notes = append(notes, "This network was simulated.")
	}
	switch {
	case len(s.Survival) == 0:
		notes = append(notes, fmt.Sprintf("Session lengths need %d sessions that were seen to begin and end, and lasted over %s. There are %d so far.",
			fewestEnds, duration(s.Floor), s.SessionsEnded))
	case s.Median == nil:
		notes = append(notes, fmt.Sprintf("The median session is longer than the %s for which any has been watched.", duration(s.Survival[len(s.Survival)-1].Seconds)))
	case *s.Median < 10*s.Settings.Probe.Seconds(), *s.Median < 2*s.Floor:
		notes = append(notes, "Sessions are short beside the time between checks or crawls, so many pass unseen, and the estimates are of the longer ones only.")
	}
	cut, overdue, refused := 0, 0, 0
	for _, r := range s.rounds {
		switch r.Result {
		case roster.Capped, roster.Cut:
			cut++
		case roster.Overdue:
			overdue++
		case roster.Refused:
			refused++
		}
	}
	if overdue > 0 {
		notes = append(notes, fmt.Sprintf("Time ran out for %s, so some nodes were found late or not at all. Raise --every, --sockets or --rate.", text.Plural(overdue, "crawl")))
	}
	if refused > 0 {
		notes = append(notes, fmt.Sprintf("Many nodes refused %s as too frequent, so some were found late. Another crawler may share this IP.", text.Plural(refused, "crawl")))
	}
	if cut > 0 {
		notes = append(notes, fmt.Sprintf("An outage or --max-nodes cut %s short, so some nodes were found late or not at all.", text.Plural(cut, "crawl")))
	}
	return notes
}

// gapNotes says for how long the monitor was blind, and for how long to each lesser zone.
func (s *survey) gapNotes() (notes []string) {
	main := s.mainZone()
	unwatched := func(z audit.Zone) string {
		return duration(secondsBetween(s.window.From, s.window.To) - s.secondsWatched(z))
	}
	if slices.ContainsFunc(s.Blind(main), s.shows) {
		notes = append(notes, fmt.Sprintf("The monitor could not watch for %s. That time counts for no node.", unwatched(main)))
	}
	for z := range audit.Zones {
		if s.Nodes[z] > 0 && s.secondsWatched(z) < s.secondsWatched(main) {
			notes = append(notes, fmt.Sprintf("The %s of %v could not be watched for %s. Either this host had no route there, or the last that were up fell silent.",
				text.Plural(s.Nodes[z], "node"), z, unwatched(z)))
		}
	}
	return notes
}

func secondsBetween(from, to roster.Time) float64 { return float64(to-from) / 1000 }

// duration returns seconds in the unit that suits them.
func duration(seconds float64) string {
	u := unitFor(seconds)
	return text.Number(seconds/u.seconds) + " " + u.symbol
}

// estimate is duration, for a figure that may be missing.
func estimate(seconds *float64) string {
	if seconds == nil {
		return "unknown"
	}
	return duration(*seconds)
}

type unit struct {
	seconds      float64
	symbol, name string
}

func unitFor(seconds float64) unit {
	for _, u := range []unit{{86400, "d", "days"}, {3600, "h", "hours"}, {60, "min", "minutes"}} {
		if seconds >= 2*u.seconds {
			return u
		}
	}
	return unit{1, "s", "seconds"}
}

// clock returns a time as people read it, in UTC.
func clock(t roster.Time) string { return t.UTC().Format(time.DateTime) }
