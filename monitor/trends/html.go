package trends

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// What a page shows of the longer lists.
const (
	pageNodes    = 10_000
	pageSessions = 3 // of each node
	pageAgents   = 6
	pageLog      = 2000 // the latest crawls, and the latest gaps
)

type htmlLayout struct {
	out  io.Writer
	rows [][]string

	nodes        int
	availability [10]float64 // nodes, by tenths
}

func (l *htmlLayout) node(n *nodeReport) {
	l.nodes++
	l.availability[min(int(10*n.Availability), 9)]++
	if len(l.rows) == pageNodes {
		return
	}
	var latest []string
	for _, s := range slices.Backward(n.Sessions[max(len(n.Sessions)-pageSessions, 0):]) {
		latest = append(latest, s.spell())
	}
	l.rows = append(l.rows, []string{
		n.Addr.String(), string(n.Agent), n.state(), text.Percent(n.Availability), text.Count(len(n.Sessions)), strings.Join(latest, "; "),
	})
}

func (l *htmlLayout) end(s *summary) error {
	p := page.Page{
		Title:    "A Gnutella network over time",
		Subtitle: fmt.Sprintf("%s to %s UTC. A crawl every %v, and a check every %v.", clock(s.Started), clock(s.Ended), s.Settings.Every, s.Settings.Probe),
		Figures: []page.Figure{
			{Label: "Nodes up", Value: text.Count(s.Up), Detail: "of " + text.Count(s.Nodes) + " that ever answered"},
			{Label: "Median session", Value: estimate(s.Median), Detail: s.confidence()},
			{Label: "Arrivals", Value: text.Count(s.Arrivals), Detail: text.Plural(s.Departures, "departure")},
			{Label: "Watched for", Value: duration(s.watched), Detail: text.Plural(len(s.rounds), "crawl") + ", " + text.Plural(len(s.Gaps), "gap")},
		},
		Notes: s.Notes,
	}
	p.Sections = slices.Concat(timeSections(s), []page.Section{survivalSection(s)}, l.nodeSections(), logSections(s))
	return p.Write(l.out)
}

// timeSections draws the timeline. A line is broken where there was a gap.
func timeSections(s *summary) []page.Section {
	u := unitFor(s.Seconds)
	chart := func(yLabel string) *page.Lines {
		return &page.Lines{XLabel: u.name + " since " + clock(s.Started), YLabel: yLabel}
	}
	add := func(chart *page.Lines, name string, value func(step int) *int) {
		series := page.Series{Name: name}
		for i, m := range s.Timeline {
			point := page.Break()
			if m.Population != nil && value(i) != nil {
				point = [2]float64{m.Time.Sub(s.Started).Seconds() / u.seconds, float64(*value(i))}
			}
			series.Points = append(series.Points, point)
		}
		chart.Series = append(chart.Series, series)
	}
	population, turnover, agents := chart("nodes up"), chart("in each "+duration(s.StepSeconds)), chart("nodes up")
	turnover.Colours = []int{page.Blue, page.Orange}
	agents.Colours = []int{page.Green, page.Pink, page.Sky, page.Red, page.Yellow, page.Grey}
	add(population, "", func(i int) *int { return s.Timeline[i].Population })
	add(turnover, "arrivals", func(i int) *int { return s.ifWatched(i, s.Timeline[i].Arrivals) })
	add(turnover, "departures", func(i int) *int { return s.ifWatched(i, s.Timeline[i].Departures) })
	for _, a := range s.Agents[:min(len(s.Agents), pageAgents)] {
		add(agents, string(a.Agent), func(i int) *int { return a.Counts[i] })
	}
	nodes := text.Plural(s.Nodes, "node") + " that answered"
	return []page.Section{
		{Title: "Population", Content: *population, Base: nodes, Approximate: lateArrivals},
		{Title: "Arrivals and departures", Content: *turnover, Base: "sessions that began or ended outside the gaps", Approximate: lateArrivals},
		{Title: "Agents", Caption: "The commonest versions, as the nodes name them.", Content: *agents, Base: nodes, Approximate: lateArrivals, Wide: true},
	}
}

// ifWatched returns a step's count, or nil if a gap took over a tenth of the step and would pass for a lull.
func (s *summary) ifWatched(step, count int) *int {
	if s.Timeline[step].Watched < 0.9*s.StepSeconds {
		return nil
	}
	return &count
}

func survivalSection(s *summary) page.Section {
	u := unitFor(s.Seconds / 10)
	var series page.Series
	for _, point := range s.Survival {
		series.Points = append(series.Points, [2]float64{point.Seconds / u.seconds, 100 * point.Share})
	}
	return page.Section{
		Title: "Session lengths", Caption: method,
		Content: page.Lines{XLabel: u.name, YLabel: "% of sessions that last longer", LogX: true, Series: []page.Series{series}},
		Base:    fmt.Sprintf("%s with a known start, of which %s ended in view", text.Plural(s.SessionsMeasured, "session"), text.Count(s.SessionsEnded)),

		Approximate: "an estimate, which is least sure at its two ends",
	}
}

func (l *htmlLayout) nodeSections() []page.Section {
	if l.nodes == 0 {
		return nil
	}
	columns := page.Columns{XLabel: "availability", YLabel: "nodes", Values: l.availability[:]}
	for tenth := range l.availability {
		columns.Labels = append(columns.Labels, fmt.Sprintf("%d–%d%%", 10*tenth, 10*tenth+10))
	}
	table := page.Section{Title: "Nodes", Wide: true, Content: page.Table{
		Headings: []string{"address", "agent", "state", ">available", ">sessions", "latest sessions"}, Rows: l.rows, Search: true,
		Filters: []string{"agent", "state"},
	}}
	if l.nodes > len(l.rows) {
		table.Caption = fmt.Sprintf("The first %s of %s. The other formats have them all.", text.Count(len(l.rows)), text.Count(l.nodes))
	}
	return []page.Section{{
		Title: "Availability", Caption: "The share of the time since a node was first seen for which it was up. Gaps count for neither.",
		Content: columns, Base: text.Plural(l.nodes, "node") + " that answered", Approximate: "each start and end is placed between two checks",
	}, table}
}

func logSections(s *summary) []page.Section {
	crawls := page.Table{Headings: []string{"started", ">discovered", ">answered", "result"}}
	for _, r := range slices.Backward(s.rounds[max(len(s.rounds)-pageLog, 0):]) {
		result := ""
		if r.Result != roster.Finished {
			result = "cut short: "
		}
		crawls.Rows = append(crawls.Rows, []string{clock(r.Started), text.Count(r.Discovered), text.Count(r.Answered), result + string(r.Result)})
	}
	gaps := page.Table{Headings: []string{"from", "length", "cause"}}
	for _, g := range slices.Backward(s.Gaps[max(len(s.Gaps)-pageLog, 0):]) {
		gaps.Rows = append(gaps.Rows, g.cells())
	}
	return []page.Section{
		{Title: "Crawls", Caption: logCaption(len(s.rounds)), Content: crawls},
		{Title: "Gaps", Caption: "Times in which the monitor could not watch." + prefixed(" ", logCaption(len(s.Gaps))), Content: gaps},
	}
}

func logCaption(rows int) string {
	if rows <= pageLog {
		return ""
	}
	return fmt.Sprintf("The latest %s of %s.", text.Count(pageLog), text.Count(rows))
}
