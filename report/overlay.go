package report

import (
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/graph"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/stats"
)

// graph returns the overlay. It has a vertex for each servent, numbered in order
// of address so that nothing about it depends on the order of discovery.
func (o *output) graph() *graph.Graph {
	if o.overlay == nil {
		o.overlay = graph.New(len(o.mains()), func(yield func(uint32, uint32) bool) {
			for id := range node.ID(o.links.Len()) {
				from := o.vertex(id)
				for _, to := range o.listedVertices(id) {
					if !yield(from, to) {
						return
					}
				}
			}
		})
	}
	return o.overlay
}

// listedVertices returns the vertices of the node's peers, and then of its leaves, until o.order is next used.
// It looks them up in one short loop, so that their cache misses overlap.
func (o *output) listedVertices(id node.ID) []uint32 {
	vertex, listed := o.vertexByID(), o.order[:0]
	for _, neighbour := range o.links.At(int(id)).ids {
		listed = append(listed, vertex[neighbour])
	}
	o.order = listed
	return listed
}

func (o *output) name(vertex uint32) string { return o.index.Addr(o.mains()[vertex]).String() }

func (o *output) export(format Format) graph.Export {
	g, attributes := o.graph(), o.table(o.mains()).Attributes()
	edges := func(yield func(graph.Edge) bool) {
		for from := range uint32(g.Len()) {
			for _, to := range g.Neighbours(from) {
				if from < to && !yield(graph.Edge{From: from, To: to}) {
					return
				}
			}
		}
	}
	e := graph.Export{Nodes: g.Len(), Name: o.name, Attributes: attributes, Edges: edges}
	if format != Edges {
		e.EdgeAttributes = o.linkAttributes()
	}
	return e
}

func (o *output) measure() *stats.Topology {
	var peerCounts, leafCounts, parentCounts stats.Lengths
	for _, id := range o.mains() {
		if !o.sentLists(id) { // twins send the same ones
			continue
		}
		listedPeers, listedLeaves := o.neighbours(id)
		switch o.row(id).role() {
		case node.Ultrapeer:
			peerCounts.Add(o.countServents(listedPeers, id))
			leafCounts.Add(o.countServents(listedLeaves, id))
		case node.Leaf:
			parentCounts.Add(o.countServents(listedPeers, id))
		case node.RoleUnknown:
		}
	}
	t := stats.Measure(o.graph(), func(v uint32) bool { return o.row(o.mains()[v]).role() == node.Ultrapeer })
	t.PeersPerUltrapeer, t.LeavesPerUltrapeer, t.ParentsPerLeaf = peerCounts.Tier(), leafCounts.Tier(), parentCounts.Tier()
	return t
}

// crawlerReply is the code that only an answer to a crawler has.
const crawlerReply = 593

// sentLists reports whether the node's neighbours are known from itself. A 200
// that lists nobody is no evidence: a servent that ignores crawlers sends that too.
func (c *Crawl) sentLists(id node.ID) bool {
	r := c.row(id)
	return len(c.links.At(int(id)).ids) > 0 || r.code == crawlerReply || r.transport == node.UDP
}

// countServents counts one that is listed under two addresses once, and the lister not at all.
func (o *output) countServents(list []node.ID, lister node.ID) int {
	if o.servents.Len() == len(o.sorted) {
		return len(list)
	}
	o.order = o.order[:0]
	for _, id := range list {
		if v := o.vertex(id); v != o.vertex(lister) {
			o.order = append(o.order, v)
		}
	}
	slices.Sort(o.order)
	return len(slices.Compact(o.order))
}
