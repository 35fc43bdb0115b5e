package scan

import (
	"fmt"
	"maps"

	"github.com/netcrawl/netcrawl/icmptrain"
)

// maxSampled bounds the replies that a sample holds, at about 4 MB.
const maxSampled = 1 << 16

// replySample finds inputs that overlap. No two replies share an address, a second
// and a round trip in microseconds, unless one is a copy. It keeps them all at
// first, and then an ever smaller share, chosen by hash so that a copy is chosen too.
type replySample struct {
	inputs  map[reply]*Input // where each was first seen
	highest uint64           // of the hashes that are kept
}

type reply struct{ probe, time, rtt uint32 }

func (r reply) hash() uint64 {
	const odd = 0x9e3779b97f4a7c15
	h := (uint64(r.probe)<<32 | uint64(r.time)) * odd
	return (h ^ h>>32 ^ uint64(r.rtt)) * odd
}

func newReplySample() *replySample {
	return &replySample{inputs: map[reply]*Input{}, highest: ^uint64(0)}
}

// add fails if another input had one of the records.
func (s *replySample) add(records []icmptrain.Record, in *Input) error {
	for i := range records {
		r := reply{records[i].Probe, records[i].Time, records[i].RTT}
		if r.hash() > s.highest || r.rtt == 0 || r.probe == 0 {
			continue
		}
		if first, seen := s.inputs[r]; seen && first != in {
			return fmt.Errorf("it repeats records of %v, so the rest of it was not read; name each part of the data once", first)
		}
		if s.inputs[r] = in; len(s.inputs) > maxSampled {
			s.highest /= 2
			maps.DeleteFunc(s.inputs, func(r reply, _ *Input) bool { return r.hash() > s.highest })
		}
	}
	return nil
}
