package page

import (
	"cmp"
	"strconv"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// Each numbers method returns a chart's values, unrounded, as the records of a CSV file. The first holds the headings.

func (b Bars) numbers() [][]string {
	records := [][]string{{"name", "part", "value", "shown as", "share"}}
	var whole string
	for _, row := range b.rows() {
		part := text.Cell(row.Label)
		if !row.Indent {
			whole, part = part, ""
		}
		records = append(records, []string{whole, part, numeral(row.Value), text.Cell(row.Text), text.Cell(row.Share)})
	}
	return records
}

// numbers has a record for each point, even one that a logarithmic axis cannot show, and then for each event.
func (l Lines) numbers() [][]string {
	x := numeral
	if l.Clock {
		x = l.spellX
	}
	records := [][]string{{"series", text.Cell(l.XLabel), text.Cell(l.YLabel)}}
	for _, series := range l.Series {
		for _, p := range series.Points {
			if finite(p[0]) {
				records = append(records, []string{text.Cell(cmp.Or(series.Name, l.YLabel)), x(p[0]), numeral(p[1])})
			}
		}
	}
	for _, at := range l.Events.At {
		records = append(records, []string{text.Cell(l.Events.Name), x(at), ""})
	}
	return records
}

func (c Columns) numbers() [][]string {
	records := [][]string{{text.Cell(c.XLabel), text.Cell(c.YLabel)}}
	for i, label := range c.Labels {
		records = append(records, []string{text.Cell(label), numeral(c.Values[i])})
	}
	return records
}

// numbers has a record for each dot. Its links are those that it has in the whole graph.
func (n Network) numbers() [][]string {
	records := [][]string{{"name", "group", "links"}}
	if n.Directed {
		records[0] = []string{"name", "group", "links out", "links in"}
	}
	for _, node := range n.Nodes {
		var group string
		if node.Group >= 0 && node.Group < len(n.Groups) {
			group = n.Groups[node.Group]
		}
		record := []string{text.Cell(node.Label), text.Cell(group), strconv.Itoa(node.Links), strconv.Itoa(node.InLinks)}
		records = append(records, record[:len(records[0])])
	}
	return records
}

// numeral returns "" for a value that is not finite.
func numeral(v float64) string {
	if !finite(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}
