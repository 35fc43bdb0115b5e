package report

import (
	"iter"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/internal/document"
	"github.com/netcrawl/netcrawl/report/stats"
)

// Summary is the statistics of a crawl, and how it went.
type Summary struct {
	stats.Findings
	Simulated   bool          `json:"simulated,omitempty"`
	Ended       Ending        `json:"ended"`
	Limit       node.Limit    `json:"limit"`
	PeakSockets int           `json:"peak_sockets"`
	SocketUse   float64       `json:"socket_use"`
	Notes       []string      `json:"notes"`
	Audit       *Audit        `json:"audit,omitempty"` // nil if no crawl was made
	Outages     []node.Outage `json:"outages"`
	Run         Origin        `json:"run,omitzero"`
}

// Counts returns how many nodes have each outcome so far.
func (c *Crawl) Counts() (counts stats.Counts) {
	for i := range c.rows.Len() {
		counts[c.rows.At(i).outcome]++
	}
	return counts
}

// Outcome returns how the node's visit ended, or why there was none.
func (c *Crawl) Outcome(id node.ID) node.Outcome { return c.row(id).outcome }

// ListedAs returns the role that other nodes gave the node.
func (c *Crawl) ListedAs(id node.ID) node.Role { return c.row(id).heardRole }

// Transport returns the way by which the node answered.
func (c *Crawl) Transport(id node.ID) node.Transport { return c.row(id).transport }

// Role returns the role that the node gave itself, or else that which others gave it.
func (c *Crawl) Role(id node.ID) node.Role { return c.row(id).role() }

// Notes returns the sentences that end the text report.
func (c *Crawl) Notes() []string {
	notes := append(c.describeAnonymity(), c.Run.Notes...)
	if audit := c.audit(); audit != nil && audit.Failures > 0 {
		notes = append(notes, audit.String())
	}
	notes = append(notes, describeOutages(c.Run.distinctOutages())...)
	notes = append(notes, c.describeLostNames()...)
	if c.Run.Ending == Unfinished {
		notes = append(notes, "This crawl is still running, or was killed; a resumed run carries on with it.")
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
		Findings: stats.Findings{
			Discovered: len(sorted), Servents: c.servents.Len(), Seconds: c.Run.Elapsed.Seconds(), Transports: map[string]int{},
			Latency: stats.Latency{P50: float64(c.latency.Quantile(0.5)) / 1000, P99: float64(c.latency.Quantile(0.99)) / 1000},
		},
		Ended: c.Run.Ending, Limit: c.Run.Limit, PeakSockets: c.Run.PeakSockets, SocketUse: c.Run.SocketUse,
		Notes: c.Notes(), Simulated: c.Simulated(),
		Run: c.Run.Origin, Audit: c.audit(), Outages: c.Run.distinctOutages(),
	}
	s.Classify(c.Counts())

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
	s.CountAgents(c.agents.names, agents)
	s.Ages = c.summarizeAges()
	s.Countries, s.Networks = stats.CountPlaces(c.places)
	if measure {
		s.Links, s.Topology = new(o.graph().Edges()), o.measure()
	} else if !c.options.Summary {
		s.Links = new(o.countLinks())
	}
	if c.options.Full {
		s.Files = c.Files.Summarize(c.Shares())
	}
	return s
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

// visits yields every node's, in order of discovery.
func (c *Crawl) visits() iter.Seq[document.Visit] {
	return func(yield func(document.Visit) bool) {
		for i := range c.rows.Len() {
			if r := c.rows.At(i); !yield(document.Visit{Found: r.found, Started: r.started, Outcome: r.outcome}) {
				return
			}
		}
	}
}

// summarizeAges returns nil if no servent gave a start time, or the crawl has no date.
func (c *Crawl) summarizeAges() *stats.Ages {
	ages := make([]uint64, 0, c.rows.Len())
	future := 0
	for id := range node.ID(c.rows.Len()) {
		r := c.row(id)
		if r.liveSince == 0 || c.servents.Main(id) != id {
			continue
		}
		visited := c.Date(time.Duration(r.started) * time.Millisecond)
		if visited.IsZero() {
			return nil
		}
		// A servent may start between our dial and its reply, and no clock is exact.
		if age := visited.Unix() - int64(r.liveSince); age < -60 {
			future++
		} else {
			ages = append(ages, uint64(max(age, 0)))
		}
	}
	return stats.NewAges(ages, future)
}
