package trends

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// What a terminal shows of the longer lists.
const (
	textMoments = 12
	textAgents  = 8
	textGaps    = 10
	textWidth   = 110
)

type textLayout struct {
	out   *bufio.Writer
	nodes int
}

func (l *textLayout) node(n *nodeReport) {
	l.nodes++
	line := fmt.Sprintf("%-21v  %-4s  %6s available  %s", n.Addr, n.state(), text.Percent(n.Availability), text.Terminal(string(n.Agent)))
	fmt.Fprintln(l.out, strings.TrimSpace(line))
	for _, s := range n.Sessions {
		fmt.Fprintln(l.out, "    "+s.spell())
	}
}

func (l *textLayout) end(s *summary) error {
	if l.nodes > 0 {
		fmt.Fprintln(l.out)
	}
	fmt.Fprintf(l.out, "Watched from %s to %s UTC: %s, %s\n", clock(s.Started), clock(s.Ended), duration(s.Seconds), text.Plural(len(s.rounds), "crawl"))
	fmt.Fprintf(l.out, "%s answered, of which %s up at the end; %s, %s\n",
		text.Plural(s.Nodes, "node"), text.Count(s.Up), text.Plural(s.Arrivals, "arrival"), text.Plural(s.Departures, "departure"))
	fmt.Fprint(l.out, "\n", populationTable(s))
	fmt.Fprintln(l.out, "The last row may be low: "+lateArrivals+".")
	if len(s.Agents) > 0 {
		fmt.Fprint(l.out, "\n", agentTable(s))
	}
	fmt.Fprintf(l.out, "\nSessions: %s, of which %s have a known start, and %s of those ended in view\n",
		text.Count(s.Sessions), text.Count(s.SessionsMeasured), text.Count(s.SessionsEnded))
	if len(s.Survival) > 0 {
		fmt.Fprintf(l.out, "Median session %s%s\n", estimate(s.Median), prefixed(", ", s.confidence()))
		fmt.Fprintf(l.out, "25%% end within %s, 75%% within %s, 90%% within %s\n", estimate(s.P25), estimate(s.P75), estimate(s.P90))
		l.paragraph(method)
	}
	if len(s.Gaps) > 0 {
		fmt.Fprint(l.out, "\n", gapTable(s))
	}
	if len(s.Notes) > 0 {
		fmt.Fprintln(l.out)
	}
	for _, note := range s.Notes {
		l.paragraph(note)
	}
	return nil
}

func (l *textLayout) paragraph(words string) {
	line := ""
	for word := range strings.FieldsSeq(words) {
		if len(line)+len(word) >= textWidth {
			fmt.Fprintln(l.out, line)
			line = ""
		}
		line = strings.TrimSpace(line + " " + word)
	}
	fmt.Fprintln(l.out, line)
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
func populationTable(s *summary) *text.Table {
	table := text.NewTable("until", ">nodes up", ">arrivals", ">departures", ">watched")
	stride := (len(s.Timeline) + textMoments - 1) / textMoments
	for steps := range slices.Chunk(s.Timeline[len(s.Timeline)%stride:], stride) {
		var arrivals, departures int
		var watched float64
		for _, m := range steps {
			arrivals += m.Arrivals
			departures += m.Departures
			watched += m.Watched
		}
		last := steps[len(steps)-1]
		table.Row(clock(last.Time), population(last.Population), text.Count(arrivals), text.Count(departures),
			text.Percent(watched/s.StepSeconds/float64(len(steps))))
	}
	return table
}

func agentTable(s *summary) *text.Table {
	table := text.NewTable(">at the start", ">a third in", ">two thirds", ">at the end", "nodes up, by agent")
	last := len(s.Timeline) - 1
	for _, a := range s.Agents[:min(len(s.Agents), textAgents)] {
		table.Row(population(a.Counts[0]), population(a.Counts[last/3]), population(a.Counts[2*last/3]), population(a.Counts[last]), string(a.Agent))
	}
	return table
}

func gapTable(s *summary) *text.Table {
	heading := "gap from"
	if len(s.Gaps) > textGaps {
		heading = fmt.Sprintf("last %d gaps, from", textGaps)
	}
	table := text.NewTable(heading, ">length", "cause")
	for _, g := range s.Gaps[max(len(s.Gaps)-textGaps, 0):] {
		table.Row(g.cells()...)
	}
	return table
}

func (g gap) cells() []string {
	return []string{clock(g.Start), duration(g.Seconds), string(g.Cause) + prefixed(": ", g.Zone)}
}
