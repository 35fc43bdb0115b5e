package main

import (
	"testing"

	"github.com/netcrawl/netcrawl/bench"
)

func TestTheMedianDecidesAndTheRangeQualifies(t *testing.T) {
	figure := bench.Spread{Median: 1, Min: 0.9, Max: 1.1}
	for b, want := range map[bound]string{
		{}: "", atMost(1.1): "met", atMost(1): "met, within the spread", atMost(0.8): "MISSED",
		atLeast(0.9): "met", atLeast(1.05): "MISSED, within the spread",
	} {
		if got := b.verdict(figure); got != want {
			t.Errorf("%s: got %q, want %q", b.words, got, want)
		}
	}
}

func TestFloorMayMissOnePercentOfARealisticNetwork(t *testing.T) {
	for found, want := range map[int]bool{989: false, 990: true, 1000: true, 1001: false} {
		if nearly(bench.Counts{Discovered: found}, bench.Counts{Discovered: 1000}) != want {
			t.Errorf("%d of 1,000: want %v", found, want)
		}
	}
}
