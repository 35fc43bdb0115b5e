package trends

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// textLayout writes each node as it comes, so a history of any size fits in memory.
type textLayout struct {
	out   *bufio.Writer
	nodes int
}

func (l *textLayout) node(n *nodeReport) {
	l.nodes++
	line := fmt.Sprintf("%-21v  %-4s  %6s available  %s", n.Addr, n.state(), text.Percent(n.Availability), text.Terminal(string(n.Agent)))
	fmt.Fprintln(l.out, strings.TrimSpace(line))
	for _, s := range n.Sessions {
		fmt.Fprintln(l.out, "    "+s.spell())
	}
}

func (l *textLayout) end(s *summary) error {
	if l.nodes > 0 {
		fmt.Fprintln(l.out)
	}
	return s.page(textGaps).WriteText(l.out)
}

// What the HTML shows of the nodes.
const (
	pageNodes    = 10_000
	pageSessions = 3 // of each node
)

type htmlLayout struct {
	out  io.Writer
	rows [][]string

	nodes        int
	availability [10]float64 // nodes, by tenths
}

func (l *htmlLayout) node(n *nodeReport) {
	l.nodes++
	l.availability[min(int(10*n.Availability), 9)]++
	if len(l.rows) == pageNodes {
		return
	}
	var latest []string
	for _, s := range slices.Backward(n.Sessions[max(len(n.Sessions)-pageSessions, 0):]) {
		latest = append(latest, s.spell())
	}
	l.rows = append(l.rows, []string{
		n.Addr.String(), string(n.Agent), n.state(), text.Percent(n.Availability), text.Count(len(n.Sessions)), strings.Join(latest, "; "),
	})
}

func (l *htmlLayout) end(s *summary) error {
	return s.page(pageLog, l.nodeSections(s)...).Write(l.out)
}

func (l *htmlLayout) nodeSections(s *summary) []page.Section {
	if l.nodes == 0 {
		return nil
	}
	columns := page.Columns{XLabel: "availability", YLabel: "nodes", Values: l.availability[:]}
	for tenth := range l.availability {
		columns.Labels = append(columns.Labels, fmt.Sprintf("%d–%d%%", 10*tenth, 10*tenth+10))
	}
	table := page.Section{Title: "Nodes", Wide: true, Content: page.Table{
		Headings: []string{"address", "agent", "state", ">available", ">sessions", "latest sessions"}, Rows: l.rows, Search: true,
		Filters: []string{"agent", "state"},
	}}
	base := text.Plural(l.nodes, "node") + " that answered"
	switch {
	case l.nodes < s.Nodes:
		base = text.Plural(l.nodes, "node") + " up now"
		table.Caption = fmt.Sprintf("The first %s of the %s that are up. netcrawl report has every node.", text.Count(len(l.rows)), text.Count(s.Up))
	case l.nodes > len(l.rows):
		table.Caption = fmt.Sprintf("The first %s of %s. The other formats have them all.", text.Count(len(l.rows)), text.Count(l.nodes))
	}
	return []page.Section{{
		Title: "Availability", Caption: "The share of the time since a node was first seen for which it was up. Gaps count for neither.",
		Content: columns, Base: base, Approximate: "each start and end is placed between two checks",
	}, table}
}
