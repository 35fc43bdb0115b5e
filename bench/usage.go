package bench

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// A sample is a few system calls, whatever the size of the process.
	samplePeriod = 20 * time.Millisecond

	// Before Linux 6.2, descriptors can be counted only by listing them all.
	listingPeriod = 500 * time.Millisecond

	// A crawler opens its pollers and files before its sockets.
	earlyDescriptors = 32
)

// usage is what a process cost, and the most that it held at once.
type usage struct {
	cpu               time.Duration
	memory, anonymous int64 // resident bytes, and those of them that no file backs
	threads, sockets  int
	switches          int64 // of context, whether it chose to wait or was made to
}

// watch samples a process until stop is called.
func watch(pid int) (stop func() usage) {
	stopping, result := make(chan struct{}), make(chan usage)
	go func() {
		s := newSampler(pid)
		ticker := time.NewTicker(samplePeriod)
		defer ticker.Stop()
		for {
			s.sample()
			select {
			case <-ticker.C:
			case <-stopping:
				s.sample()
				result <- s.peak
				return
			}
		}
	}()
	return func() usage {
		close(stopping)
		return <-result
	}
}

// sampler passes over errors, as the process may end at any moment.
type sampler struct {
	dir         string
	peak        usage
	descriptors int // the most so far
	listed      time.Time
	maybeOthers []int // the descriptors that may not be sockets
}

func newSampler(pid int) *sampler {
	s := &sampler{dir: "/proc/" + strconv.Itoa(pid)}
	for fd := range earlyDescriptors {
		s.maybeOthers = append(s.maybeOthers, fd)
	}
	// An inherited descriptor may have any number.
	entries, _ := os.ReadDir(s.dir + "/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd >= earlyDescriptors {
			s.maybeOthers = append(s.maybeOthers, fd)
		}
	}
	return s
}

func (s *sampler) sample() {
	status := readProc(s.dir + "/status")
	threads, _ := strconv.Atoi(procField(status, "Threads"))
	s.peak.memory = max(s.peak.memory, procBytes(status, "VmHWM"))
	s.peak.anonymous = max(s.peak.anonymous, procBytes(status, "RssAnon"))
	s.peak.threads = max(s.peak.threads, threads)
	if open := s.countDescriptors(); open > s.descriptors {
		s.descriptors = open
		if others := s.countOthers(); others > 0 { // or else it has just ended
			s.peak.sockets = max(s.peak.sockets, open-others)
		}
	}
}

func (s *sampler) countDescriptors() int {
	if info, err := os.Stat(s.dir + "/fd"); err == nil && info.Size() > 0 {
		return int(info.Size())
	}
	if time.Since(s.listed) < listingPeriod {
		return 0
	}
	s.listed = time.Now()
	entries, _ := os.ReadDir(s.dir + "/fd")
	return len(entries)
}

// countOthers counts the descriptors that are not sockets.
func (s *sampler) countOthers() (n int) {
	for _, fd := range s.maybeOthers {
		if target, err := os.Readlink(fmt.Sprintf("%s/fd/%d", s.dir, fd)); err == nil && !strings.HasPrefix(target, "socket:") {
			n++
		}
	}
	return n
}

// finish adds the kernel's account of a process that has ended.
func (u *usage) finish(state *os.ProcessState) {
	u.cpu = state.UserTime() + state.SystemTime()
	account := state.SysUsage().(*syscall.Rusage)
	u.switches = widen(account.Nvcsw) + widen(account.Nivcsw)
	// A child's ru_maxrss starts from its parent's peak, so it is the child's
	// own only above that. Below it the samples stand.
	inherited := procBytes(readProc("/proc/self/status"), "VmHWM")
	if peak := 1024 * widen(account.Maxrss); peak > inherited {
		u.memory = max(u.memory, peak)
	}
}

// widen takes a field whose size differs between architectures.
func widen[N int32 | int64](n N) int64 { return int64(n) }
