package node

import "testing"

func TestEveryWordReadsBack(t *testing.T) {
	for want := range Crawled + 1 {
		if got, err := ParseOutcome(want.Status().String(), want.Reason()); got != want || err != nil {
			t.Errorf("%v reads as %v, %v", want, got, err)
		}
	}
	for want := range BrowseInterrupted + 1 {
		if got, err := ParseShareOutcome(want.Status().String(), want.Reason()); got != want || err != nil {
			t.Errorf("%v reads as %v, %v", want, got, err)
		}
	}
}

func FuzzOnlyTheExactWordsAreRead(f *testing.F) {
	f.Add("crawled", "")
	f.Add("failed", "timeout")
	f.Add("leaf", "")
	f.Add("udp", "timeout")
	f.Fuzz(func(t *testing.T, word, reason string) {
		if o, err := ParseOutcome(word, reason); err == nil && (o.Status().String() != word || o.Reason() != reason) {
			t.Errorf("read as %v", o)
		}
		if o, err := ParseShareOutcome(word, reason); err == nil && (o.Status().String() != word || o.Reason() != reason) {
			t.Errorf("read as %v", o)
		}
		if role, err := ParseRole(word); err == nil && role.String() != word {
			t.Errorf("read as %v", role)
		}
		if transport, err := parseTransport(word); err == nil && transport.String() != word {
			t.Errorf("read as %v", transport)
		}
	})
}
