package trends

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// The bounds on a timeline's steps, where the user chooses none.
const (
	fewestSteps = 6
	maxSteps    = 150
)

// timeline counts nodes at the end of each step. The steps are equal, but the span may cut
// the first and the last short. Counts of nodes are differences from the step before.
type timeline struct {
	Origin roster.Time
	Step   time.Duration
	Steps  []stepCounts
	// Agents has no zeros, so a name that was not held at the end of a step costs nothing.
	Agents map[agentStep]int

	span history.Span
}

type stepCounts struct {
	Up                   [audit.Zones]int
	Arrivals, Departures int
}

func (c *stepCounts) add(other stepCounts) {
	for z, n := range other.Up {
		c.Up[z] += n
	}
	c.Arrivals += other.Arrivals
	c.Departures += other.Departures
}

type agentStep struct {
	Name string
	Step int
}

// newTimeline counts its steps from the window's start, if it has one.
func newTimeline(span history.Span, w Window, every time.Duration) timeline {
	t := timeline{Origin: span.From, Step: cmp.Or(w.Step, stepFor(span.Length(), every)), Agents: map[agentStep]int{}, span: span}
	if w.From != 0 && w.From < span.From {
		t.Origin -= (span.From - w.From) % roster.Time(t.Step.Milliseconds())
	}
	t.Steps = make([]stepCounts, t.stepOf(span.To)+1)
	return t
}

// stepFor returns the shortest round step that keeps a timeline within maxSteps. Arrivals come with each crawl, so
// it holds a whole number of those, if there are enough. Each such step is a multiple of the last, so that totals carry over.
func stepFor(length, every time.Duration) time.Duration {
	step := max(every.Truncate(time.Millisecond), time.Millisecond)
	factors := []time.Duration{3, 2, 2, 3} // from ten minutes to six hours
	if length/fewestSteps < step {
		step, factors = time.Second/4, []time.Duration{2, 2, 2, 5, 3, 2, 2, 5}
	}
	for factors = append(factors, 2); length > maxSteps*step; factors = append(factors[1:], 2) {
		step *= factors[0]
	}
	return step
}

// absorb adds an earlier timeline of the same history. It reports false, and adds nothing, if their steps do not fit.
func (t *timeline) absorb(old *timeline) bool {
	if old.Origin != t.Origin || old.Step <= 0 || t.Step%old.Step != 0 {
		return false
	}
	joined := int(t.Step / old.Step)
	if len(old.Steps) > joined*len(t.Steps) {
		return false
	}
	for i, counts := range old.Steps {
		t.Steps[i/joined].add(counts)
	}
	for key, n := range old.Agents {
		t.countAgent(key.Name, key.Step/joined, n)
	}
	return true
}

// stepOf returns the first step that ends at or after a time in the span.
func (t *timeline) stepOf(at roster.Time) int {
	return int(max(at.Sub(t.Origin)-time.Millisecond, 0) / t.Step)
}

func (t *timeline) stepAt(at roster.Time) *stepCounts { return &t.Steps[t.stepOf(at)] }

func (t *timeline) endOf(step int) roster.Time {
	return min(t.Origin.Add(time.Duration(step+1)*t.Step), t.span.To)
}

// addSession counts a node as up at the end of each step that the session spans.
func (t *timeline) addSession(l life, n *history.Node) {
	step, past := t.stepOf(l.From), len(t.Steps)
	t.Steps[step].Up[l.zone]++
	if l.End != 0 && l.To <= t.span.To {
		past = t.stepOf(l.To)
		t.Steps[past].Up[l.zone]--
	}
	for step < past {
		name, until := n.AgentAt(max(t.endOf(step), l.Start))
		next := past
		if until <= t.span.To {
			next = min(t.stepOf(until), past)
		}
		t.countAgent(name, step, +1)
		t.countAgent(name, next, -1)
		step = next
	}
}

func (t *timeline) countAgent(name string, step, n int) {
	if name == "" || step < 0 || step >= len(t.Steps) {
		return
	}
	key := agentStep{name, step}
	if t.Agents[key] += n; t.Agents[key] == 0 {
		delete(t.Agents, key)
	}
}

// moment is the end of one step.
type moment struct {
	Time       roster.Time `json:"time"`
	Population *int        `json:"population"` // nil in a gap
	Arrivals   int         `json:"arrivals"`   // during the step, like the next two
	Departures int         `json:"departures"`
	Watched    float64     `json:"watched_seconds"` // in which an arrival or a departure would count
	presence

	seconds float64 // the step's length
}

// moments keeps the nodes of a zone that is out of reach in the population, as they keep their sessions.
// If they are most of it, the population is unknown.
func (t *timeline) moments(h *history.History, main audit.Zone) []moment {
	moments := make([]moment, len(t.Steps))
	var sum stepCounts
	for i, counts := range t.Steps {
		sum.add(counts)
		step := history.Span{From: t.endOf(i - 1), To: t.endOf(i)}.Within(t.span)
		blind := func(z audit.Zone) bool {
			gap, ok := h.Blind(z).At(step.To)
			return ok && (step.To < gap.To || step.To == h.Seen())
		}
		var up, unwatched int
		for z := range audit.Zones {
			up += sum.Up[z]
			if blind(z) {
				unwatched += sum.Up[z]
			}
		}
		moments[i] = moment{
			Time: step.To, Arrivals: counts.Arrivals, Departures: counts.Departures,
			Watched: rounded(h.Blind(main).LengthOutside(step).Seconds()), seconds: step.Length().Seconds(),
		}
		if 2*unwatched <= up && (up > 0 || !blind(main)) {
			moments[i].Population, moments[i].presence = &up, presenceAt(h, step.To)
		}
	}
	return moments
}

// commonestAgents returns the n agents with the most time online.
func (t *timeline) commonestAgents(n int, moments []moment) []agentTrend {
	known := make([]int, len(moments)+1) // how many moments from each on have a population
	for i, m := range slices.Backward(moments) {
		known[i] = known[i+1]
		if m.Population != nil {
			known[i]++
		}
	}
	online := map[string]int{}
	for key, difference := range t.Agents {
		online[key.Name] += difference * known[key.Step]
	}
	names := slices.SortedFunc(maps.Keys(online), func(a, b string) int { return cmp.Or(cmp.Compare(online[b], online[a]), cmp.Compare(a, b)) })
	trends := []agentTrend{}
	for _, name := range names[:min(n, len(names))] {
		trend, nodes := agentTrend{text.JSON(name), make([]*int, len(moments))}, 0
		for i, m := range moments {
			nodes += t.Agents[agentStep{name, i}]
			if m.Population != nil {
				trend.Counts[i] = new(nodes)
			}
		}
		trends = append(trends, trend)
	}
	return trends
}
