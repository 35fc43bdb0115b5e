// Package report ranks the domains of a stored web map, and writes it in
// each output format.
package report

import (
	"bufio"
	"fmt"
	"io"

	"github.com/netcrawl/netcrawl/internal/render/graph"
	"github.com/netcrawl/netcrawl/webmap/store"
)

// Format is a way of writing a map: one of these, or a [graph.Format].
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
	CSV  Format = "csv"
	HTML Format = "html"
)

// Options says how much is written.
type Options struct {
	Top     int  // the length of each ranking
	Summary bool // leave out the lists of domains and links
}

// Report is a map and what follows from it.
type Report struct {
	Summary Summary

	options     Options
	domains     []store.Domain
	links, gone []store.Link // only links enter the figures
	scans       []store.Scan
	in, out     []int // by domain: the other domains that link to it, and that it links to
	rank        []float64
}

// New ranks a map.
func New(m *store.Map, options Options) *Report {
	r := &Report{options: options, domains: m.Domains, scans: m.Scans, in: make([]int, len(m.Domains)), out: make([]int, len(m.Domains))}
	for _, link := range m.Links {
		if link.Count == 0 {
			r.gone = append(r.gone, link)
			continue
		}
		r.links = append(r.links, link)
		r.in[link.To]++
		r.out[link.From]++
	}
	r.rank = pageRank(r.out, r.links)
	r.Summary = r.summarize(m)
	return r
}

// Write writes the report, with domains and links in order of name.
func (r *Report) Write(w io.Writer, format Format) error {
	out := bufio.NewWriterSize(w, 64<<10) // it keeps its first error, so only Flush is checked
	switch format {
	case Text:
		return r.writeText(w)
	case JSON:
		r.writeJSON(out)
	case CSV:
		r.writeCSV(out)
	case HTML:
		return r.page().Write(w)
	default:
		return r.export().Write(w, graph.Format(format))
	}
	if err := out.Flush(); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

func (r *Report) export() graph.Export {
	return graph.Export{
		Directed: true, Weighted: true, Nodes: len(r.domains),
		Name: func(v uint32) string { return r.domains[v].Name },
		Attributes: []graph.Attribute{
			{Name: "status", Text: func(v uint32) string { return string(r.domains[v].Status) }},
			{Name: "pages", Number: func(v uint32) (float64, bool) { return float64(r.domains[v].Pages), true }},
			{Name: "in_links", Number: func(v uint32) (float64, bool) { return float64(r.in[v]), true }},
			{Name: "pagerank", Number: func(v uint32) (float64, bool) { return r.rank[v], true }},
		},
		Edges: func(yield func(graph.Edge) bool) {
			for _, link := range r.links {
				if !yield(graph.Edge{From: link.From, To: link.To, Weight: link.Count}) {
					return
				}
			}
		},
	}
}
