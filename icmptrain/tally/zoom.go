package tally

import (
	"fmt"
	"math/bits"
	"net/netip"
	"slices"
)

const (
	// Data is a few specks if it has under one in so many of a picture's cells.
	speckShare = 100
	// It fills a prefix if it has at least one in so many of its /24s.
	fillShare = 4
)

// speckBlocks is the probed /24s, for as long as they are few enough to be specks.
type speckBlocks struct {
	probed  []uint64 // a bit for each /24; nil once there are too many
	numbers []uint32
}

func newSpeckBlocks() speckBlocks { return speckBlocks{probed: make([]uint64, 1<<blockBits/64)} }

func (s *speckBlocks) add(addr uint32) {
	block := addr >> (addressBits - blockBits)
	if s.probed == nil || s.probed[block/64]&(1<<(block%64)) != 0 {
		return
	}
	s.probed[block/64] |= 1 << (block % 64)
	s.numbers = append(s.numbers, block)
	if len(s.numbers) > 1<<blockBits/speckShare {
		*s = speckBlocks{}
	}
}

// Advice names the prefix that would fill a map of the whole space whose data
// is a few specks. For any other map it is empty.
func (m *Map) Advice() string {
	all := m.specks.numbers
	if len(all) == 0 || !m.isSpecks() {
		return ""
	}
	slices.Sort(all)
	blocks := all
	prefix := m.prefixOf(blocks)
	// Keep the fuller half, until the blocks fill the prefix that holds them.
	for len(blocks) > 1 && fillShare*len(blocks) < 1<<(blockBits-prefix.Bits()) {
		upperHalf := number(prefix.Addr())>>(addressBits-blockBits) | 1<<(blockBits-1-prefix.Bits())
		middle, _ := slices.BinarySearch(blocks, upperHalf)
		if 2*middle >= len(blocks) {
			blocks = blocks[:middle]
		} else {
			blocks = blocks[middle:]
		}
		prefix = m.prefixOf(blocks)
	}
	advice := fmt.Sprintf("The data covers under 1%% of the map; --prefix %s would fill it", prefix)
	if len(blocks) < len(all) {
		advice += ", with " + share(uint64(len(blocks)), uint64(len(all))) + " of the probed /24s"
	}
	return advice + "."
}

func (m *Map) isSpecks() bool {
	probed := 0
	for range m.cells.all() {
		probed++
	}
	return probed < 1<<(addressBits-m.hostBits)/speckShare
}

// prefixOf returns the longest prefix that holds what was probed of the /24s, which are in order.
func (m *Map) prefixOf(blocks []uint32) netip.Prefix {
	const hostBits = addressBits - blockBits
	low := max(blocks[0]<<hostBits, m.addresses.low)
	high := min(blocks[len(blocks)-1]<<hostBits|(1<<hostBits-1), m.addresses.high)
	return netip.PrefixFrom(address(low), bits.LeadingZeros32(low^high)).Masked()
}
