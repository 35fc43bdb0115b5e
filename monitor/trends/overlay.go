package trends

import (
	"fmt"
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/overlay"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// What the report shows of the snapshots.
const (
	shownSnapshots = 150
	textSnapshots  = 8
	shownPlaces    = 6
)

// overlayTrend is what the snapshots show together.
type overlayTrend struct {
	Count        int             `json:"snapshot_count"`
	LinkMedian   *float64        `json:"link_median_seconds"`
	LinkSurvival []overlay.Point `json:"link_survival"`
	Snapshots    []snapshot      `json:"snapshots"` // evenly chosen, with the first and the last

	newLinks int // those whose fate was watched from their first snapshot
	cutShort int // snapshots whose crawl did not finish
}

type snapshot struct {
	Started  roster.Time `json:"started"`
	CutShort bool        `json:"cut_short,omitempty"`
	overlay.Figures
}

// followOverlay returns nil if there is no snapshot.
func followOverlay(h *history.History, window history.Span, locate overlay.Locator) (*overlayTrend, error) {
	all, err := h.Snapshots()
	all = slices.DeleteFunc(all, func(s history.Snapshot) bool { return !window.Holds(s.Started) })
	if err != nil || len(all) == 0 {
		return nil, err
	}
	fates, err := h.Fates(all[0], all[len(all)-1])
	if err != nil {
		return nil, err
	}
	t := &overlayTrend{Count: len(all), LinkSurvival: fates.Survival()}
	if len(t.LinkSurvival) > 0 {
		t.newLinks = fates[0].Watched
	}
	t.LinkMedian = overlay.Median(t.LinkSurvival)
	cutShort := map[roster.Time]bool{}
	for _, round := range h.Rounds {
		cutShort[round.Started] = !round.Whole()
	}
	for _, s := range all {
		if cutShort[s.Started] {
			t.cutShort++
		}
	}
	for _, s := range spread(all, shownSnapshots) {
		figures, err := h.Figures(s)
		if err != nil {
			return nil, err
		}
		if locate != nil {
			addrs, err := h.Discovered(s)
			if err != nil {
				return nil, err
			}
			figures.Places = locate.Count(addrs)
		}
		t.Snapshots = append(t.Snapshots, snapshot{s.Started, cutShort[s.Started], figures})
	}
	return t, nil
}

// spread returns at most so many of the items, from the first to the last.
func spread[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	chosen := make([]T, most)
	for i := range chosen {
		chosen[i] = items[i*(len(items)-1)/(most-1)]
	}
	return chosen
}

// measure is one figure of a snapshot, if it has it.
type measure struct {
	name  string
	value func(snapshot) (float64, bool)
}

func (t *overlayTrend) sections(hubs string) []page.Section {
	if t == nil {
		return nil
	}
	size := t.section("Snapshots", "servents and links",
		measure{hubs, func(s snapshot) (float64, bool) { return float64(s.Ultrapeers), true }},
		measure{"links", func(s snapshot) (float64, bool) { return float64(s.Links), true }})
	size[0].Caption = text.Plural(t.Count, "crawl") + " kept. Each can be reported as a crawl, by its time."
	return slices.Concat(size, t.linkSection(), t.coreSection(hubs),
		t.section("Files", "files",
			measure{"files", func(s snapshot) (float64, bool) {
				if s.Files == nil {
					return 0, false
				}
				return float64(s.Files.Count), true
			}}),
		t.section("Countries", "nodes discovered", t.places(countriesOf)...),
		t.networkSection())
}

// section draws measures over time, with a table for the text. There is none if no snapshot has any.
func (t *overlayTrend) section(title, yLabel string, measures ...measure) []page.Section {
	having := slices.DeleteFunc(slices.Clone(t.Snapshots), func(s snapshot) bool {
		return !slices.ContainsFunc(measures, func(m measure) bool { _, ok := m.value(s); return ok })
	})
	if len(having) == 0 {
		return nil
	}
	chart := overTime(yLabel)
	chart.Colours = []int{page.Blue, page.Orange, page.Green, page.Pink, page.Sky, page.Red}
	if len(measures) == 1 && measures[0].name != yLabel { // a single line has no legend
		chart.YLabel += ": " + measures[0].name
	}
	table := page.Table{Headings: []string{"snapshot"}}
	for _, m := range measures {
		series := page.Series{Name: m.name}
		for _, s := range having {
			point := page.Break()
			if value, ok := m.value(s); ok {
				point = [2]float64{unixSeconds(s.Started), value}
			}
			series.Points = append(series.Points, point)
		}
		chart.Series = append(chart.Series, series)
		table.Headings = append(table.Headings, ">"+m.name)
	}
	for _, s := range spread(having, textSnapshots) {
		row := []string{clock(s.Started)}
		for _, m := range measures {
			cell := "-"
			if value, ok := m.value(s); ok {
				cell = text.Count(int64(value))
			}
			row = append(row, cell)
		}
		table.Rows = append(table.Rows, row)
	}
	section := page.Section{Title: title, Content: chart, InText: table, Base: text.Plural(len(having), "snapshot")}
	if t.cutShort > 0 {
		section.Approximate = "too low for the " + text.Plural(t.cutShort, "crawl") + " that did not finish"
	}
	return []page.Section{section}
}

func (t *overlayTrend) linkSection() []page.Section {
	if len(t.LinkSurvival) == 0 {
		return nil
	}
	first, last := t.LinkSurvival[0], t.LinkSurvival[len(t.LinkSurvival)-1]
	u := unitFor(last.Seconds)
	series := page.Series{Points: [][2]float64{{0, 100}}}
	for _, p := range t.LinkSurvival {
		series.Points = append(series.Points, [2]float64{p.Seconds / u.seconds, 100 * p.Share})
	}
	half := "Over half are still there after " + duration(last.Seconds) + "."
	switch {
	case first.Share <= 0.5:
		half = "Snapshots must be closer together to tell when half are gone."
	case t.LinkMedian != nil:
		half = "Half are gone after " + duration(*t.LinkMedian) + "."
	}
	return []page.Section{{
		Title:       "How long links last",
		Caption:     fmt.Sprintf("Of the links that are new in a snapshot, %s are in the next. %s", text.Percent(first.Share), half),
		Content:     page.Lines{XLabel: u.name + " since a link was first seen", YLabel: "% still there", Tabled: true, Series: []page.Series{series}},
		InText:      page.Sentences{"That rests on " + text.Plural(t.newLinks, "new link") + ". One that came and went between two snapshots is never seen."},
		Base:        text.Plural(t.newLinks, "new link"),
		Approximate: "a link that came and went between two snapshots is never seen",
	}}
}

func (t *overlayTrend) coreSection(hubs string) []page.Section {
	sections := t.section("The stable core", hubs,
		measure{"in the core", func(s snapshot) (float64, bool) {
			if s.Core == nil {
				return 0, false
			}
			return float64(s.Core.Ultrapeers), true
		}},
		measure{"all " + hubs, func(s snapshot) (float64, bool) { return float64(s.Ultrapeers), s.Core != nil }})
	if core := t.Snapshots[len(t.Snapshots)-1].Core; core != nil {
		sections[0].Caption = fmt.Sprintf("The %s that were in most of the latest %d snapshots. Of their pairs, %s%% are linked; of all %s' pairs, %s%%.",
			hubs, core.Snapshots, text.Number(100*core.Density), hubs, text.Number(100*core.DensityAll))
	}
	return sections
}

func (t *overlayTrend) networkSection() []page.Section {
	sections := t.section("Networks", "nodes discovered", t.places(networksOf)...)
	latest := t.Snapshots[len(t.Snapshots)-1].Networks
	for _, n := range latest[:min(len(latest), shownPlaces)] {
		if n.Name != "" {
			sections[0].Caption += fmt.Sprintf("AS%d is %s. ", n.ASN, n.Name)
		}
	}
	return sections
}

// place is a country or a network, with its nodes.
type place struct {
	name  string
	nodes int
}

func countriesOf(s snapshot) (places []place) {
	for _, c := range s.Countries {
		places = append(places, place{c.Country, c.Count})
	}
	return places
}

func networksOf(s snapshot) (places []place) {
	for _, n := range s.Networks {
		places = append(places, place{fmt.Sprint("AS", n.ASN), n.Count})
	}
	return places
}

// places follows the commonest places of the latest snapshot that has any.
func (t *overlayTrend) places(of func(snapshot) []place) (measures []measure) {
	var latest []place
	for i := len(t.Snapshots) - 1; i >= 0 && latest == nil; i-- {
		latest = of(t.Snapshots[i])
	}
	for _, followed := range latest[:min(len(latest), shownPlaces)] {
		measures = append(measures, measure{followed.name, func(s snapshot) (float64, bool) {
			for _, p := range of(s) {
				if p.name == followed.name {
					return float64(p.nodes), true
				}
			}
			return 0, false
		}})
	}
	return measures
}
