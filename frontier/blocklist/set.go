// Package blocklist reads ranges of addresses as people type them, and as block
// lists are published. A line is understood whole or refused, because a range
// that was passed over would be dialled. It does not know what the ranges are for
// beyond their [Purpose].
package blocklist

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"go4.org/netipx"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/listfile"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// Purpose says what a list is for. Where a line has two readings, it picks
// the one under which fewer addresses are dialled.
type Purpose uint8

// The purposes.
const (
	Deny Purpose = iota
	Allow
)

// Load has policy deny the ranges in the file at path. It returns a warning for
// each kind of line that its author may have meant otherwise.
func Load(policy *frontier.Policy, path string) (warnings []string, err error) {
	var set Set
	if warnings, err = set.ReadFile(path, Deny); err != nil {
		return nil, err
	}
	for _, r := range set.Ranges() {
		policy.Deny(r)
	}
	return warnings, nil
}

// Set gathers ranges. The zero value is empty.
type Set struct {
	kinds     []frontier.Kind
	addresses netipx.IPSetBuilder
}

// Parse adds the ranges in value, which commas separate.
func (s *Set) Parse(value string) error {
	for part := range strings.SplitSeq(value, ",") {
		it, err := parseItem(strings.TrimSpace(part))
		if err != nil {
			return err
		}
		s.add(it)
	}
	return nil
}

// ReadFile is [Set.Read] of the file at path.
func (s *Set) ReadFile(path string, purpose Purpose) (warnings []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if warnings, err = s.Read(file, purpose); err != nil {
		return nil, fmt.Errorf("%s, %w", path, err)
	}
	return warnings, nil
}

// Read adds the ranges in a file, which may be compressed with gzip. It returns
// one warning for each kind of line that its author may have meant otherwise.
func (s *Set) Read(r io.Reader, purpose Purpose) (warnings []string, err error) {
	content, err := listfile.Open(r)
	if err != nil {
		return nil, fmt.Errorf("which cannot be read: %w", err)
	}
	start, _ := content.Peek(1)                            // the next read meets any error again
	mayBeEmpty := purpose == Allow || string(start) == "#" // a failed download leaves no comment
	p := parser{purpose: purpose, doubts: map[string][]int{}}
	entries := 0
	err = blockList().Read(content, func(row listfile.Row) error {
		items, err := p.parseRow(row)
		if err != nil {
			return err
		}
		for _, it := range items {
			s.add(it)
		}
		entries += len(items)
		return listfile.CheckCount(entries)
	})
	if err != nil {
		return nil, err
	}
	for _, doubt := range slices.Sorted(maps.Keys(p.doubts)) {
		lines := slices.Compact(p.doubts[doubt])
		warnings = append(warnings, fmt.Sprintf("on %s, from line %d, %s", text.Plural(len(lines), "line"), lines[0], doubt))
	}
	if entries == 0 && !mayBeEmpty {
		return nil, errors.New("which lists no range; fetch it again, or begin it with a # comment if it is meant to be empty")
	} else if entries == 0 {
		warnings = append(warnings, "the file lists no range, so it changes nothing")
	}
	return warnings, nil
}

func (s *Set) add(it item) {
	switch {
	case !it.isKind():
		s.addresses.AddRange(it.addresses)
	case !slices.Contains(s.kinds, it.kind):
		s.kinds = append(s.kinds, it.kind)
	}
}

// Ranges returns the kinds, and then the fewest prefixes that cover the rest.
func (s *Set) Ranges() []frontier.Range {
	var ranges []frontier.Range
	for _, kind := range s.kinds {
		ranges = append(ranges, frontier.Range{Kind: kind})
	}
	merged, _ := s.addresses.IPSet() // fails only for an invalid range, which no item has
	for _, prefix := range merged.Prefixes() {
		ranges = append(ranges, frontier.Range{Prefix: prefix})
	}
	return ranges
}
