package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/internal/rows"
)

// Stream writes a crawl as JSON Lines while it runs: first its origin, then
// each node as its result comes, then the untried nodes, and last the summary.
// It is an observer for package crawl.
type Stream struct {
	out     *bufio.Writer
	options Options
	roles   []node.Role        // by ID, as neighbours gave them
	agents  map[node.ID]string // likewise

	encoder *rows.Encoder

	// Scratch.
	node          rows.Node
	peers, leaves addrList
}

// NewStream returns a stream that writes to w.
func NewStream(w io.Writer) *Stream {
	s := &Stream{out: bufio.NewWriterSize(w, writeBuffer), agents: map[node.ID]string{}}
	s.encoder = rows.NewEncoder(s.out)
	s.node = rows.Node{PeerList: &s.peers, LeafList: &s.leaves, Files: func() []node.File { return s.node.Shared.Files }}
	return s
}

// Begin writes the origin, and the results of any earlier runs.
func (s *Stream) Begin(c *Crawl) error {
	s.options = c.options
	for id := range node.ID(c.rows.Len()) {
		s.roles = append(s.roles, c.ListedAs(id))
		if agent := c.namedAgent(id); agent != "" {
			s.agents[id] = agent
		}
	}
	o := s.output(c)
	o.writeFirstLines()
	return cmp.Or(o.err, s.flush())
}

// Observe writes the update's results. An untried node has none yet, and waits for End.
func (s *Stream) Observe(u *Update) error {
	if s.options.Summary {
		return nil
	}
	for _, h := range u.Heard {
		if int(h.ID) == len(s.roles) {
			s.roles = append(s.roles, node.RoleUnknown)
		}
		s.roles[h.ID] = h.Role
	}
	for _, n := range u.Named {
		s.agents[n.ID] = cmp.Or(s.agents[n.ID], n.Agent)
	}
	for _, v := range u.Visits {
		if v.Outcome.Status() != node.StatusUntried {
			s.write(v)
		}
	}
	return s.flush()
}

// End writes the untried nodes and the summary.
func (s *Stream) End(c *Crawl) error {
	o := s.output(c)
	o.writeLastLines()
	return cmp.Or(o.err, s.flush())
}

func (s *Stream) output(c *Crawl) *output {
	o := c.output()
	o.Writer = s.out
	return o
}

func (s *Stream) flush() error {
	if err := s.out.Flush(); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

func (s *Stream) write(v Visit) {
	n := &s.node
	n.Result, n.SameAs, n.Shared, n.Seen = *v.Result, v.sameAs(), s.options.keptShare(v), v.Seen
	n.Role = cmp.Or(v.Role, s.roles[v.ID])
	n.TakeAgent(s.agents[v.ID])
	s.peers, s.leaves = append(s.peers[:0], v.Peers...), append(s.leaves[:0], v.Leaves...)
	s.encoder.Encode(n)
	_ = s.out.WriteByte('\n')
}

// addrList is a [rows.List] of a visit's.
type addrList []netip.AddrPort

func (l *addrList) Append(b []byte, separator string) []byte {
	slices.SortFunc(*l, netip.AddrPort.Compare)
	for i, addr := range *l {
		if i > 0 {
			b = append(b, separator...)
		}
		b = addr.AppendTo(b)
	}
	return b
}

// writeFirstLines writes the origin, and the nodes that have a result.
func (o *output) writeFirstLines() {
	o.printf("{\"run\":%s}\n", rows.Compact(o.options.originForJSON(o.Run.Origin)))
	o.writeLines(true)
}

// writeLastLines writes the untried nodes, and the summary.
func (o *output) writeLastLines() {
	o.writeLines(false)
	s := o.summarize(o.options.Topology)
	o.printf(`{"summary":%s`, rows.Compact(o.options.summaryForJSON(s)))
	if s.Topology != nil {
		o.printf(`,"topology":%s`, rows.Compact(s.Topology))
	}
	o.printf("}\n")
}

// writeLines writes the nodes that were tried, or the others.
func (o *output) writeLines(tried bool) {
	if o.options.Summary {
		return
	}
	table, encoder := o.table(o.sorted), rows.NewEncoder(o.Writer)
	for i, id := range o.sorted {
		if tried == (o.Outcome(id).Status() == node.StatusUntried) {
			continue
		}
		n := table.Node(i)
		n.Seen = time.Time{}
		if seen := o.links.At(int(id)).seen; tried && seen != 0 {
			n.Seen = seen.Time()
		}
		encoder.Encode(n)
		_ = o.WriteByte('\n')
	}
}
