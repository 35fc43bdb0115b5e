// Package report is the record of what a crawl finds. It hands plain values to the packages
// beneath it, which work out the statistics and write each format. It knows nothing of how nodes are visited.
package report

import (
	"iter"
	"net/netip"

	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/internal/paged"
	"github.com/netcrawl/netcrawl/internal/render/histogram"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/stats"
)

// Options says what a [Crawl] keeps.
type Options struct {
	Full      bool // nodes have shares
	Summary   bool // only the summary will be written, so links are not kept
	Topology  bool // measure the graph too, and keep the links for that
	FileNames bool // keep each node's files, and not only their statistics

	// With FileNames.
	Streamed   bool  // a [Stream] shows the names, so the record need not keep them
	NameMemory int64 // the most bytes to keep them in; further lists are only counted. 0 for no limit.

	// Reword lets a program give the settings its own names, such as those of its flags.
	// It gets each note, warning and failure, which say "Config.Rate" or "Config.Rate=100".
	Reword func(sentence string) string
}

func (o Options) reword(sentence string) string {
	if o.Reword == nil {
		return sentence
	}
	return o.Reword(sentence)
}

// Reword returns the sentence as [Options.Reword] has it.
func (c *Crawl) Reword(sentence string) string { return c.options.reword(sentence) }

func (o Options) keepLinks() bool { return !o.Summary || o.Topology }

// Crawl is the record of one crawl. A node costs 28 bytes in a summary; otherwise 68, and a link 4 more.
// It is not safe for concurrent use.
type Crawl struct {
	// Run and Files are the caller's to fill before the crawl is written.
	Run   Run
	Files *stats.FileTally

	options  Options
	index    *node.Index
	servents *gnutella.Servents
	rows     paged.Slice[row]          // by ID
	links    paged.Slice[links]        // by ID, unless only a summary is kept
	shares   paged.Slice[*stats.Share] // by ID, in a full crawl
	named    paged.Slice[uint32]       // agents by ID, as neighbours gave them, up to the last node that has one
	arena    []node.ID                 // where the next links go

	starts     []runStart
	hasHeaders bool // some node's are kept
	fileNames  fileNames
	places     []stats.Place // by ID, once located

	agents, workers names
	latency         histogram.Log // of answered visits, in microseconds
}

type row struct {
	agent, worker  uint32
	found, started uint32 // milliseconds into the crawl
	liveSince      node.UnixTime
	code           uint16
	outcome        node.Outcome
	ownRole        node.Role
	heardRole      node.Role
	transport      node.Transport
	visited        bool
}

// role prefers a node's own word to that of its neighbours.
func (r *row) role() node.Role {
	if r.ownRole != node.RoleUnknown {
		return r.ownRole
	}
	return r.heardRole
}

func (r *row) answered() bool { return r.transport != node.Unanswered }

// links is a node's links, and all else about it that a summary does not need.
type links struct {
	ids     []node.ID // the peers, then the leaves
	remarks *node.Remarks
	peers   uint32
	seen    node.UnixTime // when the visit ended
}

// New returns an empty record of the nodes that will be numbered in index.
func New(index *node.Index, options Options) *Crawl {
	return &Crawl{
		Files:    stats.NewFileTally(),
		options:  options,
		index:    index,
		servents: gnutella.NewServents(index),
		agents:   newNames(),
		workers:  newNames(),
	}
}

// Index returns the numbering of the nodes.
func (c *Crawl) Index() *node.Index { return c.index }

// Heard records a new node, or a change in what others say of one. New nodes
// must come in the order of their IDs.
func (c *Crawl) Heard(h Hearsay) {
	if int(h.ID) == c.rows.Len() {
		c.rows.Append(row{found: uint32(h.At.Milliseconds())})
		if c.options.keepLinks() {
			c.links.Append(links{})
		}
		if c.options.Full {
			c.shares.Append(nil)
		}
	}
	r := c.row(h.ID)
	r.heardRole = h.Role
	if !r.visited {
		r.outcome = h.Untried
	}
}

// Named records a neighbour's word on a node that was heard of. A summary has no use for it.
func (c *Crawl) Named(n Naming) {
	if c.options.Summary || c.namedAgent(n.ID) != "" {
		return
	}
	for c.named.Len() <= int(n.ID) {
		c.named.Append(0)
	}
	*c.named.At(int(n.ID)) = c.agents.id(n.Agent)
}

// namedAgent returns the agent that a neighbour gave the node, or "".
func (c *Crawl) namedAgent(id node.ID) string {
	if int(id) >= c.named.Len() {
		return ""
	}
	return c.agents.names[*c.named.At(int(id))]
}

// Visited records the visit to a node that was heard of.
func (c *Crawl) Visited(v Visit) {
	r := c.row(v.ID)
	*r = row{
		agent: c.agents.id(v.Agent), worker: c.workers.id(v.Worker), found: r.found, started: uint32(v.Start.Milliseconds()),
		liveSince: v.LiveSince, code: v.Code, outcome: v.Outcome,
		ownRole: v.Role, heardRole: r.heardRole, transport: v.Transport, visited: true,
	}
	if v.Transport != node.Unanswered && v.Checkpoint == "" {
		c.latency.Add(uint64(v.Elapsed.Microseconds()))
	}
	if c.options.keepLinks() {
		*c.links.At(int(v.ID)) = links{
			ids: c.keep(v.PeerIDs, v.LeafIDs), peers: uint32(len(v.PeerIDs)),
			remarks: v.Remarks, seen: node.UnixTimeOf(v.Seen),
		}
		c.hasHeaders = c.hasHeaders || v.Remarks.Get().Headers != ""
	}
	if s := c.options.keptShare(v); s != nil {
		s.Files = c.keepFiles(s.Files)
		*c.shares.At(int(v.ID)) = s
	}
}

// Listed returns a node's peers and leaves, if links are kept. They must not be changed.
func (c *Crawl) Listed(id node.ID) []node.ID {
	if !c.options.keepLinks() {
		return nil
	}
	return c.links.At(int(id)).ids
}

// result returns what Visited kept of a result, but for its links and its share.
func (c *Crawl) result(id node.ID) node.Result {
	r := c.row(id)
	return node.Result{
		Addr: c.index.Addr(id), Agent: c.agents.names[r.agent], Worker: c.workers.names[r.worker],
		LiveSince: r.liveSince, Code: r.code, Outcome: r.outcome, Role: r.role(), Transport: r.transport,
		Remarks: c.links.At(int(id)).remarks,
	}
}

// keptShare returns as much of the visit's share as is to be shown, or nil.
func (o Options) keptShare(v Visit) *stats.Share {
	if v.Share == nil || !o.Full {
		return nil
	}
	s := &stats.Share{Share: *v.Share, Count: v.FileCount, Bytes: v.FileBytes}
	if !o.FileNames {
		s.Files = nil
	}
	return s
}

// Observe records the update, and tallies its files.
func (c *Crawl) Observe(u *Update) {
	for _, h := range u.Heard {
		c.Heard(h)
	}
	for _, n := range u.Named {
		c.Named(n)
	}
	for _, v := range u.Visits {
		c.Visited(v)
		c.Files.Add(v.Share)
	}
}

// names numbers strings that repeat. Number 0 is "".
type names struct {
	names []string
	ids   map[string]uint32
}

func newNames() names { return names{[]string{""}, map[string]uint32{"": 0}} }

func (n *names) id(name string) uint32 {
	id, ok := n.ids[name]
	if !ok {
		id = uint32(len(n.names))
		n.names, n.ids[name] = append(n.names, name), id
	}
	return id
}

// keep copies a node's links into the arena.
func (c *Crawl) keep(peers, leaves []node.ID) []node.ID {
	n := len(peers) + len(leaves)
	if len(c.arena) < n {
		c.arena = make([]node.ID, max(n, 64<<10))
	}
	kept := c.arena[:n:n]
	c.arena = c.arena[n:]
	copy(kept[copy(kept, peers):], leaves)
	return kept
}

func (c *Crawl) row(id node.ID) *row { return c.rows.At(int(id)) }

// share returns nil if nothing is known of the node's files.
func (c *Crawl) share(id node.ID) *stats.Share {
	if !c.options.Full {
		return nil
	}
	return *c.shares.At(int(id))
}

// Shares yields how each browse went. The shares may lack their files, and must not be changed.
func (c *Crawl) Shares() iter.Seq[*stats.Share] {
	return func(yield func(*stats.Share) bool) {
		for i := range c.shares.Len() {
			if s := *c.shares.At(i); s != nil && !yield(s) {
				return
			}
		}
	}
}

// Locate adds each node's place to the reports of a crawl that is over.
func (c *Crawl) Locate(find func(netip.Addr) stats.Place) {
	c.places = make([]stats.Place, c.rows.Len())
	for id := range c.places {
		c.places[id] = find(c.index.Addr(node.ID(id)).Addr())
	}
}

// SetPlace is Locate for one node.
func (c *Crawl) SetPlace(id node.ID, place stats.Place) {
	if c.places == nil {
		c.places = make([]stats.Place, c.rows.Len())
	}
	c.places[id] = place
}

func (c *Crawl) place(id node.ID) stats.Place {
	if c.places == nil {
		return stats.Place{}
	}
	return c.places[id]
}
