package tally

import (
	"cmp"
	"fmt"
	"image/color"
	"io"
	"math"
	"math/bits"
	"net/netip"
	"strings"

	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/icmptrain/internal/hilbert"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// Map is the scan.Sink behind a picture of a prefix.
type Map struct {
	frame     netip.Prefix
	width     int
	hostBits  int // of a cell
	cells     grid
	times     extent
	addresses extent
	specks    speckBlocks // empty unless the frame is the whole space
	sifter    *sifter
}

// NewMap returns an empty map of frame, which is IPv4 and masked. The width in
// pixels is 1024 times a power of two.
func NewMap(frame netip.Prefix, width int) *Map {
	frameBits := addressBits - frame.Bits()
	// Cells have an even number of host bits, so that they are square.
	hostBits := max(frameBits+frameBits%2-2*bits.TrailingZeros(uint(width)), 0)
	none := extent{low: math.MaxUint32}
	m := &Map{frame: frame, width: width, hostBits: hostBits, cells: newGrid(1 << (frameBits - hostBits)), times: none, addresses: none, sifter: newSifter()}
	if frame.Bits() == 0 {
		m.specks = newSpeckBlocks()
	}
	return m
}

// Add implements scan.Sink.
func (m *Map) Add(records []icmptrain.Record) error {
	verdicts, _ := m.sifter.sift(records)
	m.count(records, verdicts)
	return nil
}

func (m *Map) count(records []icmptrain.Record, verdicts []verdict) {
	base, last := number(m.frame.Addr()), uint32(math.MaxUint32)>>m.frame.Bits()
	for i, v := range verdicts {
		if r := &records[i]; v.counts() && r.Probe-base <= last {
			m.cells.add((r.Probe-base)>>m.hostBits, icmptrain.Class(v))
			m.times.add(r.Time)
			m.addresses.add(r.Probe)
			m.specks.add(r.Probe)
		}
	}
}

// The keys of the legend. Those of the bands above 0% follow.
const (
	keyUnprobed = iota
	keySilent
	keyErrors
)

// legend tells availability by lightness alone, and errors by orange against
// blue, so that it reads with any kind of colour blindness.
func legend() []hilbert.Key {
	rgb := func(v uint32) color.RGBA { return color.RGBA{uint8(v >> 16), uint8(v >> 8), uint8(v), 0xff} }
	keys := []hilbert.Key{
		keyUnprobed: {Label: "not probed", Colour: rgb(0x3c3c3e)},
		keySilent:   {Label: "no reply", Colour: rgb(0x05070c)},
		keyErrors:   {Label: "only errors", Colour: rgb(0xc8700a)},
	}
	ramp := []uint32{0x14275e, 0x1a3f96, 0x1f5fc2, 0x2f88dc, 0x58b4ea, 0x9edcf4, 0xf0fcff}
	for i, b := range bands()[1:] {
		keys = append(keys, hilbert.Key{Label: b.label, Colour: rgb(ramp[i])})
	}
	keys[keyErrors+1].Heading = "Probes that drew an echo reply"
	return keys
}

// WritePNG draws the map. An empty title gives the prefix, and partial says on
// the picture that not all of the input was read.
func (m *Map) WritePNG(w io.Writer, title string, partial bool) error {
	picture := hilbert.Picture{
		Title:  cmp.Or(title, "Ping replies from "+m.name()),
		Width:  m.width,
		Cells:  make([]uint8, 1<<(addressBits-m.frame.Bits()-m.hostBits)),
		Labels: m.labels(),
		Legend: legend(),
	}
	var probes uint64
	bands := bands()
	for cell, c := range m.cells.all() {
		probes += c.total()
		picture.Cells[cell] = uint8(keyErrors + bands.of(c))
		if c[icmptrain.NoReply] == c.total() {
			picture.Cells[cell] = keySilent
		}
	}

	unit := "one address"
	if m.hostBits > 0 {
		unit = fmt.Sprintf("a /%d", addressBits-m.hostBits)
	}
	facts := []string{m.frame.String() + " on a Hilbert curve", "each cell is " + unit, text.Plural(int(probes), "probe")}
	if !m.times.empty() {
		facts = append(facts, period(utc(m.times.low), utc(m.times.high)))
	}
	if partial {
		facts = append(facts, "incomplete")
	}
	picture.Subtitle = strings.Join(facts, "  ·  ")
	return picture.WritePNG(w)
}

func (m *Map) name() string {
	if m.frame.Bits() == 0 {
		return "the IPv4 address space"
	}
	return m.frame.String()
}

// labels names the frame's 256 parts by their leading octets where those are
// whole, and otherwise up to 64 square parts by their prefixes.
func (m *Map) labels() []string {
	length := m.frame.Bits() + 8
	if length%8 != 0 {
		length = (m.frame.Bits() + 6) &^ 1
	}
	length = min(length, addressBits)
	labels := make([]string, 1<<(length-m.frame.Bits()))
	for i := range labels {
		first := address(number(m.frame.Addr()) + uint32(i)<<(addressBits-length))
		octets := strings.Split(first.String(), ".")
		switch {
		case len(labels) < 256:
			labels[i] = netip.PrefixFrom(first, length).String()
		case length == addressBits:
			labels[i] = "." + octets[3]
		default:
			labels[i] = strings.Join(octets[:length/8], ".")
		}
	}
	return labels
}
