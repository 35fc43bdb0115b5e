package bench

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	// In a step of the sweep, each socket visits fewestVisits nodes. With a short
	// delay it visits more, until the run lasts shortestRun or has enoughNodes.
	fewestVisits = 3
	shortestRun  = 1500 * time.Millisecond
	enoughNodes  = 60_000

	// topRate is more nodes a second than one core simulates, so more sockets
	// than it keeps waiting would show nothing new.
	topRate = 60_000

	// socketAllowance is twice the memory of a socket with a thread, the kernel's part included.
	socketAllowance = 128 << 10
)

// ladder returns socket counts from 100 up to the most that are worth trying,
// and what on this host allows no more, if anything does.
func ladder(delay time.Duration, host capacity) (counts []int, ceiling limit) {
	top := max(int(topRate*delay.Seconds()), 1000)
	if room := max(host.memory/socketAllowance, 1); host.memory > 0 && room < int64(top) {
		top, ceiling = int(room), byMemory
	}
	if host.sockets <= top {
		top, ceiling = host.sockets, byDescriptors
	}
	for _, n := range []int{100, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000} {
		if n+n/2 <= top { // or else it is too near the top to be worth its time
			counts = append(counts, n)
		}
	}
	return append(counts, top), ceiling
}

// addSweep starts each crawl from as many nodes as it has sockets. From one node,
// most of so short a run would go by before there was work for them all.
func (p *Plan) addSweep(o Options, host capacity) error {
	if o.Delay < 0 || o.Delay > maxDelay {
		return fmt.Errorf("a delay of %v is out of range; write one of up to a minute, such as 500ms", o.Delay)
	}
	compared, err := o.contenders()
	if err != nil {
		return err
	}
	p.Repeats = cmp.Or(p.Repeats, 3)
	delay := cmp.Or(o.Delay, 500*time.Millisecond)
	counts, ceiling := ladder(delay, host)
	if len(o.Sockets) > 0 {
		counts, ceiling = o.Sockets, ""
	}
	if slices.Max(counts) >= host.sockets {
		ceiling = byDescriptors
	}
	timeout := max(30*time.Second, 2*delay) // which only a crawl in trouble meets
	for _, sockets := range p.lower(counts, host.sockets) {
		visits := max(fewestVisits, int(min(int64(shortestRun/delay), int64(enoughNodes/sockets))))
		p.Scenarios = append(p.Scenarios, Scenario{
			Name: sweep, Profile: instant, Simulator: []string{"--delay", delay.String()},
			Nodes: visits * sockets, Sockets: sockets, Timeout: timeout.String(),
			Contenders: compared, delay: delay, seeds: sockets,
		})
	}
	p.Scenarios[len(p.Scenarios)-1].ceiling = ceiling
	return nil
}

// contenders returns the chosen engines, and the other program.
func (o Options) contenders() ([]Contender, error) {
	engines := []string{reactor, goroutine, thread}
	for _, name := range o.Engines {
		if !slices.Contains(engines, name) {
			return nil, fmt.Errorf("there is no engine %q; choose from %q", name, engines)
		}
	}
	var list []Contender
	for _, name := range engines {
		if len(o.Engines) == 0 || slices.Contains(o.Engines, name) {
			list = append(list, Engine(name))
		}
	}
	if o.Against == "" {
		return list, nil
	}
	c, err := Other(o.Against)
	return append(list, c), err
}
