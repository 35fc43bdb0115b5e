package overlay

import (
	"bytes"
	"encoding/gob"
	"math/bits"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/internal/render/graph"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// The stable core is judged by so many of the latest snapshots: a day's, by default.
const (
	coreSnapshots       = 24
	fewestCoreSnapshots = 3
)

// unknownAge is that of a link which may have been there before we could see it.
const unknownAge = -1

// Memory is what one snapshot hands on to the next. The zero value is that before the first.
type Memory struct {
	At        time.Time
	Snapshots int // in a row, up to coreSnapshots
	Nodes     []known
}

// known is a node of the latest snapshot, or an ultrapeer of a recent one.
type known struct {
	Addr       netip.AddrPort
	Presence   uint32 // bit i is set if it was an ultrapeer i snapshots ago
	Standing   standing
	Neighbours []uint32 // those that come later in Nodes
	Ages       []int16  // of the links to them
}

// standing is how much a crawl learnt of a node's links.
type standing uint8

const (
	absent  standing = iota // it was not there, or cannot be reached: only others can list its links
	unheard                 // it was not asked, or would not say
	crawled
)

func standingOf(o node.Outcome) standing {
	switch {
	case o == node.Crawled:
		return crawled
	case o.Answered(), o.Status() == node.StatusUntried:
		return unheard
	}
	return absent
}

// tells reports whether a link that one crawl has, and another lacks, was truly missing from that other:
// an end that gave its links to the one either gave them to the other too, or was not there.
func tells(has, lacks [2]standing) bool {
	return has[0] == crawled && lacks[0] != unheard || has[1] == crawled && lacks[1] != unheard
}

// Encode returns the memory as it is stored.
func (m *Memory) Encode() []byte {
	var encoded bytes.Buffer
	_ = gob.NewEncoder(&encoded).Encode(m) // it holds nothing that can fail
	return encoded.Bytes()
}

// Decode undoes [Memory.Encode]. What is damaged is forgotten, as after a long stop.
func Decode(encoded []byte) *Memory {
	m := new(Memory)
	err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(m)
	isDamaged := func(n known) bool {
		return len(n.Ages) != len(n.Neighbours) || len(n.Ages) > 0 && int(slices.Max(n.Neighbours)) >= len(m.Nodes)
	}
	if err != nil || slices.ContainsFunc(m.Nodes, isDamaged) {
		return new(Memory)
	}
	return m
}

// Next returns the figures of a crawl that kept its links, and the memory after it. locate may be nil.
func (m *Memory) Next(record *report.Crawl, at time.Time, locate Locator) (*Figures, *Memory) {
	g := graphOf(record)
	next := &Memory{At: at, Snapshots: min(m.Snapshots+1, coreSnapshots), Nodes: nodesOf(record, g)}
	figures := &Figures{Discovered: g.Len(), Links: g.Edges(), Files: filesOf(record)}
	if locate != nil {
		addrs := make([]netip.AddrPort, g.Len())
		for v := range addrs {
			addrs[v] = next.Nodes[v].Addr
		}
		figures.Places = locate.Count(addrs)
	}
	if m.Snapshots > 0 {
		places := m.carry(next, record)
		m.dateNewLinks(next, places)
		figures.Fates, figures.LinksKept = m.followLinks(next, places)
	}
	ultrapeers := g.Induced(func(v uint32) bool { return next.Nodes[v].Presence&1 != 0 })
	figures.Ultrapeers = ultrapeers.Len()
	if next.Snapshots >= fewestCoreSnapshots {
		core := g.Induced(func(v uint32) bool {
			presence := next.Nodes[v].Presence
			return presence&1 != 0 && 2*bits.OnesCount32(presence) > next.Snapshots
		})
		figures.Core = &Core{next.Snapshots, core.Len(), core.Edges(), density(core), density(ultrapeers)}
	}
	return figures, next
}

func density(g *graph.Graph) float64 {
	return text.Ratio(2*g.Edges(), float64(g.Len())*float64(max(g.Len()-1, 0)))
}

// graphOf numbers the nodes as the record does. A dual-stack servent's links are all at its main address.
func graphOf(record *report.Crawl) *graph.Graph {
	nodes, servents := record.Index().Len(), record.Servents()
	return graph.New(nodes, func(yield func(uint32, uint32) bool) {
		for id := range node.ID(nodes) {
			for _, neighbour := range record.Listed(id) {
				if !yield(uint32(servents.Main(id)), uint32(servents.Main(neighbour))) {
					return
				}
			}
		}
	})
}

// nodesOf returns the nodes as if no snapshot came before.
func nodesOf(record *report.Crawl, g *graph.Graph) []known {
	nodes := make([]known, g.Len())
	for id := range node.ID(g.Len()) {
		n, neighbours := &nodes[id], g.Neighbours(uint32(id))
		later, _ := slices.BinarySearch(neighbours, uint32(id))
		n.Addr, n.Neighbours = record.Index().Addr(id), neighbours[later:]
		n.Ages = slices.Repeat([]int16{unknownAge}, len(n.Neighbours))

		servent := &nodes[record.Servents().Main(id)]
		servent.Standing = max(servent.Standing, standingOf(record.Outcome(id)))
		if record.Role(id) == node.Ultrapeer && (record.Outcome(id).Answered() || len(neighbours) > 0) {
			servent.Presence = 1
		}
	}
	return nodes
}

// carry hands each node's presence on, and returns its place among the next nodes, or -1 if it is forgotten.
func (m *Memory) carry(next *Memory, record *report.Crawl) (places []int) {
	for _, n := range m.Nodes {
		presence := n.Presence << 1 & (1<<coreSnapshots - 1)
		place := -1
		if id, found := record.Index().Lookup(n.Addr); found {
			place = int(record.Servents().Main(id))
			next.Nodes[place].Presence |= presence
		} else if presence != 0 {
			place = len(next.Nodes)
			next.Nodes = append(next.Nodes, known{Addr: n.Addr, Presence: presence})
		}
		places = append(places, place)
	}
	return places
}

// dateNewLinks gives age 0 to each link that the last snapshot would have seen. followLinks corrects those that it did see.
func (m *Memory) dateNewLinks(next *Memory, places []int) {
	before := make([]standing, len(next.Nodes))
	for i, place := range places {
		if place >= 0 {
			before[place] = max(before[place], m.Nodes[i].Standing)
		}
	}
	for a, n := range next.Nodes {
		for i, b := range n.Neighbours {
			if tells([2]standing{n.Standing, next.Nodes[b].Standing}, [2]standing{before[a], before[b]}) {
				n.Ages[i] = 0
			}
		}
	}
}

// followLinks finds what became of the last snapshot's links, and ages those that remain.
// A link counts only if its end would have been seen.
func (m *Memory) followLinks(next *Memory, places []int) (fates Fates, keptShare *float64) {
	seconds := next.At.Sub(m.At).Seconds()
	var watched, kept int
	for a, n := range m.Nodes {
		for i, b := range n.Neighbours {
			age, nextAge := n.Ages[i], next.age(places[a], places[b])
			if nextAge != nil {
				*nextAge = older(age)
			}
			if !tells([2]standing{n.Standing, m.Nodes[b].Standing}, [2]standing{next.standing(places[a]), next.standing(places[b])}) {
				continue
			}
			watched++
			if nextAge != nil {
				kept++
			}
			if age >= 0 {
				fates.note(int(age), seconds, nextAge == nil)
			}
		}
	}
	if watched == 0 {
		return nil, nil
	}
	return fates, new(text.Ratio(kept, watched))
}

// older overflows to an age that is negative, and so unknown, after 32,767 snapshots.
func older(age int16) int16 {
	if age < 0 {
		return unknownAge
	}
	return age + 1
}

// age returns where the age of the link between two places is kept, or nil if there is no such link.
func (m *Memory) age(a, b int) *int16 {
	if min(a, b) < 0 {
		return nil
	}
	n := m.Nodes[min(a, b)]
	if i, found := slices.BinarySearch(n.Neighbours, uint32(max(a, b))); found {
		return &n.Ages[i]
	}
	return nil
}

func (m *Memory) standing(place int) standing {
	if place < 0 {
		return absent
	}
	return m.Nodes[place].Standing
}
