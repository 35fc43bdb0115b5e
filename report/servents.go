package report

import (
	"net/netip"
	"slices"

	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/node"
)

// Servents returns which addresses are one servent. Like the index, it belongs
// to the crawl while that runs.
func (c *Crawl) Servents() *gnutella.Servents { return c.servents }

// Join records that two addresses are one servent, if both were heard of.
func (c *Crawl) Join(a, b netip.AddrPort) {
	first, knowsFirst := c.index.Lookup(a)
	second, knowsSecond := c.index.Lookup(b)
	if knowsFirst && knowsSecond {
		c.servents.Join(first, second)
	}
}

// otherAddress returns the servent's main address if id is not that, or else its IPv6 twin. The rest is invalid.
func (c *Crawl) otherAddress(id node.ID) (main, six netip.AddrPort) {
	if mainID := c.servents.Main(id); mainID != id {
		main = c.index.Addr(mainID)
	} else if twin, paired := c.servents.Twin(id); paired {
		six = c.index.Addr(twin)
	}
	return main, six
}

// shareSource returns the node whose share is shown at id. A servent's share is
// shown at its IPv4 address wherever it was browsed, so that a report does not
// depend on the order of visits. That address must have been visited, though.
func (c *Crawl) shareSource(id node.ID) node.ID {
	twin, paired := c.servents.Twin(id)
	if !paired {
		return id
	}
	main := c.servents.Main(id)
	if c.share(main) == nil && c.Outcome(main).Status() != node.StatusUntried {
		return twin // the two trade places
	}
	return id
}

// mains returns the address that stands for each servent, in order of address.
func (o *output) mains() []node.ID {
	if o.servents.Len() == len(o.sorted) {
		return o.sorted
	}
	if o.mainIDs == nil {
		o.mainIDs = slices.DeleteFunc(slices.Clone(o.sorted), func(id node.ID) bool { return o.servents.Main(id) != id })
	}
	return o.mainIDs
}

// vertex returns the place in mains of the node's servent.
func (o *output) vertex(id node.ID) uint32 { return o.vertexByID()[id] }

// vertexByID is for loops over all links, where a call for each would cost seconds.
func (o *output) vertexByID() []uint32 {
	if o.vertices == nil {
		o.vertices = make([]uint32, len(o.sorted))
		for v, main := range o.mains() {
			o.vertices[main] = uint32(v)
		}
		for id := range node.ID(len(o.vertices)) {
			o.vertices[id] = o.vertices[o.servents.Main(id)]
		}
	}
	return o.vertices
}
