package advice

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// exclusions names the rules that would include the excluded nodes.
func (f *Facts) exclusions() []string {
	var (
		denied, byWorkers, pseudonyms int
		kinds                         = map[frontier.Kind]int{}
		special                       = cover{}
	)
	for id := range node.ID(f.Record.Index().Len()) {
		if f.Record.Outcome(id) != node.Excluded {
			continue
		}
		ip := f.Record.Index().Addr(id).Addr()
		if node.IsPseudonym(ip) {
			pseudonyms++
			continue
		}
		if f.Policy.Denies(ip) {
			denied++
			continue
		}
		if f.Policy.Allows(ip) {
			byWorkers++
			continue
		}
		kind := f.Policy.Home(ip).Kind
		kinds[kind]++
		if kind == frontier.Special {
			special.add(f.Policy.Block(ip), ip)
		}
	}
	var notes []string
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		rules := "Rules.Allow=" + kind.String()
		if kind == frontier.Special {
			rules = special.rules()
		}
		notes = append(notes, fmt.Sprintf("Excluded %s in %v ranges; %s would include them.", text.Plural(kinds[kind], "node"), kind, rules))
	}
	if pseudonyms > 0 {
		notes = append(notes, fmt.Sprintf("Excluded %s, as an anonymised copy has in place of addresses. None is ever dialled.", text.Plural(pseudonyms, "pseudonym")))
	}
	if byWorkers > 0 {
		notes = append(notes, fmt.Sprintf("Workers excluded %s that the crawl allows; see their own Rules.Allow and Rules.Deny.", text.Plural(byWorkers, "node")))
	}
	if denied > 0 {
		notes = append(notes, fmt.Sprintf("Excluded %s by Rules.Deny, which wins over Rules.Allow.", text.Plural(denied, "node")))
	}
	return notes
}

// cover has, for each reserved block, the narrowest prefix around its excluded nodes.
// One prefix around them all would open the public addresses between two blocks.
type cover map[netip.Prefix]netip.Prefix

func (c cover) add(block netip.Prefix, ip netip.Addr) {
	prefix, known := c[block]
	if !known {
		prefix = netip.PrefixFrom(ip, ip.BitLen())
	}
	for !prefix.Contains(ip) {
		prefix = netip.PrefixFrom(prefix.Addr(), prefix.Bits()-1).Masked()
	}
	c[block] = prefix
}

func (c cover) rules() string {
	var rules []string
	for _, prefix := range slices.SortedFunc(maps.Values(c), netip.Prefix.Compare) {
		rules = append(rules, "Rules.Allow="+prefix.String())
	}
	return strings.Join(rules, " ")
}
