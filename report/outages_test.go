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

func TestTheAuditIsOnePlainSentence(t *testing.T) {
	for want, audit := range map[string]Audit{
		"412 of 13,060 failures were tried again, and none answered: at most 0.7% are wrong.":                                 {13060, 412, 0, 0.007},
		"All 3 failures were tried again, and none answered.":                                                                 {3, 3, 0, 0},
		"The one failure was tried again, and the second try corrected 1.":                                                    {1, 1, 1, 0},
		"600 of 900 failures were tried again, and the second try corrected 500: at most 5.1% of those that stand are wrong.": {900, 600, 500, 0.0501},
		"Of 2 failures, none was tried again, so any may be our own trouble.":                                                 {2, 0, 0, 1},
	} {
		if got := audit.String(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
