package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// A limit is what kept a row of the sweep from going faster.
type limit string

const (
	// A row with one of these kept up with its sockets.
	bySockets     limit = "sockets" // more of them would have gone faster
	byDescriptors limit = "descriptors"
	byMemory      limit = "memory"
	byNodes       limit = "nodes" // there were fewer than sockets

	byThreads   limit = "threads"
	byPorts     limit = "ports"
	byProcessor limit = "processor"
	bySimulator limit = "simulator"
	byCrash     limit = "crash"
	byUnknown   limit = "unknown"
)

func (l limit) keptUp() bool {
	return slices.Contains([]limit{bySockets, byDescriptors, byMemory, byNodes}, l)
}

const (
	// keptPace is the least share of the rate that its sockets allow at which a
	// row keeps up. It is that of a crawl that takes one whole delay to fill them.
	keptPace = fewestVisits / (fewestVisits + 1.0)

	// saturated is the share of a run for which a resource is busy when it sets
	// the pace. It has less to do while the first and the last sockets wait.
	saturated = 0.7
)

// idealSeconds is how long a step of the sweep would take if only its nodes took time.
func (s Scenario) idealSeconds() float64 {
	visits := (s.Nodes + s.Sockets - 1) / s.Sockets
	return float64(visits) * s.delay.Seconds()
}

// diagnose returns what held a row of the sweep back and, if it fell behind, the evidence in a sentence.
func (g *group) diagnose(r *row) (limit, string) {
	most := func(is func(run) bool) bool { return 2*r.count(is) > len(r.Runs) }
	switch {
	case most(run.lackedThreads):
		return byThreads, "The system would not give it a thread for each socket."
	case most(func(r run) bool { return r.Crash != "" }):
		return byCrash, "It crashed."
	case g.idealSeconds() < keptPace*r.median(crawlSeconds):
		if most(func(r run) bool { return r.Shortage }) {
			return byPorts, "It had to wait for local ports or buffers."
		}
		return r.bottleneck()
	case g.Nodes < g.Sockets:
		return byNodes, ""
	}
	return cmp.Or(g.ceiling, bySockets), ""
}

// lackedThreads knows the words of the thread engine and of Go's runtime, which are all that a crash leaves.
func (r run) lackedThreads() bool {
	return slices.ContainsFunc([]string{"need as many threads", "new OS thread", "pthread_create"}, func(words string) bool {
		return strings.Contains(r.Crash, words)
	})
}

// bottleneck names the busiest resource, if that was busy enough to have set the pace.
func (r *row) bottleneck() (limit, string) {
	machine, simulator := r.median(machineCPU), r.median(simulatorCPU)
	loop := 0.0 // the other engines can spread over every core
	if r.Name == reactor || r.Name == other {
		loop = min(r.median(contenderCPU), 1)
	}
	busiest := max(machine, simulator, loop, saturated)
	slack := fmt.Sprintf("the cores were only %s busy and the simulator %s", percentage(machine), percentage(simulator))
	switch {
	case loop == busiest:
		return byProcessor, fmt.Sprintf("The processor stops it: its one loop used %s of a core.", percentage(loop))
	case simulator == busiest:
		return bySimulator, fmt.Sprintf("The simulator stops it, using %s of its one core, so the engine may be able to do more.", percentage(simulator))
	case machine == busiest && r.median(foreignCPU) >= notableForeignShare:
		return byProcessor, fmt.Sprintf("The processor stops it: the cores were %s busy, and other programs took %s.",
			percentage(machine), percentage(r.median(foreignCPU)))
	case machine == busiest:
		return byProcessor, fmt.Sprintf("The processor stops it: the cores were %s busy, with %.1f for it and %.1f for the simulator.",
			percentage(machine), r.median(contenderCPU), simulator)
	case r.median(overflows) > 0:
		return bySimulator, fmt.Sprintf("The simulator stops it: %s found its queue full (net.core.somaxconn).",
			text.Plural(int(r.median(overflows)+0.5), "connect"))
	case r.Name == thread:
		return byThreads, fmt.Sprintf("Its %s threads are the likely cause, since %s.", whole(r.median(peakThreads)), slack)
	}
	return byUnknown, fmt.Sprintf("Nothing that was measured explains it: %s.", slack)
}
