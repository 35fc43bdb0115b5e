package overlay

import (
	"math"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// lists gives each ultrapeer's peers, by port. One whose list is nil is rate limited.
type lists map[uint16][]uint16

// watcher stores its memory between snapshots, which are an hour apart.
type watcher struct{ stored []byte }

func (w *watcher) take(overlay lists) *Figures {
	index := node.NewIndex()
	record := report.New(index, report.Options{})
	idOf := func(port uint16) node.ID {
		addr := netip.AddrPortFrom(netip.IPv6Loopback(), port)
		id, known := index.Lookup(addr)
		if !known {
			id = index.Add(addr)
			record.Heard(report.Hearsay{ID: id, Role: node.Ultrapeer})
		}
		return id
	}
	for port, peers := range overlay {
		v := report.Visit{ID: idOf(port), Result: &node.Result{Outcome: node.Crawled}}
		if peers == nil {
			v.Outcome = node.RateLimited
		}
		for _, peer := range peers {
			v.PeerIDs = append(v.PeerIDs, idOf(peer))
		}
		record.Visited(v)
	}
	memory := Decode(w.stored)
	figures, next := memory.Next(record, memory.At.Add(time.Hour), nil)
	w.stored = next.Encode()
	return figures
}

func TestTheMedianOfLinksThatEndAtAKnownRateIsFound(t *testing.T) {
	const halfLife = 5.0 // hours
	random := rand.New(rand.NewPCG(1, 1))
	overlay := lists{}
	var w watcher
	var fates Fates
	for range 30 {
		for port := range uint16(1000) {
			if overlay[port] == nil || random.Float64() > math.Pow(0.5, 1/halfLife) {
				overlay[port] = []uint16{1000 + uint16(random.IntN(50_000))}
			}
		}
		for i, band := range w.take(overlay).Fates {
			fates.Add(i, band)
		}
	}
	if median := Median(fates.Survival()); median == nil || math.Abs(*median/3600/halfLife-1) > 0.05 {
		t.Errorf("the survival is %v", fates.Survival())
	}
}

func TestALinkThatCouldNotBeSeenNeitherEndsNorBegins(t *testing.T) {
	var w watcher
	w.take(lists{1: {}, 2: {}, 3: {}})
	w.take(lists{1: {11}, 2: {12}, 3: {13}})
	f := w.take(lists{1: {11}, 2: nil}) // 3 has left
	if want := (Band{Watched: 2, Ended: 1, Seconds: 7200}); len(f.Fates) != 1 || f.Fates[0] != want || *f.LinksKept != 0.5 {
		t.Errorf("the fates are %+v", f.Fates)
	}
	w.take(lists{2: {12}})
	if f := w.take(lists{2: {}}); len(f.Fates) != 0 || *f.LinksKept != 0 {
		t.Errorf("a link of unknown age has the fates %+v", f.Fates)
	}
}

func TestTheCoreIsThoseInMostOfTheLatestSnapshots(t *testing.T) {
	var w watcher
	for range coreSnapshots {
		w.take(lists{9: {}})
	}
	for i := range coreSnapshots - 1 {
		overlay := lists{1: {2}}
		if i%3 > 0 {
			overlay[3] = []uint16{}
		} else {
			overlay[4] = []uint16{}
		}
		w.take(overlay)
	}
	f := w.take(lists{1: {2, 3}, 4: {9}})
	if want := (Core{Snapshots: coreSnapshots, Ultrapeers: 3, Links: 2, Density: 2.0 / 3, DensityAll: 0.3}); *f.Core != want {
		t.Errorf("the core is %+v", f.Core)
	}
}

func FuzzAnyStoredMemoryCanBeCarriedOn(f *testing.F) {
	var w watcher
	w.take(lists{1: {2, 3}, 2: {3}})
	f.Add(w.stored)
	f.Fuzz(func(t *testing.T, stored []byte) {
		if w := (watcher{stored}); w.take(lists{1: {2}}).Links != 1 {
			t.Error("the link was lost")
		}
	})
}
