package report_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/report"
)

func TestLongListsOfARunAreCutAndCounted(t *testing.T) {
	origin := report.Origin{Bootstrap: make([]string, 1000)}
	origin.Resumed = []report.Origin{{Bootstrap: make([]string, 1001), Settings: engine.Settings{Deny: make([]frontier.Range, 5000)}}}
	encoded, err := json.Marshal(origin)
	got := string(encoded)
	if err != nil || strings.Count(got, `"special"`) != 1000 || strings.Count(got, "omitted") != 1 ||
		!strings.HasSuffix(got, `"omitted":{"bootstrap":1,"deny":4000}}]}`) {
		t.Errorf("got %v, and JSON that ends in %s", err, got[max(len(got)-100, 0):])
	}
}
