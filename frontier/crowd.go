package frontier

import (
	"encoding/binary"
	"net/netip"

	"github.com/netcrawl/netcrawl/node"
)

// The bounds on one voice, wherever [Config.PerIP] applies.
const (
	// The first freeAddrs of a voice are dialled like any node. With more it is a
	// crowd, and the rest share firstDials, and dialsPerAnswer for each that answers.
	freeAddrs      = 16
	firstDials     = 24
	dialsPerAnswer = 5
	// Each voice has its first picks among a crowd dialled regardless. So a stranger
	// who lists dead ports of an IP cannot hide a node there that others list too.
	picks = 2
	// MaxAdded is how many new addresses the replies of one voice may bring. A voice
	// that is no crowd has too few replies to come near it.
	MaxAdded = 200_000

	// tallyBits keeps collisions rare among 20 million nodes.
	tallyBits = 22
)

// standing tells whether a node's dial is charged to its crowd.
type standing uint8

const (
	free standing = iota
	rationed
	picked // charged, but never refused
)

// costsADial is false of a node that was set aside, since its first turn has paid for both.
func (e entry) costsADial() bool { return e.standing != free && !e.patient }

// crowd is the account of a voice with many addresses.
type crowd struct {
	dials   int                  // left to make
	refused queue                // for want of dials
	picks   map[netip.Addr]uint8 // made, by voice
	added   int                  // addresses that its replies brought
}

// crowds finds the voices with many addresses, and keeps no entry for any other.
type crowds struct {
	byVoice map[netip.Addr]*crowd
	// tally counts addresses by a hash of their voice. A collision only opens an account early.
	tally []uint8
}

// of returns nil if ip is in no crowd.
func (cs *crowds) of(ip netip.Addr) *crowd {
	if len(cs.byVoice) == 0 {
		return nil
	}
	return cs.byVoice[Voice(ip)]
}

// count takes the IP of a new node.
func (cs *crowds) count(ip netip.Addr) standing {
	if cs.tally == nil {
		cs.byVoice, cs.tally = map[netip.Addr]*crowd{}, make([]uint8, 1<<tallyBits)
	}
	const goldenRatio = 0x9e3779b97f4a7c15
	voice := Voice(ip)
	bytes := voice.As16()
	hash := (binary.BigEndian.Uint64(bytes[:8]) ^ binary.BigEndian.Uint64(bytes[8:])) * goldenRatio
	if n := &cs.tally[hash>>(64-tallyBits)]; *n < freeAddrs {
		*n++
		return free
	}
	if cs.byVoice[voice] == nil {
		cs.byVoice[voice] = &crowd{dials: firstDials, picks: map[netip.Addr]uint8{}}
	}
	return rationed
}

// mayAdd is true of a nil crowd.
func (c *crowd) mayAdd() bool { return c == nil || c.added < MaxAdded }

// newEntry returns the entry of a new node, which has no stage yet.
func (f *Frontier) newEntry(ip netip.Addr, role node.Role) entry {
	if !f.config.PerIP.Covers(ip) {
		return entry{role: role}
	}
	return entry{role: role, standing: f.crowds.count(ip)}
}

func (f *Frontier) crowdOf(id node.ID) *crowd { return f.crowds.of(f.index.Addr(id).Addr()) }

// pick takes the speaker's mention of a rationed node. The user's picks have no bound,
// but a start that is hearsay is nobody's pick.
func (f *Frontier) pick(speaker netip.Addr, id node.ID) {
	if speaker.IsValid() {
		c, voice := f.crowdOf(id), Voice(speaker)
		if c.picks[voice] == picks {
			return
		}
		c.picks[voice]++
	} else if f.config.Policy.isHearsay(f.index.Addr(id)) {
		return
	}
	f.entries[id].standing = picked
	f.readmit(id)
}

// refuse sets the node aside, and reports true, if its crowd has no dial left for it.
func (f *Frontier) refuse(id node.ID) bool {
	e := &f.entries[id]
	if e.standing != rationed || e.patient || f.crowdOf(id).dials > 0 {
		return false
	}
	if e.stage == parked { // its turn passes to the next
		f.unpark(Voice(f.index.Addr(id).Addr()))
	}
	e.stage = crowded
	f.crowdOf(id).refused.push(id)
	f.waiting--
	f.changed(id)
	return true
}

// readmit queues the node again, and reports true, if it was refused.
func (f *Frontier) readmit(id node.ID) bool {
	if f.entries[id].stage != crowded {
		return false
	}
	f.waiting++
	f.enqueue(id, true)
	f.changed(id)
	return true
}

// take marks the node as dialled.
func (f *Frontier) take(id node.ID) {
	f.entries[id].stage = taken
	if f.entries[id].costsADial() {
		f.crowdOf(id).dials--
	}
}

// Credit takes the outcome of a node's visit. An answer earns its voice further dials.
func (f *Frontier) Credit(id node.ID, outcome node.Outcome) {
	c, earned := f.crowdOf(id), 0
	switch {
	case c == nil:
		return
	case outcome.Answered():
		earned = dialsPerAnswer
	case outcome.Status() == node.StatusUntried && f.entries[id].costsADial():
		earned = 1 // it was not dialled after all
	}
	c.dials += earned
	for earned > 0 {
		next, ok := c.refused.pop()
		if !ok {
			return
		}
		if f.readmit(next) {
			earned--
		}
	}
}

// Spent reports whether the replies of ip's voice have brought [MaxAdded] addresses.
func (f *Frontier) Spent(ip netip.Addr) bool { return !f.crowds.of(ip).mayAdd() }

// RestoreLinks follows the last [Frontier.Restore], and takes whom each node listed in
// earlier runs. An address counts as brought by the first node that lists it.
func (f *Frontier) RestoreLinks(listedBy func(node.ID) []node.ID) {
	if len(f.crowds.byVoice) == 0 {
		return
	}
	listed := make([]bool, len(f.entries))
	for speaker := range node.ID(len(f.entries)) {
		c := f.crowdOf(speaker)
		for _, id := range listedBy(speaker) {
			if c != nil && !listed[id] {
				c.added++
			}
			listed[id] = true
			if e := f.entries[id]; e.standing == rationed {
				f.pick(f.index.Addr(speaker).Addr(), id)
			}
		}
	}
}
