package report

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/graph"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/internal/rows"
)

// Format is a way of writing a crawl.
type Format string

// The formats.
const (
	Text  Format = "text"
	JSON  Format = "json"
	JSONL Format = "jsonl" // one JSON object a line; see [Stream]
	CSV   Format = "csv"
	HTML  Format = "html" // one page that works offline

	// The overlay as a graph, for other programs.
	GraphML Format = "graphml"
	GEXF    Format = "gexf"
	DOT     Format = "dot"
	Edges   Format = "edges"
)

// IsGraph reports whether the format shows the overlay, and so needs its links.
func (f Format) IsGraph() bool { return slices.Contains([]Format{HTML, GraphML, GEXF, DOT, Edges}, f) }

const writeBuffer = 64 << 10

// Write writes the crawl, with its nodes and their links in order of address.
func (c *Crawl) Write(w io.Writer, format Format) error {
	if format.IsGraph() && !c.options.keepLinks() {
		return fmt.Errorf("the format %q needs the links, which a summary does not keep", format)
	}
	out := c.output()
	out.Writer = bufio.NewWriterSize(w, writeBuffer) // it keeps its first error, so only Flush is checked
	var err error
	switch format {
	case Text:
		err = out.writeText()
	case JSON:
		out.writeJSON()
	case JSONL:
		out.writeFirstLines()
		out.writeLastLines()
	case CSV:
		out.writeCSV()
	case HTML:
		err = out.page().Write(out.Writer)
	case GraphML, GEXF, DOT, Edges:
		err = out.export(format).Write(out.Writer, graph.Format(format))
	default:
		return fmt.Errorf("no report format is called %q", format)
	}
	if err := cmp.Or(err, out.err, out.Flush()); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

// writeJSON puts one node on a line, and streams them: a million nodes with
// their links are over half a gigabyte.
func (o *output) writeJSON() {
	summary := o.summarizeMeanwhile()
	o.printf("{")
	if !o.options.Summary {
		o.printf(`"nodes": [`)
		table, encoder := o.table(o.sorted), rows.NewEncoder(o.Writer)
		for i := range table.Len {
			if i > 0 {
				_ = o.WriteByte(',')
			}
			_ = o.WriteByte('\n')
			encoder.Encode(table.Node(i))
		}
		o.printf("\n],\n")
	}
	s := <-summary
	o.printf(`"summary": %s`, rows.Indented(o.options.summaryForJSON(s)))
	if s.Topology != nil {
		o.printf(",\n\"topology\": %s", rows.Indented(s.Topology))
	}
	o.printf("}\n")
}

// writeCSV writes one table: the nodes, or else the summary.
func (o *output) writeCSV() {
	if o.options.Summary {
		_ = csv.NewWriter(o.Writer).WriteAll(rows.Summary(&o.summarize(false).Findings))
	} else {
		o.table(o.sorted).WriteCSV(o.Writer)
	}
}

// table returns the nodes as the formats take them.
func (o *output) table(ids []node.ID) rows.Table {
	t := rows.Table{Has: rows.Roles, Len: len(ids)}
	for member, has := range map[rows.Has]bool{
		rows.Shares: o.options.Full, rows.Workers: len(o.workers.names) > 1, rows.Places: o.places != nil,
		rows.Headers: o.hasHeaders, rows.Twins: o.servents.Len() < len(o.sorted), rows.NamedAgents: o.named.Len() > 0,
	} {
		if has {
			t.Has |= member
		}
	}
	current, peers, leaves := -1, &idList{output: o}, &idList{output: o}
	n := &rows.Node{PeerList: peers, LeafList: leaves, Files: func() []node.File { return o.files(ids[current]) }}
	t.Node = func(i int) *rows.Node {
		if id := ids[i]; i != current {
			current = i
			n.Result, n.Place, n.Shared = o.result(id), o.place(id), o.share(o.shareSource(id))
			n.TakeAgent(o.namedAgent(id))
			n.SameAs, n.Twin = o.otherAddress(id)
			peers.ids, leaves.ids = o.neighbours(id)
		}
		return n
	}
	return t
}

// output is a crawl that is being written.
type output struct {
	*bufio.Writer
	*Crawl
	sorted    []node.ID
	ranks     []uint32   // by ID: the place in sorted
	mainIDs   []node.ID  // sorted, less the IPv6 twins and the phantoms
	vertices  []uint32   // by ID: the servent's place in mainIDs
	spellings []spelling // by rank
	overlay   *graph.Graph
	err       error // the first from the source of names

	// Scratch.
	order []uint32
}

func (c *Crawl) output() *output { return &output{Crawl: c, sorted: c.index.Sorted()} }

// spelling is an IPv4 node's address as text. Each is written some thirty times.
type spelling struct {
	length uint8
	text   [len("255.255.255.255:65535")]byte
}

func (o *output) printf(format string, args ...any) { fmt.Fprintf(o.Writer, format, args...) }

// neighbours returns the node's peers and leaves.
func (o *output) neighbours(id node.ID) (peers, leaves []node.ID) {
	l := o.links.At(int(id))
	return l.ids[:l.peers], l.ids[l.peers:]
}

// rank returns the node's place in order of address.
func (o *output) rank(id node.ID) uint32 {
	if o.ranks == nil {
		o.ranks = make([]uint32, len(o.sorted))
		for rank, id := range o.sorted {
			o.ranks[id] = uint32(rank)
		}
	}
	return o.ranks[id]
}

// idList is a [rows.List] of the record's.
type idList struct {
	*output
	ids []node.ID
}

func (o *idList) Append(b []byte, separator string) []byte {
	if o.spellings == nil {
		o.spellings = make([]spelling, len(o.sorted))
		for rank, id := range o.sorted {
			if addr, s := o.index.Addr(id), &o.spellings[rank]; addr.Addr().Is4() {
				s.length = uint8(len(addr.AppendTo(s.text[:0])))
			}
		}
	}
	o.order = o.order[:0]
	for _, id := range o.ids {
		o.order = append(o.order, o.rank(id))
	}
	slices.Sort(o.order)
	for i, rank := range o.order {
		if i > 0 {
			b = append(b, separator...)
		}
		if s := &o.spellings[rank]; s.length > 0 {
			b = append(b, s.text[:s.length]...)
		} else {
			b = o.index.Addr(o.sorted[rank]).AppendTo(b)
		}
	}
	return b
}
