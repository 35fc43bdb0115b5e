package frontier

import (
	"net/netip"
	"slices"

	"go4.org/netipx"
)

// Rules are a policy as a file keeps it, and as a worker is sent it.
type Rules struct {
	Allow    []Range
	Inferred []Range // those of Allow that close once a public address is allowed; see [Policy.Open]
	Deny     []Range
}

// Rules returns what is in force, in order. No list is nil.
func (p *Policy) Rules() Rules {
	rules := Rules{Allow: p.allow.list(), Inferred: []Range{}, Deny: p.deny.list()}
	for _, r := range p.inferred.list() {
		if !p.public && !slices.Contains(rules.Allow, r) {
			rules.Inferred = append(rules.Inferred, r)
		}
	}
	rules.Allow = append(rules.Allow, rules.Inferred...)
	return rules
}

// Inherit adds the rules of an earlier run.
func (p *Policy) Inherit(rules Rules) {
	p.add(rules)
	p.settled = p.settled || len(rules.Allow) > 0
}

func (p *Policy) add(rules Rules) {
	for _, r := range rules.Allow {
		if !slices.Contains(rules.Inferred, r) {
			p.Allow(r)
		} else if !r.Prefix.Addr().IsUnspecified() {
			p.inferred.add(r)
		}
	}
	for _, r := range rules.Deny {
		p.Deny(r)
	}
}

// Denying returns a policy that also denies the ranges, or p itself if it does
// already. It leaves p as it is, for those who are using it.
func (p *Policy) Denying(ranges []Range) *Policy {
	if !slices.ContainsFunc(ranges, func(r Range) bool { return !p.deny.covers(r) }) {
		return p
	}
	narrower := NewPolicy()
	narrower.Inherit(p.Rules())
	narrower.Inherit(Rules{Deny: ranges})
	narrower.Confine(p.outer)
	narrower.hearsay.Store(p.hearsay.Load())
	return narrower
}

// Without returns the addresses of ranges that are not in lifted. A kind that
// loses only some of its addresses becomes the prefixes that are left.
func Without(ranges, lifted []Range) []Range {
	if len(lifted) == 0 {
		return ranges
	}
	var (
		left     []Range
		prefixes netipx.IPSetBuilder
	)
	gone := addressesOf(lifted...)
	for _, r := range ranges {
		if r.Prefix.IsValid() {
			prefixes.AddPrefix(r.Prefix)
		} else if kind := addressesOf(r); kind.Overlaps(gone) {
			prefixes.AddSet(kind)
		} else {
			left = append(left, r)
		}
	}
	prefixes.RemoveSet(gone)
	rest, _ := prefixes.IPSet() // fails only for an invalid prefix
	for _, prefix := range rest.Prefixes() {
		left = append(left, Range{Prefix: prefix})
	}
	return left
}

func addressesOf(list ...Range) *netipx.IPSet {
	var all netipx.IPSetBuilder
	for _, r := range list {
		if r.Prefix.IsValid() {
			all.AddPrefix(r.Prefix)
		} else {
			all.AddSet(r.Kind.addresses())
		}
	}
	set, _ := all.IPSet() // fails only for an invalid prefix
	return set
}

func (k Kind) addresses() *netipx.IPSet {
	var own netipx.IPSetBuilder
	for _, prefix := range ranges()[k] {
		own.AddPrefix(netip.MustParsePrefix(prefix))
	}
	if k == Public { // the other kinds lie within its two blocks
		own.RemoveSet(addressesOf(Range{Kind: Special}, Range{Kind: Loopback}, Range{Kind: Private}))
	}
	set, _ := own.IPSet() // fails only for an invalid prefix
	return set
}
