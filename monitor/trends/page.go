package trends

import (
	"fmt"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// What the text and the HTML show of the longer lists.
const (
	textMoments = 12
	textAgents  = 8
	textGaps    = 10
	pageAgents  = 6
	pageEvents  = 300  // more marks than this would merge
	pageLog     = 2000 // the latest crawls, and the latest gaps
)

const textWidth = 110

// page builds the report, with the given sections on the nodes, and so many of the latest gaps.
func (s *summary) page(gaps int, nodes ...page.Section) *page.Page {
	network, hub := "Gnutella", "ultrapeer"
	if s.Settings.Gnutella2() {
		network, hub = "Gnutella2", "hub"
	}
	if s.simulated() {
		network = "simulated " + network
	}
	return &page.Page{
		Title: "A " + network + " network over time",
		Subtitle: fmt.Sprintf("%s to %s UTC (%s). A crawl every %v, and a check every %v.",
			clock(s.Started), clock(s.Ended), duration(s.Seconds), s.Settings.Every, s.Settings.Probe),
		Figures: []page.Figure{
			{Label: "Nodes up", Value: text.Count(s.Up), Detail: "of " + text.Count(s.Nodes) + " that ever answered"},
			s.presentFigure(),
			{Label: "Median session", Value: estimate(s.Median), Detail: "of those over " + duration(s.Floor) + prefixed("; ", s.confidence())},
			{Label: "Sessions", Value: text.Count(s.Sessions), Detail: text.Count(s.SessionsMeasured) + " with a known start; " + text.Count(s.SessionsEnded) + " of those ended after over " + duration(s.Floor)},
			{Label: "Arrivals", Value: text.Count(s.Arrivals), Detail: text.Plural(s.Departures, "departure")},
			{Label: "Watched for", Value: duration(s.watched), Detail: text.Plural(len(s.rounds), "crawl") + ", " + text.Plural(len(s.Gaps), "gap")},
		},
		Notes:     s.Notes,
		Sections:  slices.Concat(timeSections(s), s.roleSections(hub), []page.Section{survivalSection(s)}, s.Overlay.sections(hub+"s"), nodes, []page.Section{crawlSection(s), gapSection(s, gaps)}),
		TextWidth: textWidth,
	}
}

// confidence returns the median's interval in words, or "".
func (s *summary) confidence() string {
	switch {
	case s.MedianLow == nil:
		return ""
	case s.MedianHigh == nil:
		return "over " + duration(*s.MedianLow) + " with 95% confidence"
	}
	return duration(*s.MedianLow) + " to " + duration(*s.MedianHigh) + " with 95% confidence"
}

func prefixed(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}

func population(n *int) string {
	if n == nil {
		return "gap"
	}
	return text.Count(*n)
}

// populationTable joins the timeline's steps until they fit a screen.
func populationTable(s *summary) page.Table {
	table := page.Table{Headings: []string{"until", ">nodes up", ">present", ">arrivals", ">departures", ">watched"}}
	stride := (len(s.Timeline) + textMoments - 1) / textMoments
	for steps := range slices.Chunk(s.Timeline[len(s.Timeline)%stride:], stride) {
		var arrivals, departures int
		var watched, seconds float64
		for _, m := range steps {
			arrivals += m.Arrivals
			departures += m.Departures
			watched += m.Watched
			seconds += m.seconds
		}
		last := steps[len(steps)-1]
		table.Rows = append(table.Rows, []string{
			clock(last.Time), population(last.Population), last.count(), text.Count(arrivals), text.Count(departures),
			text.Percent(watched / seconds),
		})
	}
	return table
}

func agentTable(s *summary) page.Table {
	table := page.Table{Headings: []string{">at the start", ">a third in", ">two thirds", ">at the end", "nodes up, by agent"}}
	last := len(s.Timeline) - 1
	for _, a := range s.Agents[:min(len(s.Agents), textAgents)] {
		table.Rows = append(table.Rows, []string{
			population(a.Counts[0]), population(a.Counts[last/3]), population(a.Counts[2*last/3]), population(a.Counts[last]), string(a.Agent),
		})
	}
	return table
}

// overTime returns a chart whose points are placed by unixSeconds.
func overTime(yLabel string) page.Lines {
	return page.Lines{XLabel: "time (UTC)", YLabel: yLabel, Clock: true, Tabled: true}
}

func unixSeconds(t roster.Time) float64 { return secondsBetween(0, t) }

// unanswered leaves out a crawl that was stopped before it could tell.
func (r round) unanswered() bool { return r.Answered == 0 && r.Result != roster.Interrupted }

// timeSections draws the timeline. A line is broken where there was a gap.
func timeSections(s *summary) []page.Section {
	unanswered := page.Events{Name: "a crawl that nobody answered"}
	for _, r := range s.rounds {
		if r.unanswered() {
			unanswered.At = append(unanswered.At, unixSeconds(r.Started))
		}
	}
	unanswered.At = spread(unanswered.At, pageEvents)
	chart := func(yLabel string) *page.Lines {
		lines := overTime(yLabel)
		lines.Events, lines.Covers = unanswered, []float64{unixSeconds(s.Started), unixSeconds(s.Ended)}
		return &lines
	}
	add := func(chart *page.Lines, name string, value func(step int) *int) {
		series := page.Series{Name: name}
		for i, m := range s.Timeline {
			point := page.Break()
			if m.Population != nil && value(i) != nil {
				point = [2]float64{unixSeconds(m.Time), float64(*value(i))}
			}
			series.Points = append(series.Points, point)
		}
		chart.Series = append(chart.Series, series)
	}
	population, turnover, agents := chart("servents"), chart("in each "+duration(s.StepSeconds)), chart("nodes up")
	turnover.Colours = []int{page.Blue, page.Orange}
	agents.Colours = []int{page.Green, page.Pink, page.Sky, page.Red, page.Yellow, page.Grey}
	add(population, "answering", func(i int) *int { return s.Timeline[i].Population })
	add(population, "present", func(i int) *int { return s.Timeline[i].Present })
	add(turnover, "arrivals", func(i int) *int { return s.ifWatched(i, s.Timeline[i].Arrivals) })
	add(turnover, "departures", func(i int) *int { return s.ifWatched(i, s.Timeline[i].Departures) })
	for _, a := range s.Agents[:min(len(s.Agents), pageAgents)] {
		add(agents, string(a.Agent), func(i int) *int { return a.Counts[i] })
	}
	nodes := text.Plural(s.Nodes, "node") + " that answered"
	return []page.Section{
		{Title: "Population", Content: *population, InText: populationTable(s), Base: nodes, Approximate: lateArrivals},
		{Title: "Arrivals and departures", Content: *turnover, Base: "sessions that began or ended outside the gaps", Approximate: lateArrivals},
		{
			Title: "Agents", Caption: "The commonest versions, as the nodes name them.", Wide: true,
			Content: *agents, InText: agentTable(s), Base: nodes, Approximate: lateArrivals,
		},
	}
}

// ifWatched returns a step's count, or nil if a gap took over a tenth of the step and would pass for a lull.
func (s *summary) ifWatched(step, count int) *int {
	if s.Timeline[step].Watched < 0.9*s.StepSeconds {
		return nil
	}
	return &count
}

// quantiles names those that can be estimated.
func (s *summary) quantiles() string {
	var known []string
	for _, q := range []struct {
		percent int
		seconds *float64
	}{{25, s.P25}, {75, s.P75}, {90, s.P90}} {
		if q.seconds != nil {
			known = append(known, fmt.Sprintf("%d%% end within %s", q.percent, duration(*q.seconds)))
		}
	}
	if len(known) == 0 {
		known = []string{"under 25% have been seen to end"}
	}
	return "Of those over " + duration(s.Floor) + ", " + strings.Join(known, "; ") + "."
}

func survivalSection(s *summary) page.Section {
	u := unitFor(s.Seconds / 10)
	var series page.Series
	for _, point := range s.Survival {
		series.Points = append(series.Points, [2]float64{point.Seconds / u.seconds, 100 * point.Share})
	}
	return page.Section{
		Title: "Session lengths", Caption: method, InText: page.Sentences{s.quantiles()}, PageOnly: len(s.Survival) == 0,
		Content: page.Lines{XLabel: u.name, YLabel: "% of sessions that last longer", LogX: true, Tabled: true, Series: []page.Series{series}},
		Base: fmt.Sprintf("%s with a known start, of which %s ended in view after over %s",
			text.Plural(s.SessionsMeasured, "session"), text.Count(s.SessionsEnded), duration(s.Floor)),

		Approximate: "an estimate, which is least sure at its two ends",
	}
}

func crawlSection(s *summary) page.Section {
	crawls := page.Table{Headings: []string{"started", ">discovered", ">answered", "result"}}
	for _, r := range slices.Backward(s.rounds[max(len(s.rounds)-pageLog, 0):]) {
		result := string(r.Result)
		switch {
		case r.Result != roster.Finished:
			result = "cut short: " + result
		case r.unanswered():
			result = "no answers"
		}
		crawls.Rows = append(crawls.Rows, []string{clock(r.Started), text.Count(r.Discovered), text.Count(r.Answered), result})
	}
	return page.Section{Title: "Crawls", Caption: logCaption(len(crawls.Rows), len(s.rounds)), Content: crawls, PageOnly: true}
}

func gapSection(s *summary, most int) page.Section {
	gaps := page.Table{Headings: []string{"from", ">length", "cause"}}
	for _, g := range slices.Backward(s.Gaps[max(len(s.Gaps)-most, 0):]) {
		gaps.Rows = append(gaps.Rows, []string{clock(g.Start), duration(g.Seconds), string(g.Cause) + prefixed(": ", g.Zone)})
	}
	return page.Section{Title: "Gaps", Caption: "Times in which the monitor could not watch." + prefixed(" ", logCaption(len(gaps.Rows), len(s.Gaps))), Content: gaps}
}

func logCaption(shown, all int) string {
	if shown == all {
		return ""
	}
	return fmt.Sprintf("The latest %s of %s.", text.Count(shown), text.Count(all))
}
