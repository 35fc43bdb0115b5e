// Package rows writes a crawl's nodes in each format, from one table of their fields.
package rows

import (
	"bufio"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/internal/render/graph"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/stats"
)

// Node is what the formats show of one address, whether it comes from a record or a visit.
type Node struct {
	node.Result // but for its addresses and its share
	stats.Place
	PeerList, LeafList List
	SameAs, Twin       netip.AddrPort     // the servent's IPv4 address at its IPv6 one, and the reverse
	Shared             *stats.Share       // nil if nothing is known of its files
	Files              func() []node.File // of Shared, if their names are to be shown
	Seen               time.Time          // zero to leave it out
	agentFrom          string             // "" if the agent is the node's own word
}

// TakeAgent follows each change of the result. It gives a node that has no agent the one that a neighbour named, if any.
func (n *Node) TakeAgent(named string) {
	n.agentFrom = ""
	if n.Agent == "" && named != "" {
		n.Agent, n.agentFrom = named, "neighbour"
	}
}

// List is a node's neighbours of one kind.
type List interface {
	// Append appends their addresses in order, with separator between them.
	Append(b []byte, separator string) []byte
}

// Has is a set of the things that not every crawl knows.
type Has uint8

// The members of [Has].
const (
	Roles Has = 1 << iota
	Shares
	Workers
	Places
	Headers
	Twins
	NamedAgents
)

// Table is the nodes of a report.
type Table struct {
	Has  Has
	Len  int
	Node func(i int) *Node // valid until the next call
}

// Without returns the table, less the fields that need h.
func (t Table) Without(h Has) Table {
	t.Has &^= h
	return t
}

// field is one thing that is shown of a node. It has one of text, plain, number
// and list. Each gives nothing where the node lacks the field.
type field struct {
	name             string
	json, csv, graph int // its place in each format, or 0 for none. The page follows the graph.
	needs            Has // for a column or an attribute

	text   func(*Node) string
	plain  func([]byte, *Node) []byte // appends text that needs no escaping
	number func(*Node) (uint64, bool)
	list   func(*Node) List
	object func(w *bufio.Writer, key string, n *Node) // writes the field in JSON, in place of the four
}

// fields is the one table of them.
func fields() []field {
	return []field{
		{name: "addr", json: 1, csv: 1, plain: func(b []byte, n *Node) []byte { return n.Addr.AppendTo(b) }},
		{name: "agent", json: 2, csv: 2, graph: 4, text: func(n *Node) string { return n.Agent }},
		{name: "agent_from", json: 2, csv: 24, graph: 4, needs: NamedAgents, text: func(n *Node) string { return n.agentFrom }},
		{name: "status", json: 3, csv: 3, graph: 1, text: func(n *Node) string { return n.Outcome.Status().String() }},
		{name: "reason", json: 4, csv: 4, graph: 2, text: func(n *Node) string { return n.Outcome.Reason() }},
		{name: "code", json: 5, csv: 5, number: func(n *Node) (uint64, bool) { return uint64(n.Code), n.Code != 0 }},
		{name: "detail", json: 6, csv: 21, graph: 11, text: func(n *Node) string { return n.Remarks.Get().Detail }},
		{name: "role", json: 7, csv: 6, graph: 3, needs: Roles, text: func(n *Node) string { return n.Role.String() }},
		{name: "transport", json: 8, csv: 7, text: func(n *Node) string { return n.Transport.String() }},
		{name: "live_since", json: 9, csv: 20, graph: 10, plain: appendLiveSince},
		{name: "same_as", json: 10, csv: 22, plain: func(b []byte, n *Node) []byte { return n.SameAs.AppendTo(b) }},
		{name: "ipv6", graph: 12, needs: Twins, plain: func(b []byte, n *Node) []byte { return n.Twin.AppendTo(b) }},
		{name: "worker", json: 11, csv: 15, needs: Workers, text: func(n *Node) string { return n.Worker }},
		{name: "country", json: 12, csv: 16, graph: 7, needs: Places, text: func(n *Node) string { return n.Country }},
		{name: "asn", json: 13, csv: 17, graph: 8, needs: Places, number: func(n *Node) (uint64, bool) { return uint64(n.ASN), n.ASN != 0 }},
		{name: "as_name", json: 14, csv: 18, needs: Places, text: func(n *Node) string { return n.ASName }},
		{name: "hostname", json: 15, csv: 19, graph: 9, needs: Places, text: func(n *Node) string { return n.Hostname }},
		{name: "peers", json: 16, csv: 8, list: func(n *Node) List { return n.PeerList }},
		{name: "leaves", json: 17, csv: 9, list: func(n *Node) List { return n.LeafList }},
		{name: "headers", json: 18, csv: 23, graph: 13, needs: Headers, object: writeHeaders, text: func(n *Node) string { return n.Remarks.Get().Headers.Object() }},
		{name: "files", json: 19, graph: 5, needs: Shares, object: writeShare, number: ofShare(wholeCount)},
		{name: "pong_count", graph: 6, needs: Shares, number: ofShare(pongCount)},
		{name: "files_status", csv: 10, needs: Shares, text: ofOutcome(func(o node.ShareOutcome) string { return o.Status().String() })},
		{name: "files_reason", csv: 11, needs: Shares, text: ofOutcome(node.ShareOutcome.Reason)},
		{name: "files_count", csv: 12, needs: Shares, number: ofShare(func(s *stats.Share) (uint64, bool) { return uint64(s.Count), s.HasCount() })},
		{name: "files_bytes", csv: 13, needs: Shares, number: ofShare(func(s *stats.Share) (uint64, bool) { return s.Bytes, s.HasCount() })},
		{name: "files_pong_count", csv: 14, needs: Shares, number: ofShare(pongCount)},
		{name: "seen", json: 20, plain: func(b []byte, n *Node) []byte { return appendTime(b, n.Seen) }},
	}
}

// pick returns the fields that a format has a place for, in its order.
func pick(has Has, place func(field) int) []field {
	picked := slices.DeleteFunc(fields(), func(f field) bool { return place(f) == 0 || f.needs&^has != 0 })
	slices.SortStableFunc(picked, func(a, b field) int { return place(a) - place(b) })
	return picked
}

func appendLiveSince(b []byte, n *Node) []byte {
	if n.LiveSince == 0 {
		return b
	}
	return appendTime(b, n.LiveSince.Time())
}

func appendTime(b []byte, t time.Time) []byte {
	if t.IsZero() {
		return b
	}
	return t.UTC().AppendFormat(b, time.RFC3339)
}

func wholeCount(s *stats.Share) (uint64, bool) { return uint64(s.Count), s.Outcome == node.ListWhole }

func pongCount(s *stats.Share) (uint64, bool) { return uint64(s.PongCount), s.HasPongCount }

func ofShare(number func(*stats.Share) (uint64, bool)) func(*Node) (uint64, bool) {
	return func(n *Node) (uint64, bool) {
		if n.Shared == nil {
			return 0, false
		}
		return number(n.Shared)
	}
}

func ofOutcome(word func(node.ShareOutcome) string) func(*Node) string {
	return func(n *Node) string {
		if n.Shared == nil {
			return ""
		}
		return word(n.Shared.Outcome)
	}
}

// Attributes returns what the graph formats and the page say of each node.
func (t Table) Attributes() (list []graph.Attribute) {
	for _, f := range pick(t.Has, func(f field) int { return f.graph }) {
		list = append(list, t.Attribute(f.name))
	}
	return list
}

// Attribute returns the field of that name, which must not be a list.
func (t Table) Attribute(name string) graph.Attribute {
	all := fields()
	f, a := all[slices.IndexFunc(all, func(f field) bool { return f.name == name })], graph.Attribute{Name: name}
	var scratch [64]byte
	switch {
	case f.text != nil:
		a.Text = func(v uint32) string { return f.text(t.Node(int(v))) }
	case f.plain != nil:
		a.Text = func(v uint32) string { return string(f.plain(scratch[:0], t.Node(int(v)))) }
	default:
		a.Number = func(v uint32) (float64, bool) {
			number, known := f.number(t.Node(int(v)))
			return float64(number), known
		}
	}
	return a
}
