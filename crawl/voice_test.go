package crawl_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// host moves n servents to the shared host, and draws their fates anew.
func (m *model) host(from, n int, fates ...fate) {
	for i := from; i < from+n; i++ {
		m.servents[i].hosted = true
		if i*fanOut+1 >= len(m.servents) {
			m.servents[i].fate = fates[m.dice.IntN(len(fates))]
		}
	}
}

// crawlSoundly expects no outage, and an end within the time given.
func (m *model) crawlSoundly(t *testing.T, within time.Duration) *report.Crawl {
	t.Helper()
	config := m.config()
	config.Time = 10 * time.Minute
	record, err := crawl.Run(t.Context(), config)
	t.Logf("it took %v, and %d dials", record.Run.Elapsed, m.dials)
	if err != nil || len(record.Run.Outages) > 0 || record.Run.Elapsed > within {
		t.Errorf("got %v, with the outages %+v", err, record.Run.Outages)
	}
	if m.mostAtHost > crawl.DefaultPerIP {
		t.Errorf("one IP had %d visits at once", m.mostAtHost)
	}
	return record
}

func forSeeds(t *testing.T, test func(t *testing.T, seed uint64)) {
	t.Helper()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { inVirtualTime(t, func(t *testing.T) { test(t, seed) }) })
	}
}

func hasNote(notes []string, words string) bool {
	return slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, words) })
}

func TestAnIPThatIgnoresEachFirstSYNIsNoOutage(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		m := newModel(seed, 600, 200*time.Millisecond, everyFate()...)
		m.host([]int{1, 500}[seed%2], 100, lists)
		m.hostIsShy = true
		m.expectTruth(t, m.crawlSoundly(t, 30*time.Second), false)
	})
}

func TestAnIPThatAnswersOnlySecondTriesIsNoOutage(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		m := newModel(seed, 600, 200*time.Millisecond, everyFate()...)
		m.host(30, 100, dead)
		for i := 30; i < 130; i++ {
			m.servents[i].comes = 5 * time.Second
		}
		if wrong, untried := m.wrong(t, m.crawlSoundly(t, 40*time.Second)); wrong+untried > 0 {
			t.Errorf("%d are wrong, and %d untried", wrong, untried)
		}
	})
}

func TestAnIPThatAnswersOnManyPortsAndGoesDarkIsNoOutage(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		m := newModel(seed, 2100, 50*time.Millisecond, dead)
		m.host(1+int(seed), 71, lists) // the few others answered long before
		m.hostLasts = 4 * time.Second
		if counts := m.crawlSoundly(t, time.Minute).Counts(); counts[node.ConnectTimeout] < 2000 {
			t.Errorf("got %v", counts)
		}
	})
}

func TestSilentPortsOfOneIPAddLittleToACrawl(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		m := newModel(seed, 3000, 200*time.Millisecond, everyFate()...)
		m.host(2100, 900, []fate{dead, silent}[seed%2])
		for i := 69; i < 100; i++ { // those who list them
			m.servents[i].hosted = true
		}
		record := m.crawlSoundly(t, 90*time.Second)
		m.expectTruth(t, record, true)
		if n := record.Counts()[node.CrowdedIP]; n < 700 || !hasNote(record.Run.Notes, "too many ports did not answer") {
			t.Errorf("%d are left out, with the notes %q", n, record.Run.Notes)
		}
	})
}

func TestALabOnOneHostIsCrawledWhole(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		m := newModel(seed, 500, 200*time.Millisecond, lists)
		m.host(0, 500, lists, lists, lists, refuses, refuses, dead)
		m.expectTruth(t, m.crawlSoundly(t, time.Minute), false)
	})
}

func TestAddressesThatOneIPInventsAreBoundedAndCounted(t *testing.T) {
	inVirtualTime(t, func(t *testing.T) {
		const ports = 300
		config := crawl.Config{NoRest: true, Report: report.Options{Summary: true}}
		for port := range uint16(ports) {
			config.Seeds = append(config.Seeds, crawl.Seed{netip.AddrPortFrom(netip.MustParseAddr("10.0.0.1"), 1+port)})
		}
		config.Engine = pretence(func(addr netip.AddrPort) node.Result {
			r := node.Result{Outcome: node.Crawled}
			for i := range 1000 { // reserved, and so never dialled
				r.Peers = append(r.Peers, netip.AddrPortFrom(netip.AddrFrom4([4]byte{240, 0, byte(i >> 8), byte(i)}), addr.Port()))
			}
			return r
		})
		record, err := crawl.Run(t.Context(), config)
		if err != nil || record.Index().Len() != ports+200_000 || !hasNote(record.Run.Notes, "Ignored 100,000 mentions") {
			t.Errorf("got %v and %d nodes, with the notes %q", err, record.Index().Len(), record.Run.Notes)
		}
	})
}
