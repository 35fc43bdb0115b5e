package report

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// maxColumn keeps one long agent or name from widening every line.
const maxColumn = 60

func (o *output) writeText() {
	summary := o.summarizeMeanwhile()
	if !o.options.Summary && len(o.sorted) > 0 {
		o.writeNodeLines()
	}
	s := <-summary
	o.writeTotals(s)
	o.writeVendors(s.Vendors)
	o.writeAgents(s.Agents)
	o.writeAges(s.Ages)
	if s.Files != nil {
		o.writeFiles(s.Files)
	}
	o.writePlaces(s)
	if s.topology != nil {
		o.writeTopology(s)
	}
	if origin := s.Run.describe(o.options); len(origin) > 0 {
		o.printf("\n%s\n", strings.Join(origin, "\n"))
	}
	if len(s.Notes) > 0 {
		o.printf("\n")
	}
	for _, note := range s.Notes {
		o.printf("%s\n", text.Terminal(note))
	}
}

// writeNodeLines does without text.Table, which would hold every line in memory.
func (o *output) writeNodeLines() {
	addrWidth, agentWidth, headings := len("ADDRESS"), len("AGENT"), "STATUS"
	var buffer [64]byte
	for _, id := range o.sorted {
		addrWidth = max(addrWidth, len(o.index.Addr(id).AppendTo(buffer[:0])))
	}
	agents := make([]string, len(o.agents.names))
	for i, agent := range o.agents.names {
		agents[i] = text.Terminal(cmp.Or(agent, "-"))
		agentWidth = max(agentWidth, min(utf8.RuneCountInString(agents[i]), maxColumn))
	}
	if o.options.Full {
		headings += "   FILES" // which lines up for a crawled node
	}
	const line = "%-*s  %-*s  %s\n"
	o.printf(line, addrWidth, "ADDRESS", agentWidth, "AGENT", headings)
	for _, id := range o.sorted {
		r, share := o.row(id), o.shareWithFiles(id)
		o.printf(line, addrWidth, o.index.Addr(id), agentWidth, agents[r.agent], r.outcome.String()+share.describe()+o.describeRemarks(id)+o.place(id).describe())
		for name, value := range o.headers(id).All() {
			o.printf("    %s: %s\n", text.Terminal(name), text.Terminal(value))
		}
		if share != nil {
			for _, file := range share.Files {
				o.printf("  %9s  %s\n", text.Bytes(file.Size), text.Terminal(file.Name))
			}
		}
	}
	o.printf("\n")
}

// describeRemarks returns what the node said of itself, each part behind two spaces.
func (o *output) describeRemarks(id node.ID) (description string) {
	if detail := o.remarks(id).Detail; detail != "" {
		description += `  "` + text.Terminal(detail) + `"`
	}
	if since := o.row(id).liveSince; since != 0 {
		description += "  live since " + since.String()
	}
	if main := o.sameAs(id); main.IsValid() {
		description += "  same as " + main.String()
	}
	return description
}

// describe returns the share behind two spaces, or nothing.
func (s *share) describe() string {
	if s == nil {
		return ""
	}
	list := text.Plural(s.count, "file") + ", " + text.Bytes(s.bytes)
	if s.Outcome == node.ListWhole {
		return "  " + list
	}
	description := "  " + s.Outcome.String()
	if s.hasCount() {
		description += ": " + list
	}
	if s.HasPongCount {
		description += "; " + text.Count(s.PongCount) + " by pong"
	}
	return description
}

func (o *output) writeTotals(s *Summary) {
	o.printf("Discovered %s in %s s: %s nodes/s\n", text.Plural(s.Discovered, "node"), text.Number(s.Seconds), text.Number(s.Rate))
	o.printf("%s answered", text.Count(s.Answered))
	if byUDP := s.Transports[node.UDP.String()]; byUDP > 0 {
		o.printf(" (%s by UDP)", text.Count(byUDP))
	}
	o.printf("; %s", text.Plural(s.DistinctIPs, "distinct IP"))
	if s.Servents < s.Discovered {
		o.printf("; %s (%s with two addresses)", text.Plural(s.Servents, "servent"), text.Count(s.Discovered-s.Servents))
	}
	if s.Run.Settings.Gnutella() {
		o.printf("; %s", text.Plural(s.Ultrapeers, "ultrapeer"))
	}
	if s.Links != nil {
		o.printf("; %s", text.Plural(*s.Links, "link"))
	}
	table := text.NewTable("STATUS", ">NODES", ">SHARE", ">NODES/S")
	for _, line := range s.classLines() {
		name := line.status
		if line.reason != "" {
			name = "  " + line.reason
		}
		table.Row(name, text.Count(line.Count), text.Percent(text.Ratio(line.Count, s.Discovered)), text.Number(line.Rate))
	}
	o.printf("\n\n%s", table)
}

func (o *output) writeAgents(agents []AgentShare) {
	if len(agents) == 0 {
		return
	}
	table := text.NewTable(">NODES", ">SHARE", "AGENT")
	var rest AgentShare
	for i, a := range agents {
		if i < topLength {
			table.Row(text.Count(a.Count), text.Percent(a.Share), a.Agent)
		} else {
			rest.Count, rest.Share = rest.Count+a.Count, rest.Share+a.Share
		}
	}
	if rest.Count > 0 {
		table.Row(text.Count(rest.Count), text.Percent(rest.Share), "("+text.Plural(len(agents)-topLength, "other")+")")
	}
	o.printf("\n%s", table)
}
