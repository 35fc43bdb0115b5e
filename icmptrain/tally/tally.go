// Package tally counts census records by address, and writes the counts as a
// summary or as a map. It does not know where the records come from.
package tally

import (
	"iter"
	"math"
	"net/netip"

	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/internal/render/histogram"
)

const blockBits = 24

// Tally is the scan.Sink behind a summary. Whatever it is given, it holds at most
// 44 bytes for each /24, or 740 MB. Only a tally of few /24s keeps its timeline.
type Tally struct {
	// PartBlocks says that a filter keeps only some addresses of a /24.
	PartBlocks bool

	kinds      [1 << 16]uint64 // by type and code
	versions   [4]uint64
	unmatched  uint64
	duplicates uint64
	echoes     uint64 // echo replies, but for unmatched ones and duplicates
	times      extent
	rtts       extent
	rtt        histogram.Log
	blocks     grid
	responders addressSet
	sifter     *sifter
	timeline   timeline
	picture    *Map // nil unless it will be shown
}

type extent struct{ low, high uint32 }

func (e *extent) add(v uint32) { e.low, e.high = min(e.low, v), max(e.high, v) }

func (e extent) empty() bool { return e.low > e.high }

// New returns an empty tally that also fills picture, unless that is nil.
func New(picture *Map) *Tally {
	none := extent{low: math.MaxUint32}
	return &Tally{times: none, rtts: none, blocks: newGrid(1 << blockBits), sifter: newSifter(), picture: picture}
}

// Add implements scan.Sink. Its loops are short and their branches predictable,
// so that the processor can wait for several cache misses at once.
func (t *Tally) Add(records []icmptrain.Record) error {
	verdicts, replies := t.sifter.sift(records)
	times := t.times
	for i, v := range verdicts {
		r := &records[i]
		t.kinds[kindOf(r)]++
		t.versions[r.Version]++
		times.add(r.Time)
		if v.counts() {
			t.blocks.add(r.Probe>>(addressBits-blockBits), icmptrain.Class(v))
		}
	}
	t.times = times
	for _, i := range replies {
		switch r := &records[i]; verdicts[i] {
		case echo:
			t.echoes++
			t.responders.add(r.Probe)
			t.rtt.Add(uint64(r.RTT))
			t.rtts.add(r.RTT)
		case duplicate:
			t.duplicates++
		case unmatched:
			t.unmatched++
		}
	}
	t.timeline.add(records, verdicts)
	if t.picture != nil {
		t.picture.count(records, verdicts)
	}
	return nil
}

// block is what one /24 answered.
type block struct {
	counts
	number     uint32
	responders uint64 // addresses that ever sent an echo reply
}

func (b block) prefix() netip.Prefix {
	return netip.PrefixFrom(address(b.number<<(addressBits-blockBits)), blockBits)
}

// probed yields the /24s that have a record, in order.
func (t *Tally) probed() iter.Seq[block] {
	return func(yield func(block) bool) {
		for n, c := range t.blocks.all() {
			if !yield(block{c, n, t.responders.inBlock(n)}) {
				return
			}
		}
	}
}
