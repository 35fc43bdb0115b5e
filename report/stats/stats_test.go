package stats

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/node"
)

func TestEachPointOfADistributionCountsThoseThatReachIt(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		values := make([]uint64, 1+seed)
		for i := range values {
			values[i] = random.Uint64() >> random.IntN(70)
		}
		d := newDistribution(slices.Clone(values), roundSteps())
		previous := uint64(0)
		for _, point := range d.CCDF {
			reach := slices.DeleteFunc(slices.Clone(values), func(v uint64) bool { return v < point.AtLeast })
			if point.Nodes != len(reach) || point.AtLeast <= previous {
				t.Fatalf("seed %d: %+v of %v", seed, point, values)
			}
			previous = point.AtLeast
		}
		if previous != slices.Max(values) {
			t.Fatalf("seed %d: %+v does not end at the largest of %v", seed, d, values)
		}
	}
}

func FuzzAnAgentSplitsIntoVendorAndVersion(f *testing.F) {
	known := map[string][2]string{
		"LimeWire/4.18.8 (Pro)":                                  {"LimeWire", "4.18.8"},
		"gtk-gnutella/1.2.3 (2024-03-03; Topless; Linux x86_64)": {"gtk-gnutella", "1.2.3"},
		"Shareaza 2.7.10.2":                                      {"Shareaza", "2.7.10.2"},
		"BearShare Lite 5.2.5":                                   {"BearShare Lite", "5.2.5"},
		"Gnucleus 2.0.2.0 (GnucDNA/1.1.1.4)":                     {"Gnucleus", "2.0.2.0"},
		"Acme 3.1 Core/9":                                        {"Acme", "3.1"},
		"360Share v4.2":                                          {"360Share", "v4.2"},
		"Mutella":                                                {"Mutella", ""},
		"(none)":                                                 {"(none)", ""},
		"/1":                                                     {"/1", ""},
	}
	for agent := range known {
		f.Add(agent)
	}
	f.Fuzz(func(t *testing.T, agent string) {
		vendor, version := splitAgent(agent)
		want, isKnown := known[agent]
		if isKnown && want != [2]string{vendor, version} || (vendor == "") != (agent == "") || !strings.Contains(agent, version) {
			t.Errorf("%q is %q in the version %q", agent, vendor, version)
		}
	})
}

func TestASnapshotGivesTheSameStatisticsAndCountsOn(t *testing.T) {
	var share node.Share
	for i := range 3 * snapshotLength { // the commonest are the smallest
		file := node.File{Name: fmt.Sprint("a.", i), Size: uint64(i), SHA1: [20]byte{1, byte(i), byte(i >> 8)}}
		share.Files = append(share.Files, slices.Repeat([]node.File{file}, 3-i/snapshotLength)...)
	}
	tally, none := NewFileTally(), slices.Values([]*Share{})
	tally.Add(&share)
	tally.Add(&node.Share{Files: share.Files[:100]})
	want := tally.Summarize(none)
	stored, _ := json.Marshal(tally)
	if err := json.Unmarshal(stored, tally); err != nil || !reflect.DeepEqual(tally.Summarize(none), want) {
		t.Errorf("got %+v, %v, want %+v", tally.Summarize(none), err, want)
	}
	tally.Add(&node.Share{Files: share.Files[:1]})
	if got := tally.Summarize(none); got.Popularity.Ranks[0] != (Rank{1, 1, 3}) || !slices.Contains(got.Approximate, KeyPopularity) {
		t.Errorf("got %+v and %v", got.Popularity, got.Approximate)
	}
}

func TestATallyStaysWithinItsBounds(t *testing.T) {
	flood := node.Share{Files: make([]node.File, maxHashes+1)}
	for i := range flood.Files {
		flood.Files[i].Name = "a." + strconv.Itoa(i)
		binary.BigEndian.PutUint32(flood.Files[i].SHA1[:], uint32(i+1))
	}
	tally := NewFileTally()
	tally.Add(&flood)
	if len(tally.hashes) > maxHashes || len(tally.extensions) > maxExtensions {
		t.Errorf("holds %d hashes and %d extensions", len(tally.hashes), len(tally.extensions))
	}
}
