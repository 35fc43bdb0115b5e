package bench

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/loop"
)

// The presets, each of which has one scenario of its name.
const (
	sweep    = "sweep"
	snapshot = "snapshot"
)

// The simulator's profiles.
const (
	instant   = "instant"
	realistic = "realistic"
)

// The contenders.
const (
	reactor   = "reactor"
	goroutine = "goroutine"
	thread    = "thread"
	other     = "other" // the reactor of another netcrawl program
)

// maxDelay keeps a run of the sweep well within runLimit.
const maxDelay = time.Minute

// Options selects what to measure. Its zero fields leave the preset as it is.
type Options struct {
	Preset  string // sweep (the default) or snapshot
	Repeats int    // of each run
	Sockets []int  // the counts to sweep; the snapshot takes the largest
	Nodes   int    // the most in any network

	Engines []string      // those to compare in the sweep: reactor, goroutine, thread
	Delay   time.Duration // how long a node of the sweep keeps a socket waiting
	Against string        // the path of another netcrawl program, whose reactor is one more contender
}

// Plan is a list of scenarios. [NewPlan] makes one that fits this host.
type Plan struct {
	Name      string
	Repeats   int
	Scenarios []Scenario

	notes []string
}

// A Scenario is a simulated network, and the contenders that crawl it.
type Scenario struct {
	Name       string      `json:"name"` // shared by the steps of a sweep
	Profile    string      `json:"profile"`
	Simulator  []string    `json:"simulator_args,omitempty"`
	Nodes      int         `json:"nodes"`
	Sockets    int         `json:"sockets"`
	Timeout    string      `json:"timeout"`
	Contenders []Contender `json:"-"`

	delay   time.Duration // of each reply, in a step of the sweep
	churn   time.Duration // the median session, in a snapshot
	seeds   int           // the nodes that a crawl starts from, if it is more than the bootstrap
	ceiling limit         // what keeps the sweep from a further step, if this host does
}

func (s Scenario) String() string { return s.Name + " at " + text.Plural(s.Sockets, "socket") }

// A Contender is a netcrawl command that prints a JSON summary. It runs in an
// empty directory, with --sockets, --timeout and the bootstrap after its Args.
type Contender struct {
	Name string   `json:"name"`
	Args []string `json:"args"`
	// Program stands in for the netcrawl that runs the benchmark.
	Program string `json:"program,omitempty"`
	// Workers are netcrawl commands that run beside it, and get the --sockets in its place.
	Workers [][]string `json:"-"`
	// A Baseline is there to compare with: its faults do not fail the benchmark.
	Baseline bool `json:"-"`
	// Check judges a program that reports only counts. By default, the whole summary must be the truth.
	Check func(found, truth Counts) bool `json:"-"`
}

// Counts is the least that a contender reports.
type Counts struct{ Discovered, Answered int }

// Crawler returns the contender that runs netcrawl crawl with the flags.
func Crawler(name string, flags ...string) Contender {
	return Contender{Name: name, Args: append([]string{"crawl", "--format", "json"}, flags...)}
}

// Engine returns the contender that crawls with the named engine.
func Engine(name string) Contender {
	c := Crawler(name, "--summary", "--engine", name)
	c.Baseline = name != reactor
	return c
}

// Other returns the contender that is the reactor of another netcrawl program.
func Other(program string) (Contender, error) {
	c := Engine(reactor)
	c.Name, c.Baseline = other, true
	path, err := filepath.Abs(program) // a contender runs in a directory of its own
	if err == nil {
		c.Program, err = exec.LookPath(path)
	}
	if err != nil {
		return c, fmt.Errorf("nothing to compare against: %w; name a netcrawl program", err)
	}
	return c, nil
}

// NewPlan returns the plan that the options select. Socket counts are lowered
// to what the descriptor limit allows.
func NewPlan(options Options) (*Plan, error) {
	budget, err := loop.Budget(math.MaxInt32)
	if err != nil {
		return nil, err
	}
	return newPlan(options, capacity{sockets: budget, memory: availableMemory()})
}

// capacity is what a host has room for.
type capacity struct {
	sockets int   // by the descriptor limit
	memory  int64 // in bytes, or 0 if it is not known
}

func newPlan(o Options, host capacity) (*Plan, error) {
	if slices.ContainsFunc(o.Sockets, func(n int) bool { return n < 1 }) {
		return nil, errors.New("a crawl needs at least 1 socket; write the counts as 100,1000")
	}
	p := &Plan{Name: cmp.Or(o.Preset, sweep), Repeats: max(o.Repeats, 0)}
	var err error
	switch p.Name {
	case sweep:
		err = p.addSweep(o, host)
	case snapshot:
		err = p.addSnapshot(o, host)
	default:
		err = fmt.Errorf("no preset is called %q; choose %s or %s", p.Name, sweep, snapshot)
	}
	if err != nil {
		return nil, err
	}
	if o.Nodes > 0 {
		for i, s := range p.Scenarios {
			p.Scenarios[i].Nodes = min(s.Nodes, o.Nodes)
		}
	}
	return p, nil
}

// lower returns the distinct socket counts in order, with the budget in place of those above it.
func (p *Plan) lower(counts []int, budget int) []int {
	var kept []int
	var lowered []string
	for _, n := range slices.Sorted(slices.Values(counts)) {
		kept = append(kept, min(n, budget))
		if n > budget {
			lowered = append(lowered, text.Count(n))
		}
	}
	if len(lowered) > 0 {
		p.notes = append(p.notes, fmt.Sprintf("the descriptor limit leaves %s, which stand in for %s; raise it with ulimit -Hn",
			text.Plural(budget, "socket"), strings.Join(slices.Compact(lowered), " and ")))
	}
	return slices.Compact(kept)
}

func (p *Plan) runs() (n int) {
	for _, s := range p.Scenarios {
		n += p.Repeats * len(s.Contenders)
	}
	return n
}

// String says how much the plan holds.
func (p *Plan) String() string {
	return fmt.Sprintf("the %s preset: %s in %s", p.Name, text.Plural(p.runs(), "run"), text.Plural(len(p.Scenarios), "scenario"))
}
