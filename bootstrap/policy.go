package bootstrap

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/frontier"
)

// word tells who vouches for the source's addresses.
func (s Source) word() frontier.Word {
	switch {
	case s.isName():
		return frontier.Resolved
	case s.typed:
		return frontier.Typed
	}
	return frontier.Listed
}

// isHearsay reports whether a stranger chose the source's nodes.
func (s Source) isHearsay() bool { return s.untrusted || s.kind != plainNode }

// isName reports whether a stranger may decide where the source leads.
func (s Source) isName() bool {
	_, err := netip.ParseAddr(s.host)
	return err != nil && !strings.EqualFold(s.host, "localhost")
}

// Denials returns what the crawls that the sources came from had denied.
//
// Where a file does not say, its excluded nodes do: one that is in the same kind
// of network as a node that was dialled can only have been kept out by itself.
func Denials(sources []Source) (denied []frontier.Range) {
	kinds, dialled := frontier.NewPolicy(), map[frontier.Range]bool{}
	var excluded []netip.Addr
	for _, s := range sources {
		denied = append(denied, s.denied...)
		switch ip, err := netip.ParseAddr(s.host); {
		case err != nil:
		case s.excluded:
			excluded = append(excluded, ip.Unmap())
		case !s.untrusted && !s.typed:
			dialled[kinds.Home(ip)] = true
		}
	}
	for _, ip := range excluded {
		if dialled[kinds.Home(ip)] {
			denied = append(denied, frontier.Range{Prefix: netip.PrefixFrom(ip, ip.BitLen())})
		}
	}
	return denied
}

// DenialsCut reports whether a source's file admits that it holds only some of its crawl's denials.
func DenialsCut(sources []Source) bool {
	return slices.ContainsFunc(sources, func(s Source) bool { return s.deniedCut })
}

// Inferred returns which of a file's allowed ranges a name may have opened, for
// a file that does not say. Starts are the bootstrap arguments of all its runs.
func Inferred(allowed []frontier.Range, starts []string) []frontier.Range {
	kinds, vouched := frontier.NewPolicy(), map[frontier.Range]bool{{Kind: frontier.Public}: true}
	hasName := false
	for _, start := range starts {
		if start == publicWord { // it opens only what is always vouched for
			continue
		}
		source, err := parseSource(start)
		if err != nil || source.isName() {
			hasName = true
		} else if ip, err := netip.ParseAddr(source.host); err == nil {
			vouched[kinds.Home(ip)] = true
		} else {
			vouched[frontier.Range{Kind: frontier.Loopback}] = true // localhost
		}
	}
	return slices.DeleteFunc(slices.Clone(allowed), func(r frontier.Range) bool {
		isHome := !r.Prefix.IsValid() || kinds.Home(r.Prefix.Addr()) == r
		return !hasName || !isHome || vouched[r]
	})
}
