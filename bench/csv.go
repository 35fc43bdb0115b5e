package bench

import (
	"cmp"
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
)

// WriteCSV writes a line for each contender in each scenario, with the median and
// range of every figure. It has no column that all lines would leave empty.
func (r *Results) WriteCSV(w io.Writer) error {
	columns := []column{
		{"warning", func(*group, *row) string { return cmp.Or(r.record.Warning, "none") }},
		{"scenario", func(g *group, _ *row) string { return g.Name }},
		{"sockets", func(g *group, _ *row) string { return strconv.Itoa(g.Sockets) }},
		{"nodes", func(g *group, _ *row) string { return strconv.Itoa(g.Nodes) }},
		{"contender", func(_ *group, r *row) string { return r.Name }},
		{"runs", func(_ *group, r *row) string { return strconv.Itoa(len(r.Runs)) }},
		{"faulty_runs", func(_ *group, r *row) string { return strconv.Itoa(r.faults()) }},
		{"reached_sockets", func(_ *group, r *row) string { return strconv.FormatBool(r.Reached) }},
		{"limit", limitCell},
		{"version", func(_ *group, row *row) string { return r.record.versionIn(row) }},
	}
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', 4, 64) }
	for _, m := range r.record.metrics() {
		columns = append(columns,
			column{string(m), medianCell(m, number)},
			column{string(m) + "_min", figureCell(m, func(s Spread) string { return number(s.Min) })},
			column{string(m) + "_max", figureCell(m, func(s Spread) string { return number(s.Max) })})
	}
	table := tabulate(columns, r.record.Groups, "")
	if len(table.Rows) == 0 {
		return nil
	}
	return csv.NewWriter(w).WriteAll(append([][]string{table.Headings}, table.Rows...))
}

// metrics returns those that any row has, by name.
func (r *record) metrics() []Metric {
	all := map[Metric]Spread{}
	for _, row := range rowsOf(r.Groups) {
		maps.Copy(all, row.Figures)
	}
	return slices.Sorted(maps.Keys(all))
}

func (r *record) versionIn(row *row) string {
	if row.Name == other {
		return r.OtherVersion
	}
	return r.Version
}
