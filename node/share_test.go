package node

import "testing"

func TestShareOutcomesHaveTheirDocumentedWords(t *testing.T) {
	want := map[ShareOutcome]string{
		ListWhole:         "listed",
		ListCut:           "partial (cut)",
		ListTimeout:       "partial (timeout)",
		ListCorrupt:       "partial (malformed)",
		ListTooLarge:      "partial (too_large)",
		ListLocalLimit:    "partial (local_limit)",
		ListInterrupted:   "partial (interrupted)",
		BrowseDisabled:    "refused (disabled)",
		BrowseRateLimited: "refused (rate_limited)",
		BrowseRejected:    "refused (rejected)",
		BrowseConnect:     "failed (connect)",
		BrowseTimeout:     "failed (timeout)",
		BrowseClosed:      "failed (closed)",
		BrowseHTML:        "failed (html)",
		BrowseMalformed:   "failed (malformed)",
		BrowseLocalLimit:  "failed (local_limit)",
		BrowseResting:     "failed (resting)",
		BrowseInterrupted: "failed (interrupted)",
	}
	for o := range BrowseInterrupted + 1 {
		if o.String() != want[o] {
			t.Errorf("outcome %d is %q, want %q", o, o, want[o])
		}
	}
}

func TestExtensionIsTheLowerCasedLastSuffix(t *testing.T) {
	for name, want := range map[string]string{
		"a.mp3": "mp3", "LOUD.PNG": "png", "a.tar.gz": "gz", "a.ÉXT": "éxt", "a..b": "b",
		"": "", "README": "", "dot.": "", ".": "", ".profile": "", "Mr. Blue Sky": "",
		"a.0123456789abcdef": "0123456789abcdef", "a.0123456789abcdefg": "",
	} {
		if got := (File{Name: name}).Extension(); got != want {
			t.Errorf("%q has extension %q, want %q", name, got, want)
		}
	}
}
