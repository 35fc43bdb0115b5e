package tally

import (
	"encoding/binary"
	"iter"
	"net/netip"

	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

const (
	addressBits = 32
	classes     = int(icmptrain.Other) + 1
	pageCells   = 256
)

func number(ip netip.Addr) uint32 { return binary.BigEndian.Uint32(ip.AsSlice()) }

func address(n uint32) netip.Addr { return icmptrain.Record{Probe: n}.ProbeAddr() }

// counts is a number of records for each class.
type counts [classes]uint64

func (c counts) total() uint64 {
	return c[icmptrain.Positive] + c[icmptrain.Negative] + c[icmptrain.NoReply] + c[icmptrain.Other]
}

func (c counts) availability() float64 { return text.Ratio(c[icmptrain.Positive], c.total()) }

// grid counts records by class in numbered cells. A cell costs 8 bytes, which
// is enough for a census; what a long survey carries out of them goes to a map.
type grid struct {
	pages   []*[pageCells][classes]uint16
	carries map[uint32]counts
}

func newGrid(cells int) grid {
	return grid{make([]*[pageCells][classes]uint16, (cells+pageCells-1)/pageCells), map[uint32]counts{}}
}

func (g *grid) add(cell uint32, class icmptrain.Class) {
	page := g.pages[cell/pageCells]
	if page == nil {
		page = new([pageCells][classes]uint16)
		g.pages[cell/pageCells] = page
	}
	n := &page[cell%pageCells][class]
	*n++
	if *n == 0 {
		carry := g.carries[cell]
		carry[class] += 1 << 16
		g.carries[cell] = carry
	}
}

// all yields the cells that have a record, in order.
func (g *grid) all() iter.Seq2[uint32, counts] {
	return func(yield func(uint32, counts) bool) {
		for p, page := range g.pages {
			if page == nil {
				continue
			}
			for i := range page {
				cell := uint32(p*pageCells + i)
				c := g.carries[cell]
				for class, n := range page[i] {
					c[class] += uint64(n)
				}
				if c.total() > 0 && !yield(cell, c) {
					return
				}
			}
		}
	}
}

// band is a range of availability, from above the band before it up to percent.
type band struct {
	percent uint64
	label   string
}

type bandList []band

func bands() bandList {
	return bandList{
		{0, "0%"}, {1, "up to 1%"}, {5, "1 to 5%"}, {10, "5 to 10%"},
		{25, "10 to 25%"}, {50, "25 to 50%"}, {75, "50 to 75%"}, {100, "75 to 100%"},
	}
}

func (l bandList) of(c counts) int {
	i := 0
	for 100*c[icmptrain.Positive] > l[i].percent*c.total() {
		i++
	}
	return i
}
