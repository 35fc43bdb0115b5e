package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"
)

const (
	// Some sockets are always between two nodes when they are counted.
	reachedShare = 0.95

	// The kernel's own threads and the sampler take less of the processor than this.
	notableForeignShare = 0.2
)

// Results is what a [Plan] measured.
type Results struct{ record *record }

// record has the shape of the JSON.
type record struct {
	Network  string    `json:"network"`
	Preset   string    `json:"preset"`
	Repeats  int       `json:"repeats"`
	Started  time.Time `json:"started"`
	Seconds  float64   `json:"seconds"`
	Hardware hardware  `json:"hardware"`
	Notes    []string  `json:"notes"`
	Findings []string  `json:"findings"` // the answer of the sweep or the snapshot, in sentences
	Groups   []*group  `json:"scenarios"`
}

// A group is the results of a scenario.
type group struct {
	Scenario
	Rows []*row `json:"contenders"`
}

// A row is the results of a contender in a scenario.
type row struct {
	Contender
	Figures map[Metric]Spread `json:"figures"`
	Runs    []run             `json:"runs"`            // in the order of the repeats
	Reached bool              `json:"reached_sockets"` // it held about as many sockets as it was given
	Limit   limit             `json:"limit,omitempty"` // in the sweep, what kept it from going faster

	evidence string // for Limit, in a sentence
}

func newRecord(p *Plan, h hardware, now time.Time) *record {
	r := &record{
		Network: "loopback", Preset: p.Name, Repeats: p.Repeats, Started: now, Hardware: h,
		Notes: append([]string{}, p.notes...),
	}
	for _, s := range p.Scenarios {
		g := &group{Scenario: s}
		for _, c := range s.Contenders {
			g.Rows = append(g.Rows, &row{Contender: c})
		}
		r.Groups = append(r.Groups, g)
	}
	return r
}

// conclude drops what never ran, and sums up the rest.
func (r *record) conclude() *Results {
	for _, g := range r.Groups {
		g.Rows = slices.DeleteFunc(g.Rows, func(row *row) bool { return len(row.Runs) == 0 })
		for _, row := range g.Rows {
			row.Figures = row.spreads()
			row.Reached = row.median(peakSockets) >= reachedShare*float64(g.Sockets)
			if g.Name == sweep {
				row.Limit, row.evidence = g.diagnose(row)
			}
		}
	}
	r.Groups = slices.DeleteFunc(r.Groups, func(g *group) bool { return len(g.Rows) == 0 })
	r.Findings = append(r.sweepFindings(), r.snapshotFindings()...)
	r.noteForeignLoad()
	return &Results{r}
}

// noteForeignLoad warns of a machine that was busy with other work.
func (r *record) noteForeignLoad() {
	var shares Series
	for _, g := range r.Groups {
		for _, row := range g.Rows {
			if len(row.Workers) == 0 { // or else they and their server are the other work
				shares = append(shares, row.series(foreignCPU)...)
			}
		}
	}
	if share, ok := shares.Spread(); ok && share.Median >= notableForeignShare {
		r.Notes = append(r.Notes, fmt.Sprintf("other programs took %s of the processor, so these figures understate this machine", percentage(share.Median)))
	}
}

// contenders returns the name of each contender in the groups, once.
func contenders(groups []*group) []string {
	var names []string
	for _, g := range groups {
		for _, row := range g.Rows {
			if !slices.Contains(names, row.Name) {
				names = append(names, row.Name)
			}
		}
	}
	return names
}

// named returns the groups of a scenario, in order of sockets.
func (r *record) named(name string) []*group {
	return slices.DeleteFunc(slices.Clone(r.Groups), func(g *group) bool { return g.Name != name })
}

// row returns a contender's results, which are empty if it has none.
func (g *group) row(name string) *row {
	for _, row := range g.Rows {
		if row.Name == name {
			return row
		}
	}
	return &row{}
}

// median is 0 for what was not measured.
func (r *row) median(m Metric) float64 { return r.Figures[m].Median }

func (r *row) count(is func(run) bool) (n int) {
	for _, run := range r.Runs {
		if is(run) {
			n++
		}
	}
	return n
}

func (r *row) faults() int { return len(r.Runs) - r.count(run.right) }

// Err reports the first run in which the reactor crashed or differed from the
// truth. The faults of the baselines are only results.
func (r *Results) Err() error {
	for _, g := range r.record.Groups {
		for _, row := range g.Rows {
			for _, run := range row.Runs {
				if !row.Baseline && !run.right() {
					return fmt.Errorf("%v, %s: %v", g.Scenario, row.Name, run)
				}
			}
		}
	}
	return nil
}

// WriteJSON writes every run, and the medians with their spread.
func (r *Results) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r.record)
}
