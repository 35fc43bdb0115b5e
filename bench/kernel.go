package bench

import (
	"cmp"
	"context"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
)

// The kernel's memory for a contender.
const (
	kernelMemory    Metric = "kernel_memory_mb" // while as many sockets wait as the run had open
	kernelPerSocket Metric = "kernel_bytes_per_socket"
)

const kernelMethod = "The kernel's memory is for sockets, epoll entries, threads with their stacks, and page tables. " +
	"It is weighed in a second crawl whose connects go unanswered, so it leaves out the simulator's sockets and data in transit."

const (
	// fillLimit is how long a contender may take to open its sockets.
	fillLimit = 20 * time.Second

	// The kernel frees memory a little after its last use. It has settled once it
	// moves by less than calmBytes in calmPeriod, which is waited for calmTries times.
	calmBytes, calmPeriod, calmTries = 256 << 10, 100 * time.Millisecond, 10

	// What a process took comes back when it ends, but for slabs that stay half
	// empty. A share outside these bounds means that something else took or freed too much.
	leastReturned, mostReturned = 0.5, 1.1

	// weighings is how many tries a contender has at a share within them.
	weighings = 3
)

// weighKernel returns the kernel's memory for a contender whose sockets all wait, or
// no figures if that cannot be told.
//
// Without root, the kernel tells only the whole host's memory, and on loopback that
// has both ends of each connection, and those in TIME_WAIT. But a connect to a port
// that drops it has one end, and leaves nothing behind. So the contender is given
// only such nodes, and the host is weighed before it, with it, and after it.
func (r *runner) weighKernel(ctx context.Context, c Contender, sockets int) (figures map[Metric]float64, err error) {
	if sockets < fewestToWeigh || kernelBytes(readProc("/proc/meminfo")) == 0 {
		return nil, nil
	}
	for try := 0; try < weighings && figures == nil && err == nil; try++ {
		figures, err = r.weighOnce(ctx, c, sockets)
	}
	return figures, err
}

func (r *runner) weighOnce(ctx context.Context, c Contender, sockets int) (map[Metric]float64, error) {
	network, err := sim.Start(sim.Config{Nodes: 1})
	if err != nil {
		return nil, err
	}
	defer network.Close()
	// Earlier runs left holes in the slabs, where thousands of sockets would weigh nothing.
	stopBallast, err := r.holdSockets(ctx, Engine(reactor), network.Silent(), sockets)
	if stopBallast == nil {
		return nil, err
	}
	defer stopBallast()
	before := settledKernelBytes()
	stop, err := r.holdSockets(ctx, c, network.Silent(), sockets)
	if stop == nil {
		return nil, err
	}
	with := settledKernelBytes()
	stop()
	return kernelFigures(before, with, settledKernelBytes(), sockets), nil
}

// holdSockets has a contender connect to that many silent nodes, and wait until stop
// is called. If it does not come to hold them all, stop is nil, and that is no error.
func (r *runner) holdSockets(ctx context.Context, c Contender, silent netip.AddrPort, sockets int) (stop func(), err error) {
	dir, err := os.MkdirTemp("", "netcrawl-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	seeds, err := listSeeds(dir, silent, sockets)
	if err != nil {
		return nil, err
	}
	args := []string{"--sockets", strconv.Itoa(sockets), "--timeout", (3 * fillLimit).String(), seeds}
	p, err := start(ctx, cmp.Or(c.Program, r.program), dir, slices.Concat(c.Args, args))
	if err != nil {
		return nil, err
	}
	s := newSampler(p.Process.Pid)
	for deadline := time.Now().Add(fillLimit); time.Now().Before(deadline) && !p.ended(); time.Sleep(samplePeriod) {
		if s.sample(); s.peak.sockets >= sockets {
			return p.kill, nil
		}
	}
	p.kill()
	return nil, nil
}

// kernelFigures takes the host's bytes before a process, with it, and after it.
func kernelFigures(before, with, after int64, sockets int) map[Metric]float64 {
	taken, returned := float64(with-before), float64(with-after)
	if taken <= 0 || returned < leastReturned*taken || returned > mostReturned*taken {
		return nil
	}
	return map[Metric]float64{kernelMemory: taken / 1e6, kernelPerSocket: taken / float64(sockets)}
}

func settledKernelBytes() int64 {
	now := kernelBytes(readProc("/proc/meminfo"))
	for range calmTries {
		time.Sleep(calmPeriod)
		was := now
		if now = kernelBytes(readProc("/proc/meminfo")); max(now-was, was-now) < calmBytes {
			break
		}
	}
	return now
}

// kernelBytes is 0 in a sandbox that does not show the slabs, where the sockets are.
func kernelBytes(meminfo string) int64 {
	slabs := procBytes(meminfo, "Slab")
	if slabs == 0 {
		return 0
	}
	return slabs + procBytes(meminfo, "KernelStack") + procBytes(meminfo, "PageTables")
}
