package tally

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// WriteRounds writes a CSV row for each round of a survey.
func (t *Tally) WriteRounds(w io.Writer) error {
	s := t.survey()
	if s == nil {
		return t.whyNoSurvey()
	}
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "start,probes,positive,availability,responsive_blocks,dark_blocks")
	for _, r := range s.Rounds {
		fmt.Fprintf(out, "%s,%d,%d,%s,%d,%d\n", r.Start.Format(time.RFC3339), r.Probes, r.Positive, decimal(r.Availability), r.Responsive, r.Dark)
	}
	return out.Flush()
}

// WriteOutages writes a CSV row for each time that a /24 of a survey went dark.
func (t *Tally) WriteOutages(w io.Writer) error {
	s := t.survey()
	if s == nil {
		return t.whyNoSurvey()
	}
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "prefix,from,until,rounds,availability_otherwise,recovered,answered_before")
	for _, o := range s.Outages {
		fmt.Fprintf(out, "%s,%s,%s,%d,%s,%t,%t\n",
			o.Prefix, o.From.Format(time.RFC3339), o.Until.Format(time.RFC3339), o.Rounds, decimal(o.Otherwise), o.Recovered, o.SeenUp)
	}
	return out.Flush()
}

func decimal(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

const tooWide = "there are too many /24s or rounds to follow over time; narrow them with --prefix, --since or --until"

func (t *Tally) whyNoSurvey() error {
	if t.surveyLost() {
		return errors.New(tooWide)
	}
	return errors.New("these records are not a survey, which probes the same addresses every 11 minutes; leave out --rows")
}

// surveyLost reports whether hosts answered again and again after the timeline gave up.
func (t *Tally) surveyLost() bool {
	return t.timeline.abandoned && repeated(t.echoes, t.responders.members)
}

// Caveats returns what a reader of the figures by /24 or by round should know.
func (t *Tally) Caveats() []string { return t.caveats(t.survey()) }

func (t *Tally) caveats(s *survey) []string {
	var notes []string
	if t.PartBlocks {
		notes = append(notes, "A --prefix is narrower than a /24. What is said of that /24, an outage too, holds only for the addresses that were kept.")
	}
	if t.duplicates > 0 {
		notes = append(notes, text.Plural(int(t.duplicates), "record")+
			" repeated an address's reply within a minute: counted by class and type, but not in availability or round trips. "+
			"If a file was joined from parts that overlap, availability is too low.")
	}
	if t.surveyLost() {
		notes = append(notes, "Addresses were probed repeatedly, but "+tooWide+".")
	}
	if s == nil && t.timeline.repeats() {
		notes = append(notes, "Addresses were probed repeatedly, but not every 11 minutes, so they are not followed over time. Compare periods with --since and --until.")
	}
	if s == nil {
		return notes
	}
	if missing := s.missingRounds(); missing > 0 {
		notes = append(notes, "The survey has no probes for "+text.Plural(missing, "round")+". An outage that spans them may have been shorter than it looks.")
	}
	if len(s.Possible) > 0 {
		notes = append(notes, "The dark /24s and the CSV leave out "+text.Plural(len(s.Possible), "possible outage")+", which the other formats list.")
	}
	const fewBlocks = 10
	i := slices.IndexFunc(s.Rounds, func(r roundFigures) bool { return r.Dark >= fewBlocks && r.Dark > r.Responsive })
	if i >= 0 {
		notes = append(notes, fmt.Sprintf("Most /24s were dark at once, first at %s UTC. The prober's own link may have been down.", s.Rounds[i].Start.Format(time.DateTime)))
	}
	return notes
}

func (s *survey) missingRounds() int {
	span := s.Rounds[len(s.Rounds)-1].Start.Sub(s.Rounds[0].Start)
	return int(span/roundLength) + 1 - len(s.Rounds)
}

// fullRounds leaves out those with under 90% of the median's probes, such as a
// last one that was cut short, whose availability would mislead.
func (s *survey) fullRounds() []roundFigures {
	bySize := slices.SortedFunc(slices.Values(s.Rounds), func(a, b roundFigures) int { return cmp.Compare(a.Probes, b.Probes) })
	median := bySize[len(bySize)/2].Probes
	return slices.DeleteFunc(slices.Clone(s.Rounds), func(r roundFigures) bool { return 10*r.Probes < 9*median })
}

func (s *survey) caption() string {
	rounds := s.fullRounds()
	byAvailability := func(a, b roundFigures) int { return cmp.Compare(a.Availability, b.Availability) }
	low, high := slices.MinFunc(rounds, byAvailability), slices.MaxFunc(rounds, byAvailability)
	caption := fmt.Sprintf("In %s of 11 minutes, availability was between %s (at %s UTC) and %s.",
		text.Plural(len(rounds), "round"), text.Percent(low.Availability), low.Start.Format(time.DateTime), text.Percent(high.Availability))
	if short := len(s.Rounds) - len(rounds); short > 0 {
		caption += " That leaves out " + text.Plural(short, "round") + " with fewer probes."
	}
	return caption
}

func outageTable(outages []outage, rows int) page.Table {
	longest := slices.Clone(outages)
	slices.SortStableFunc(longest, func(a, b outage) int { return cmp.Compare(b.Rounds, a.Rounds) })
	table := page.Table{Search: true, Headings: []string{"prefix", "from (UTC)", "until", ">rounds", ">availability otherwise"}}
	for _, o := range longest[:min(rows, len(longest))] {
		from, until := "its first probe", "its last probe"
		if o.SeenUp {
			from = o.From.Format(time.DateTime)
		}
		if o.Recovered {
			until = o.Until.Format(time.DateTime)
		}
		table.Rows = append(table.Rows, []string{o.Prefix.String(), from, until, text.Count(o.Rounds), text.Percent(o.Otherwise)})
	}
	return table
}

// longestJoin is the most time that a plot's line crosses. A prober whose rounds
// drift leaves single ones short or empty, which is no gap.
const longestJoin = 3 * roundLength

func (s *survey) sections(rows int) []page.Section {
	rounds := s.fullRounds()
	base := text.Plural(len(rounds), "round")
	plot := func(name, unit string, value func(roundFigures) float64) page.Lines {
		series := page.Series{Name: name}
		for i, r := range rounds {
			if i > 0 && r.Start.Sub(rounds[i-1].Start) > longestJoin {
				series.Points = append(series.Points, page.Break())
			}
			series.Points = append(series.Points, [2]float64{r.Start.Sub(rounds[0].Start).Hours(), value(r)})
		}
		return page.Lines{XLabel: "hours after " + rounds[0].Start.Format(time.DateTime) + " UTC", YLabel: unit, Series: []page.Series{series}}
	}
	sections := []page.Section{{
		Title: "Availability over time", Caption: s.caption(), Base: base, Wide: true,
		InText:  page.Sentences{"--format csv --rows rounds lists the rounds, and --format html plots them."},
		Content: plot("availability", "percent of probes", func(r roundFigures) float64 { return 100 * r.Availability }),
	}}
	outages := page.Section{
		Title: text.Plural(s.DarkBlocks, "block") + " went dark" + cut(len(s.Outages), rows, "longest outages", "csv --rows outages"), Wide: true,
		Caption: "A /24 is dark while it sends no echo reply for longer than chance explains. " +
			"Only whole silent rounds count, so an outage of under 22 minutes may be missed.",
	}
	if len(s.Outages) > 0 {
		outages.Content = outageTable(s.Outages, rows)
		sections = append(sections, page.Section{
			Title: "Dark /24s over time", Base: base, Wide: true,
			Content: plot("dark /24s", "blocks", func(r roundFigures) float64 { return float64(r.Dark) }),
		})
	}
	return append(sections, outages, page.Section{
		Title: text.Plural(len(s.Possible), "possible outage") + cut(len(s.Possible), rows, "longest", "json"), Wide: true,
		Caption: "These /24s have too few hosts to be sure, but were silent while a neighbour was dark.", Content: outageTable(s.Possible, rows),
	})
}
