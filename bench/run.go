package bench

import (
	"fmt"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// A Metric is something measured in a run. Its value is its JSON key.
type Metric string

// The metrics of every run.
const (
	contactedRate   Metric = "contacted_per_second" // nodes that answered
	DiscoveredRate  Metric = "discovered_per_second"
	CPUPerNode      Metric = "cpu_us_per_node"  // the whole process, over the nodes discovered
	CPUPerVisit     Metric = "cpu_us_per_visit" // the same, over those and the audit's second tries
	switchesPerNode Metric = "context_switches_per_node"
	PeakMemory      Metric = "peak_memory_mb"
	PeakAnonymous   Metric = "peak_anonymous_mb" // without the pages of the program itself
	peakThreads     Metric = "peak_threads"
	peakSockets     Metric = "peak_sockets" // as the kernel counts them
	latencyP50      Metric = "latency_p50_ms"
	latencyP99      Metric = "latency_p99_ms"
	socketUse       Metric = "socket_use"
	simulatorCPU    Metric = "simulator_cpu"    // the share of one core, which is all that it can use
	contenderCPU    Metric = "contender_cpu"    // in cores
	machineCPU      Metric = "machine_cpu"      // the share of all cores, by any process
	foreignCPU      Metric = "foreign_cpu"      // the part of that which was neither the contender nor the simulator
	overflows       Metric = "listen_overflows" // connects that found a listener's queue full
	crawlSeconds    Metric = "seconds"
)

// simulatorLimit is the share of a core from which the simulator sets the pace.
const simulatorLimit = 0.9

// A run is one crawl by one contender. One that crashed has no figures.
type run struct {
	Figures        map[Metric]float64 `json:"figures,omitempty"`
	SimulatorBound bool               `json:"simulator_bound,omitempty"`
	Shortage       bool               `json:"local_shortage,omitempty"` // the crawl says that it waited for ports or buffers
	Wrong          []string           `json:"wrong,omitempty"`
	Crash          string             `json:"crash,omitempty"`
}

func newRun(found summary, used usage, around load, cores float64) run {
	// Under a container's quota, the cores that it may not use look idle.
	ofQuota := text.Ratio((used.cpu + around.simulator).Seconds(), found.Seconds*cores)
	figures := map[Metric]float64{
		contactedRate:   text.Ratio(found.Answered, found.Seconds),
		DiscoveredRate:  text.Ratio(found.Discovered, found.Seconds),
		CPUPerNode:      text.Ratio(used.cpu.Microseconds(), found.Discovered),
		CPUPerVisit:     text.Ratio(used.cpu.Microseconds(), found.Discovered+found.Audit.Rechecked),
		switchesPerNode: text.Ratio(used.switches, found.Discovered),
		PeakMemory:      float64(used.memory) / 1e6,
		PeakAnonymous:   float64(used.anonymous) / 1e6,
		peakThreads:     float64(used.threads),
		peakSockets:     float64(used.sockets),
		simulatorCPU:    text.Ratio(around.simulator.Seconds(), found.Seconds),
		contenderCPU:    text.Ratio(used.cpu.Seconds(), found.Seconds),
		machineCPU:      min(max(text.Ratio(around.busy, around.busy+around.idle), ofQuota), 1),
		foreignCPU:      around.foreignShare(used.cpu),
		overflows:       float64(around.overflows),
		crawlSeconds:    found.Seconds,
	}
	if found.Latency != nil {
		figures[latencyP50], figures[latencyP99] = found.Latency.P50, found.Latency.P99
	}
	if found.SocketUse > 0 { // or else no node ever waited in the queue
		figures[socketUse] = found.SocketUse
	}
	return run{Figures: figures, SimulatorBound: figures[simulatorCPU] >= simulatorLimit, Shortage: found.Limit == node.LimitShortage}
}

func (r run) right() bool { return r.Crash == "" && len(r.Wrong) == 0 }

func (r run) String() string {
	const shown = 4
	switch {
	case r.Crash != "":
		return "CRASHED: " + r.Crash
	case len(r.Wrong) > shown:
		return fmt.Sprintf("WRONG: %s; and %d more", strings.Join(r.Wrong[:shown], "; "), len(r.Wrong)-shown)
	case len(r.Wrong) > 0:
		return "WRONG: " + strings.Join(r.Wrong, "; ")
	}
	return fmt.Sprintf("%s µs a node, %s MB", text.Number(r.Figures[CPUPerNode]), text.Number(r.Figures[PeakMemory]))
}
