package bench

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// simulator is a running netcrawl simulate.
type simulator struct {
	process   *process
	bootstrap netip.AddrPort
	truth     summary
}

func startSimulator(ctx context.Context, program string, s Scenario) (*simulator, error) {
	dir, err := os.MkdirTemp("", "netcrawl-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	truth := filepath.Join(dir, "truth.json")
	args := []string{"simulate", "--port", "0", "--profile", s.Profile, "--nodes", strconv.Itoa(s.Nodes), "--truth", truth, "--summary"}
	p, err := start(ctx, program, "", append(args, s.Simulator...))
	if err != nil {
		return nil, fmt.Errorf("starting the simulator: %w", err)
	}
	line, err := p.stdout.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("the simulator did not start: %w", cmp.Or(p.wait(), err))
	}
	network := &simulator{process: p}
	network.bootstrap, err = netip.ParseAddrPort(strings.TrimSpace(line))
	if err := cmp.Or(err, network.readTruth(truth)); err != nil {
		network.stop()
		return nil, fmt.Errorf("reading the simulator's address and truth: %w", err)
	}
	return network, nil
}

func (s *simulator) readTruth(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	s.truth, err = readSummary(bufio.NewReader(file))
	return err
}

// listSeeds writes n addresses in a row into dir, as an instant network's nodes
// have them. It returns the argument that starts a crawl there from them.
func listSeeds(dir string, addr netip.AddrPort, n int) (string, error) {
	const name = "seeds.txt"
	var list []byte
	for range n {
		list = append(addr.AppendTo(list), '\n')
		addr = netip.AddrPortFrom(addr.Addr().Next(), addr.Port())
	}
	return "@" + name, os.WriteFile(filepath.Join(dir, name), list, 0o666)
}

func (s *simulator) cpuTime() time.Duration { return cpuTimeOf(s.process.Process.Pid) }

// cpuTimeOf reads the clock that clock_getcpuclockid(3) would name, which is
// finer than the ticks in /proc. It is 0 if the process is gone.
func cpuTimeOf(pid int) time.Duration {
	const scheduled = 2 // CPUCLOCK_SCHED
	var now unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|scheduled), &now)
	return time.Duration(now.Nano())
}

// check keeps the simulator's death from being blamed on a contender.
func (s *simulator) check() error {
	if s.process.ended() {
		return fmt.Errorf("the simulator ended early: %w", cmp.Or(s.process.wait(), os.ErrProcessDone))
	}
	return nil
}

func (s *simulator) stop() { s.process.kill() }
