package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"
)

// Some sockets are always between two nodes when they are counted.
const reachedShare = 0.95

// Results is what a [Plan] measured.
type Results struct{ record *record }

// record has the shape of the JSON.
type record struct {
	conditions
	OtherVersion string `json:"other_version,omitempty"`

	Network  string    `json:"network"`
	Preset   string    `json:"preset"`
	Repeats  int       `json:"repeats"`
	Started  time.Time `json:"started"`
	Seconds  float64   `json:"seconds"`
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

func newRecord(p *Plan, c conditions, now time.Time) *record {
	r := &record{
		conditions: c, Network: "loopback", Preset: p.Name, Repeats: p.Repeats, Started: now,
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
	r.warnIfBusy(r.foreignShare(), "during the runs")
	return &Results{r}
}

// foreignShare is how much of the processor other programs took in the median run.
func (r *record) foreignShare() float64 {
	var shares Series
	for _, row := range rowsOf(r.Groups) {
		if len(row.Workers) == 0 { // or else they and their server are the other work
			shares = append(shares, row.series(foreignCPU)...)
		}
	}
	share, _ := shares.Spread()
	return share.Median
}

// against returns the path of the other netcrawl program, if one is a contender.
func (r *record) against() string {
	if len(r.Groups) == 0 {
		return ""
	}
	return r.Groups[0].row(other).Program
}

// contenders returns the name of each contender in the groups, once.
func contenders(groups []*group) []string {
	var names []string
	for _, row := range rowsOf(groups) {
		if !slices.Contains(names, row.Name) {
			names = append(names, row.Name)
		}
	}
	return names
}

func rowsOf(groups []*group) (rows []*row) {
	for _, g := range groups {
		rows = append(rows, g.Rows...)
	}
	return rows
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

// weighed reports whether the kernel's memory is known.
func (r *row) weighed() bool { return r.median(kernelMemory) > 0 }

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
