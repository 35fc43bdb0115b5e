package bench

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// standIn writes a script that answers as netcrawl would, but for the given
// cases. Each of its processes notes its ID in the file that is returned.
func standIn(t *testing.T, cases string) (program, ids string) {
	t.Helper()
	program = filepath.Join(t.TempDir(), "netcrawl")
	script := `#!/bin/sh
echo $$ >>"$0.ids"
report='{"summary": {"discovered": 5, "seconds": 1}}'
case "$*" in
` + cases + `
*simulate*) echo "$report" >"${10}"; echo 127.1.0.1:1; exec sleep 600;;
*) echo "$report";;
esac`
	if err := os.WriteFile(program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	return program, program + ".ids"
}

func tinyPlan(t *testing.T) *Plan {
	t.Helper()
	return mustPlan(t, Options{Sockets: []int{1}, Repeats: 2}, 100)
}

func TestCrashedOrWrongContenderIsAMarkedRow(t *testing.T) {
	program, _ := standIn(t, `*'engine thread'*) echo 'out of threads' >&2; exit 2;;
*'engine goroutine'*) echo '{"summary": {"discovered": 4}}';;`)
	results, err := tinyPlan(t).Run(t.Context(), program, zerolog.Nop())
	if err != nil || results.Err() != nil {
		t.Fatal(err, results.Err())
	}
	for name, want := range map[string]string{
		thread: "CRASHED: exit status 2: out of threads", goroutine: "WRONG: discovered 4, not 5",
		reactor: "µs a node",
	} {
		if runs := results.record.Groups[0].row(name).Runs; len(runs) != 2 || !strings.Contains(runs[1].String(), want) {
			t.Errorf("%s: got %v, want %s twice", name, runs, want)
		}
	}
}

func TestOtherProgramRunsOnlyItsOwnRows(t *testing.T) {
	program, _ := standIn(t, "")
	against, ids := standIn(t, `*) echo '{"summary": {"discovered": 4}}';;`)
	t.Chdir(filepath.Dir(against))
	plan := mustPlan(t, Options{Preset: sweep, Sockets: []int{1}, Repeats: 1, Against: filepath.Base(against)}, 100)
	results, err := plan.Run(t.Context(), program, zerolog.Nop())
	if err != nil || results.Err() != nil {
		t.Fatal(err, results.Err())
	}
	started, _ := os.ReadFile(ids)
	if got := faults(results.record.Groups); len(got) != 1 || !strings.Contains(got[0], "other, 1 of 1 run: WRONG") || len(strings.Fields(string(started))) != 2 { // one tells its version
		t.Errorf("got %q from processes %q", got, started)
	}
}

func TestSimulatorThatFailsEndsTheBenchmark(t *testing.T) {
	program, _ := standIn(t, `*simulate*) echo 'no ports' >&2; exit 1;;`)
	if _, err := tinyPlan(t).Run(t.Context(), program, zerolog.Nop()); err == nil || !strings.Contains(err.Error(), "no ports") {
		t.Errorf("got %v", err)
	}
}

func TestInterruptKeepsTheResultsAndLeavesNoChild(t *testing.T) {
	program, ids := standIn(t, `*'engine goroutine'*) exec sleep 600;;`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	afterFirstRun := zerolog.New(new(strings.Builder)).Hook(zerolog.HookFunc(func(_ *zerolog.Event, _ zerolog.Level, message string) {
		if strings.HasPrefix(message, "1/") {
			go cancel()
		}
	}))
	results, err := tinyPlan(t).Run(ctx, program, afterFirstRun)
	if r := results.record; err != nil || len(r.Groups[0].Rows) != 1 || !slices.Contains(r.Notes, "the benchmark stopped after 1 of 6 runs") {
		t.Errorf("got %+v, %v", r, err)
	}
	started, err := os.ReadFile(ids)
	if err != nil {
		t.Fatal(err)
	}
	for id := range strings.FieldsSeq(string(started)) {
		if pid, _ := strconv.Atoi(id); !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			t.Errorf("process %s is still there", id)
		}
	}
}

func TestSamplerCountsSocketsButNotOtherDescriptors(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	before := watch(os.Getpid())()
	for range 50 {
		socket, err := listener.File()
		if err != nil {
			t.Fatal(err)
		}
		defer socket.Close()
		file, err := os.Open(os.DevNull)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
	}
	after := watch(os.Getpid())()
	if after.sockets-before.sockets != 50 || after.threads < 1 || after.anonymous < 1e5 || after.anonymous >= after.memory {
		t.Errorf("got %+v, then %+v", before, after)
	}
}
