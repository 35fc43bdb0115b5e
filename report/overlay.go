package report

import (
	"github.com/netcrawl/netcrawl/internal/render/graph"
	"github.com/netcrawl/netcrawl/node"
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

// attributes returns what the graph formats and the page say of each of ids.
func (o *output) attributes(ids []node.ID) []graph.Attribute {
	row := func(v uint32) *row { return o.row(ids[v]) }
	list := []graph.Attribute{
		{Name: "status", Text: func(v uint32) string { return row(v).outcome.Status().String() }},
		{Name: "reason", Text: func(v uint32) string { return row(v).outcome.Reason() }},
		{Name: "role", Text: func(v uint32) string { return row(v).role().String() }},
		{Name: "agent", Text: func(v uint32) string { return o.agents.names[row(v).agent] }},
	}
	if o.options.Full {
		share := func(v uint32) *share { return o.share(o.shareSource(ids[v])) }
		list = append(list,
			graph.Attribute{Name: "files", Number: func(v uint32) (float64, bool) { return share(v).listedCount() }},
			graph.Attribute{Name: "pong_count", Number: func(v uint32) (float64, bool) { return share(v).claimedCount() }})
	}
	if o.places != nil {
		place := func(v uint32) *Place { return &o.places[ids[v]] }
		list = append(list,
			graph.Attribute{Name: "country", Text: func(v uint32) string { return place(v).Country }},
			graph.Attribute{Name: "asn", Number: func(v uint32) (float64, bool) { return float64(place(v).ASN), place(v).ASN != 0 }},
			graph.Attribute{Name: "hostname", Text: func(v uint32) string { return place(v).Hostname }})
	}
	return append(list,
		graph.Attribute{Name: "live_since", Text: func(v uint32) string { return row(v).liveSince.String() }},
		graph.Attribute{Name: "detail", Text: func(v uint32) string { return o.remarks(ids[v]).Detail }})
}

// listedCount returns the number of files in a whole list. s may be nil.
func (s *share) listedCount() (float64, bool) {
	if s == nil || s.Outcome != node.ListWhole {
		return 0, false
	}
	return float64(s.count), true
}

// claimedCount returns the number of files that a pong gave. s may be nil.
func (s *share) claimedCount() (float64, bool) {
	if s == nil {
		return 0, false
	}
	return float64(s.PongCount), s.HasPongCount
}

// vertexAttributes adds to attributes the address that a dual-stack servent's vertex is not named for.
func (o *output) vertexAttributes() []graph.Attribute {
	list := o.attributes(o.mains())
	if o.servents.Len() == len(o.sorted) {
		return list
	}
	return append(list, graph.Attribute{Name: "ipv6", Text: func(v uint32) string {
		if twin, paired := o.servents.Twin(o.mains()[v]); paired {
			return o.index.Addr(twin).String()
		}
		return ""
	}})
}

func (o *output) export(format Format) graph.Export {
	g, attributes := o.graph(), o.vertexAttributes()
	if o.hasHeaders {
		attributes = append(attributes, graph.Attribute{Name: "headers", Text: func(v uint32) string {
			return o.headers(o.mains()[v]).Object()
		}})
	}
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
