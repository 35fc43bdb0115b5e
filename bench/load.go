package bench

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// load counts what goes on around a contender.
type load struct {
	simulator  time.Duration // its CPU time
	busy, idle time.Duration // of the cores that this process may use
	overflows  int           // connects that found a listener's queue full
}

// readLoad takes the CPU time of the simulator so far.
func readLoad(simulator time.Duration) load {
	var allowed unix.CPUSet
	_ = unix.SchedGetaffinity(0, &allowed) // or else no core is counted
	busy, idle := coreTimes(readProc("/proc/stat"), &allowed)
	return load{simulator, busy, idle, listenOverflows(readProc("/proc/net/netstat"))}
}

func (l load) since(earlier load) load {
	return load{l.simulator - earlier.simulator, l.busy - earlier.busy, l.idle - earlier.idle, l.overflows - earlier.overflows}
}

// foreignShare is how much of the cores went to neither the simulator nor a contender that used cpu.
func (l load) foreignShare(cpu time.Duration) float64 {
	return text.Ratio(max(l.busy-l.simulator-cpu, 0), l.busy+l.idle)
}

// coreTimes sums the given cores' lines of /proc/stat. Time that a hypervisor took counts as busy.
func coreTimes(stat string, cores *unix.CPUSet) (busy, idle time.Duration) {
	const tick = 10 * time.Millisecond // USER_HZ
	for line := range strings.Lines(stat) {
		if strings.HasPrefix(line, "cpu ") { // the sum of all cores
			continue
		}
		var core uint16
		var user, nice, system, asleep, ioWait, irq, softIRQ, stolen time.Duration
		_, err := fmt.Sscanf(line, "cpu%d %d %d %d %d %d %d %d %d", &core, &user, &nice, &system, &asleep, &ioWait, &irq, &softIRQ, &stolen)
		if err == nil && cores.IsSet(int(core)) {
			busy += (user + nice + system + irq + softIRQ + stolen) * tick
			idle += (asleep + ioWait) * tick
		}
	}
	return busy, idle
}

// listenOverflows reads /proc/net/netstat, where a line of names stands above each line of values.
func listenOverflows(netstat string) int {
	column := -1
	for line := range strings.Lines(netstat) {
		fields := strings.Fields(line)
		if column >= 0 && column < len(fields) {
			n, _ := strconv.Atoi(fields[column])
			return n
		}
		column = slices.Index(fields, "ListenOverflows")
	}
	return 0
}
