package tally

import (
	"bytes"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/netcrawl/netcrawl/icmptrain"
)

const lab = 0xc6120000 // 198.18.0.0

func TestAHostThatAnswersAThousandTimesCountsOnce(t *testing.T) {
	for _, typ := range []uint8{0, 3, 11} {
		for _, gap := range []uint32{0, 1, duplicateSeconds - 1} {
			var once, flood []icmptrain.Record
			for host := range uint32(255) {
				once = append(once, icmptrain.Record{Version: 3, Type: 8, Probe: lab + host, Time: 1000})
			}
			once = append(once, icmptrain.Record{Version: 3, Type: typ, Probe: lab + 255, Time: 1000, RTT: 5})
			for i := range uint32(999) {
				flood = append(flood, icmptrain.Record{Version: 3, Type: typ, Probe: lab + 255, Time: 1000 + i*gap, RTT: 9e6})
			}
			want, got := tallyOf(t, once).summarize(1), tallyOf(t, slices.Concat(once, flood)).summarize(1)
			if got.best[0] != want.best[0] || got.Duplicates != 999 || got.Records != 1255 || got.Survey != nil || typ == 0 && *got.RTT != *want.RTT {
				t.Errorf("type %d, %d s apart: got %+v", typ, gap, got)
			}
		}
	}
}

func TestDuplicatesDoNotRaiseThePagesAvailability(t *testing.T) {
	records := slices.Repeat([]icmptrain.Record{{Version: 3, Probe: lab}}, 1000)
	for host := range uint32(3) {
		records = append(records, icmptrain.Record{Version: 3, Type: 8, Probe: lab + 1 + host})
	}
	var page bytes.Buffer
	check(t, tallyOf(t, records).WriteHTML(&page, nil, false))
	if want := `25.0%</dd><dd>1 of 4 probes`; !bytes.Contains(page.Bytes(), []byte(want)) {
		t.Errorf("the page lacks %q", want)
	}
}

func TestDuplicatesDoNotColourTheMap(t *testing.T) {
	draw := func(replies int) []byte {
		m := NewMap(netip.MustParsePrefix("198.18.0.0/30"), 1024)
		check(t, m.Add(slices.Repeat([]icmptrain.Record{{Probe: lab, Type: 8}}, 9)))
		check(t, m.Add(slices.Repeat([]icmptrain.Record{{Probe: lab}}, replies)))
		var png bytes.Buffer
		check(t, m.WritePNG(&png, "", false))
		return png.Bytes()
	}
	if !bytes.Equal(draw(1), draw(1000)) {
		t.Error("the maps differ")
	}
}

func TestTheSifterAgreesWithAMapOfEveryReply(t *testing.T) {
	type key struct {
		addr  uint32
		class icmptrain.Class
	}
	type seen struct {
		time   int64
		serial int
	}
	rng := rand.New(rand.NewPCG(2, 2))
	s := newSifter()
	s.serial = math.MaxUint32 - 50_000 // it wraps on the way
	last, serial := map[key]seen{}, 0
	for range 200 {
		records := make([]icmptrain.Record, rng.IntN(2000))
		for i := range records {
			records[i] = icmptrain.Record{Type: [...]uint8{0, 0, 0, 3, 5, 8}[rng.IntN(6)], Probe: rng.Uint32N(20_000) * 77_777, Time: rng.Uint32N(200)}
		}
		verdicts, _ := s.sift(records)
		for i, r := range records {
			want := verdict(r.Class())
			if r.Probe == 0 {
				want = unmatched
			} else if want != silence {
				serial++
				before, ok := last[key{r.Probe, r.Class()}]
				last[key{r.Probe, r.Class()}] = seen{int64(r.Time), serial}
				if apart := int64(r.Time) - before.time; ok && serial-before.serial <= rememberedReplies && max(apart, -apart) < duplicateSeconds {
					want = duplicate
				}
			}
			if verdicts[i] != want {
				t.Fatalf("reply %d, %+v: verdict %d, want %d", serial, r, verdicts[i], want)
			}
		}
	}
}
