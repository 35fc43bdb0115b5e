package frontier

import (
	"net/netip"

	"github.com/netcrawl/netcrawl/node"
)

// Word tells on whose word a run starts from an address.
type Word uint8

// Whose word it is.
const (
	Typed    Word = iota // the user gave the address itself, or "localhost"
	Listed               // it was in a list, which may be a stranger's
	Resolved             // a name led to it, and a stranger decides where a name leads
)

// Open allows the [Policy.Home] of an address that a run starts from, and returns
// it with the strength that it has. Strangers say whom to dial next, so only
// the user can let them into a local network:
//
//   - A public start, and a typed one, opens its home for good.
//   - Any other home is inferred: it is open only while no public address is allowed.
//   - A name opens no local home once an earlier run has allowed anything.
//   - 0.0.0.0 and :: open nothing. Resolvers block names with them, and they reach this host. Nor does a pseudonym.
//
// Call it only before a run. What a name resolves to later opens nothing.
func (p *Policy) Open(ip netip.Addr, word Word) (opened Rules) {
	home := []Range{p.Home(ip)}
	switch {
	case !ip.IsValid(), plain(ip).IsUnspecified(), node.IsPseudonym(ip):
	case word == Typed, home[0].Kind == Public:
		opened = Rules{Allow: home}
	case word == Listed, !p.settled:
		opened = Rules{Allow: home, Inferred: home}
	}
	p.add(opened)
	return opened
}

// SetHearsay names the starts that only a stranger vouches for, in place of those named before.
// The bounds on one [Voice] spare every start but these. It may be called while p is in use.
func (p *Policy) SetHearsay(starts map[netip.AddrPort]bool) { p.hearsay.Store(&starts) }

func (p *Policy) isHearsay(start netip.AddrPort) bool {
	starts := p.hearsay.Load()
	return starts != nil && (*starts)[start]
}

// reachesPublic reports whether r holds any public address.
func (p *Policy) reachesPublic(r Range) bool {
	if !r.Prefix.IsValid() {
		return r.Kind == Public
	}
	// Nothing public lies within a range of another kind, so it is enough to look around r, and at IPv6's one block.
	around, _ := p.kinds.LookupPrefix(r.Prefix)
	return around == Public || r.Prefix.Contains(netip.AddrFrom16([16]byte{0x20}))
}
