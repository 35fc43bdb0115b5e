package bench

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// A metric is something measured in a run. Its value is its JSON key.
type metric string

const (
	contactedRate  metric = "contacted_per_second" // nodes that answered
	discoveredRate metric = "discovered_per_second"
	fileRate       metric = "files_per_second"
	cpuPerNode     metric = "cpu_us_per_node" // the whole process, over the nodes discovered
	peakMemory     metric = "peak_memory_mb"
	peakAnonymous  metric = "peak_anonymous_mb" // without the pages of the program itself
	peakThreads    metric = "peak_threads"
	peakSockets    metric = "peak_sockets" // as the kernel counts them
	latencyP50     metric = "latency_p50_ms"
	latencyP99     metric = "latency_p99_ms"
	socketUse      metric = "socket_use"
	simulatorCPU   metric = "simulator_cpu"    // the share of one core, which is all that it can use
	contenderCPU   metric = "contender_cpu"    // in cores
	machineCPU     metric = "machine_cpu"      // the share of all cores, by any process
	foreignCPU     metric = "foreign_cpu"      // the part of that which was neither the contender nor the simulator
	overflows      metric = "listen_overflows" // connects that found a listener's queue full
	crawlSeconds   metric = "seconds"
)

// simulatorLimit is the share of a core from which the simulator sets the pace.
const simulatorLimit = 0.9

// A run is one crawl by one contender. One that crashed has no figures.
type run struct {
	Figures        map[metric]float64 `json:"figures,omitempty"`
	SimulatorBound bool               `json:"simulator_bound,omitempty"`
	Shortage       bool               `json:"local_shortage,omitempty"` // the crawl says that it waited for ports or buffers
	Wrong          []string           `json:"wrong,omitempty"`
	Crash          string             `json:"crash,omitempty"`
}

func newRun(found summary, used usage, around load) run {
	ours := used.cpu + around.simulator
	// Under a container's quota, the cores that it may not use look idle.
	ofQuota := text.Ratio(ours.Seconds(), found.Seconds*float64(runtime.GOMAXPROCS(0)))
	figures := map[metric]float64{
		contactedRate:  text.Ratio(found.Answered, found.Seconds),
		discoveredRate: text.Ratio(found.Discovered, found.Seconds),
		cpuPerNode:     text.Ratio(used.cpu.Microseconds(), found.Discovered),
		peakMemory:     float64(used.memory) / 1e6,
		peakAnonymous:  float64(used.anonymous) / 1e6,
		peakThreads:    float64(used.threads),
		peakSockets:    float64(used.sockets),
		simulatorCPU:   text.Ratio(around.simulator.Seconds(), found.Seconds),
		contenderCPU:   text.Ratio(used.cpu.Seconds(), found.Seconds),
		machineCPU:     min(max(text.Ratio(around.busy, around.busy+around.idle), ofQuota), 1),
		foreignCPU:     text.Ratio(max(around.busy-ours, 0), around.busy+around.idle),
		overflows:      float64(around.overflows),
		crawlSeconds:   found.Seconds,
	}
	if found.Latency != nil {
		figures[latencyP50], figures[latencyP99] = found.Latency.P50, found.Latency.P99
	}
	if found.SocketUse > 0 { // or else no node ever waited in the queue
		figures[socketUse] = found.SocketUse
	}
	if found.Files != nil {
		figures[fileRate] = text.Ratio(found.Files.Count, found.Seconds)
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
	return fmt.Sprintf("%s µs a node, %s MB", text.Number(r.Figures[cpuPerNode]), text.Number(r.Figures[peakMemory]))
}
