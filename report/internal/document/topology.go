package document

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/report/stats"
)

// topologySections shows the whole overlay, each kind of list that some servent sent, and then the core.
// The text has tables of figures where the page has charts.
func (c Crawl) topologySections() []page.Section {
	t := c.Topology
	if t == nil {
		return nil
	}
	sections := []page.Section{textOnly(lines(t.Describe("Topology")))}
	if !c.HasRoles() {
		return sections
	}
	ultrapeers, leaves := text.Plural(c.Ultrapeers, c.hub()), leafCount(c.Leaves)
	sections = append(sections,
		tierSection(t.PeersPerUltrapeer, "Peers per "+c.hub(), "peers", ultrapeers),
		tierSection(t.LeavesPerUltrapeer, "Leaves per "+c.hub(), "leaves", ultrapeers),
		tierSection(t.ParentsPerLeaf, "Parents per leaf", "parents", leaves))
	if t.PeersPerUltrapeer.Nodes+t.ParentsPerLeaf.Nodes > 0 {
		tiers := textOnly(tierTable(c.hub(), t.PeersPerUltrapeer, t.LeavesPerUltrapeer, t.ParentsPerLeaf))
		tiers.Title = fmt.Sprintf("Tiers: over the %s of %s and %s of %s that sent their lists",
			text.Count(t.PeersPerUltrapeer.Nodes), ultrapeers, text.Count(t.ParentsPerLeaf.Nodes), leaves)
		sections = append(sections, tiers)
	}
	if t.Core.Nodes > 0 {
		sections = append(sections, textOnly(lines(t.Core.Describe("Core, the "+c.hub()+"s alone")+coreCaveat(t))))
	}
	if t.Core.Links > 0 {
		sections = append(sections, coreSection(t, c.hub()), textOnly(lines(t.Core.Robustness.String())))
	}
	return sections
}

func lines(s string) page.Sentences { return strings.Split(s, "\n") }

// maxColumns is the most lengths of list that get a column each. More are drawn as dots.
const maxColumns = 64

func tierSection(t stats.Tier, title, unit, all string) page.Section {
	return page.Section{
		Title: title, Content: chart(t, unit), PageOnly: true,
		Caption: fmt.Sprintf("Mean %s, median %s, largest %s.", text.Number(t.Mean), text.Number(t.Median), text.Count(t.Max)),
		Base:    fmt.Sprintf("the %s of %s that sent their lists", text.Count(t.Nodes), all),
	}
}

// chart is empty if no list had an entry.
func chart(t stats.Tier, unit string) page.Content {
	if t.Max >= maxColumns {
		var series page.Series
		for _, d := range t.Degrees {
			series.Points = append(series.Points, [2]float64{float64(d.Degree), float64(d.Nodes)})
		}
		return page.Lines{XLabel: unit, YLabel: "servents", Dots: true, Series: []page.Series{series}}
	}
	columns := page.Columns{XLabel: unit, YLabel: "servents"}
	if t.Max == 0 {
		return columns
	}
	for length := range t.Max + 1 {
		columns.Labels = append(columns.Labels, strconv.Itoa(length))
		columns.Values = append(columns.Values, float64(within(t, length, length)))
	}
	return columns
}

func coreSection(t *stats.Topology, hub string) page.Section {
	c := t.Core
	random, byDegree := page.Series{Name: "at random"}, page.Series{Name: "most links first"}
	for _, step := range c.Robustness.Steps {
		random.Points = append(random.Points, [2]float64{100 * step.Share, 100 * text.Ratio(step.Random, c.Nodes)})
		byDegree.Points = append(byDegree.Points, [2]float64{100 * step.Share, 100 * text.Ratio(step.ByDegree, c.Nodes)})
	}
	paths := fmt.Sprintf("%.2f", c.Paths.Mean)
	if c.Paths.Sampled {
		paths = "about " + paths
	}
	return page.Section{
		Title: "The core as " + hub + "s are removed", PageOnly: true,
		Caption: fmt.Sprintf("The %ss have %s among them, a mean path of %s and a mean clustering of %s. %s",
			hub, text.Plural(c.Links, "link"), paths, text.Number(c.Clustering), coreCaveat(t)),
		Base:        "all " + text.Plural(c.Nodes, hub),
		Approximate: "“at random” is the mean of " + text.Plural(c.Robustness.Trials, "order"),
		Content:     page.Lines{XLabel: "% removed", YLabel: "% in the largest component", Series: []page.Series{random, byDegree}},
	}
}

// coreCaveat returns a sentence if the core may lack links, or else "". Removal by
// degree takes the silent ultrapeers last, and those are never seen to be linked.
func coreCaveat(t *stats.Topology) string {
	silent := t.Core.Nodes - t.PeersPerUltrapeer.Nodes
	if silent < 2 {
		return ""
	}
	return "Any links among the " + text.Count(silent) + " that sent no list are missing, so the core may be sturdier than it looks."
}

func leafCount(n int) string {
	if n == 1 {
		return "1 leaf"
	}
	return text.Count(n) + " leaves"
}

// tierTable has a column for each tier, and a row for each power of two that some length falls under.
func tierTable(hub string, tiers ...stats.Tier) page.Table {
	hub = strings.ToUpper(hub)
	table := page.Table{Headings: []string{"", ">PEERS PER " + hub, ">LEAVES PER " + hub, ">PARENTS PER LEAF"}}
	row := func(name string, cell func(stats.Tier) string) {
		cells := []string{name}
		for _, t := range tiers {
			if t.Nodes == 0 {
				cells = append(cells, "-")
			} else {
				cells = append(cells, cell(t))
			}
		}
		table.Rows = append(table.Rows, cells)
	}
	row("mean", func(t stats.Tier) string { return text.Number(t.Mean) })
	row("median", func(t stats.Tier) string { return text.Number(t.Median) })
	row("largest", func(t stats.Tier) string { return text.Count(t.Max) })
	longest := 0
	for _, t := range tiers {
		longest = max(longest, t.Max)
	}
	for band := range bits.Len(uint(longest)) + 1 {
		low, high := 1<<band/2, 1<<band-1
		label := fmt.Sprint("with ", low)
		if high > low {
			label += fmt.Sprint("-", high)
		}
		if slices.ContainsFunc(tiers, func(t stats.Tier) bool { return within(t, low, high) > 0 }) {
			row(label, func(t stats.Tier) string { return text.Percent(text.Ratio(within(t, low, high), t.Nodes)) })
		}
	}
	return table
}

// within counts the lists whose length is from low to high.
func within(t stats.Tier, low, high int) (nodes int) {
	for _, d := range t.Degrees {
		if low <= d.Degree && d.Degree <= high {
			nodes += d.Nodes
		}
	}
	return nodes
}
