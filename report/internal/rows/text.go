package rows

import (
	"bufio"
	"cmp"
	"fmt"
	"net/netip"
	"unicode/utf8"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/stats"
)

// maxColumn keeps one long agent or name from widening every line.
const maxColumn = 60

// WriteText writes a line for each node. It does without text.Table, which would hold them all in memory.
// Each address, and the names of all agents, give the widths more cheaply than whole nodes would.
func (t Table) WriteText(w *bufio.Writer, addr func(i int) netip.AddrPort, names []string) {
	addrWidth, agentWidth, headings := len("ADDRESS"), len("AGENT"), "STATUS"
	var buffer [64]byte
	for i := range t.Len {
		addrWidth = max(addrWidth, len(addr(i).AppendTo(buffer[:0])))
	}
	agents := map[string]string{} // as they are shown
	for _, name := range names {
		agents[name] = text.Terminal(cmp.Or(name, "-"))
		agentWidth = max(agentWidth, min(utf8.RuneCountInString(agents[name]), maxColumn))
	}
	if t.Has&Shares != 0 {
		headings += "   FILES" // which lines up for a crawled node
	}
	const line = "%-*s  %-*s  %s\n"
	fmt.Fprintf(w, line, addrWidth, "ADDRESS", agentWidth, "AGENT", headings)
	for i := range t.Len {
		n := t.Node(i)
		fmt.Fprintf(w, line, addrWidth, n.Addr.String(), agentWidth, agents[n.Agent], n.Outcome.String()+describeShare(n.Shared)+n.describe())
		for name, value := range n.Remarks.Get().Headers.All() {
			fmt.Fprintf(w, "    %s: %s\n", text.Terminal(name), text.Terminal(value))
		}
		for _, file := range n.Files() {
			fmt.Fprintf(w, "  %9s  %s\n", text.Bytes(file.Size), text.Terminal(file.Name))
		}
	}
	fmt.Fprintln(w)
}

// describe returns what the node said of itself, and where it is, each part behind two spaces.
func (n *Node) describe() (description string) {
	if detail := n.Remarks.Get().Detail; detail != "" {
		description += `  "` + detail + `"`
	}
	if n.agentFrom != "" {
		description += "  agent from a " + n.agentFrom
	}
	if n.LiveSince != 0 {
		description += "  live since " + n.LiveSince.String()
	}
	if n.SameAs.IsValid() {
		description += "  same as " + n.SameAs.String()
	}
	if n.Country != "" {
		description += "  " + n.Country
	}
	if n.ASN != 0 {
		description += fmt.Sprint("  AS", n.ASN)
	}
	if n.Hostname != "" {
		description += "  " + n.Hostname
	}
	return text.Terminal(description)
}

// describeShare returns the share behind two spaces, or nothing.
func describeShare(s *stats.Share) string {
	if s == nil {
		return ""
	}
	list := text.Plural(s.Count, "file") + ", " + text.Bytes(s.Bytes)
	if s.Outcome == node.ListWhole {
		return "  " + list
	}
	description := "  " + s.Outcome.String()
	if s.HasCount() {
		description += ": " + list
	}
	if s.HasPongCount {
		description += "; " + text.Count(s.PongCount) + " by pong"
	}
	return description
}
