package tally

import (
	"cmp"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/icmptrain"
)

// summary is a tally's figures, as JSON has them.
type summary struct {
	Records    uint64            `json:"records"`
	Classes    map[string]uint64 `json:"classes"`
	Unmatched  uint64            `json:"unmatched"`
	Duplicates uint64            `json:"duplicates"`
	Versions   map[int]uint64    `json:"versions"`
	First      time.Time         `json:"first,omitzero"`
	Last       time.Time         `json:"last,omitzero"`
	Kinds      []kind            `json:"types"`
	RTT        *roundTrips       `json:"rtt_us,omitempty"`
	Responders uint64            `json:"responsive_addresses"`
	Probed     uint64            `json:"probed_blocks"`
	Responsive uint64            `json:"responsive_blocks"`
	Bands      []bandCount       `json:"availability"`
	Survey     *survey           `json:"survey,omitempty"`

	caveats []string
	counts  counts
	best    []block // by descending availability
}

// kind is one pair of ICMP type and code.
type kind struct {
	Type    uint8  `json:"type"`
	Code    uint8  `json:"code"`
	Class   string `json:"class"`
	Meaning string `json:"meaning,omitempty"`
	Count   uint64 `json:"count"`
}

// roundTrips is in microseconds. The percentiles are within RelativeError of
// the truth; Min and Max are exact.
type roundTrips struct {
	Min           uint32  `json:"min"`
	P25           uint32  `json:"p25"`
	P50           uint32  `json:"p50"`
	P75           uint32  `json:"p75"`
	P90           uint32  `json:"p90"`
	P95           uint32  `json:"p95"`
	P99           uint32  `json:"p99"`
	Max           uint32  `json:"max"`
	RelativeError float64 `json:"relative_error"`
}

type bandCount struct {
	UpTo   float64 `json:"up_to"`
	Blocks uint64  `json:"blocks"`
	label  string
}

// summarize keeps the given number of best blocks.
func (t *Tally) summarize(best int) *summary {
	s := &summary{Classes: map[string]uint64{}, Unmatched: t.unmatched, Duplicates: t.duplicates, Versions: map[int]uint64{}, Kinds: []kind{}}
	for pair, n := range &t.kinds {
		if n > 0 {
			typ, code := uint8(pair>>8), uint8(pair)
			class := icmptrain.Record{Type: typ, Code: code}.Class()
			s.Kinds = append(s.Kinds, kind{typ, code, class.String(), meaning(class, typ, code), n})
			s.counts[class] += n
		}
	}
	for class, n := range s.counts {
		s.Classes[icmptrain.Class(class).String()] = n
	}
	slices.SortStableFunc(s.Kinds, func(a, b kind) int { return cmp.Compare(b.Count, a.Count) })
	s.Records = s.counts.total()
	for version, n := range t.versions {
		if n > 0 {
			s.Versions[version] = n
		}
	}
	if !t.times.empty() {
		s.First, s.Last = utc(t.times.low), utc(t.times.high)
	}
	if !t.rtts.empty() {
		q := t.quantile
		s.RTT = &roundTrips{t.rtts.low, q(0.25), q(0.5), q(0.75), q(0.9), q(0.95), q(0.99), t.rtts.high, 0.002}
	}
	t.summarizeBlocks(s, best)
	s.Survey = t.survey()
	s.caveats = t.caveats(s.Survey)
	return s
}

func utc(seconds uint32) time.Time { return icmptrain.Record{Time: seconds}.Timestamp() }

func (t *Tally) quantile(q float64) uint32 {
	return uint32(min(max(t.rtt.Quantile(q), uint64(t.rtts.low)), uint64(t.rtts.high)))
}

func (t *Tally) summarizeBlocks(s *summary, best int) {
	bands := bands()
	for _, b := range bands {
		s.Bands = append(s.Bands, bandCount{UpTo: float64(b.percent) / 100, label: b.label})
	}
	for b := range t.probed() {
		s.Probed++
		s.Responders += b.responders
		s.Bands[bands.of(b.counts)].Blocks++
		if len(s.best) < best || best > 0 && byAvailability(b, s.best[best-1]) < 0 {
			i, _ := slices.BinarySearchFunc(s.best, b, byAvailability)
			s.best = slices.Insert(s.best[:min(len(s.best), best-1)], i, b)
		}
	}
	s.Responsive = s.Probed - s.Bands[0].Blocks
}

func byAvailability(a, b block) int {
	return cmp.Or(cmp.Compare(b.availability(), a.availability()), cmp.Compare(b.total(), a.total()), cmp.Compare(a.number, b.number))
}

// meaning names the ICMP messages that a ping can draw (RFC 792, 1122 and 1812).
func meaning(class icmptrain.Class, typ, code uint8) string {
	unreachable := [...]string{
		"network unreachable", "host unreachable", "protocol unreachable", "port unreachable",
		"fragmentation needed", "source route failed", "network unknown", "host unknown",
		"source host isolated", "network prohibited", "host prohibited", "network unreachable for this service",
		"host unreachable for this service", "communication prohibited", "precedence violation", "precedence cutoff",
	}
	switch {
	case class == icmptrain.NoReply:
		return "no reply"
	case class == icmptrain.Negative && int(code) < len(unreachable):
		return unreachable[code]
	}
	return map[uint8]string{0: "echo reply", 3: "unreachable", 4: "source quench", 5: "redirect", 11: "time exceeded", 12: "parameter problem"}[typ]
}
