package bench

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/loop"
)

// Options selects what to measure. Its zero fields leave the preset as it is.
type Options struct {
	Preset   string   // sweep, snapshot, standard (the default), quick, scale or cluster
	Repeats  int      // of each run
	Sockets  []int    // the counts to sweep; the waiting and scale scenarios take the largest
	Nodes    int      // the most in any network
	Only     []string // the names of the scenarios to keep
	NATS     string   // the URL of the server that the cluster preset needs
	Insecure bool     // it may be off loopback with no login

	Engines []string      // those to compare: reactor, goroutine, thread and, but for the sweep, floor
	Delay   time.Duration // how long a node keeps a socket waiting, in the sweep and waiting scenarios
	Against string        // the path of another netcrawl program, whose reactor is one more contender
}

// maxDelay keeps a run of the sweep well within runLimit.
const maxDelay = time.Minute

// Plan is a list of scenarios that fit this host.
type Plan struct {
	preset    string
	nats      []string // the flags that reach the server
	repeats   int
	scenarios []scenario
	notes     []string
}

// A scenario is a simulated network, and the contenders that crawl it.
type scenario struct {
	Name      string   `json:"name"` // shared by the steps of a sweep
	Profile   string   `json:"profile"`
	Simulator []string `json:"simulator_args,omitempty"`
	Nodes     int      `json:"nodes"`
	Sockets   int      `json:"sockets"`
	Timeout   string   `json:"timeout"`

	contenders []contender
	delay      time.Duration // of each reply, in a step of the sweep
	churn      time.Duration // the median session, in a snapshot
	seeds      int           // the nodes that a crawl starts from, if it is more than the bootstrap
	ceiling    limit         // what keeps the sweep from a further step, if this host does
}

func (s scenario) String() string { return s.Name + " at " + text.Plural(s.Sockets, "socket") }

// A contender is a netcrawl command that prints a JSON summary. It runs in an
// empty directory, with --sockets, --timeout and the bootstrap after its Args.
type contender struct {
	Name string   `json:"name"`
	Args []string `json:"args"`
	// Workers run beside it, and get the --sockets in its place.
	Workers int `json:"workers,omitempty"`
	// Program stands in for the netcrawl that runs the benchmark.
	Program string `json:"program,omitempty"`

	baseline bool // there to compare with: its faults do not fail the benchmark
	floor    bool // it reports nothing but counts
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

func newPlan(options Options, host capacity) (*Plan, error) {
	p := &Plan{preset: cmp.Or(options.Preset, standard), nats: []string{"--nats", options.NATS, fmt.Sprint("--insecure=", options.Insecure)}}
	chosen, ok := presets()[p.preset]
	if !ok {
		return nil, fmt.Errorf("no preset is called %q; choose from %q", p.preset, slices.Sorted(maps.Keys(presets())))
	}
	if err := options.check(p.preset, chosen); err != nil {
		return nil, err
	}
	if err := chosen.follow(options, host); err != nil {
		return nil, err
	}
	p.repeats = cmp.Or(max(options.Repeats, 0), chosen.repeats)

	budget := host.sockets
	wanted := chosen.scenarios(chosen)
	chosen.lower(budget)
	p.scenarios = chosen.scenarios(chosen)
	for i := range p.scenarios {
		s := &p.scenarios[i]
		s.Sockets = min(s.Sockets, budget)
		if options.Nodes > 0 {
			s.Nodes = min(s.Nodes, options.Nodes)
		}
	}
	if err := p.keep(options.Only); err != nil {
		return nil, err
	}
	p.noteLowered(wanted, budget)
	return p, nil
}

// check refuses the options that the named preset cannot follow.
func (o Options) check(name string, chosen preset) error {
	switch {
	case (name == cluster) != (o.NATS != ""):
		return errors.New("the cluster preset and a NATS server go together; run nats-server -js -a 127.0.0.1, and write --preset cluster --nats nats://127.0.0.1:4222")
	case slices.ContainsFunc(o.Sockets, func(n int) bool { return n < 1 }):
		return errors.New("a crawl needs at least 1 socket; write the counts as 100,1000")
	case o.Delay < 0 || o.Delay > maxDelay:
		return fmt.Errorf("a delay of %v is out of range; write one of up to a minute, such as 500ms", o.Delay)
	case chosen.engines == nil && (len(o.Engines) > 0 || o.Delay > 0 || o.Against != ""):
		return fmt.Errorf("the %s preset compares no engines; leave out --engines, --delay and --against", name)
	}
	for _, engine := range o.Engines {
		if !slices.Contains(chosen.engines, engine) {
			return fmt.Errorf("the %s preset has no engine %q; choose from %q", name, engine, chosen.engines)
		}
	}
	return nil
}

// follow puts what the options choose in place of the preset's own.
func (p *preset) follow(o Options, host capacity) error {
	p.delay = cmp.Or(o.Delay, p.delay)
	if len(o.Sockets) > 0 {
		p.sockets = o.Sockets
		p.waitingSockets = slices.Max(o.Sockets)
	}
	if len(p.sockets) == 0 {
		p.sockets, p.ceiling = ladder(p.delay, host)
	}
	if slices.Max(p.sockets) >= host.sockets {
		p.ceiling = byDescriptors
	}
	if len(o.Engines) > 0 {
		p.engines = slices.DeleteFunc(p.engines, func(name string) bool { return !slices.Contains(o.Engines, name) })
	}
	if len(o.Engines) > 0 || len(o.Only) > 0 {
		p.lean = false
	}
	if o.Against == "" {
		return nil
	}
	// A contender runs in a directory of its own.
	path, err := filepath.Abs(o.Against)
	if err == nil {
		p.against, err = exec.LookPath(path)
	}
	if err != nil {
		return fmt.Errorf("--against: %w; name a netcrawl program", err)
	}
	return nil
}

func (p *Plan) keep(only []string) error {
	var names []string
	for _, s := range p.scenarios {
		names = append(names, s.Name)
	}
	for _, name := range only {
		if !slices.Contains(names, name) {
			return fmt.Errorf("the %s preset has no scenario %q; choose from %q", p.preset, name, slices.Compact(names))
		}
	}
	if len(only) > 0 {
		p.scenarios = slices.DeleteFunc(p.scenarios, func(s scenario) bool { return !slices.Contains(only, s.Name) })
	}
	return nil
}

func (p *Plan) noteLowered(wanted []scenario, budget int) {
	var counts []int
	for _, s := range wanted {
		if s.Sockets > budget && slices.ContainsFunc(p.scenarios, func(kept scenario) bool { return kept.Name == s.Name }) {
			counts = append(counts, s.Sockets)
		}
	}
	var lowered []string
	for _, n := range distinct(counts) {
		lowered = append(lowered, text.Count(n))
	}
	if len(lowered) > 0 {
		p.notes = append(p.notes, fmt.Sprintf("the descriptor limit leaves %s, which stand in for %s; raise it with ulimit -Hn",
			text.Plural(budget, "socket"), strings.Join(lowered, " and ")))
	}
}

func distinct(counts []int) []int { return slices.Compact(slices.Sorted(slices.Values(counts))) }

func (p *Plan) runs() (n int) {
	for _, s := range p.scenarios {
		n += p.repeats * len(s.contenders)
	}
	return n
}

// String says how much the plan holds.
func (p *Plan) String() string {
	return fmt.Sprintf("the %s preset: %s in %s", p.preset, text.Plural(p.runs(), "run"), text.Plural(len(p.scenarios), "scenario"))
}
