// Package diff writes how one crawl differs from another.
package diff

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/graph"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/internal/rows"
	"github.com/netcrawl/netcrawl/report/stats"
)

// Diff is two crawls to compare. Its methods leave errors to their writer.
type Diff struct {
	Before, After Crawl
	Warnings      []string
	Summary       bool // no node is to be named
}

// Crawl has its nodes and its vertices in order of address.
type Crawl struct {
	Nodes  int
	Addr   func(rank int) netip.AddrPort
	Node   func(rank int) Node
	Graph  *graph.Graph
	Vertex func(int) netip.AddrPort
}

// Node is what is compared at one address.
type Node struct {
	Outcome  node.Outcome
	Agent    string
	Answered bool
}

// change is one node's difference between two crawls.
type change struct {
	Addr   netip.AddrPort `json:"addr"`
	Kind   changeKind     `json:"change"`
	Before *side          `json:"before,omitempty"`
	After  *side          `json:"after,omitempty"`
}

type changeKind string

const (
	came          changeKind = "came"
	left          changeKind = "left"
	changedStatus changeKind = "status"
	changedAgent  changeKind = "agent"
)

type side struct {
	Status string    `json:"status"`
	Reason string    `json:"reason,omitempty"`
	Agent  text.JSON `json:"agent,omitempty"`
}

// namesAgent is false too for a merged agent, which may be rare in only one of two anonymised copies.
func (s *side) namesAgent() bool { return s.Agent != "" && s.Agent != stats.Other }

type difference struct {
	Before int     `json:"before"`
	After  int     `json:"after"`
	Came   int     `json:"came"`
	Left   int     `json:"left"`
	Differ float64 `json:"differ"` // those in just one crawl, as a share of those in either
}

func newDifference(before, after, both int) difference {
	return difference{before, after, after - both, before - both, text.Ratio(before+after-2*both, before+after-both)}
}

type diffSummary struct {
	Answered      difference `json:"answered"`
	Nodes         difference `json:"nodes"`
	Links         difference `json:"links"`
	ChangedStatus int        `json:"changed_status"`
	ChangedAgent  int        `json:"changed_agent"`
	Warnings      []string   `json:"warnings"`
}

// eachChange goes in order of address. An agent that is merely unknown in one crawl has not changed.
func (d Diff) eachChange(do func(change)) {
	for i, j := range d.nodePairs() {
		var c change
		if i >= 0 {
			c.Addr, c.Before = d.Before.side(i)
		}
		if j >= 0 {
			c.Addr, c.After = d.After.side(j)
		}
		report := func(kind changeKind) { c.Kind = kind; do(c) }
		switch {
		case i < 0:
			report(came)
		case j < 0:
			report(left)
		default:
			if c.Before.Status != c.After.Status {
				report(changedStatus)
			}
			if c.Before.Agent != c.After.Agent && c.Before.namesAgent() && c.After.namesAgent() {
				report(changedAgent)
			}
		}
	}
}

func (d Diff) summarize() diffSummary {
	counts := map[changeKind]int{}
	d.eachChange(func(c change) { counts[c.Kind]++ })
	before, after := d.Before.Nodes, d.After.Nodes
	return diffSummary{
		Answered: d.answered(), Nodes: newDifference(before, after, before-counts[left]), Links: d.links(),
		ChangedStatus: counts[changedStatus], ChangedAgent: counts[changedAgent], Warnings: d.Warnings,
	}
}

// answered compares the nodes that are known to be alive. Neighbours go on listing one that has died.
func (d Diff) answered() difference {
	var before, after, both int
	for i, j := range d.nodePairs() {
		did, does := i >= 0 && d.Before.Node(i).Answered, j >= 0 && d.After.Node(j).Answered
		if did {
			before++
		}
		if does {
			after++
		}
		if did && does {
			both++
		}
	}
	return newDifference(before, after, both)
}

// WriteText puts the summary first, since the changes may run to a million lines.
func (d Diff) WriteText(w *bufio.Writer) {
	s := d.summarize()
	fmt.Fprintf(w, "Of the %s that answered before, %s left; %s came.\n",
		text.Plural(s.Answered.Before, "node"), text.Count(s.Answered.Left), text.Count(s.Answered.Came))
	for _, warning := range s.Warnings {
		fmt.Fprintf(w, "Warning: %s\n", text.Terminal(warning))
	}
	table := text.NewTable("", ">BEFORE", ">AFTER", ">CAME", ">LEFT", ">DIFFER")
	row := func(name string, d difference) {
		table.Row(name, text.Count(d.Before), text.Count(d.After), text.Count(d.Came), text.Count(d.Left), text.Percent(d.Differ))
	}
	row("answered", s.Answered)
	row("nodes", s.Nodes)
	row("links", s.Links)
	fmt.Fprintf(w, "\n%s\nOf the %s in both, %s changed status and %s changed agent.\n", table,
		text.Plural(s.Nodes.Before-s.Nodes.Left, "node"), text.Count(s.ChangedStatus), text.Count(s.ChangedAgent))
	if d.Summary {
		return
	}
	gap := "\n"
	d.eachChange(func(c change) {
		fmt.Fprintf(w, "%s%-6s  %-21v  %s\n", gap, c.Kind, c.Addr, strings.TrimSpace(text.Terminal(c.detail())))
		gap = ""
	})
}

func (c change) detail() string {
	switch c.Kind {
	case came:
		return c.After.Status + "  " + string(c.After.Agent)
	case left:
		return c.Before.Status + "  " + string(c.Before.Agent)
	case changedStatus:
		return c.Before.Status + " -> " + c.After.Status
	default:
		return string(c.Before.Agent + " -> " + c.After.Agent)
	}
}

// WriteJSON puts one change on a line.
func (d Diff) WriteJSON(w *bufio.Writer) {
	fmt.Fprint(w, "{")
	if !d.Summary {
		fmt.Fprint(w, `"changes": [`)
		separator := "\n"
		d.eachChange(func(c change) {
			line, _ := json.Marshal(c) // it holds nothing that can fail
			fmt.Fprintf(w, "%s%s", separator, line)
			separator = ",\n"
		})
		fmt.Fprint(w, "\n],\n")
	}
	fmt.Fprintf(w, "\"summary\": %s}\n", rows.Indented(d.summarize()))
}

// WriteCSV writes one table: the changes, or else the summary.
func (d Diff) WriteCSV(out *bufio.Writer) {
	w := csv.NewWriter(out)
	defer w.Flush()
	if !d.Summary {
		_ = w.Write([]string{"addr", "change", "status_before", "status_after", "agent_before", "agent_after"})
		d.eachChange(func(c change) {
			a, b := cmp.Or(c.Before, new(side)), cmp.Or(c.After, new(side))
			_ = w.Write([]string{c.Addr.String(), string(c.Kind), a.Status, b.Status, text.Cell(string(a.Agent)), text.Cell(string(b.Agent))})
		})
		return
	}
	s, n := d.summarize(), strconv.Itoa
	row := func(name string, d difference, changed ...string) []string {
		return append([]string{name, n(d.Before), n(d.After), n(d.Came), n(d.Left), strconv.FormatFloat(d.Differ, 'f', -1, 64)}, changed...)
	}
	_ = w.WriteAll([][]string{
		{"of", "before", "after", "came", "left", "differ", "changed_status", "changed_agent"},
		row("nodes", s.Nodes, n(s.ChangedStatus), n(s.ChangedAgent)), row("links", s.Links, "", ""), row("answered", s.Answered, "", ""),
	})
}

// pairs yields each address's place in two sorted lists, or -1 where it is absent.
func pairs(lenA, lenB int, a, b func(int) netip.AddrPort) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i, j := 0, 0; i < lenA || j < lenB; {
			order := -1
			if i == lenA {
				order = 1
			} else if j < lenB {
				order = a(i).Compare(b(j))
			}
			before, after := -1, -1
			if order <= 0 {
				before, i = i, i+1
			}
			if order >= 0 {
				after, j = j, j+1
			}
			if !yield(before, after) {
				return
			}
		}
	}
}

func (d Diff) nodePairs() iter.Seq2[int, int] {
	return pairs(d.Before.Nodes, d.After.Nodes, d.Before.Addr, d.After.Addr)
}

func (c *Crawl) side(rank int) (netip.AddrPort, *side) {
	n := c.Node(rank)
	return c.Addr(rank), &side{n.Outcome.Status().String(), n.Outcome.Reason(), text.JSON(n.Agent)}
}

func (d Diff) links() difference {
	a, b, both := d.Before.Graph, d.After.Graph, 0
	later := make([]int32, a.Len()) // each earlier vertex's later one, or -1
	for v, same := range pairs(a.Len(), b.Len(), d.Before.Vertex, d.After.Vertex) {
		if v >= 0 {
			later[v] = int32(same)
		}
	}
	for from := range uint32(a.Len()) {
		for _, to := range a.Neighbours(from) {
			if from < to && later[from] >= 0 && later[to] >= 0 {
				if _, kept := slices.BinarySearch(b.Neighbours(uint32(later[from])), uint32(later[to])); kept {
					both++
				}
			}
		}
	}
	return newDifference(a.Edges(), b.Edges(), both)
}
