package scan

import (
	"testing"

	"github.com/netcrawl/netcrawl/icmptrain"
)

func TestAnOverlapIsFoundInBoundedMemory(t *testing.T) {
	replies := make([]icmptrain.Record, 8*maxSampled)
	for i := range uint32(len(replies)) {
		replies[i] = icmptrain.Record{Probe: 1 + i%256, Time: i / 256, RTT: 5000}
	}
	half := len(replies) / 2
	s := newReplySample()
	check(t, s.add(replies[:half], &Input{Path: "first"}))
	check(t, s.add(replies[half:], &Input{Path: "second"}))
	if len(s.inputs) > maxSampled {
		t.Errorf("it holds %d replies", len(s.inputs))
	}
	for _, start := range []int{0, half - 100, half + 12345, len(replies) - 200} {
		if s.add(replies[start:start+200], &Input{Path: "copy"}) == nil {
			t.Errorf("a copy from record %d was not found", start)
		}
	}
}
