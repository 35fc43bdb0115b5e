package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/netip"
	"slices"

	"github.com/netcrawl/netcrawl/node"
)

// Stream writes a crawl as JSON Lines while it runs: first its origin, then
// each node as its result comes, then the untried nodes, and last the summary.
// It is an observer for package crawl.
type Stream struct {
	out     *bufio.Writer
	options Options
	roles   []node.Role // by ID, as neighbours gave them

	// Scratch.
	sorted        []netip.AddrPort
	peers, leaves []byte
}

// NewStream returns a stream that writes to w.
func NewStream(w io.Writer) *Stream { return &Stream{out: bufio.NewWriterSize(w, writeBuffer)} }

// Begin writes the origin, and the results of any earlier runs.
func (s *Stream) Begin(c *Crawl) error {
	s.options = c.options
	for id := range node.ID(c.rows.Len()) {
		s.roles = append(s.roles, c.ListedAs(id))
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
	for _, v := range u.Visits {
		if v.Outcome.Status() != node.StatusUntried {
			writeLine(s.out, s.entry(v))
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

// entry returns one that is valid until the next call.
func (s *Stream) entry(v Visit) entry {
	s.peers = s.appendAddrs(s.peers[:0], v.Peers)
	s.leaves = s.appendAddrs(s.leaves[:0], v.Leaves)
	return entry{
		addr: v.Addr, agent: v.Agent, worker: v.Worker,
		outcome: v.Outcome, code: v.Code, role: cmp.Or(v.Role, s.roles[v.ID]), transport: v.Transport,
		liveSince: v.LiveSince, remarks: v.Remarks.Get(), sameAs: v.sameAs(),
		peers: s.peers, leaves: s.leaves, share: s.options.keptShare(v), seen: v.Seen,
	}
}

func (s *Stream) appendAddrs(b []byte, addrs []netip.AddrPort) []byte {
	s.sorted = append(s.sorted[:0], addrs...)
	slices.SortFunc(s.sorted, netip.AddrPort.Compare)
	for i, addr := range s.sorted {
		if i > 0 {
			b = append(b, listSeparator...)
		}
		b = addr.AppendTo(b)
	}
	return b
}

func writeLine(w *bufio.Writer, e entry) {
	e.write(w)
	_ = w.WriteByte('\n')
}

// writeFirstLines writes the origin, and the nodes that have a result.
func (o *output) writeFirstLines() {
	o.printf("{\"run\":%s}\n", compact(o.options.originForJSON(o.Run.Origin)))
	for _, id := range o.listed() {
		if o.Outcome(id).Status() == node.StatusUntried {
			continue
		}
		e := o.entry(id)
		if seen := o.links.At(int(id)).seen; seen != 0 {
			e.seen = seen.Time()
		}
		writeLine(o.Writer, e)
	}
}

// writeLastLines writes the untried nodes, and the summary.
func (o *output) writeLastLines() {
	for _, id := range o.listed() {
		if o.Outcome(id).Status() == node.StatusUntried {
			writeLine(o.Writer, o.entry(id))
		}
	}
	s := o.summarize(o.options.Topology)
	o.printf(`{"summary":%s`, compact(o.options.summaryForJSON(s)))
	if s.topology != nil {
		o.printf(`,"topology":%s`, compact(s.topology))
	}
	o.printf("}\n")
}

// listed returns the nodes that get a line.
func (o *output) listed() []node.ID {
	if o.options.Summary {
		return nil
	}
	return o.sorted
}
