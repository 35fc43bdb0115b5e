package tally

import (
	"cmp"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/icmptrain"
)

// roundSeconds is how often ISI's surveys probe each address.
const (
	roundSeconds = 11 * 60
	roundLength  = roundSeconds * time.Second
)

// What a timeline can hold. One of ISI's surveys has some 20,000 /24s and 1,800 rounds.
const (
	maxSurveyBlocks = 1 << 17
	maxRounds       = 1 << 16
	maxCells        = 1 << 27 // 256 MB

	// trialCells is how far a timeline grows before it must look like a survey's.
	trialCells = 1 << 17
	// openingProbes are searched for the earliest, since a file is not quite in order of time.
	openingProbes = 1 << 15
)

// timeline counts probes by round and by /24. Only later rounds show whether a
// file is a survey, so it starts on every file, and gives up on a census.
type timeline struct {
	abandoned bool
	opening   []probe // held until phase is known
	phase     int64   // the start of some round before 1970

	rounds  map[int64]*round // by start; nil during the opening
	current *round
	probed  addressSet
	probes  uint64
	fullest uint64 // the most probes in a round
	cells   int
}

type probe struct {
	addr, time          uint32
	answered, duplicate bool // answered by an echo reply
}

type round struct {
	start            int64 // Unix seconds
	probes, positive uint64
	cells            []cell // by the /24's index in timeline.probed
}

// cell is one /24 in one round: its probes, and in the top bit whether any drew an echo reply.
type cell uint16

const cellAnswered cell = 1 << 15

func (c cell) probes() uint64 { return uint64(c &^ cellAnswered) }

func (t *timeline) add(records []icmptrain.Record, verdicts []verdict) {
	for i := 0; i < len(records) && !t.abandoned; i++ {
		r := &records[i]
		switch v := verdicts[i]; {
		case v == unmatched:
		case t.rounds != nil:
			t.count(r.Probe, r.Time, r.Type == 0, v == duplicate)
		default:
			t.hold(probe{r.Probe, r.Time, r.Type == 0, v == duplicate})
		}
	}
}

func (t *timeline) hold(p probe) {
	t.opening = append(slices.Grow(t.opening, openingProbes-len(t.opening)), p)
	if len(t.opening) == openingProbes {
		t.endOpening()
	}
}

// endOpening starts the first round at the earliest probe, if that is still to do.
func (t *timeline) endOpening() {
	if len(t.opening) == 0 {
		return
	}
	first := slices.MinFunc(t.opening, func(a, b probe) int { return cmp.Compare(a.time, b.time) })
	t.phase = int64(first.time%roundSeconds) - roundSeconds
	t.rounds = map[int64]*round{}
	t.enter(int64(first.time))
	for i := 0; i < len(t.opening) && !t.abandoned; i++ {
		p := t.opening[i]
		t.count(p.addr, p.time, p.answered, p.duplicate)
	}
	t.opening = nil
}

// count takes a duplicate only as a sign of life.
func (t *timeline) count(addr, second uint32, answered, duplicate bool) {
	if at := int64(second); at < t.current.start || at >= t.current.start+roundSeconds {
		t.enter(at - (at-t.phase)%roundSeconds)
	}
	r, block := t.current, t.probed.add(addr)
	if block >= len(r.cells) {
		more := t.probed.bitmaps.Len() - len(r.cells)
		r.cells = append(r.cells, make([]cell, more)...)
		t.cells += more
		if !t.worthKeeping() {
			*t = timeline{abandoned: true}
			return
		}
	}
	c := &r.cells[block]
	*c |= cellAnswered * cell(oneIf(answered))
	if duplicate {
		return
	}
	if c.probes() < uint64(cellAnswered-1) {
		*c++
	}
	r.positive += uint64(oneIf(answered))
	r.probes++
	t.probes++
	t.fullest = max(t.fullest, r.probes)
}

func (t *timeline) enter(start int64) {
	if t.rounds[start] == nil {
		t.rounds[start] = &round{start: start}
	}
	t.current = t.rounds[start]
}

func (t *timeline) worthKeeping() bool {
	isCensus := t.cells > trialCells && t.probes >= 2*t.fullest && !repeated(t.probes, t.probed.members)
	return !isCensus && t.probed.bitmaps.Len() <= maxSurveyBlocks && len(t.rounds) <= maxRounds && t.cells <= maxCells
}

// repeats reports whether addresses were probed again and again, in more than one round.
func (t *timeline) repeats() bool { return len(t.rounds) > 1 && repeated(t.probes, t.probed.members) }

// repeated reports whether there are at least 1.5 records to an address. A
// census repeats a few in a hundred.
func repeated(records, addresses uint64) bool { return records > 0 && 2*records >= 3*addresses }
