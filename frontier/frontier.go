// Package frontier decides who is dialled, and in which order: each node once,
// ultrapeers before leaves and the silent last, within an address policy and bounds on each [Voice].
// It has no sockets and no clock, and belongs to one goroutine.
package frontier

import (
	"net/netip"
	"slices"

	"github.com/netcrawl/netcrawl/node"
)

// Config holds a frontier's rules.
type Config struct {
	Policy     *Policy
	PerIP      Limit // on visits under way to one voice; the other bounds on a voice apply where it does
	MaxNodes   int   // addresses beyond it are dropped, except a bootstrap name's; 0 for no limit
	SkipLeaves bool

	// Changed, if set, is told when a node is first heard of, and again if a
	// later mention changes its role or lets it be dialled. The outcome is why
	// it is untried so far.
	Changed func(node.ID, node.Role, node.Outcome)
}

// Limit is a politeness limit. The zero value is no limit.
type Limit struct {
	N             int
	SpareLoopback bool
}

// Covers reports whether the limit applies to ip.
func (l Limit) Covers(ip netip.Addr) bool { return l.N > 0 && (!l.SpareLoopback || !ip.IsLoopback()) }

// Frontier is the set of known nodes, and the queue of those still to visit.
// The addresses given to it must be unmapped and have no zone.
type Frontier struct {
	config  Config
	index   *node.Index
	entries []entry // by ID

	// A node that is promoted or claimed stays in its queue, and its stage
	// tells that it is stale there.
	unparked, ultrapeers, leaves, aside queue
	hosts                               map[netip.Addr]host // the voices with a visit under way or parked
	crowds                              crowds

	names  [][]netip.AddrPort                  // the untried addresses of each bootstrap name
	trials map[netip.AddrPort][]netip.AddrPort // the ones being tried, and those to try next

	resting []sleeper

	waiting, active int
}

type entry struct {
	stage    stage
	role     node.Role // as other nodes give it
	standing standing
	patient  bool // it has been set aside
}

type stage uint8

const (
	excluded stage = iota
	skipped
	queuedLast
	queuedFirst
	parked   // behind the cap on its IP
	crowded  // until its voice earns a dial
	taken    // being visited, or visited
	paused   // handed out, but with no visit under way
	setAside // behind all others
)

type host struct {
	active int
	parked queue
}

// New returns a frontier that numbers its nodes in index. Any that are there
// already must be passed to [Frontier.Restore] before all else.
func New(index *node.Index, config Config) *Frontier {
	if config.Changed == nil {
		config.Changed = func(node.ID, node.Role, node.Outcome) {}
	}
	return &Frontier{
		config: config,
		index:  index,
		hosts:  map[netip.Addr]host{},
		trials: map[netip.AddrPort][]netip.AddrPort{},
	}
}

// Seed adds one bootstrap node. Several addresses are those of one name: they
// are tried in turn, and only the one that connects, or else the last, is a node.
// A name that comes to an address already known is taken to be that node.
// It reports false if MaxNodes leaves the node out.
func (f *Frontier) Seed(addrs ...netip.AddrPort) bool {
	var allowed []netip.AddrPort
	for _, addr := range addrs {
		if f.config.Policy.Allows(addr.Addr()) && !slices.Contains(allowed, addr) {
			allowed = append(allowed, addr)
		}
	}
	switch len(allowed) {
	case 0:
		return len(addrs) == 0 || len(f.Add(nil, addrs[:1], node.RoleUnknown)) > 0
	case 1:
		return len(f.Add(nil, allowed, node.RoleUnknown)) > 0
	}
	f.names = append(f.names, allowed)
	f.waiting++
	return true
}

// Add notes that the user listed addrs in the given role, and appends their IDs to ids.
// Those beyond MaxNodes get none.
func (f *Frontier) Add(ids []node.ID, addrs []netip.AddrPort, role node.Role) []node.ID {
	return f.AddFrom(netip.Addr{}, ids, addrs, role)
}

// AddFrom is [Frontier.Add] for what a node at speaker listed. Addresses beyond [MaxAdded] get no ID either.
func (f *Frontier) AddFrom(speaker netip.Addr, ids []node.ID, addrs []netip.AddrPort, role node.Role) []node.ID {
	f.index.Prefetch(addrs)
	first, account := len(ids), f.crowds.of(speaker)
	for _, addr := range addrs {
		id, known := f.index.Lookup(addr)
		switch {
		case known:
		case f.config.MaxNodes > 0 && f.index.Len() >= f.config.MaxNodes, !account.mayAdd():
			continue
		default:
			id = f.admit(addr, role)
			if account != nil {
				account.added++
			}
		}
		ids = append(ids, id)
	}
	// Few mentions are news. In a short loop of their own, their cache misses overlap.
	for _, id := range ids[first:] {
		e := f.entries[id]
		if e.role < role || e.isPromotedBy(role) {
			f.mention(id, role)
		}
		if e.standing == rationed && e.stage < taken {
			f.pick(speaker, id)
		}
	}
	return ids
}

func (f *Frontier) admit(addr netip.AddrPort, role node.Role) node.ID {
	id := f.index.Add(addr)
	f.place(id, role, role != node.Leaf)
	f.changed(id)
	return id
}

// Restore takes in the index's next node from an earlier run, with the outcome
// that it had there. A wanted node is dialled even if it is a leaf and leaves are skipped.
func (f *Frontier) Restore(role node.Role, last node.Outcome, wanted bool) {
	id := node.ID(len(f.entries))
	if last.Status() != node.StatusUntried {
		f.entries = append(f.entries, f.newEntry(f.index.Addr(id).Addr(), role))
		f.take(id)
		f.Credit(id, last)
		return
	}
	f.place(id, role, wanted || role != node.Leaf)
	if last == node.SetAside && f.entries[id].isQueued() {
		f.take(id) // for its first turn
		f.putLast(id)
	}
	if f.untried(id) != last {
		f.changed(id)
	}
}

// place decides the stage of a node that has had no visit.
func (f *Frontier) place(id node.ID, role node.Role, first bool) {
	addr := f.index.Addr(id)
	f.entries = append(f.entries, f.newEntry(addr.Addr(), role))
	_, onTrial := f.trials[addr]
	switch {
	case onTrial:
		f.entries[id].stage = taken
	case !f.config.Policy.Allows(addr.Addr()):
		f.entries[id].stage = excluded
	case !first && f.config.SkipLeaves:
		f.entries[id].stage = skipped
	default:
		f.waiting++
		f.enqueue(id, first)
	}
}

func (e entry) isQueued() bool {
	return e.stage == queuedFirst || e.stage == queuedLast || e.stage == setAside
}

// isPromotedBy reports whether a mention in the role shows that a waiting leaf is something more.
func (e entry) isPromotedBy(role node.Role) bool {
	return role != node.Leaf && (e.stage == skipped || e.stage == queuedLast)
}

// mention takes one that raises the node's role, or promotes it.
func (f *Frontier) mention(id node.ID, role node.Role) {
	e := &f.entries[id]
	e.role = max(e.role, role)
	if e.isPromotedBy(role) {
		if e.stage == skipped {
			f.waiting++
		}
		f.enqueue(id, true)
	}
	f.changed(id)
}

func (f *Frontier) changed(id node.ID) { f.config.Changed(id, f.entries[id].role, f.untried(id)) }

func (f *Frontier) untried(id node.ID) node.Outcome {
	switch f.entries[id].stage {
	case excluded:
		return node.Excluded
	case skipped:
		return node.LeafSkipped
	case crowded:
		return node.CrowdedIP
	}
	if f.entries[id].patient {
		return node.SetAside
	}
	return node.Queued
}

func (f *Frontier) enqueue(id node.ID, first bool) {
	if first {
		f.entries[id].stage = queuedFirst
		f.ultrapeers.push(id)
	} else {
		f.entries[id].stage = queuedLast
		f.leaves.push(id)
	}
}

// Next hands out a node, which must come back through [Frontier.Done].
// It reports false if none may be dialled just now.
func (f *Frontier) Next() (netip.AddrPort, bool) {
	for {
		i := slices.IndexFunc(f.names, func(addrs []netip.AddrPort) bool { return !f.atCap(addrs[0].Addr()) })
		if i < 0 {
			break
		}
		addr, rest := f.names[i][0], f.names[i][1:]
		f.names = slices.Delete(f.names, i, i+1)
		_, known := f.index.Lookup(addr)
		if _, onTrial := f.trials[addr]; known || onTrial {
			f.waiting--
			continue
		}
		f.trials[addr] = rest
		return f.start(addr), true
	}
	for {
		id, ok := f.pop()
		if !ok {
			return netip.AddrPort{}, false
		}
		if f.refuse(id) {
			continue
		}
		addr := f.index.Addr(id)
		if ip := addr.Addr(); f.atCap(ip) {
			f.entries[id].stage = parked
			h := f.hosts[Voice(ip)]
			h.parked.push(id)
			f.hosts[Voice(ip)] = h
			continue
		}
		f.take(id)
		return f.start(addr), true
	}
}

func (f *Frontier) atCap(ip netip.Addr) bool {
	return f.config.PerIP.Covers(ip) && f.hosts[Voice(ip)].active >= f.config.PerIP.N
}

func (f *Frontier) pop() (node.ID, bool) {
	for _, q := range [...]struct {
		*queue
		stage stage
	}{{&f.unparked, parked}, {&f.ultrapeers, queuedFirst}, {&f.leaves, queuedLast}, {&f.aside, setAside}} {
		for id, ok := q.pop(); ok; id, ok = q.pop() {
			if f.entries[id].stage == q.stage {
				return id, true
			}
		}
	}
	return 0, false
}

// Claim hands out a particular node, known or not, out of turn: someone is
// visiting it already. It reports false unless the node was in a queue.
func (f *Frontier) Claim(addr netip.AddrPort) bool {
	id, known := f.index.Lookup(addr)
	if !known {
		ids := f.Add(nil, []netip.AddrPort{addr}, node.RoleUnknown)
		if len(ids) == 0 {
			return false
		}
		id = ids[0]
	}
	if !f.entries[id].isQueued() {
		return false
	}
	f.take(id)
	f.start(addr)
	return true
}

func (f *Frontier) start(addr netip.AddrPort) netip.AddrPort {
	f.waiting--
	f.active++
	f.occupy(addr.Addr())
	return addr
}

// occupy counts a visit against the cap on its voice, until vacate.
func (f *Frontier) occupy(ip netip.Addr) {
	if f.config.PerIP.Covers(ip) {
		h := f.hosts[Voice(ip)]
		h.active++
		f.hosts[Voice(ip)] = h
	}
}

func (f *Frontier) vacate(ip netip.Addr) {
	if !f.config.PerIP.Covers(ip) {
		return
	}
	voice := Voice(ip)
	h := f.hosts[voice]
	h.active--
	f.hosts[voice] = h
	f.unpark(voice)
}

// unpark gives the voice's next parked node its turn.
func (f *Frontier) unpark(voice netip.Addr) {
	h := f.hosts[voice]
	if id, ok := h.parked.pop(); ok {
		f.unparked.push(id)
	}
	if h.active == 0 && len(h.parked) == 0 {
		delete(f.hosts, voice)
	} else {
		f.hosts[voice] = h
	}
}

// Done ends the visit to addr and returns its ID. It reports false if addr is
// no node: it did not connect, and its bootstrap name has another address.
func (f *Frontier) Done(addr netip.AddrPort, connected bool) (node.ID, bool) {
	f.active--
	id, known := f.index.Lookup(addr)
	if known && f.entries[id].stage == paused {
		f.entries[id].stage = taken
	} else {
		f.vacate(addr.Addr())
	}
	rest, onTrial := f.trials[addr]
	if !onTrial {
		return id, known
	}
	defer delete(f.trials, addr)
	if !connected && len(rest) > 0 {
		f.names = append(f.names, rest)
		f.waiting++
	} else if !known {
		return f.admit(addr, node.RoleUnknown), true
	}
	return id, known
}

// Waiting returns the number of nodes that are still to be handed out.
func (f *Frontier) Waiting() int { return f.waiting }

// Active returns the number of nodes that were handed out and are not back.
func (f *Frontier) Active() int { return f.active }
