package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

func TestOutageThatAWorkerToldTwoRunsOfCountsOnce(t *testing.T) {
	start := time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)
	whole := node.Outage{Start: start, Seconds: 5, Cause: node.CutOff, Worker: "a"}
	others := []node.Outage{
		{Start: start, Seconds: 1, Cause: node.CutOff, Worker: "b"},
		{Start: start, Seconds: 1, Cause: node.Stalled, Worker: "a"},
		{Start: start.Add(time.Minute), Seconds: 1, Cause: node.CutOff, Worker: "a"},
	}
	part := whole
	part.Seconds = 2
	crawl := record(Options{}, sample())
	crawl.Run.Outages = slices.Concat([]node.Outage{part}, others, []node.Outage{whole, part})

	if got, want := crawl.Summary().Outages, append([]node.Outage{whole}, others...); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, said := range []string{strings.Join(crawl.Notes(), " "), diffOf(t, crawl, crawl, JSON)} {
		if !strings.Contains(said, "for 7.0 s, in 3 outages") {
			t.Errorf("got %s", said)
		}
	}
}
