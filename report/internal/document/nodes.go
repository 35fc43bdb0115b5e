package document

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/stats"
)

// chartSteps is how many points a curve over time has.
const chartSteps = 150

// statusColour returns the colour that stands for a status, and for nothing else, all over the page.
func statusColour(status node.Status) int {
	return [...]int{
		node.StatusCrawled: page.Green, node.StatusProtocolError: page.Orange, node.StatusConnectError: page.Red,
		node.StatusConnectTimeout: page.Pink, node.StatusUntried: page.Grey,
	}[status]
}

// Visit is when a node was found and dialled, and what came of it.
type Visit struct {
	Found, Started uint32 // milliseconds into the crawl
	Outcome        node.Outcome
}

func (c Crawl) discoverySection(visits iter.Seq[Visit]) page.Section {
	section := page.Section{
		Title: "Discovery over time", Caption: "A visit counts from when it began.",
		Base: c.addresses(), Approximate: fmt.Sprintf("time advances in %d equal steps", chartSteps),
	}
	span := uint64(c.Elapsed.Milliseconds()) + 1
	step := func(ms uint32) uint64 { return min(uint64(ms)*chartSteps/span, chartSteps-1) }
	var (
		discovered [chartSteps]int
		visited    [node.StatusUntried + 1][chartSteps]int
	)
	for v := range visits {
		discovered[step(v.Found)]++
		visited[v.Outcome.Status()][step(v.Started)]++
	}
	lines := page.Lines{XLabel: "seconds", YLabel: "nodes"}
	addCurve := func(name string, colour int, counts *[chartSteps]int) {
		series, sum := page.Series{Name: name, Points: [][2]float64{{0, 0}}}, 0
		for i, n := range counts {
			sum += n
			series.Points = append(series.Points, [2]float64{float64(span) * float64(i+1) / chartSteps / 1000, float64(sum)})
		}
		if sum > 0 && c.Answered > 0 { // without an answer, nothing was discovered
			lines.Series, lines.Colours = append(lines.Series, series), append(lines.Colours, colour)
		}
	}
	addCurve("discovered", page.Blue, &discovered)
	for status := range node.StatusUntried {
		addCurve(status.String(), statusColour(status), &visited[status])
	}
	section.Content = lines
	return section
}

// cutCaption is the caption of a ranking that may be cut.
func cutCaption(shown, all int) string {
	if shown == all {
		return ""
	}
	return fmt.Sprintf("The %d commonest of %s.", shown, text.Count(all))
}

func top[T any](list []T) []T { return list[:min(len(list), stats.TopLength)] }

// statusLines returns the statuses and their reasons in the order that a visit advances, from untried to crawled.
func (c Crawl) statusLines() []stats.ClassLine {
	lines := c.ClassLines()
	slices.SortStableFunc(lines, func(a, b stats.ClassLine) int { return cmp.Compare(b.Status, a.Status) })
	return lines
}

func (c Crawl) statusSection() page.Section {
	var bars page.Bars
	for _, line := range c.statusLines() {
		b := page.Counted(cmp.Or(line.Reason, line.Status.String()), line.Count, c.Discovered)
		b.Indent, b.Colour = line.Reason != "", statusColour(line.Status)
		bars.Rows = append(bars.Rows, b)
	}
	return page.Section{Title: "Statuses and reasons", Base: c.addresses(), Content: bars, InText: c.statusTable()}
}

// addresses is the base of what counts a servent with two addresses twice.
func (c Crawl) addresses() string { return text.Plural(c.Discovered, "discovered address") }

// statusParts returns the five statuses, for the page's headline.
func (c Crawl) statusParts() (parts []page.Bar) {
	for _, line := range c.statusLines() {
		if line.Reason == "" {
			part := page.Counted(line.Status.String(), line.Count, c.Discovered)
			part.Text, part.Colour = text.Plural(line.Count, "address"), statusColour(line.Status)
			parts = append(parts, part)
		}
	}
	return parts
}

func (c Crawl) statusTable() page.Table {
	table := page.Table{Headings: []string{"STATUS", ">NODES", ">SHARE", ">NODES/S"}}
	for _, line := range c.statusLines() {
		name := line.Status.String()
		if line.Reason != "" {
			name = "  " + line.Reason
		}
		table.Rows = append(table.Rows, []string{name, text.Count(line.Count), text.Percent(text.Ratio(line.Count, c.Discovered)), text.Number(line.Rate)})
	}
	return table
}

// named returns how many named an agent, and says so.
func (c Crawl) named() (known int, base string) {
	for _, a := range c.Agents {
		known += a.Count
	}
	return known, text.Plural(known, c.member()) + " that named an agent"
}

func (c Crawl) agentSection() page.Section {
	var agents []vendorLine
	for _, a := range c.Agents {
		agents = append(agents, vendorLine{name: a.Agent, count: a.Count})
	}
	return c.lineSection("Agents", firstLines(agents, stats.TopLength))
}

func (c Crawl) lineSection(title string, lines []vendorLine) page.Section {
	known, base := c.named()
	var bars page.Bars
	for _, line := range lines {
		b := page.Counted(line.name, line.count, known)
		b.Indent = line.isVersion
		bars.Rows = append(bars.Rows, b)
	}
	return page.Section{Title: title, Base: base, Content: bars}
}

// serventSections shows what the servents run, and for how long they have.
func (c Crawl) serventSections() (sections []page.Section) {
	if !c.HasRoles() {
		return nil
	}
	vendors := c.lineSection("Vendors and versions", vendorLines(c.Vendors))
	vendors.PageOnly = true // the text lists the agents once
	sections = append(sections, vendors)
	if c.Ages != nil {
		sections = append(sections, ageSection(c.Ages))
	}
	return sections
}

// vendorLine is a vendor, or one of its versions.
type vendorLine struct {
	name      string
	isVersion bool
	count     int
}

// vendorLines returns the commonest vendors, each followed by its commonest
// versions. What either list leaves out is summed in its last line.
func vendorLines(vendors []stats.VendorShare) (lines []vendorLine) {
	const versionsShown = 3
	var all []vendorLine
	for _, v := range vendors {
		all = append(all, vendorLine{v.Vendor, false, v.Count})
	}
	for i, line := range firstLines(all, stats.TopLength) {
		lines = append(lines, line)
		if i == stats.TopLength {
			break
		}
		var versions []vendorLine
		for _, v := range vendors[i].Versions {
			versions = append(versions, vendorLine{cmp.Or(v.Version, "(no version)"), true, v.Count})
		}
		lines = append(lines, firstLines(versions, versionsShown)...)
	}
	return lines
}

// firstLines returns n lines, and then one for the sum of any others.
func firstLines(lines []vendorLine, n int) []vendorLine {
	if len(lines) <= n {
		return lines
	}
	rest := vendorLine{name: "(" + text.Plural(len(lines)-n, "other") + ")", isVersion: lines[n].isVersion}
	for _, line := range lines[n:] {
		rest.count += line.count
	}
	return append(lines[:n], rest)
}

// In seconds.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

func ageSection(a *stats.Ages) page.Section {
	section := page.Section{Title: "Peer age", Caption: describeAges(a)}
	if !varies(a.Distribution) {
		return section
	}
	section.Content, section.InText = curve(a.Distribution, "hours", hour), points(a.Distribution, "AGE", spellAge)
	if a.Median >= 2*day {
		section.Content = curve(a.Distribution, "days", day)
	}
	section.Base, section.Approximate = text.Plural(a.Nodes, "servent")+" that gave a start time", "an age is only as good as the servent's clock"
	return section
}

// spellAge shows seconds in the largest unit of which they fill two, rounded down.
func spellAge(seconds uint64) string {
	switch {
	case seconds >= 2*day:
		return text.Plural(int(seconds/day), "day")
	case seconds >= 2*hour:
		return text.Plural(int(seconds/hour), "hour")
	case seconds >= 2*minute:
		return text.Plural(int(seconds/minute), "minute")
	}
	return text.Plural(int(seconds), "second")
}

// describe returns the base and the middle of the ages, as a sentence or two.
func describeAges(a *stats.Ages) string {
	description := "Of the " + text.Plural(a.Nodes, "servent") + " that gave a start time, the median had run for " + spellAge(uint64(a.Median)) + "."
	if a.Nodes == 0 {
		description = "No servent gave a start time in the past."
	}
	if a.Future > 0 {
		description += " Left out: " + text.Count(a.Future) + " whose start lies in the future."
	}
	return description
}

// varies reports whether the distribution has more to say than its median does.
func varies(d stats.Distribution) bool {
	return len(d.CCDF) > 0 && d.CCDF[len(d.CCDF)-1].Share < 1
}

// curve draws the distribution in units of the given size.
func curve(d stats.Distribution, unit string, size float64) page.Lines {
	var series page.Series
	for _, point := range d.CCDF {
		series.Points = append(series.Points, [2]float64{float64(point.AtLeast) / size, 100 * point.Share})
	}
	return page.Lines{XLabel: unit, YLabel: "% with at least that", LogX: true, Marks: true, Series: []page.Series{series}}
}

// points shows a few of the points, evenly spaced, with the first and the last.
func points(d stats.Distribution, heading string, spell func(uint64) string) page.Table {
	const most = 8
	table := page.Table{Headings: []string{">NODES", ">SHARE", heading}}
	stride := (len(d.CCDF) + most - 1) / most
	for i, point := range d.CCDF {
		if i%stride == 0 || i == len(d.CCDF)-1 {
			table.Rows = append(table.Rows, []string{text.Count(point.Nodes), text.Percent(point.Share), spell(point.AtLeast) + " or more"})
		}
	}
	return table
}

func (c Crawl) placeSections() []page.Section {
	var countries, networks page.Bars
	for _, country := range top(c.Countries) {
		countries.Rows = append(countries.Rows, page.Counted(country.Country, country.Count, c.Discovered))
	}
	for _, n := range top(c.Networks) {
		networks.Rows = append(networks.Rows, page.Counted(fmt.Sprintf("AS%d %s", n.ASN, n.Name), n.Count, c.Discovered))
	}
	section := func(title string, bars page.Bars, all int) page.Section {
		return page.Section{
			Title: title, Caption: cutCaption(len(bars.Rows), all), Content: bars,
			Base: c.addresses(), Approximate: "a place is only as good as the file that it was looked up in",
		}
	}
	return []page.Section{section("Countries", countries, len(c.Countries)), section("Autonomous systems", networks, len(c.Networks))}
}
