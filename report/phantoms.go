package report

import (
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/node"
)

// JoinPhantoms finds the nodes that are only a servent's source port, and counts each
// with its servent. LimeWire lists a neighbour under the port that it connected from,
// if it named no other. It is for a crawl that is over, and needs the links.
func (c *Crawl) JoinPhantoms() {
	if !c.options.keepLinks() || !slices.ContainsFunc(c.agents.names, isLimeWire) {
		return
	}
	for rest := c.index.Sorted(); len(rest) > 0; {
		ip, n := c.index.Addr(rest[0]).Addr(), 1
		for n < len(rest) && c.index.Addr(rest[n]).Addr() == ip {
			n++
		}
		if n > 1 {
			for _, id := range rest[:n] {
				c.joinPhantomsOf(id)
			}
		}
		rest = rest[n:]
	}
}

// joinPhantomsOf looks at each LimeWire node that id lists, and that does not list it back.
// A port at id's IP that such a node lists in its place, and that takes no connection, is id's.
func (c *Crawl) joinPhantomsOf(id node.ID) {
	ip, main := c.index.Addr(id).Addr(), c.servents.Main(id)
	isSelf := func(other node.ID) bool { return c.servents.Main(other) == main }
	isPhantom := func(other node.ID) bool {
		outcome := c.Outcome(other)
		failed := !outcome.Connected() && outcome.Status() != node.StatusUntried
		return failed && c.index.Addr(other).Addr() == ip && c.servents.Main(other) == other
	}
	for _, neighbour := range c.Listed(id) {
		listed := c.Listed(neighbour)
		if !isLimeWire(c.agents.names[c.row(neighbour).agent]) || slices.ContainsFunc(listed, isSelf) {
			continue
		}
		if i := slices.IndexFunc(listed, isPhantom); i >= 0 {
			c.servents.JoinPhantom(listed[i], id)
		}
	}
}

// isLimeWire holds for the servents that are built on its core, too.
func isLimeWire(agent string) bool {
	name, _, _ := strings.Cut(agent, "/")
	return name == "LimeWire" || name == "FrostWire" || name == "WireShare"
}
