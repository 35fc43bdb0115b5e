package document

import (
	"fmt"
	"testing"

	"github.com/netcrawl/netcrawl/report/stats"
)

func TestVendorLinesLoseNoServent(t *testing.T) {
	agents, counts := []string{""}, []int{0}
	for i := range 12 * 5 {
		agents, counts = append(agents, fmt.Sprintf("v%d/%d", i/5, i%5)), append(counts, 1)
	}
	f := stats.Findings{Servents: 60}
	f.CountAgents(agents, counts)
	lines := vendorLines(f.Vendors)
	sums := map[bool]int{}
	for _, line := range lines {
		sums[line.isVersion] += line.count
	}
	if sums[false] != 60 || sums[true] != 50 || lines[4].name != "(2 others)" || lines[len(lines)-1].count != 10 {
		t.Errorf("got %+v", lines)
	}
}
