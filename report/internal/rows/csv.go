package rows

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"strconv"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/report/stats"
)

// WriteCSV writes a heading, and a row for each node. It leaves errors to out.
func (t Table) WriteCSV(out *bufio.Writer) {
	w := csv.NewWriter(out)
	defer w.Flush()
	columns := pick(t.Has, func(f field) int { return f.csv })
	record := make([]string, len(columns))
	for i, f := range columns {
		record[i] = f.name
	}
	_ = w.Write(record)
	scratch := make([]byte, 0, 4096)
	for row := range t.Len {
		n := t.Node(row)
		for i := range columns {
			record[i] = columns[i].cell(scratch, n)
		}
		_ = w.Write(record)
	}
}

func (f *field) cell(scratch []byte, n *Node) string {
	switch {
	case f.text != nil:
		return text.Cell(f.text(n))
	case f.plain != nil:
		return string(f.plain(scratch, n))
	case f.list != nil:
		return string(f.list(n).Append(scratch, " "))
	}
	if value, known := f.number(n); known {
		return strconv.FormatUint(value, 10)
	}
	return ""
}

// Summary returns the summary with one figure a row. Only counts of nodes have a rate.
func Summary(s *stats.Findings) [][]string {
	records := [][]string{{"group", "name", "value", "rate"}}
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	add := func(group, name string, value float64) {
		records = append(records, []string{group, text.Cell(name), number(value), ""})
	}
	addNodes := func(group, name string, f stats.Figure) {
		records = append(records, []string{group, text.Cell(name), strconv.Itoa(f.Count), number(f.Rate)})
	}
	addNodes("crawl", "discovered", s.Figure(s.Discovered))
	addNodes("crawl", "answered", s.Figure(s.Answered))
	add("crawl", "distinct_ips", float64(s.DistinctIPs))
	add("crawl", "seconds", s.Seconds)
	add("crawl", "servents", float64(s.Servents))
	for _, line := range s.ClassLines() {
		if line.Reason == "" {
			addNodes("status", line.Status.String(), line.Figure)
		} else {
			addNodes(line.Status.String(), line.Reason, line.Figure)
		}
	}
	for _, a := range s.Agents {
		addNodes("agent", a.Agent, s.Figure(a.Count))
	}
	for _, v := range s.Vendors {
		addNodes("vendor", v.Vendor, s.Figure(v.Count))
	}
	for _, c := range s.Countries {
		addNodes("country", c.Country, s.Figure(c.Count))
	}
	for _, as := range s.Networks {
		addNodes("asn", fmt.Sprint(as.ASN), s.Figure(as.Count))
	}
	f := s.Files
	if f == nil {
		return records
	}
	add("files", "nodes", float64(f.Nodes))
	add("files", "count", float64(f.Count))
	add("files", "bytes", f.Bytes)
	add("files", "per_node_mean", f.PerNodeMean)
	if f.CutNodes > 0 {
		add("files", "cut_nodes", float64(f.CutNodes))
		add("files", "cut_count", float64(f.CutCount))
	}
	add("files", "per_node_median", f.PerNodeMedian)
	add("files", "per_node_max", float64(f.PerNodeMax))
	add("files", "empty_share", f.EmptyShare)
	add("files", "size_mean", f.SizeMean)
	add("files", stats.KeySizeMedian, float64(f.SizeMedian))
	add("files", "size_min", float64(f.SizeMin))
	add("files", "size_max", float64(f.SizeMax))
	add("files", "no_extension", float64(f.NoExtension))
	add("pongs", "nodes", float64(f.Pongs.Nodes))
	add("pongs", "count", float64(f.Pongs.Count))
	for _, e := range f.TopExtensions {
		add(stats.KeyTopExtensions, e.Extension, float64(e.Count))
	}
	for _, r := range f.MostReplicated {
		add(stats.KeyMostReplicated, r.SHA1.String(), float64(r.Nodes))
	}
	for _, key := range f.Approximate {
		add("approximate", key, 1)
	}
	return records
}
