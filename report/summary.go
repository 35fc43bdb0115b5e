package report

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// Summary is the statistics of a crawl. Rates are nodes a second. Agents and
// names are strangers' text: escape them before showing them.
type Summary struct {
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
	Ended       Ending            `json:"ended"`
	Limit       node.Limit        `json:"limit"`
	PeakSockets int               `json:"peak_sockets"`
	SocketUse   float64           `json:"socket_use"`
	Notes       []string          `json:"notes"`
	Outages     []node.Outage     `json:"outages"`
	Run         Origin            `json:"run,omitzero"`

	Outcomes Counts `json:"-"` // the counts of Classes, by value

	topology *topology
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

// Counts returns how many nodes have each outcome so far.
func (c *Crawl) Counts() (counts Counts) {
	for i := range c.rows.Len() {
		counts[c.rows.At(i).outcome]++
	}
	return counts
}

// Outcome returns how the node's visit ended, or why there was none.
func (c *Crawl) Outcome(id node.ID) node.Outcome { return c.row(id).outcome }

// ListedAs returns the role that other nodes gave the node.
func (c *Crawl) ListedAs(id node.ID) node.Role { return c.row(id).heardRole }

// Notes returns the sentences that end the text report.
func (c *Crawl) Notes() []string {
	notes := append([]string{}, c.Run.Notes...)
	notes = append(notes, describeOutages(c.Run.distinctOutages())...)
	notes = append(notes, c.describeLostNames()...)
	if c.Run.Ending == Unfinished {
		notes = append(notes, "This crawl is still running, or was killed; a resumed run carries on with it.")
	}
	if surge := c.findSurge(); surge != "" {
		notes = append(notes, surge)
	}
	for i, note := range notes {
		notes[i] = c.Reword(note)
	}
	return notes
}

// Failure returns why the crawl failed, or "". A file of format version 1 does not hold the run's own words.
func (c *Crawl) Failure() string {
	ranItsCourse := c.Run.Ending == Finished || c.Run.Ending == TimeLimit
	switch {
	case c.Run.Failure != "":
		return c.Run.Failure
	case c.Run.Ending == Failed:
		return "an error cut the crawl short"
	case !ranItsCourse || c.Counts()[node.Crawled] > 0:
		return ""
	case c.rows.Len() == 0:
		return "no node was crawled: no bootstrap node was found"
	}
	return "no node was crawled: the first bootstrap node ended as " + c.Outcome(0).String()
}

// Summary works out the statistics of a crawl that is over.
func (c *Crawl) Summary() *Summary { return c.output().summarize(false) }

// summarizeMeanwhile works on another goroutine, so that the nodes can be written at the same time.
func (o *output) summarizeMeanwhile() <-chan *Summary {
	summary := make(chan *Summary, 1)
	apart := &output{Crawl: o.Crawl, sorted: o.sorted} // it shares only what neither changes
	go func() { summary <- apart.summarize(o.options.Topology) }()
	return summary
}

func (o *output) summarize(measure bool) *Summary {
	c, sorted := o.Crawl, o.sorted
	s := &Summary{
		Discovered: len(sorted), Servents: c.servents.Len(), Seconds: c.Run.Elapsed.Seconds(),
		Classes: map[string]*Class{}, Transports: map[string]int{},
		Latency: Latency{float64(c.latency.Quantile(0.5)) / 1000, float64(c.latency.Quantile(0.99)) / 1000},
		Ended:   c.Run.Ending, Limit: c.Run.Limit, PeakSockets: c.Run.PeakSockets, SocketUse: c.Run.SocketUse,
		Notes: c.Notes(),
		Run:   c.Run.Origin, Outages: c.Run.distinctOutages(), Outcomes: c.Counts(),
	}
	s.Rate = text.Ratio(s.Discovered, s.Seconds)
	s.classify()

	var (
		roles      [node.Ultrapeer + 1]int
		transports [node.UDP + 1]int
		previous   netip.Addr
	)
	agents := make([]int, len(c.agents.names))
	for _, id := range sorted {
		r := c.row(id)
		transports[r.transport]++
		if c.servents.Main(id) == id {
			roles[r.role()]++
			agents[r.agent]++
		}
		if ip := c.index.Addr(id).Addr(); ip != previous {
			s.DistinctIPs++
			previous = ip
		}
	}
	s.Ultrapeers, s.Leaves = roles[node.Ultrapeer], roles[node.Leaf]
	for _, t := range []node.Transport{node.TCP, node.UDP} {
		s.Transports[t.String()] = transports[t]
		s.Answered += transports[t]
	}
	s.Agents = c.agentShares(agents, s.Servents-agents[0])
	s.Vendors = groupByVendor(s.Agents, s.Servents-agents[0])
	s.Ages = c.summarizeAges()
	s.Countries, s.Networks = c.summarizePlaces()
	if measure {
		s.Links, s.topology = new(o.graph().Edges()), o.measure()
	} else if !c.options.Summary {
		s.Links = new(o.countLinks())
	}
	if c.options.Full {
		s.Files = c.summarizeFiles()
	}
	return s
}

func (s *Summary) classify() {
	for status := range node.StatusUntried + 1 {
		s.Classes[status.String()] = &Class{Reasons: map[string]Figure{}}
	}
	for i, n := range s.Outcomes {
		outcome := node.Outcome(i)
		class := s.Classes[outcome.Status().String()]
		class.Figure = s.figure(class.Count + n)
		if n > 0 && outcome.Reason() != "" {
			class.Reasons[outcome.Reason()] = s.figure(n)
		}
	}
}

func (s *Summary) figure(count int) Figure { return Figure{count, text.Ratio(count, s.Seconds)} }

// classLine is a status, or one of its reasons.
type classLine struct {
	status, reason string
	Figure
}

// classLines returns each status, followed by those of its reasons that occurred.
func (s *Summary) classLines() []classLine {
	var lines []classLine
	for status := range node.StatusUntried + 1 {
		class := s.Classes[status.String()]
		lines = append(lines, classLine{status.String(), "", class.Figure})
		for outcome := range node.Crawled {
			if f, ok := class.Reasons[outcome.Reason()]; ok && outcome.Status() == status {
				lines = append(lines, classLine{status.String(), outcome.Reason(), f})
			}
		}
	}
	return lines
}

func (c *Crawl) agentShares(counts []int, known int) []AgentShare {
	shares := make([]AgentShare, 0, len(counts))
	for id, n := range counts {
		if id > 0 && n > 0 {
			shares = append(shares, AgentShare{c.agents.names[id], n, text.Ratio(n, known)})
		}
	}
	slices.SortFunc(shares, func(a, b AgentShare) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Agent, b.Agent))
	})
	return shares
}

// countLinks counts a link once, whether one end listed it or both.
func (o *output) countLinks() (n int) {
	if o.servents.Len() < len(o.sorted) { // an end may go by two names, which the graph sorts out
		return o.graph().Edges()
	}
	for from := range node.ID(o.links.Len()) {
		for _, to := range o.links.At(int(from)).ids {
			if from < to || !slices.Contains(o.links.At(int(to)).ids, from) {
				n++
			}
		}
	}
	return n
}
