package tally

import (
	"cmp"
	"maps"
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// maxChance is how likely a silence may be by chance, and still be an outage. A
// survey has millions of short lulls, in /24s with a few unsteady hosts.
const maxChance = 1e-7

// survey is a timeline's figures, as JSON has them.
type survey struct {
	RoundSeconds int            `json:"round_seconds"`
	DarkBlocks   int            `json:"dark_blocks"` // that have an outage
	Rounds       []roundFigures `json:"rounds"`
	Outages      []outage       `json:"outages"` // by address, then time
	// Possible are lulls that chance could explain, but for a neighbour's outage at the same time.
	Possible []outage `json:"possible_outages"`
}

type roundFigures struct {
	Start        time.Time `json:"start"`
	Probes       uint64    `json:"probes"`
	Positive     uint64    `json:"positive"`
	Availability float64   `json:"availability"`
	Responsive   int       `json:"responsive_blocks"`
	Dark         int       `json:"dark_blocks"`
}

// outage is a lull that is reported.
type outage struct {
	Prefix    netip.Prefix `json:"prefix"`
	From      time.Time    `json:"from"`
	Until     time.Time    `json:"until"`
	Rounds    int          `json:"rounds"`
	Otherwise float64      `json:"availability_otherwise"` // outside all its outages
	Recovered bool         `json:"recovered"`
	SeenUp    bool         `json:"answered_before"` // or else it was dark from its first probe
}

// IsSurvey reports whether the same addresses were probed round after round.
// It must come after the last Add.
func (t *Tally) IsSurvey() bool {
	t.timeline.endOpening()
	// Two censuses repeat their addresses too, but no two of their rounds probe the same ones.
	// So some round must be large enough to cover a third of the addresses.
	return t.timeline.repeats() && 3*t.timeline.fullest >= t.timeline.probed.members
}

// survey returns nil for any other records.
func (t *Tally) survey() *survey {
	if !t.IsSurvey() {
		return nil
	}
	line := &t.timeline
	rounds := slices.SortedFunc(maps.Values(line.rounds), func(a, b *round) int { return cmp.Compare(a.start, b.start) })
	s := &survey{RoundSeconds: roundSeconds, Outages: []outage{}, Possible: []outage{}}
	for _, r := range rounds {
		s.Rounds = append(s.Rounds, roundFigures{
			Start: time.Unix(r.start, 0).UTC(), Probes: r.probes, Positive: r.positive, Availability: text.Ratio(r.positive, r.probes),
		})
	}
	history := make([]cell, len(rounds))
	var network []blockHistory // the /24s of one /16 that ever answered
	for b := range t.probed() {
		if b.counts[icmptrain.Positive] == 0 {
			continue
		}
		if len(network) > 0 && network[0].number>>8 != b.number>>8 {
			s.addNetwork(network)
			network = nil
		}
		index := line.probed.index(b.number)
		clear(history)
		for i, r := range rounds {
			if index < len(r.cells) {
				history[i] = r.cells[index]
			}
			s.Rounds[i].Responsive += oneIf(history[i]&cellAnswered != 0)
		}
		network = append(network, blockHistory{b, s.lulls(b, line.probed.inBlock(b.number), history)})
	}
	s.addNetwork(network)
	return s
}

// blockHistory is a /24 with its lulls, in order of time.
type blockHistory struct {
	block
	lulls []lull
}

// lull is a run of rounds in which a /24 was probed and sent no echo reply.
type lull struct {
	outage
	probes            uint64
	certain, possible bool // an outage by itself; or beside one
}

// lulls takes a /24, how many of its addresses were probed, and its cell in
// each round. It counts the /24 as dark in the rounds of those that are certain.
func (s *survey) lulls(b block, addresses uint64, history []cell) (found []lull) {
	var (
		silent []int  // the rounds since the last echo reply, but for those with no probe
		probes uint64 // in those rounds
		seenUp bool
	)
	endLull := func(recovered bool) {
		// Part of a round may miss the live hosts, so every address must have had its turn.
		if len(silent) > 0 && probes >= addresses {
			from, last := s.Rounds[silent[0]].Start, s.Rounds[silent[len(silent)-1]].Start
			o := outage{Prefix: b.prefix(), From: from, Until: last.Add(roundLength), Rounds: len(silent), Recovered: recovered, SeenUp: seenUp}
			certain := b.chanceOfSilence(probes) < maxChance
			found = append(found, lull{outage: o, probes: probes, certain: certain})
			for _, i := range silent {
				s.Rounds[i].Dark += oneIf(certain)
			}
		}
		silent, probes = silent[:0], 0
	}
	for i, c := range history {
		switch {
		case c&cellAnswered != 0:
			endLull(true)
			seenUp = true
		case c.probes() > 0:
			silent = append(silent, i)
			probes += c.probes()
		}
	}
	endLull(false)
	return found
}

// chanceOfSilence is how likely the block's echo replies are to miss that many
// of its probes, if they fall at random.
func (b block) chanceOfSilence(probes uint64) float64 {
	return math.Pow(1-text.Ratio(probes, b.total()), float64(b.counts[icmptrain.Positive]))
}

// addNetwork lists the outages of neighbouring /24s.
func (s *survey) addNetwork(network []blockHistory) {
	for i, b := range network {
		for _, quiet := range b.lulls {
			if quiet.certain {
				spread(quiet.outage, network, i, -1)
				spread(quiet.outage, network, i, +1)
			}
		}
	}
	for _, b := range network {
		var dark uint64 // the probes in outages
		for _, quiet := range b.lulls {
			dark += quiet.probes * uint64(oneIf(quiet.certain || quiet.possible))
		}
		before := len(s.Outages)
		for _, quiet := range b.lulls {
			quiet.Otherwise = text.Ratio(b.counts[icmptrain.Positive], b.total()-dark)
			if quiet.certain {
				s.Outages = append(s.Outages, quiet.outage)
			} else if quiet.possible {
				s.Possible = append(s.Possible, quiet.outage)
			}
		}
		s.DarkBlocks += min(1, len(s.Outages)-before)
	}
}

// spread marks the /24s to one side of network[i] that were silent through its
// outage, as far as one that was not. The ends may differ by a round, since each
// host has its own moment in one.
func spread(o outage, network []blockHistory, i, step int) {
	slack := roundLength * time.Duration(min(1, (o.Rounds-1)/2))
	for i += step; i >= 0 && i < len(network); i += step {
		lulls := network[i].lulls
		at, _ := slices.BinarySearchFunc(lulls, o.Until.Add(-slack), func(s lull, t time.Time) int { return s.Until.Compare(t) })
		if at == len(lulls) || lulls[at].From.After(o.From.Add(slack)) || lulls[at].certain {
			return
		}
		lulls[at].possible = true
	}
}
