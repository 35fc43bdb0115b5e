package tally

import (
	"math/bits"

	"github.com/netcrawl/netcrawl/internal/paged"
)

// addressSet is a set of IPv4 addresses that costs 32 bytes for each /24 with a member.
type addressSet struct {
	slots   [1 << 16]*[256]uint32 // by /16 and /24: one more than the index in bitmaps
	bitmaps paged.Slice[[4]uint64]
	members uint64
}

// add returns the index of addr's /24.
func (s *addressSet) add(addr uint32) int {
	page := s.slots[addr>>16]
	if page == nil {
		page = new([256]uint32)
		s.slots[addr>>16] = page
	}
	slot := &page[uint8(addr>>8)]
	if *slot == 0 {
		s.bitmaps.Append([4]uint64{})
		*slot = uint32(s.bitmaps.Len())
	}
	index := int(*slot - 1)
	word := &s.bitmaps.At(index)[uint8(addr)/64]
	s.members += ^*word >> (addr % 64) & 1
	*word |= 1 << (addr % 64)
	return index
}

// index numbers the /24s from 0, in the order of their first members. It is -1 for one with none.
func (s *addressSet) index(block uint32) int {
	page := s.slots[block>>8]
	if page == nil {
		return -1
	}
	return int(page[uint8(block)]) - 1
}

// inBlock counts the members in the /24 of that number.
func (s *addressSet) inBlock(block uint32) (n uint64) {
	index := s.index(block)
	if index < 0 {
		return 0
	}
	for _, word := range s.bitmaps.At(index) {
		n += uint64(bits.OnesCount64(word))
	}
	return n
}
