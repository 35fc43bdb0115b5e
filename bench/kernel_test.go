package bench

import (
	"net/netip"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/bench/sim"
)

func TestKernelMemoryCountsOnlyIfItLeavesWithTheProcess(t *testing.T) {
	for name, c := range map[string]struct {
		before, with, after int64
		want                float64
	}{
		"all came back":         {100e6, 110e6, 100e6, 5000},
		"some slabs stayed":     {100e6, 110e6, 102e6, 5000},
		"another program took":  {100e6, 150e6, 140e6, 0},
		"another program freed": {100e6, 105e6, 95e6, 0},
		"it shrank":             {100e6, 90e6, 100e6, 0},
		"no slabs are shown":    {0, 0, 0, 0},
	} {
		got := kernelFigures(c.before, c.with, c.after, 2000)
		if got[kernelPerSocket] != c.want || got[kernelMemory] != c.want*2000/1e6 || (got == nil) != (c.want == 0) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestKernelBytesNeedTheSlabs(t *testing.T) {
	const rest = "KernelStack: 20 kB\nSecPageTables: 500 kB\nPageTables: 3 kB\n"
	if with, without := kernelBytes("Slab: 100 kB\n"+rest), kernelBytes(rest); with != 123<<10 || without != 0 {
		t.Errorf("got %d, and %d without slabs", with, without)
	}
}

func TestContenderThatHoldsNoSocketsIsNotWeighed(t *testing.T) {
	program, _ := standIn(t, "")
	r := runner{program: program}
	if got, err := r.weighKernel(t.Context(), Engine(thread), fewestToWeigh); got != nil || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

// If the far end accepted or refused, the kernel's memory would be of two sockets or of none.
func TestSilentNodesLeaveAConnectWaiting(t *testing.T) {
	network, err := sim.Start(sim.Config{Nodes: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer network.Close()
	addr := netip.AddrPortFrom(network.Silent().Addr().Next(), network.Silent().Port())
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(fd)
	_ = unix.Connect(fd, &unix.SockaddrInet4{Addr: addr.Addr().As4(), Port: int(addr.Port())})
	if info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO); err != nil || info.State != unix.BPF_TCP_SYN_SENT {
		t.Errorf("got %+v, %v", info, err)
	}
}

func TestKernelMemoryStandsBesideTheRestOnlyWhereItIsKnown(t *testing.T) {
	r := madeUp(t, Options{Sockets: []int{100, 10_000}})
	for file, content := range saved(t, r) {
		if strings.Contains(content, string(kernelMemory)) || strings.Contains(content, " + 0 MB") {
			t.Errorf("%s has a figure that was not measured", file)
		}
	}
	wantAll(t, brief(t, r), "kernel's memory for a socket is not known", "without the kernel's memory")

	for name, bytes := range map[string]float64{reactor: 5000, goroutine: 5000, thread: 30_000} {
		change(r.Groups[1].row(name), figures{kernelPerSocket: bytes, kernelMemory: bytes / 100})
	}
	wantAll(t, brief(t, r), "kernel's memory for a socket: reactor 5.0 kB; goroutine 5.0 kB, a tie with reactor; thread 30.0 kB, 6.00x.",
		"Both together: reactor 5.5 kB", "leaves out the simulator's sockets", "MB ± kernel ")
	files := saved(t, r)
	wantAll(t, files[headlineFile], "25 &#43; 50 MB", "180 &#43; 300 MB")
	wantAll(t, files[pageFile], "MB while every socket waits")
	wantAll(t, files[csvFile], "kernel_memory_mb_max")
}
