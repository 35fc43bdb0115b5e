package tally

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// textRows is how many rows of a long table the text shows.
const textRows = 25

const rttCaption = "Of echo replies, in milliseconds. Percentiles are approximate, within 0.2%."

// WriteText writes the summary for a terminal, and with blocks the best /24s.
func (t *Tally) WriteText(w io.Writer, notes []string, blocks bool) error {
	s := t.summarize(textRows)
	parts := []string{s.headline() + "\n"}
	add := func(title string, table page.Table) {
		lines := text.NewTable(table.Headings...)
		for _, row := range table.Rows {
			lines.Row(row...)
		}
		parts = append(parts, title+lines.String())
	}
	if s.Survey != nil {
		parts = append(parts, "A survey. "+s.Survey.caption()+"\n"+wholeRounds+"\n--format csv --rows rounds lists the rounds, and --format html plots them.\n")
		if title := s.Survey.outageTitle(textRows) + "\n"; len(s.Survey.Outages) > 0 {
			add(title, outageTable(s.Survey.Outages, textRows))
		} else {
			parts = append(parts, title)
		}
		if len(s.Survey.Possible) > 0 {
			add(s.Survey.possibleTitle(textRows)+"\n"+whyPossible+"\n", outageTable(s.Survey.Possible, textRows))
		}
	}
	if s.Records > 0 {
		add("", s.classTable())
		add("ICMP types and codes"+cut(len(s.Kinds), textRows, "commonest", "json")+"\n", s.kindTable(textRows))
	}
	if s.RTT != nil {
		add("Round trips. "+rttCaption+"\n", s.rttTable())
	}
	if s.Probed > 0 {
		add("Availability by /24. "+s.blockCaption()+"\n", s.bandTable())
	}
	if s.Probed > 0 && blocks {
		add("Blocks"+cut(int(s.Probed), textRows, "most available", "csv")+"\n", s.blockTable())
	}
	for _, note := range s.notes(notes) {
		parts = append(parts, text.Terminal(note)+"\n")
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}

// cut says that a table shows only some of its rows, and which format has the rest.
func cut(rows, shown int, which, format string) string {
	if rows <= shown {
		return ""
	}
	return fmt.Sprintf(": the %s %s of %s (--format %s lists all)", text.Count(shown), which, text.Count(rows), format)
}

func (s *summary) headline() string {
	if s.Records == 0 {
		return "No records."
	}
	var versions []string
	for _, version := range slices.Sorted(maps.Keys(s.Versions)) {
		versions = append(versions, "v"+strconv.Itoa(version))
	}
	return fmt.Sprintf("%s (%s), %s", text.Plural(int(s.Records), "record"), strings.Join(versions, ", "), period(s.First, s.Last))
}

func period(first, last time.Time) string {
	return first.Format(time.DateTime) + " to " + last.Format(time.DateTime) + " UTC"
}

func (s *summary) notes(others []string) []string {
	others = slices.Concat(s.caveats, others)
	if s.Unmatched == 0 {
		return others
	}
	return append([]string{text.Plural(int(s.Unmatched), "record") + " matched no probe: counted by class and type, but in no /24 or round trip."}, others...)
}

func share(n, total uint64) string { return text.Percent(text.Ratio(n, total)) }

func classLabel(class icmptrain.Class) string {
	if class == icmptrain.NoReply {
		return "no reply"
	}
	return class.String()
}

func (s *summary) classTable() page.Table {
	table := page.Table{Headings: []string{"class", ">records", ">share"}}
	for class, n := range s.counts {
		table.Rows = append(table.Rows, []string{classLabel(icmptrain.Class(class)), text.Count(n), share(n, s.Records)})
	}
	return table
}

func (s *summary) kindTable(rows int) page.Table {
	table := page.Table{Headings: []string{">type", ">code", "meaning", ">records", ">share"}}
	for _, k := range s.Kinds[:min(rows, len(s.Kinds))] {
		table.Rows = append(table.Rows, []string{
			strconv.Itoa(int(k.Type)), strconv.Itoa(int(k.Code)), k.Meaning, text.Count(k.Count), share(k.Count, s.Records),
		})
	}
	return table
}

func milliseconds(microseconds uint32) string { return text.Number(float64(microseconds) / 1000) }

func (s *summary) rttTable() page.Table {
	var row []string
	for _, rtt := range []uint32{s.RTT.Min, s.RTT.P25, s.RTT.P50, s.RTT.P75, s.RTT.P90, s.RTT.P95, s.RTT.P99, s.RTT.Max} {
		row = append(row, milliseconds(rtt))
	}
	return page.Table{Headings: []string{">min", ">p25", ">p50", ">p75", ">p90", ">p95", ">p99", ">max"}, Rows: [][]string{row}}
}

func (s *summary) blockCaption() string {
	return fmt.Sprintf("Echo replies came from %s of %s, and from %s in all.",
		text.Count(s.Responsive), text.Plural(int(s.Probed), "block"), text.Plural(int(s.Responders), "host"))
}

func (s *summary) bandTable() page.Table {
	table := page.Table{Headings: []string{"positive probes", ">blocks", ">share"}}
	for _, b := range s.Bands {
		table.Rows = append(table.Rows, []string{b.label, text.Count(b.Blocks), share(b.Blocks, s.Probed)})
	}
	return table
}

func (s *summary) blockTable() page.Table {
	table := page.Table{Search: true, Headings: []string{"prefix", ">probes", ">positive", ">negative", ">no reply", ">other", ">hosts", ">availability"}}
	for _, b := range s.best {
		row := []string{b.prefix().String(), text.Count(b.total())}
		for _, n := range b.counts {
			row = append(row, text.Count(n))
		}
		table.Rows = append(table.Rows, append(row, text.Count(b.responders), text.Percent(b.availability())))
	}
	return table
}
