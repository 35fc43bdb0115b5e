// Package stats works out the statistics of a crawl, from plain values. It knows neither the record nor any format.
package stats

import (
	"cmp"
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// Other is what an anonymised copy has in place of a rare agent, extension, country or network.
const Other = "other"

// Findings is the statistics of a crawl. Rates are nodes a second. Agents and
// names are strangers' text: escape them before showing them.
type Findings struct {
	Discovered  int               `json:"discovered"` // every address heard of
	Servents    int               `json:"servents"`   // less the IPv6 addresses of those that have both kinds
	Answered    int               `json:"answered"`   // those that sent a valid reply
	DistinctIPs int               `json:"distinct_ips"`
	Links       *int              `json:"links,omitempty"` // nil if links were not kept
	Ultrapeers  int               `json:"ultrapeers"`
	Leaves      int               `json:"leaves"`
	Seconds     float64           `json:"seconds"`
	Rate        float64           `json:"rate"`
	Classes     map[string]*Class `json:"classes"`    // by the word of each node.Status
	Transports  map[string]int    `json:"transports"` // by the word of each node.Transport
	Agents      []AgentShare      `json:"agents"`     // the commonest first, like the next three
	Vendors     []VendorShare     `json:"vendors"`
	Countries   []CountryCount    `json:"countries,omitempty"`
	Networks    []NetworkCount    `json:"networks,omitempty"`
	Ages        *Ages             `json:"age_seconds,omitempty"` // nil if no servent gave a start time
	Latency     Latency           `json:"latency_ms"`
	Files       *FileSummary      `json:"files,omitempty"` // nil unless the crawl was full

	Outcomes Counts    `json:"-"` // the counts of Classes, by value
	Topology *Topology `json:"-"` // nil unless it was measured
}

// Figure is a number of nodes, and how many that was a second.
type Figure struct {
	Count int     `json:"count"`
	Rate  float64 `json:"rate"`
}

// Class is the nodes of one status.
type Class struct {
	Figure
	Reasons map[string]Figure `json:"reasons"`
}

// AgentShare is the nodes that named one agent.
type AgentShare struct {
	Agent string  `json:"agent"`
	Count int     `json:"count"`
	Share float64 `json:"share"` // of the servents whose agent is known
}

// Latency is how long the answered visits took, in milliseconds.
type Latency struct {
	P50 float64 `json:"p50"`
	P99 float64 `json:"p99"`
}

// Counts is a number of nodes for each outcome.
type Counts [node.Crawled + 1]int

// Classify sets Rate and Classes from the counts of outcomes.
func (s *Findings) Classify(outcomes Counts) {
	s.Rate, s.Classes, s.Outcomes = text.Ratio(s.Discovered, s.Seconds), map[string]*Class{}, outcomes
	for status := range node.StatusUntried + 1 {
		s.Classes[status.String()] = &Class{Reasons: map[string]Figure{}}
	}
	for i, n := range s.Outcomes {
		outcome := node.Outcome(i)
		class := s.Classes[outcome.Status().String()]
		class.Figure = s.Figure(class.Count + n)
		if n > 0 && outcome.Reason() != "" {
			class.Reasons[outcome.Reason()] = s.Figure(n)
		}
	}
}

// Figure returns a count of nodes with its rate.
func (s *Findings) Figure(count int) Figure { return Figure{count, text.Ratio(count, s.Seconds)} }

// ClassLine is a status, or one of its reasons.
type ClassLine struct {
	Status node.Status
	Reason string // "" for the whole status
	Figure
}

// ClassLines returns each status, followed by those of its reasons that occurred.
func (s *Findings) ClassLines() []ClassLine {
	var lines []ClassLine
	for status := range node.StatusUntried + 1 {
		class := s.Classes[status.String()]
		lines = append(lines, ClassLine{status, "", class.Figure})
		for outcome := range node.Crawled {
			if f, ok := class.Reasons[outcome.Reason()]; ok && outcome.Status() == status {
				lines = append(lines, ClassLine{status, outcome.Reason(), f})
			}
		}
	}
	return lines
}

// CountAgents sets Agents and Vendors from how many servents have each name. The first name is "".
func (s *Findings) CountAgents(names []string, counts []int) {
	known := s.Servents - counts[0]
	shares := make([]AgentShare, 0, len(counts))
	for id, n := range counts {
		if id > 0 && n > 0 {
			shares = append(shares, AgentShare{names[id], n, text.Ratio(n, known)})
		}
	}
	slices.SortFunc(shares, func(a, b AgentShare) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Agent, b.Agent))
	})
	s.Agents, s.Vendors = shares, groupByVendor(shares, known)
}
