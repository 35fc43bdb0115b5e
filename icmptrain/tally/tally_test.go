package tally

import (
	"bytes"
	"encoding/json"
	"image/png"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/icmptrain/scan"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// manyProbes probes a few blocks so often that their 16-bit counts overflow.
func manyProbes() []icmptrain.Record {
	r := rand.New(rand.NewPCG(1, 1))
	records := make([]icmptrain.Record, 400_000)
	for i := range records {
		block := [...]uint32{0, 0xc6120000, 0xc6120000, 0xc6120000, 0xc6130100, 0xffffff00}[r.IntN(6)]
		records[i] = icmptrain.Record{
			Version: 3, Type: [...]uint8{0, 0, 8, 8, 3, 11}[r.IntN(6)], Probe: block + r.Uint32N(1+block%251),
			Time: uint32(i) * duplicateSeconds, RTT: r.Uint32N(1e6),
		}
	}
	return records
}

func TestTheSummaryEqualsAPlainCount(t *testing.T) {
	type row struct {
		Prefix                                  netip.Prefix
		Probes, Positive, Negative, None, Other int
		Hosts                                   int `json:"responsive_addresses"`
	}
	records := manyProbes()
	blocks, hosts, classes := map[netip.Prefix]row{}, map[uint32]bool{}, map[string]uint64{}
	var (
		rtts      []uint32
		unmatched uint64
	)
	for _, r := range records {
		if classes[r.Class().String()]++; r.Probe == 0 {
			unmatched++
			continue
		}
		prefix := netip.PrefixFrom(r.ProbeAddr(), 24).Masked()
		b := blocks[prefix]
		b.Prefix, b.Probes = prefix, b.Probes+1
		*[...]*int{&b.Positive, &b.Negative, &b.None, &b.Other}[r.Class()]++
		if r.Type == 0 {
			if rtts = append(rtts, r.RTT); !hosts[r.Probe] {
				hosts[r.Probe], b.Hosts = true, b.Hosts+1
			}
		}
		blocks[prefix] = b
	}
	slices.Sort(rtts)

	tally := New(nil)
	check(t, tally.Add(records))
	var out bytes.Buffer
	check(t, tally.WriteJSON(&out, nil, true))
	var got struct {
		Summary summary
		Blocks  []row
	}
	check(t, json.Unmarshal(out.Bytes(), &got))
	for _, b := range got.Blocks {
		if b != blocks[b.Prefix] {
			t.Errorf("got %+v, want %+v", b, blocks[b.Prefix])
		}
	}
	s := got.Summary
	if len(got.Blocks) != len(blocks) || !reflect.DeepEqual(s.Classes, classes) || s.Unmatched != unmatched || int(s.Responders) != len(hosts) {
		t.Errorf("got %+v", s)
	}
	for percent, rtt := range map[int]uint32{0: s.RTT.Min, 25: s.RTT.P25, 50: s.RTT.P50, 99: s.RTT.P99, 100: s.RTT.Max} {
		if want := rtts[(len(rtts)-1)*percent/100]; max(rtt, want)-min(rtt, want) > want/490 {
			t.Errorf("p%d is %d, want %d", percent, rtt, want)
		}
	}
}

func TestTheMapColoursEachQuarterByItsReplies(t *testing.T) {
	filter := scan.Filter{Prefixes: []netip.Prefix{netip.MustParsePrefix("192.0.2.3/32"), netip.MustParsePrefix("192.0.2.0/31")}}
	picture := NewMap(filter.Frame(), 1024)
	check(t, picture.Add([]icmptrain.Record{{Probe: 0xc0000200}, {Probe: 0xc0000201, Type: 8}, {Probe: 0xc0000202, Type: 3}, {Probe: 0xc0000204}}))
	var out bytes.Buffer
	check(t, picture.WritePNG(&out, "", false))
	drawn, err := png.Decode(&out)
	check(t, err)
	keys := legend()
	for at, key := range map[[2]int]int{{300, 300}: len(keys) - 1, {300, 900}: keySilent, {800, 900}: keyErrors, {800, 300}: keyUnprobed} {
		if got := drawn.At(at[0], at[1]); got != keys[key].Colour {
			t.Errorf("%v is %v, want the colour of %q", at, got, keys[key].Label)
		}
	}
}

func TestAMapOfSpecksNamesThePrefixThatWouldFillIt(t *testing.T) {
	for data, want := range map[string]string{
		"":                            "",
		"8.0.0.0/6":                   "",
		"10.0.0.0/8":                  "--prefix 10.0.0.0/8 would fill it.",
		"192.0.2.0/24":                "--prefix 192.0.2.0/24 would fill it.",
		"255.255.255.255/32":          "--prefix 255.255.255.255/32 would fill it.",
		"198.18.0.0/24 198.18.7.0/24": "--prefix 198.18.0.0/21 would fill it.",
		"198.18.0.0/24 198.19.7.0/24": "--prefix 198.18.0.0/24 would fill it, with 50.0% of the probed /24s.",
		"10.0.0.0/24 198.0.0.0/24":    "--prefix 10.0.0.0/24 would fill it, with 50.0% of the probed /24s.",
		"10.0.0.0/24 198.18.0.0/16 203.0.113.0/24": "--prefix 198.18.0.0/16 would fill it, with 99.2% of the probed /24s.",
	} {
		m := NewMap(scan.Filter{}.Frame(), 1024)
		for field := range strings.FieldsSeq(data) {
			prefix := netip.MustParsePrefix(field)
			size := uint32(1) << (addressBits - prefix.Bits())
			for offset := uint32(0); offset < size; offset += 64 {
				check(t, m.Add([]icmptrain.Record{{Type: 8, Probe: number(prefix.Addr()) + offset}}))
			}
		}
		if _, got, _ := strings.Cut(m.Advice(), "; "); got != want {
			t.Errorf("%q: got %q, want %q", data, got, want)
		}
	}
}

func TestALongTitleStaysOutOfTheMargin(t *testing.T) {
	var out bytes.Buffer
	check(t, NewMap(netip.MustParsePrefix("192.0.2.0/31"), 1024).WritePNG(&out, strings.Repeat("a long title ", 12), false))
	drawn, err := png.Decode(&out)
	check(t, err)
	for x := drawn.Bounds().Dx() - 24; x < drawn.Bounds().Dx(); x++ {
		if drawn.At(x, 40) != drawn.At(0, 0) {
			t.Fatalf("the title reaches column %d", x)
		}
	}
}

func TestEveryPrefixLengthCanBeLabelled(t *testing.T) {
	for length := range addressBits + 1 {
		m := NewMap(netip.PrefixFrom(netip.MustParseAddr("255.255.255.255"), length).Masked(), 1024)
		labels := m.labels()
		if cells := 1 << (addressBits - length - m.hostBits); len(labels) > cells || len(slices.Compact(slices.Clone(labels))) != len(labels) {
			t.Errorf("/%d: %d cells have the labels %v", length, cells, labels)
		}
	}
}

// BenchmarkTallyOfEveryBlock is the worst case for memory: an echo reply from every /24.
func BenchmarkTallyOfEveryBlock(b *testing.B) {
	const batchSize = 2048
	batch := make([]icmptrain.Record, batchSize)
	for b.Loop() {
		tally := New(NewMap(scan.Filter{}.Frame(), 1024))
		for block := uint32(0); block < 1<<blockBits; block += batchSize {
			for i := range batch {
				batch[i].Probe = (block+uint32(i))<<8 | 1
			}
			check(b, tally.Add(batch))
		}
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.Sys)/1e6, "MB")
	}
}
