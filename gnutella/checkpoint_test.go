package gnutella

import (
	"bytes"
	"net/netip"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/netcrawl/netcrawl/node"
)

func takenUp(from node.Checkpoint) *visit {
	return newProtocol(true).Visit(netip.MustParseAddrPort(self), from).(*visit)
}

func TestEveryCheckpointGivesItsVisitBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := takenUp("")
		v.step = rapid.SampledFrom([]step{browse, ping}).Draw(t, "step")
		v.result.Outcome = node.Outcome(rapid.IntRange(int(node.Busy), int(node.Crawled)).Draw(t, "outcome"))
		if v.step == ping {
			outcome := rapid.IntRange(0, int(node.BrowseInterrupted)).Draw(t, "share")
			v.result.Share = &node.Share{Outcome: node.ShareOutcome(outcome), Code: rapid.Uint16().Draw(t, "code")}
		}
		at := v.exchange().Checkpoint
		if again := takenUp(at); again.step != v.step || !reflect.DeepEqual(again.result, v.result) {
			t.Fatalf("%q gave step %d, %+v", at, again.step, again.result)
		}
	})
}

func TestTheCheckpointsThatFilesHoldAreRead(t *testing.T) {
	for from, want := range map[node.Checkpoint]step{
		"greet":                                   greet,
		"browse,crawled,":                         browse,
		"browse,protocol_error,busy":              browse,
		"ping,crawled,,refused,disabled,403":      ping,
		"browse":                                  greet,
		"browse,connect_error,refused":            greet,
		"browse,protocol_error,rude":              greet,
		"ping,crawled,":                           greet,
		"ping,crawled,,refused,disabled,65536":    greet,
		"ping,crawled,,refused,disabled,403,more": greet,
	} {
		if got := takenUp(from).step; got != want {
			t.Errorf("%q gave step %d, want %d", from, got, want)
		}
	}
}

func TestAListOfFilesIsNotGivenUpForItsPong(t *testing.T) {
	v := browsed(bytes.NewReader(capture(t, "lime-browse.bin")))
	if at := v.exchange().Checkpoint; v.step != ping || at != "" {
		t.Errorf("step %d has the checkpoint %q", v.step, at)
	}
}

func FuzzCheckpoint(f *testing.F) {
	f.Add("browse,protocol_error,busy")
	f.Add("ping,crawled,,refused,disabled,403")
	f.Fuzz(func(t *testing.T, from string) {
		v := takenUp(node.Checkpoint(from))
		if v.step == greet && !reflect.DeepEqual(v.result, takenUp("").result) {
			t.Errorf("a visit that begins anew knows %+v", v.result)
		}
		if again := takenUp(v.exchange().Checkpoint); again.step != v.step || !reflect.DeepEqual(again.result, v.result) {
			t.Errorf("step %d, %+v became step %d, %+v", v.step, v.result, again.step, again.result)
		}
	})
}
