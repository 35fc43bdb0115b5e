package bench

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

type hardware struct {
	CPU         string `json:"cpu"`
	Cores       int    `json:"cores"`
	Kernel      string `json:"kernel"`
	Go          string `json:"go"`
	Descriptors uint64 `json:"descriptor_limit"`
	container
}

// inspectHardware leaves out whatever the host will not tell.
func inspectHardware() hardware {
	var files unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &files)
	return hardware{
		CPU: cmp.Or(procField(readProc("/proc/cpuinfo"), "model name"), runtime.GOARCH), Cores: runtime.NumCPU(),
		Kernel: strings.TrimSpace(readProc("/proc/sys/kernel/osrelease")), Go: runtime.Version(), Descriptors: files.Cur,
		container: inspectContainer(),
	}
}

func availableMemory() int64 {
	return tighter(procBytes(readProc("/proc/meminfo"), "MemAvailable"), inspectContainer().room)
}

// usableCores may be a fraction, in a container.
func (h hardware) usableCores() float64 { return tighter(float64(h.Cores), h.Quota) }

func (h hardware) String() string {
	parts := []string{h.CPU, text.Plural(h.Cores, "core")}
	if h.usableCores() < float64(h.Cores) {
		parts[1] = fmt.Sprintf("%.3g of %s", h.Quota, parts[1])
	}
	if h.Memory > 0 {
		parts = append(parts, "at most "+text.Bytes(uint64(h.Memory)))
	}
	return strings.Join(append(parts, "Linux "+h.Kernel, h.Go, text.Count(h.Descriptors)+" descriptors"), ", ")
}
