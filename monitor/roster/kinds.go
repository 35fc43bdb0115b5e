package roster

import (
	"maps"
	"unique"

	"github.com/netcrawl/netcrawl/node"
)

// maxKinds is how many kinds are told apart at once, since an agent is a stranger's text.
const maxKinds = 200

// Kind is what a node is. Its vendor is "" if it named none, or if there are too many.
type Kind struct {
	Role   node.Role
	Vendor string
}

// kinds counts the live nodes.
type kinds struct {
	counts map[Kind]int
	shown  map[Kind]int // a copy for other goroutines; nil if it is out of date
}

// recount follows any change of a member's agent, its role, or whether it is up.
func (r *Roster) recount(m *member) {
	k := &r.kinds
	k.shown = nil
	if m.counted != (unique.Handle[Kind]{}) {
		old := m.counted.Value()
		if k.counts[old]--; k.counts[old] == 0 {
			delete(k.counts, old)
		}
		m.counted = unique.Handle[Kind]{}
	}
	if !m.up {
		return
	}
	kind := Kind{m.role, r.config.Vendor(m.agent.Value())}
	if k.counts[kind] == 0 && len(k.counts) >= maxKinds {
		kind.Vendor = ""
	}
	k.counts[kind]++
	m.counted = unique.Make(kind)
}

func (k *kinds) show() map[Kind]int {
	if k.shown == nil {
		k.shown = maps.Clone(k.counts)
	}
	return k.shown
}
