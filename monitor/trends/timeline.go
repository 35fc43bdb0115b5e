package trends

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

const (
	fewestSteps = 6
	maxSteps    = 150
	// Beyond maxAgents, which strangers choose, further ones count as otherAgents.
	maxAgents   = 10_000
	otherAgents = "(others)"
)

// timeline counts nodes at the end of each of a number of equal steps.
type timeline struct {
	history.Span
	step time.Duration

	// The counts of nodes are differences from the step before.
	up, unwatched        []int32
	agents               map[string][]int32
	arrivals, departures []int
}

// newTimeline leaves out the start of the span, if that does not make a whole step.
func newTimeline(span history.Span, every time.Duration) *timeline {
	every = max(every.Truncate(time.Millisecond), time.Millisecond)
	step := min(stepFor(span.Length()), span.Length())
	if span.Length()/fewestSteps >= every { // arrivals come with each crawl, so a step should hold a whole number of those
		step = (step + every - 1).Truncate(every)
	}
	span.From = span.To.Add(-span.Length().Truncate(step))
	t := &timeline{Span: span, step: step, agents: map[string][]int32{}}
	n := t.stepOf(span.To) + 1
	t.up, t.unwatched = make([]int32, n), make([]int32, n)
	t.arrivals, t.departures = make([]int, n), make([]int, n)
	return t
}

// stepFor returns the shortest round step that keeps a timeline within maxSteps.
func stepFor(length time.Duration) time.Duration {
	const s, m, h = time.Second, time.Minute, time.Hour
	for _, step := range []time.Duration{s / 4, s / 2, s, 2 * s, 5 * s, 10 * s, 30 * s, m, 2 * m, 5 * m, 10 * m, 30 * m, h, 2 * h, 6 * h, 12 * h} {
		if length <= maxSteps*step {
			return step
		}
	}
	return (length/maxSteps/(24*h) + 1) * 24 * h
}

// stepOf returns the first step that ends at or after a time.
func (t *timeline) stepOf(at roster.Time) int {
	return int(max(min(at, t.To).Sub(t.From)-time.Millisecond, 0) / t.step)
}

func (t *timeline) endOf(step int) roster.Time { return t.From.Add(time.Duration(step+1) * t.step) }

// count adds n to each step that ends within the span. One that reaches the timeline's end includes that.
func (t *timeline) count(counts []int32, span history.Span, n int32) {
	counts[t.stepOf(span.From)] += n
	if span.To < t.To {
		counts[t.stepOf(span.To)] -= n
	}
}

// addSession counts a node as up, or in a gap as unwatched.
func (t *timeline) addSession(span history.Span, agents []history.Agent, blind history.Spans) {
	t.count(t.unwatched, span, +1)
	for part := range blind.Outside(span) {
		t.count(t.unwatched, part, -1)
		t.count(t.up, part, +1)
		for i, agent := range agents {
			named := part
			if i > 0 { // the first also covers the time before the node told it
				named.From = max(part.From, agent.Since)
			}
			if i+1 < len(agents) {
				named.To = min(part.To, agents[i+1].Since)
			}
			if named.From < named.To {
				t.count(t.agent(agent.Name), named, +1)
			}
		}
	}
}

func (t *timeline) agent(name string) []int32 {
	if t.agents[name] == nil && len(t.agents) >= maxAgents {
		name = otherAgents
	}
	if t.agents[name] == nil {
		t.agents[name] = make([]int32, len(t.up))
	}
	return t.agents[name]
}

// note counts an arrival or a departure.
func (t *timeline) note(counts []int, at roster.Time) {
	if at > t.From {
		counts[t.stepOf(at)]++
	}
}

// moment is the end of one step.
type moment struct {
	Time       roster.Time `json:"time"`
	Population *int        `json:"population"` // nil in a gap
	Arrivals   int         `json:"arrivals"`   // during the step, like the next two
	Departures int         `json:"departures"`
	Watched    float64     `json:"watched_seconds"` // in which an arrival or a departure would count
}

func (t *timeline) moments(blind history.Spans) []moment {
	moments := make([]moment, len(t.arrivals))
	up, unwatched := totals(t.up), totals(t.unwatched)
	for i := range moments {
		step := history.Span{From: t.endOf(i - 1), To: t.endOf(i)}
		moments[i] = moment{Time: step.To, Arrivals: t.arrivals[i], Departures: t.departures[i], Watched: blind.LengthOutside(step).Seconds()}
		if unwatched[i] <= up[i] {
			moments[i].Population = &up[i]
		}
	}
	return moments
}

// agentSeries is how many nodes had an agent at each moment.
type agentSeries struct {
	name   string
	counts []*int // nil in a gap
	sum    int
}

// commonestAgents returns the n agents with the most time online.
func (t *timeline) commonestAgents(n int, moments []moment) (all []agentSeries) {
	for _, name := range slices.Sorted(maps.Keys(t.agents)) {
		series := agentSeries{name: name, counts: make([]*int, len(moments))}
		counts := totals(t.agents[name])
		for i := range counts {
			if moments[i].Population != nil {
				series.counts[i] = &counts[i]
				series.sum += counts[i]
			}
		}
		all = append(all, series)
	}
	slices.SortStableFunc(all, func(a, b agentSeries) int { return cmp.Compare(b.sum, a.sum) })
	return all[:min(n, len(all))]
}

func totals(differences []int32) []int {
	totals, sum := make([]int, len(differences)), 0
	for i := range totals {
		sum += int(differences[i])
		totals[i] = sum
	}
	return totals
}
