package report

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/stats"
)

func sharing(shares ...node.Share) *Crawl {
	results := make([]node.Result, len(shares))
	for i := range shares {
		results[i] = node.Result{Addr: netip.AddrPortFrom(netip.IPv6Loopback(), uint16(i+1)), Outcome: node.Crawled, Share: &shares[i]}
	}
	return record(Options{Full: true, Summary: true}, results)
}

func plainStatistics(values []float64) (mean, median float64) {
	slices.Sort(values)
	var sum float64
	for _, v := range values {
		sum += v
	}
	n := len(values)
	return sum / float64(n), (values[(n-1)/2] + values[n/2]) / 2
}

func commonest(counts map[string]int) []string {
	names := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	return names[:min(len(names), stats.TopLength)]
}

func TestFileStatisticsEqualAPlainComputation(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 1))
		var counts, sizes []float64
		extensions, holders, empty := map[string]int{}, map[string]int{}, 0
		shares := make([]node.Share, 30)
		for i := range shares {
			share := &shares[i]
			share.Outcome = []node.ShareOutcome{node.ListWhole, node.ListWhole, node.ListCut}[r.IntN(3)]
			held := map[string]bool{}
			for range r.IntN(12) {
				letter := byte('a' + r.IntN(15))
				file := node.File{Name: string(letter) + "." + string(letter), Size: r.Uint64N(1 << r.IntN(36)), SHA1: [20]byte{letter}}
				share.Files = append(share.Files, file)
				if share.Outcome == node.ListWhole {
					sizes = append(sizes, float64(file.Size))
					extensions[string(letter)]++
					held[file.Name] = true
				}
			}
			for name := range held {
				holders[name]++
			}
			if share.Outcome == node.ListWhole {
				if counts = append(counts, float64(len(share.Files))); len(share.Files) == 0 {
					empty++
				}
			}
		}
		s := sharing(shares...).Summary().Files
		countMean, countMedian := plainStatistics(counts)
		sizeMean, sizeMedian := plainStatistics(sizes)
		got := []float64{float64(s.Nodes), float64(s.EmptyNodes), s.PerNodeMean, s.PerNodeMedian, float64(s.PerNodeMax), s.SizeMean, float64(s.SizeMin), float64(s.SizeMax)}
		want := []float64{float64(len(counts)), float64(empty), countMean, countMedian, slices.Max(counts), sizeMean, slices.Min(sizes), slices.Max(sizes)}
		if !slices.Equal(got, want) || math.Abs(float64(s.SizeMedian)-sizeMedian) > 1+sizeMedian/500 {
			t.Errorf("seed %d: got %v and median %d, want %v and %v", seed, got, s.SizeMedian, want, sizeMedian)
		}
		if !slices.EqualFunc(s.TopExtensions, commonest(extensions), func(e stats.ExtensionCount, name string) bool {
			return e.Extension == name && int(e.Count) == extensions[name]
		}) {
			t.Errorf("seed %d: got %v from %v", seed, s.TopExtensions, extensions)
		}
		maps.DeleteFunc(holders, func(_ string, n int) bool { return n < 2 })
		if !slices.EqualFunc(s.MostReplicated, commonest(holders), func(c stats.ReplicaCount, name string) bool {
			return c.Name == name && int(c.Nodes) == holders[name]
		}) {
			t.Errorf("seed %d: got %v from %v", seed, s.MostReplicated, holders)
		}
		if !slices.Equal(s.Approximate, []string{stats.KeySizeMedian}) {
			t.Errorf("seed %d: %v are marked approximate", seed, s.Approximate)
		}
	}
}

func TestAFullTallyKeepsWhatIsCommonAndSaysThatItIsApproximate(t *testing.T) {
	hit := node.Share{Files: []node.File{{Name: "hit.mp3", SHA1: [20]byte{19: 1}}}}
	flood := node.Share{Files: make([]node.File, 400_001)} // more than a tally holds
	for i := range flood.Files {
		flood.Files[i].Name = "a." + strconv.Itoa(i)
		binary.BigEndian.PutUint32(flood.Files[i].SHA1[:], uint32(i+1))
	}
	c := sharing(hit, hit, flood, hit)
	checkJSON(t, c, `{"summary": {"files": {"approximate": ["size_median", "top_extensions", "most_replicated"],
		"top_extensions": [{"extension": "mp3", "count": 3}], "most_replicated": [{"name": "hit.mp3", "nodes": 3}]}}}`)
	for format, mark := range map[Format]string{Text: "each count is a lower bound", CSV: "approximate,most_replicated"} {
		if got := written(t, c, format); !strings.Contains(got, mark) {
			t.Errorf("no %q in\n%s", mark, got)
		}
	}
}

func TestImpossibleSizesDoNotWrapTheTotal(t *testing.T) {
	huge := node.File{Size: math.MaxUint64}
	if got := written(t, sharing(node.Share{Files: []node.File{huge, huge}}), Text); !strings.Contains(got, "2 files, over 18 EB") {
		t.Errorf("got\n%s", got)
	}
}
