package report

import (
	"iter"
	"net/netip"

	"github.com/netcrawl/netcrawl/node"
)

// Replay returns the record of a crawl whose visits gave the results. It is
// how a simulated network's truth takes the shape of a report.
func Replay(results iter.Seq[node.Result], options Options) *Crawl {
	c := New(node.NewIndex(), options)
	c.Run.Ending = Finished
	for r := range results {
		v := Visit{Result: &r, ID: c.mention(node.RoleUnknown, r.Addr)[0]}
		v.PeerIDs = c.mention(node.Ultrapeer, r.Peers...)
		v.LeafIDs = c.mention(node.Leaf, r.Leaves...)
		c.mention(node.RoleUnknown, r.Hints...)
		for _, leaf := range r.LeafAgents {
			if id, known := c.index.Lookup(leaf.Addr); known {
				c.Named(Naming{id, leaf.Agent})
			}
		}
		v.CountFiles()
		c.Observe(&Update{Visits: []Visit{v}})
	}
	return c
}

// mention records that addrs were listed in the role, and returns their IDs.
func (c *Crawl) mention(role node.Role, addrs ...netip.AddrPort) []node.ID {
	ids := make([]node.ID, len(addrs))
	for i, addr := range addrs {
		id, known := c.index.Lookup(addr)
		if !known {
			id = c.index.Add(addr)
		}
		if !known || role > c.ListedAs(id) {
			c.Heard(Hearsay{ID: id, Role: role})
		}
		ids[i] = id
	}
	return ids
}
