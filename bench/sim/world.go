package sim

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/internal/render/graph"
	"github.com/netcrawl/netcrawl/node"
)

const (
	firstIP  = 127<<24 | 1<<16 | 1 // 127.1.0.1
	lastIP   = 128<<24 - 2         // 127.255.255.254
	maxNodes = lastIP - firstIP + 1

	bootstrap id = 0

	maxListed = 1000 // neighbours in one reply
	maxHints  = 10   // addresses in X-Try-Ultrapeers

	medianDelay     = 140 * time.Millisecond
	delaySigma      = 0.9
	defaultMaxDelay = 3 * time.Second
)

// world is what the nodes are, apart from any socket. Both the server and the
// truth are read from it, and it does not change once it is served. With
// churn, each of them reads its own copy, from [world.at].
type world struct {
	seed       seed
	graph      *graph.Graph
	ultrapeers id
	ports      ports
	sixPorts   map[id]uint16 // of the dual-stack servents, on ::1
	shareaza   bool
	gnutella2  bool

	ultrapeerBehaviours, leafBehaviours odds[behaviour]
	agents                              odds[agent]
	browses                             odds[node.ShareOutcome]
	catalogue                           *catalogue

	fixedDelay, maxRandomDelay time.Duration

	now     time.Time // from which ages count back, without churn
	started time.Time
	churn   time.Duration // the median session, or 0

	sessions, absences *spellLengths
	roster             *roster // nil if every node is up
	limits             *Limits // nil if there are none
}

func newWorld(cfg Config) (*world, error) {
	s := seed(mix(cfg.Seed + golden))
	w := &world{
		seed:       s,
		ultrapeers: id(cfg.Nodes),
		agents:     agentOdds(),
		browses:    cfg.Profile.browses(),
		catalogue:  newCatalogue(s),
		fixedDelay: cfg.Delay,
		shareaza:   cfg.Shareaza,
		gnutella2:  cfg.Gnutella2,
		churn:      cfg.Churn,
		limits:     cfg.Limits,
		now:        cmp.Or(cfg.Now, time.Date(2024, time.May, 9, 12, 0, 0, 0, time.UTC)),
	}
	w.ultrapeerBehaviours, w.leafBehaviours = cfg.Profile.behaviours()
	if cfg.Profile == Realistic {
		w.ultrapeers = id(max(1, cfg.Nodes*15/100))
		w.maxRandomDelay = cmp.Or(cfg.MaxDelay, defaultMaxDelay)
	}
	if err := w.link(cfg); err != nil {
		return nil, err
	}
	shortest := time.Duration(w.graph.Len()) * time.Second / maxNodesPerSecond
	if w.churn != 0 && w.churn < shortest {
		return nil, fmt.Errorf("%d nodes cannot come and go every %v; choose fewer, or a median session of %v or more", w.graph.Len(), w.churn, shortest)
	}
	sessions, err := newSpellLengths(cfg.Lengths, cfg.Churn)
	if err != nil {
		return nil, err
	}
	w.sessions, w.absences = sessions, sessions.absences()
	return w, nil
}

// link builds the graph.
func (w *world) link(cfg Config) error {
	if cfg.Topology == nil {
		density := id(1)
		if cfg.Churn != 0 {
			density = 2 // as half of a node's neighbours are down
		}
		w.graph = graph.New(cfg.Nodes, randomEdges(w.seed, id(cfg.Nodes), w.ultrapeers, density))
		return nil
	}
	g, err := readTopology(cfg.Topology)
	if err != nil {
		return err
	}
	w.graph, w.ultrapeers = g, id(g.Len())
	return nil
}

// listenersNeeded returns how many listeners are to share the live port.
func (w *world) listenersNeeded() int {
	if w.churn == 0 {
		return minListeners
	}
	return max(minListeners, (w.graph.Len()+nodesPerListener-1)/nodesPerListener)
}

// behaviour steps through the odds by the golden ratio. That spreads more evenly
// than chance, so even a small network shows the rare behaviours.
func (w *world) behaviour(i id) behaviour {
	step := uint64(w.seed) + uint64(i)*golden
	behaviours := w.leafBehaviours
	if i < w.ultrapeers {
		behaviours = w.ultrapeerBehaviours
	}
	switch {
	case i == bootstrap:
		return lists
	case w.gnutella2:
		return onGnutella2(behaviours.pick(step), i < w.ultrapeers)
	}
	return behaviours.pick(step)
}

func (w *world) role(i id) node.Role {
	if i < w.ultrapeers {
		return node.Ultrapeer
	}
	return node.Leaf
}

func (w *world) agent(i id) agent {
	if w.gnutella2 {
		return gnutella2Agent(w.behaviour(i))
	}
	if w.behaviour(i) >= banned || w.limits != nil {
		return gtkGnutella12
	}
	if w.shareaza && i%2 == 0 && w.behaviour(i) == busy && w.role(i) == node.Leaf {
		return shareaza
	}
	d := w.seed.rng(traitAgent, uint64(i))
	return w.agents.pick(d.next())
}

// liveSince returns when node i started. Without churn, that is up to 48 days before [Config.Now].
func (w *world) liveSince(i id) node.UnixTime {
	if w.roster != nil {
		return node.UnixTime(w.started.Add(w.roster.spells[i].start).Unix())
	}
	d := w.seed.rng(traitStart, uint64(i))
	age := d.below(1 << (12 + d.below(11)))
	return node.UnixTimeOf(w.now) - node.UnixTime(age)
}

func (w *world) delay(i id) time.Duration {
	if w.maxRandomDelay == 0 {
		return w.fixedDelay
	}
	d := w.seed.rng(traitDelay, uint64(i))
	return w.fixedDelay + min(time.Duration(d.logNormal(float64(medianDelay), delaySigma)), w.maxRandomDelay)
}

// port is what makes a connect fail: the kernel does so by port, not by address.
func (w *world) port(i id) uint16 {
	switch w.behaviour(i) {
	case refuses:
		return w.ports.refusing
	case unreachable:
		return w.ports.stalling
	}
	return w.ports.live
}

func ipOf(i id) (ip [4]byte) {
	binary.BigEndian.PutUint32(ip[:], firstIP+i)
	return ip
}

func (w *world) addr(i id) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4(ipOf(i)), w.port(i))
}

// listener returns the node that listens on the live port of ip, if one does.
func (w *world) listener(ip [4]byte) (id, bool) {
	i := binary.BigEndian.Uint32(ip[:]) - firstIP
	return i, i < uint32(w.graph.Len()) && w.port(i) == w.ports.live && w.up(i)
}

// admit returns what node i does with a query from source.
func (w *world) admit(i id, source netip.Addr, q Query) Verdict {
	if w.limits == nil {
		return Allowed
	}
	return w.limits.Admit(w.addr(i).Addr(), source, q)
}

// neighbours returns the links that node i tells of. With churn, the slice is valid until the next call.
func (w *world) neighbours(i id) []id {
	row := w.graph.Neighbours(i)
	if w.roster != nil {
		row = w.roster.present(row)
	}
	return row[:min(len(row), maxListed)]
}

// tiers returns the neighbours of node i, split by role.
func (w *world) tiers(i id) (peers, leaves []id) {
	all := w.neighbours(i)
	split, _ := slices.BinarySearch(all, w.ultrapeers)
	return all[:split], all[split:]
}

// appendHints appends node i's host cache: other ultrapeers, live or not.
func (w *world) appendHints(hints []id, i id) []id {
	d := w.seed.rng(traitHints, uint64(i))
	first := d.below(w.ultrapeers)
	for k := range min(maxHints, w.ultrapeers) {
		if hint := (first + k) % w.ultrapeers; hint != i {
			hints = append(hints, hint)
		}
	}
	return hints
}
