package scan

import (
	"net/netip"
	"slices"

	"github.com/gaissmai/bart"

	"github.com/netcrawl/netcrawl/icmptrain"
)

// Filter chooses records. The zero value keeps them all.
type Filter struct {
	Since, Until *int64         // Unix seconds, both included
	Prefixes     []netip.Prefix // IPv4 and masked; one must hold the probe address
	Classes      []icmptrain.Class
}

// compile returns a function that moves the chosen records to the front of a
// batch and returns them.
func (f Filter) compile() func([]icmptrain.Record) []icmptrain.Record {
	if f.Since == nil && f.Until == nil && len(f.Prefixes) == 0 && len(f.Classes) == 0 {
		return func(records []icmptrain.Record) []icmptrain.Record { return records }
	}
	var prefixes bart.Lite
	for _, prefix := range f.Prefixes {
		prefixes.Insert(prefix)
	}
	return func(records []icmptrain.Record) []icmptrain.Record {
		kept := records[:0]
		for i := range records {
			switch r := &records[i]; {
			case f.Since != nil && int64(r.Time) < *f.Since:
			case f.Until != nil && int64(r.Time) > *f.Until:
			case len(f.Classes) > 0 && !slices.Contains(f.Classes, r.Class()):
			case len(f.Prefixes) > 0 && !prefixes.Contains(r.ProbeAddr()):
			default:
				kept = append(kept, *r)
			}
		}
		return kept
	}
}

// Frame returns the longest prefix that holds every address the filter keeps.
func (f Filter) Frame() netip.Prefix {
	if len(f.Prefixes) == 0 {
		return netip.PrefixFrom(netip.IPv4Unspecified(), 0)
	}
	frame := f.Prefixes[0]
	for _, prefix := range f.Prefixes {
		for frame.Bits() > prefix.Bits() || !frame.Contains(prefix.Addr()) {
			frame = netip.PrefixFrom(frame.Addr(), frame.Bits()-1).Masked()
		}
	}
	return frame
}
