package tally

import (
	"io"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/internal/render/page"
)

const surveyStart = 1_500_000_123

func tallyOf(tb testing.TB, records []icmptrain.Record) *Tally {
	tally := New(nil)
	for batch := range slices.Chunk(records, 2048) {
		check(tb, tally.Add(batch))
	}
	return tally
}

// surveyOf probes every address of some /24s in turn, all through each round.
func surveyOf(blocks, rounds int, answers func(block, host, round int) bool) []icmptrain.Record {
	var records []icmptrain.Record
	for i := range rounds * 256 * blocks {
		block, host, round := i%blocks, i/blocks%256, i/blocks/256
		r := icmptrain.Record{Version: 3, Type: 8, Probe: lab + uint32(block<<8|host), Time: surveyStart + uint32(i/blocks*roundSeconds/256)}
		if answers(block, host, round) {
			r.Type = 0
		}
		records = append(records, r)
	}
	return records
}

func planted(block, from, until int, recovered bool) outage {
	at := func(round int) uint32 { return surveyStart + uint32(round)*roundSeconds }
	return outage{netip.PrefixFrom(address(lab+uint32(block)<<8), blockBits), utc(at(from)), utc(at(until)), until - from, 0.25, recovered, from > 0}
}

func TestPlantedOutagesAreFoundToTheRoundInAnyOrderOfRecords(t *testing.T) {
	want := []outage{
		planted(0, 40, 60, true), planted(1, 0, 5, true), planted(1, 50, 51, true), planted(2, 90, 100, false),
	}
	records := surveyOf(5, 100, func(block, host, round int) bool {
		dark := block == 0 && round >= 40 && round < 60 || block == 1 && (round < 5 || round == 50) || block == 2 && round >= 90
		return host%4 == 1 && block != 4 && !dark
	})
	// A prober writes a silence only once it has waited for the reply.
	written := func(r icmptrain.Record) int { return int(r.Time) + int(r.Type) }
	for name, order := range map[string]func(a, b icmptrain.Record) int{
		"by time":    func(a, b icmptrain.Record) int { return int(a.Time) - int(b.Time) },
		"as written": func(a, b icmptrain.Record) int { return written(a) - written(b) },
		"by address": func(a, b icmptrain.Record) int { return int(a.Probe-lab) - int(b.Probe-lab) },
	} {
		slices.SortStableFunc(records, order)
		s := tallyOf(t, records).survey()
		if !slices.Equal(s.Outages, want) || s.DarkBlocks != 3 || len(s.Rounds) != 100 {
			t.Fatalf("%s: %d rounds, outages %+v", name, len(s.Rounds), s.Outages)
		}
		if want := (roundFigures{utc(surveyStart + 50*roundSeconds), 1280, 128, 0.1, 2, 2}); s.Rounds[50] != want {
			t.Errorf("%s: got %+v, want %+v", name, s.Rounds[50], want)
		}
	}
}

func TestSilenceThatProvesNothingIsNoOutage(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	lateHosts := surveyOf(1, 50, func(_, host, _ int) bool { return host >= 200 })
	flood := surveyOf(1, 100, func(_, host, round int) bool { return host == 0 || host < 50 && round < 50 })
	for second := range uint32(100 * roundSeconds / 10) {
		flood = append(flood, icmptrain.Record{Version: 3, Probe: lab, Time: surveyStart + 10*second})
	}
	slices.SortStableFunc(flood, func(a, b icmptrain.Record) int { return int(a.Time) - int(b.Time) })
	for name, records := range map[string][]icmptrain.Record{
		"unsteady hosts":              surveyOf(8, 200, func(block, host, _ int) bool { return host < 2 && rng.IntN(2+4*block) == 0 }),
		"a single reply":              surveyOf(1, 500, func(_, host, round int) bool { return host == 9 && round == 2 }),
		"a last round cut short":      lateHosts[:len(lateHosts)-60],
		"rounds that are missing":     slices.Concat(lateHosts[:10*256+100], lateHosts[30*256:]),
		"a host that never stops":     flood,
		"a block that never answered": surveyOf(1, 50, func(_, _, _ int) bool { return false }),
	} {
		if s := tallyOf(t, records).survey(); s == nil || len(s.Outages) > 0 {
			t.Errorf("%s: %+v", name, s)
		}
	}
}

func TestAnOutageOfMostBlocksMayBeTheProbers(t *testing.T) {
	for dark, want := range map[int]bool{10: false, 20: true} {
		tally := tallyOf(t, surveyOf(24, 10, func(block, _, round int) bool { return block >= dark || round != 4 }))
		if got := strings.Contains(strings.Join(tally.Caveats(), ""), "prober's own link"); got != want {
			t.Errorf("%d dark: caveats %q", dark, tally.Caveats())
		}
	}
}

func firstHosts(_, host, _ int) bool { return host < 64 }

// A round that probes only some of the addresses says more of them than of its time.
func TestSlowerRepeatsAreNoSurveyAndSaySo(t *testing.T) {
	for _, slower := range []uint32{5, 130, 1000} {
		records := surveyOf(2, 2, firstHosts)
		for i := range records {
			records[i].Time = surveyStart + (records[i].Time-surveyStart)*slower
		}
		tally := tallyOf(t, records)
		if notes := tally.Caveats(); tally.IsSurvey() || len(notes) != 1 || !strings.Contains(notes[0], "not every 11 minutes") {
			t.Errorf("%d times slower: survey %t, caveats %q", slower, tally.IsSurvey(), notes)
		}
	}
}

func TestRoundsOfAnotherSizeLeaveTheRangeTrue(t *testing.T) {
	records := surveyOf(1, 10, firstHosts)
	again := slices.Clone(records[:256])
	for i := range again {
		again[i].Time += 2 * duplicateSeconds
	}
	again = slices.DeleteFunc(again, func(r icmptrain.Record) bool { return r.Time >= surveyStart+roundSeconds })
	for name, c := range map[string]struct {
		records []icmptrain.Record
		want    string
	}{
		"a last round cut short": {records[:len(records)-60], "In 9 rounds of 11 minutes, availability was between 25.0% (at 2017-07-14 02:42:03 UTC) and 25.0%. That leaves out 1 round"},
		"a crowded round":        {slices.Concat(records, again, again), "In 10 rounds"},
	} {
		if got := tallyOf(t, c.records).survey().caption(); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestMissingRoundsAreNotedAndNotDrawn(t *testing.T) {
	records := surveyOf(1, 40, firstHosts)
	tally := tallyOf(t, slices.Delete(records, 10*256, 30*256))
	if notes := tally.Caveats(); len(notes) != 1 || !strings.Contains(notes[0], "no probes for 20 rounds") {
		t.Errorf("caveats %q", notes)
	}
	points := tally.survey().sections(pageRows)[0].Content.(page.Lines).Series[0].Points
	if len(points) != 21 || !math.IsNaN(points[10][0]) {
		t.Errorf("drew %v", points)
	}
}

func TestACensusIsNoSurveyAndKeepsNoTimeline(t *testing.T) {
	var records []icmptrain.Record
	for i := range uint32(1 << 18) {
		r := icmptrain.Record{Version: 3, Probe: lab + i*0x9e3779b1%(1<<18), Time: surveyStart + 20*i}
		records = append(records, r)
		if i%33 == 0 { // as in real ones
			r.Time += 3600
			records = append(records, r)
		}
	}
	if tally := tallyOf(t, records[:5000]); tally.IsSurvey() {
		t.Error("its start is a survey")
	}
	if tally := tallyOf(t, records); tally.IsSurvey() || !tally.timeline.abandoned || len(tally.Caveats()) > 0 {
		t.Errorf("abandoned: %t, caveats %q", tally.timeline.abandoned, tally.Caveats())
	}
}

func TestASurveyBeyondALimitSaysSo(t *testing.T) {
	for name, size := range map[string]struct{ blocks, rounds uint32 }{"blocks": {maxSurveyBlocks + 1, 2}, "rounds": {1, maxRounds + 1}} {
		var records []icmptrain.Record
		for i := range size.blocks * size.rounds {
			records = append(records, icmptrain.Record{Version: 3, Probe: lab + i%size.blocks<<8, Time: surveyStart + i/size.blocks*roundSeconds})
		}
		tally := tallyOf(t, records)
		if err := tally.WriteRounds(io.Discard); err == nil || !strings.Contains(err.Error(), "--prefix") || len(tally.Caveats()) != 1 {
			t.Errorf("%s: error %v, caveats %q", name, err, tally.Caveats())
		}
	}
}

func TestSparseBlocksBesideAnOutageArePossibleOnes(t *testing.T) {
	hosts := []int{1, 64, 1, 0, 1, 64, 1, 1, 64, 1} // of each /24; 6 and 8 stay up
	for _, length := range []int{1, 3, 10} {
		tally := tallyOf(t, surveyOf(len(hosts), 100, func(block, host, round int) bool {
			late := oneIf(block == 4 && length > 2) // its host had its turn before the outage began
			return host < hosts[block] && (block == 6 || block == 8 || round < 40+late || round >= 40+length)
		}))
		s := tally.survey()
		var possible []byte
		for _, o := range s.Possible {
			possible = append(possible, o.Prefix.Addr().As4()[2]-address(lab).As4()[2])
			if !o.Until.Equal(s.Outages[0].Until) || o.Otherwise != 1.0/256 {
				t.Errorf("%d rounds: %+v", length, o)
			}
		}
		if s.DarkBlocks != 2 || !slices.Equal(possible, []byte{0, 2, 4}) {
			t.Errorf("%d rounds: %d dark, and possibly %v", length, s.DarkBlocks, possible)
		}
		if last := s.sections(pageRows)[3]; last.Title != "3 possible outages" {
			t.Errorf("%d rounds: the page has %q", length, last.Title)
		}
	}
}
