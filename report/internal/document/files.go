package document

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/stats"
)

// leadingFileSections has the files a node, their sizes and their extensions, with what those figures leave out.
func leadingFileSections(f *stats.FileSummary) []page.Section {
	if f == nil {
		return nil
	}
	var figures page.Sentences
	if f.Nodes > 0 {
		figures = append(figures, fmt.Sprintf("Files per node: mean %s, median %s, max %s",
			text.Number(f.PerNodeMean), text.Number(f.PerNodeMedian), text.Count(f.PerNodeMax)))
	}
	if f.Count > 0 {
		figures = append(figures, fmt.Sprintf("File size: mean %s, median about %s, min %s, max %s",
			roughBytes(f.SizeMean), text.Bytes(f.SizeMedian), text.Bytes(f.SizeMin), text.Bytes(f.SizeMax)))
	}
	if resting := f.Statuses[node.ShareFailed.String()].Reasons[node.BrowseResting.Reason()]; resting > 0 {
		figures = append(figures, "Left out: the files of "+text.Plural(resting, "node")+" that had a browse within the hour, since more would earn a ban")
	}
	return []page.Section{textOnly(append(figures, cutLists(f))), extensionSection(f)}
}

func fileSections(f *stats.FileSummary) []page.Section {
	if f == nil {
		return nil
	}
	if f.Count == 0 {
		return []page.Section{listSection(f)}
	}
	return slices.Concat([]page.Section{listSection(f), sizeSection(f)}, sharingSections(f), []page.Section{replicaSection(f)})
}

func listed(f *stats.FileSummary) string {
	return fmt.Sprintf("Listed: %s, %s, on %s", text.Plural(int(f.Count), "file"), roughBytes(f.Bytes), text.Plural(f.Nodes, "node"))
}

func fileTotals(f *stats.FileSummary) (totals page.Sentences) {
	if f == nil {
		return nil
	}
	add := func(given bool, format string, args ...any) {
		if given {
			totals = append(totals, fmt.Sprintf(format, args...))
		}
	}
	var statuses []string
	for status := range node.ShareFailed + 1 {
		statuses = append(statuses, text.Count(f.Statuses[status.String()].Count)+" "+status.String())
	}
	p, b := f.Pongs, f.BytesPerNode
	add(true, "File lists: %s", strings.Join(statuses, ", "))
	add(p.Nodes > 0, "Counted by pong alone: %s on %s (mean %s, max %s)",
		text.Plural(int(p.Count), "file"), text.Plural(p.Nodes, "node"), text.Number(p.PerNodeMean), text.Count(p.PerNodeMax))
	add(f.Nodes > 0, "%s (%s share nothing)", listed(f), text.Percent(f.EmptyShare))
	add(f.Count > 0, "Bytes per node: mean %s, median %s, max %s", roughBytes(b.Mean), roughBytes(b.Median), text.Bytes(b.Max))
	return totals
}

// cutLists says what the figures for each node leave out, or returns "" if no list was cut.
func cutLists(f *stats.FileSummary) string {
	if f.CutNodes == 0 {
		return ""
	}
	return fmt.Sprintf("Left out: %s, with at least %s. Long lists are the likeliest to be cut, so the mean may be too low.",
		text.Plural(f.CutNodes, "partial list"), text.Plural(int(f.CutCount), "file"))
}

// roughBytes shows a sum or mean of sizes, which lying nodes can push past any integer.
func roughBytes(n float64) string {
	if n >= math.MaxUint64 {
		return "over " + text.Bytes(math.MaxUint64)
	}
	return text.Bytes(uint64(n))
}

func listSection(f *stats.FileSummary) page.Section {
	asked := 0
	for _, class := range f.Statuses {
		asked += class.Count
	}
	var bars page.Bars
	for status := range node.ShareFailed + 1 {
		class := f.Statuses[status.String()]
		if class.Count > 0 {
			bars.Rows = append(bars.Rows, page.Counted(status.String(), class.Count, asked))
		}
		for _, reason := range slices.Sorted(maps.Keys(class.Reasons)) {
			part := page.Counted(reason, class.Reasons[reason], asked)
			part.Indent = true
			bars.Rows = append(bars.Rows, part)
		}
	}
	const caption = "How each request for a list ended. Only whole lists, here “listed”, enter the figures on files. "
	return page.Section{
		Title: "File lists", Caption: strings.TrimSpace(caption + cutLists(f)),
		Base: text.Plural(asked, "servent") + " asked for a list", Content: bars, PageOnly: true,
	}
}

// base says what the charts of files count.
func base(f *stats.FileSummary) string {
	return text.Plural(int(f.Count), "file") + " on the " + text.Plural(f.Nodes, "servent") + " whose whole list is known"
}

// undercount says why the ranking under key is approximate, if it is.
func undercount(f *stats.FileSummary, key string) string {
	if !slices.Contains(f.Approximate, key) {
		return ""
	}
	return "rare values were forgotten to save memory, so each count is a lower bound"
}

func sizeSection(f *stats.FileSummary) page.Section {
	sizes := page.Columns{XLabel: "size, up to; each column reaches ten times as far as the last", YLabel: "files"}
	total := f.Sizes.UpTo(math.MaxUint64)
	for limit, counted := uint64(1000), uint64(0); counted < total && limit < 1e18; limit *= 10 {
		within := f.Sizes.UpTo(limit)
		sizes.Labels, sizes.Values = append(sizes.Labels, text.Bytes(limit)), append(sizes.Values, float64(within-counted))
		counted = within
	}
	return page.Section{
		Title: "File sizes", PageOnly: true, Content: sizes, Base: base(f), Approximate: "the median and the columns' bounds are within 0.2%",
		Caption: fmt.Sprintf("Mean %s, median about %s, largest %s.", roughBytes(f.SizeMean), text.Bytes(f.SizeMedian), text.Bytes(f.SizeMax)),
	}
}

func extensionSection(f *stats.FileSummary) page.Section {
	var bars page.Bars
	for _, e := range f.TopExtensions {
		bars.Rows = append(bars.Rows, page.Counted(e.Extension, e.Count, f.Count))
	}
	caption := "The commonest, by the number of files."
	if f.NoExtension > 0 {
		caption += " Left out: " + text.Plural(int(f.NoExtension), "file") + " with none."
	}
	return page.Section{Title: "Extensions", Caption: caption, Content: bars, Base: base(f), Approximate: undercount(f, stats.KeyTopExtensions)}
}

func replicaSection(f *stats.FileSummary) page.Section {
	table := page.Table{Headings: []string{"name", ">servents", ">size", "SHA-1"}}
	for _, r := range f.MostReplicated {
		table.Rows = append(table.Rows, []string{r.Name, text.Count(r.Nodes), text.Bytes(r.Size), r.SHA1.String()})
	}
	return page.Section{
		Title: "Most replicated files", Caption: "Told apart by SHA-1. Each goes by one of its names.", Wide: true, Content: table,
		Base: base(f), Approximate: undercount(f, stats.KeyMostReplicated),
	}
}

// sharingSections shows how the files are spread over servents and over types, where they are spread at all.
func sharingSections(f *stats.FileSummary) (sections []page.Section) {
	perNode := func(title, caption string, chart page.Lines, table page.Table) {
		chart.LogY = true
		sections = append(sections, page.Section{
			Title: title, Caption: caption, Content: chart, InText: table, Base: text.Plural(f.Nodes, "servent") + " whose whole list is known",
		})
	}
	if d := f.FilesPerNode; varies(d) {
		caption := fmt.Sprintf("Median %s; %s share nothing.", text.Number(d.Median), text.Percent(f.EmptyShare))
		perNode("Files per node", caption, curve(d, "files", 1), points(d, "FILES", text.Count))
	}
	if d := f.BytesPerNode; varies(d) {
		perNode("Bytes per node", "Median "+roughBytes(d.Median)+".", curve(d, "GB", 1e9), points(d, "BYTES", text.Bytes))
	}
	if f.Popularity == nil {
		return append(sections, page.Section{Title: "Popularity, and extensions by bytes", Caption: notTallied})
	}
	if len(f.Popularity.Ranks) > 1 {
		sections = append(sections, page.Section{
			Title: "Popularity by rank", Caption: describeRanks(f.Popularity) + ".", Content: rankCurve(f.Popularity), InText: rankTable(f.Popularity),
			Base: base(f), Approximate: popularityFlaw(f),
		})
	}
	if len(f.TopExtensionsByBytes) > 1 {
		sections = append(sections, extensionBytesSection(f))
	}
	return sections
}

func extensionBytesSection(f *stats.FileSummary) page.Section {
	var bars page.Bars
	for _, e := range f.TopExtensionsByBytes {
		bars.Rows = append(bars.Rows, page.Bar{Label: e.Extension, Value: e.Bytes, Text: roughBytes(e.Bytes), Share: text.Percent(text.Ratio(e.Bytes, f.Bytes))})
	}
	return page.Section{
		Title: "Extensions by bytes", Caption: "Those that take the most of the " + roughBytes(f.Bytes) + ".", Content: bars,
		Base: base(f), Approximate: undercount(f, stats.KeyTopExtensionsByBytes),
	}
}

func rankCurve(p *stats.Popularity) page.Lines {
	var series page.Series
	for _, r := range p.Ranks {
		series.Points = append(series.Points, [2]float64{float64(r.Rank), float64(r.Nodes)})
		if r.Files > 1 {
			series.Points = append(series.Points, [2]float64{float64(r.Rank + r.Files - 1), float64(r.Nodes)})
		}
	}
	return page.Lines{XLabel: "rank", YLabel: "servents with the file", LogX: true, LogY: true, Series: []page.Series{series}}
}

// notTallied stands in for what the first release did not count.
const notTallied = "The release that began this crawl kept neither popularity by rank nor bytes by extension."

// popularityFlaw says how the popularity may be off, or returns "" if it is exact.
func popularityFlaw(f *stats.FileSummary) string {
	if !slices.Contains(f.Approximate, stats.KeyPopularity) {
		return ""
	}
	return "rare files were forgotten to save memory, and one that was met again counts as two"
}

// rankTable shows the ranks 1, 10, 100 and so on.
func rankTable(p *stats.Popularity) page.Table {
	table := page.Table{Headings: []string{">RANK", ">NODES"}}
	rank := uint64(1)
	for _, r := range p.Ranks {
		for ; rank < r.Rank+r.Files && rank < 1e18; rank *= 10 {
			table.Rows = append(table.Rows, []string{text.Count(rank), text.Count(r.Nodes)})
		}
	}
	return table
}

func describeRanks(p *stats.Popularity) string {
	single := uint64(0)
	if n := len(p.Ranks); n > 0 && p.Ranks[n-1].Nodes == 1 {
		single = p.Ranks[n-1].Files
	}
	return text.Plural(int(p.Files), "distinct file") + " by SHA-1, " + text.Percent(text.Ratio(single, p.Files)) + " of them on just one node"
}
