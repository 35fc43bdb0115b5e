package report

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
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

func (o *output) discoverySection(s *Summary) page.Section {
	section := page.Section{
		Title: "Discovery over time", Caption: "A visit counts from when it began.",
		Base: text.Plural(s.Discovered, "discovered node"), Approximate: fmt.Sprintf("time advances in %d equal steps", chartSteps),
	}
	span := uint64(o.Run.Elapsed.Milliseconds()) + 1
	step := func(ms uint32) uint64 { return min(uint64(ms)*chartSteps/span, chartSteps-1) }
	var (
		discovered [chartSteps]int
		visited    [node.StatusUntried + 1][chartSteps]int
	)
	for _, id := range o.sorted {
		r := o.row(id)
		discovered[step(r.found)]++
		visited[r.outcome.Status()][step(r.started)]++
	}
	lines := page.Lines{XLabel: "seconds", YLabel: "nodes"}
	addCurve := func(name string, colour int, counts *[chartSteps]int) {
		series, sum := page.Series{Name: name, Points: [][2]float64{{0, 0}}}, 0
		for i, n := range counts {
			sum += n
			series.Points = append(series.Points, [2]float64{float64(span) * float64(i+1) / chartSteps / 1000, float64(sum)})
		}
		if sum > 0 && s.Answered > 0 { // without an answer, nothing was discovered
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

func bar(label string, count, of int) page.Bar {
	return page.Bar{Label: label, Value: float64(count), Text: text.Count(count) + " · " + text.Percent(text.Ratio(count, of))}
}

// cutCaption is the caption of a ranking that may be cut.
func cutCaption(shown, all int) string {
	if shown == all {
		return ""
	}
	return fmt.Sprintf("The %d commonest of %s.", shown, text.Count(all))
}

func (s *Summary) statusSection() page.Section {
	var bars page.Bars
	next, colour := node.StatusCrawled, 0
	for _, line := range s.classLines() {
		b := bar(line.reason, line.Count, s.Discovered)
		b.Indent = line.reason != ""
		if !b.Indent {
			b.Label, colour = line.status, statusColour(next)
			next++
		}
		b.Colour = colour
		bars.Rows = append(bars.Rows, b)
	}
	return page.Section{Title: "Statuses and reasons", Base: text.Plural(s.Discovered, "discovered node"), Content: bars}
}

func (s *Summary) agentSection() page.Section {
	var bars page.Bars
	known := 0
	for _, a := range s.Agents {
		known += a.Count
	}
	for _, a := range top(s.Agents) {
		bars.Rows = append(bars.Rows, bar(a.Agent, a.Count, known))
	}
	return page.Section{Title: "Agents", Caption: cutCaption(len(bars.Rows), len(s.Agents)), Base: text.Plural(known, "servent") + " that named an agent", Content: bars}
}

func (o *output) fileSections(f *FileSummary) []page.Section {
	if f == nil {
		return nil
	}
	if f.Count == 0 {
		return []page.Section{f.listSection()}
	}
	return slices.Concat([]page.Section{f.listSection(), o.sizeSection(f)}, f.sharingSections(), []page.Section{f.extensionSection(), f.replicaSection()})
}

func (f *FileSummary) listSection() page.Section {
	asked := 0
	for _, class := range f.Statuses {
		asked += class.Count
	}
	var bars page.Bars
	for status := range node.ShareFailed + 1 {
		class := f.Statuses[status.String()]
		if class.Count > 0 {
			bars.Rows = append(bars.Rows, bar(status.String(), class.Count, asked))
		}
		for _, reason := range slices.Sorted(maps.Keys(class.Reasons)) {
			part := bar(reason, class.Reasons[reason], asked)
			part.Indent = true
			bars.Rows = append(bars.Rows, part)
		}
	}
	return page.Section{
		Title: "File lists", Caption: "How each request for a list ended. Only whole lists, here “listed”, enter the charts of files.",
		Base: text.Plural(asked, "servent") + " asked for a list", Content: bars,
	}
}

// base says what the charts of files count.
func (f *FileSummary) base() string {
	return text.Plural(int(f.Count), "file") + " on the " + text.Plural(f.Nodes, "servent") + " whose whole list is known"
}

// undercount says why the ranking under key is approximate, if it is.
func (f *FileSummary) undercount(key string) string {
	if !slices.Contains(f.Approximate, key) {
		return ""
	}
	return "rare values were forgotten to save memory, so each count is a lower bound"
}

func (o *output) sizeSection(f *FileSummary) page.Section {
	sizes := page.Columns{XLabel: "size, up to; each column reaches ten times as far as the last", YLabel: "files"}
	total := o.Files.sizes.UpTo(math.MaxUint64)
	for limit, counted := uint64(1000), uint64(0); counted < total && limit < 1e18; limit *= 10 {
		within := o.Files.sizes.UpTo(limit)
		sizes.Labels, sizes.Values = append(sizes.Labels, text.Bytes(limit)), append(sizes.Values, float64(within-counted))
		counted = within
	}
	return page.Section{
		Title: "File sizes", Content: sizes, Base: f.base(), Approximate: "the median and the columns' bounds are within 0.2%",
		Caption: fmt.Sprintf("Mean %s, median about %s, largest %s.", roughBytes(f.SizeMean), text.Bytes(f.SizeMedian), text.Bytes(f.SizeMax)),
	}
}

func (f *FileSummary) extensionSection() page.Section {
	var bars page.Bars
	for _, e := range f.TopExtensions {
		bars.Rows = append(bars.Rows, bar(e.Extension, int(e.Count), int(f.Count)))
	}
	return page.Section{
		Title: "Extensions", Caption: "The commonest, by the number of files.", Content: bars,
		Base: f.base(), Approximate: f.undercount(keyTopExtensions),
	}
}

func (f *FileSummary) replicaSection() page.Section {
	table := page.Table{Headings: []string{"name", ">servents", ">size", "SHA-1"}}
	for _, r := range f.MostReplicated {
		table.Rows = append(table.Rows, []string{r.Name, text.Count(r.Nodes), text.Bytes(r.Size), r.SHA1.String()})
	}
	return page.Section{
		Title: "Most replicated files", Caption: "Told apart by SHA-1. Each goes by one of its names.", Wide: true, Content: table,
		Base: f.base(), Approximate: f.undercount(keyMostReplicated),
	}
}

func (s *Summary) placeSections() []page.Section {
	var countries, networks page.Bars
	for _, c := range top(s.Countries) {
		countries.Rows = append(countries.Rows, bar(c.Country, c.Count, s.Discovered))
	}
	for _, n := range top(s.Networks) {
		networks.Rows = append(networks.Rows, bar(n.label(), n.Count, s.Discovered))
	}
	section := func(title string, bars page.Bars, all int) page.Section {
		return page.Section{
			Title: title, Caption: cutCaption(len(bars.Rows), all), Content: bars,
			Base: text.Plural(s.Discovered, "discovered node"), Approximate: "a place is only as good as the file that it was looked up in",
		}
	}
	return []page.Section{section("Countries", countries, len(s.Countries)), section("Autonomous systems", networks, len(s.Networks))}
}
