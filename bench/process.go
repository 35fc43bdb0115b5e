package bench

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxStderr is how much of a child's standard error is kept. A crash with
// thousands of threads prints megabytes, and gives its cause first.
const maxStderr = 300

// process is a child that cannot outlive this one.
type process struct {
	*exec.Cmd
	stdout *bufio.Reader
	stderr stderrHead
}

func start(ctx context.Context, program, dir string, args []string) (*process, error) {
	p := &process{Cmd: exec.CommandContext(ctx, program, append([]string{"--quiet"}, args...)...)}
	p.Dir = dir
	// The user's variables would be flags of the child, and change what is measured.
	p.Env = slices.DeleteFunc(p.Environ(), func(v string) bool { return strings.HasPrefix(v, "NETCRAWL_") })
	p.Stderr = &p.stderr
	// In a group of its own, a child does not hear Ctrl-C first and pass for crashed.
	p.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	stdout, err := p.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.stdout = bufio.NewReaderSize(stdout, 64<<10)
	return p, p.Start()
}

// wait adds the child's own words to its failure.
func (p *process) wait() error {
	err := p.Wait()
	if err != nil && len(p.stderr) > 0 {
		return fmt.Errorf("%w: %s", err, strings.Join(strings.Fields(string(p.stderr)), " "))
	}
	return err
}

// ended does not reap the child, so its ID stays its own.
func (p *process) ended() bool {
	var info unix.Siginfo
	err := unix.Waitid(unix.P_PID, p.Process.Pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	return err != nil || info.Signo != 0
}

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

type stderrHead []byte

func (c *stderrHead) Write(p []byte) (int, error) {
	*c = append(*c, p[:min(len(p), maxStderr-len(*c))]...)
	return len(p), nil
}

// measure runs a contender to its end, and copies its report to report.
func measure(ctx context.Context, program, dir string, args []string, report io.Writer) (summary, usage, error) {
	p, err := start(ctx, program, dir, args)
	if err != nil {
		return summary{}, usage{}, err
	}
	stopWatching := watch(p.Process.Pid)
	found, unreadable := readSummary(bufio.NewReaderSize(io.TeeReader(p.stdout, report), p.stdout.Size()))
	used := stopWatching() // before the child is reaped, and its ID is free for another
	_, _ = io.Copy(io.Discard, p.stdout)
	if err := cmp.Or(p.wait(), unreadable); err != nil {
		return summary{}, usage{}, cmp.Or(context.Cause(ctx), err)
	}
	used.finish(p.ProcessState)
	return found, used, nil
}
