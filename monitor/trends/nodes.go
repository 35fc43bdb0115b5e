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
	pageSessions = 200_000 // the node that reaches this is the last, and has all of its own
)

type htmlLayout struct {
	out  io.Writer
	live *Live

	rows     [][]string
	details  [][]string // each row's sessions
	sessions int

	nodes        int
	availability [10]float64 // nodes, by tenths
}

func (l *htmlLayout) node(n *nodeReport) {
	l.nodes++
	l.availability[min(int(10*n.Availability), 9)]++
	if len(l.rows) == pageNodes || l.sessions >= pageSessions {
		return
	}
	sessions := n.spellSessions()
	l.details = append(l.details, sessions)
	l.sessions += len(sessions)
	l.rows = append(l.rows, []string{
		n.Addr.String(), string(n.Agent), n.state(), text.Percent(n.Availability), text.Count(len(n.Sessions)), sessions[0],
	})
}

// spellSessions gives the latest first.
func (n *nodeReport) spellSessions() (lines []string) {
	for _, s := range slices.Backward(n.Sessions) {
		lines = append(lines, s.spell())
	}
	return lines
}

func (l *htmlLayout) end(s *summary) error {
	p := s.page(pageLog, l.nodeSections(s)...)
	if l.live != nil {
		p.Live = &page.Live{Status: "Watching now.", Data: "report.json"}
		if l.live.Trouble != "" {
			p.Live.Status, p.Live.Trouble = "Not watching now: "+l.live.Trouble+".", true
		}
	}
	return p.Write(l.out)
}

func (l *htmlLayout) nodeSections(s *summary) []page.Section {
	if l.nodes == 0 {
		return nil
	}
	columns := page.Columns{XLabel: "availability", YLabel: "nodes", Values: l.availability[:], Tabled: true}
	for tenth := range l.availability {
		columns.Labels = append(columns.Labels, fmt.Sprintf("%d–%d%%", 10*tenth, 10*tenth+10))
	}
	nodes := page.Table{
		Headings: []string{"address", "agent", "state", ">available", ">sessions", "latest session"}, Rows: l.rows, Details: l.details,
		Search: true, Filters: []string{"agent", "state"},
	}
	others := "The other formats have them all."
	if l.live != nil {
		nodes.Lookup, others = "nodes/", "Search for a whole address and port to open any other."
	}
	table := page.Section{Title: "Nodes", Caption: "Press an address for all of its sessions.", Wide: true, Content: nodes}
	base := text.Plural(l.nodes, "node") + " that answered"
	switch {
	case l.nodes < s.Nodes:
		base = text.Plural(l.nodes, "node") + " up now"
		table.Caption += fmt.Sprintf(" These are the first %s of the %s that are up. %s", text.Count(len(l.rows)), text.Count(s.Up), others)
	case l.nodes > len(l.rows):
		table.Caption += fmt.Sprintf(" These are the first %s of %s. %s", text.Count(len(l.rows)), text.Count(l.nodes), others)
	}
	return []page.Section{{
		Title: "Availability", Caption: "The share of the time since a node was first seen for which it was up. Gaps count for neither.",
		Content: columns, Base: base, Approximate: "each start and end is placed between two checks",
	}, table}
}
