package bench

import (
	"bufio"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const truthJSON = `"summary": {"discovered": 1000, "answered": 900,
"classes": {"crawled": {"count": 900}, "connect_error": {"count": 100, "reasons": {"refused": {"count": 100}}}},
"agents": [{"agent": "LimeWire", "count": 900}], "files": {"count": 5000}}}`

func parse(t *testing.T, report string) summary {
	t.Helper()
	s, err := readSummary(bufio.NewReaderSize(strings.NewReader(report), 64))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSummaryIsFoundAfterNodesOfAnyLengthAndContent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var nodes strings.Builder
		for range random.IntN(5) {
			nodes.WriteString(`{"addr":"` + strings.Repeat("x", random.IntN(200)) + `","summary": {"discovered": 1}},` + "\n")
		}
		report := "{\"nodes\": [\n" + nodes.String()
		if s := parse(t, report+"],\n"+truthJSON); s.Discovered != 1000 {
			t.Fatalf("discovered %d in %s", s.Discovered, report)
		}
	}
}

func FuzzReadSummary(f *testing.F) {
	for _, seed := range []string{"", "{" + truthJSON, truthJSON[:40], "{\"nodes\": [\n{}\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, report string) {
		s, err := readSummary(bufio.NewReader(strings.NewReader(report)))
		if err == nil && !strings.Contains(report, `"summary":`) {
			t.Error("found a summary where there is none")
		}
		if wrong := checkCrawl(s, s); wrong != nil {
			t.Errorf("a summary differs from itself: %q", wrong)
		}
	})
}

func TestEveryCountIsCheckedAgainstTheTruth(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     []string
	}{
		{"", "", nil},
		{"1000", "999", []string{"discovered 999, not 1,000"}},
		{`{"count": 900}`, `{"count": 901}`, []string{"crawled 901, not 900"}},
		{"refused", "other", []string{"connect_error (other) 100, not 0", "connect_error (refused) 0, not 100"}},
		{"LimeWire", "Phex", []string{"agent LimeWire 0, not 900", "agent Phex 900, not 0"}},
		{"5000", "4999", []string{"files 4,999, not 5,000"}},
	} {
		found := parse(t, strings.Replace(truthJSON, c.from, c.to, 1))
		if got := checkCrawl(found, parse(t, truthJSON)); !slices.Equal(got, c.want) {
			t.Errorf("%s for %s: got %q, want %q", c.to, c.from, got, c.want)
		}
	}
}
