// Package bench compares netcrawl's engines with each other.
// It runs the simulator and each contender as separate
// processes, measures them from outside, and checks every crawl against the
// simulator's truth. It knows the crawler only by its command line.
package bench

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// runLimit ends a contender that hangs.
const runLimit = 15 * time.Minute

// Run measures the plan with the netcrawl program at the given path. It always
// returns the results so far, also with an error or when ctx ends.
func (p *Plan) Run(ctx context.Context, program string, log zerolog.Logger) (*Results, error) {
	// The kernel sends Pdeathsig when the thread that started a child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	record := newRecord(p, inspect(ctx, program, log), time.Now())
	if record.against() != "" {
		record.OtherVersion = versionOf(ctx, record.against())
	}
	for _, note := range p.notes {
		log.Warn().Msg(note)
	}
	r := runner{program: program, log: log, total: p.runs(), cores: record.Hardware.usableCores()}
	err := r.runAll(ctx, record)
	if ctx.Err() != nil {
		err = nil
	}
	if r.done < r.total {
		record.Notes = append(record.Notes, fmt.Sprintf("the benchmark stopped after %d of %d runs", r.done, r.total))
	}
	record.Seconds = time.Since(record.Started).Seconds()
	return record.conclude(), err
}

type runner struct {
	program     string
	log         zerolog.Logger
	done, total int
	cores       float64
}

// runAll finishes a repeat of everything before it begins the next, so that a
// slow spell of the machine does not fall on one row alone.
func (r *runner) runAll(ctx context.Context, record *record) error {
	for repeat := range record.Repeats {
		for _, g := range record.Groups {
			if err := r.runGroup(ctx, g, repeat); err != nil {
				return fmt.Errorf("%v: %w", g.Scenario, err)
			}
		}
	}
	return nil
}

func (r *runner) runGroup(ctx context.Context, g *group, repeat int) error {
	network, err := startSimulator(ctx, r.program, g.Scenario)
	if err != nil {
		return err
	}
	defer network.stop()
	for _, row := range rotated(g.Rows, repeat) {
		result, err := r.runOnce(ctx, network, g.Scenario, row.Contender)
		if err != nil {
			return err
		}
		row.Runs = append(row.Runs, result)
		r.done++
		level := zerolog.InfoLevel
		if !result.right() {
			level = zerolog.WarnLevel
		}
		r.log.WithLevel(level).Msgf("%d/%d  %v, %s: %s", r.done, r.total, g.Scenario, row.Name, text.Terminal(result.String()))
	}
	return nil
}

// rotated gives each contender its turn at going first.
func rotated(rows []*row, repeat int) []*row {
	first := repeat % len(rows)
	return slices.Concat(rows[first:], rows[:first])
}

// runOnce returns an error only if the benchmark cannot go on. A contender's
// own failure is a result.
func (r *runner) runOnce(ctx context.Context, network *simulator, s Scenario, c Contender) (run, error) {
	dir, err := os.MkdirTemp("", "netcrawl-bench-")
	if err != nil {
		return run{}, err
	}
	defer os.RemoveAll(dir)
	limited, cancel := context.WithTimeoutCause(ctx, runLimit, fmt.Errorf("still running after %v", runLimit))
	defer cancel()

	limits := []string{"--sockets", strconv.Itoa(s.Sockets)}
	for _, args := range c.Workers {
		worker, err := start(limited, r.program, dir, slices.Concat(args, limits))
		if err != nil {
			return run{}, err
		}
		defer worker.kill()
	}
	if len(c.Workers) > 0 {
		limits = nil
	}
	bootstrap := network.bootstrap.String()
	if s.seeds > 0 {
		bootstrap, err = listSeeds(dir, network.bootstrap, min(s.seeds, s.Nodes))
		if err != nil {
			return run{}, err
		}
	}
	args := slices.Concat(c.Args, limits, []string{"--timeout", s.Timeout, bootstrap})
	var report bytes.Buffer
	kept := io.Discard
	if s.churn > 0 {
		kept = &report
	}
	before := readLoad(network.cpuTime())
	found, used, failure := measure(limited, cmp.Or(c.Program, r.program), dir, args, kept)
	around := readLoad(network.cpuTime()).since(before)
	if err := network.check(); err != nil {
		return run{}, err
	}
	if err := ctx.Err(); err != nil {
		return run{}, err
	}
	if failure != nil {
		return run{Crash: failure.Error()}, nil
	}
	result := newRun(found, used, around, r.cores)
	kernel, err := r.weighKernel(ctx, c, used.sockets)
	if err != nil && ctx.Err() == nil { // the run's other figures stand
		r.log.Warn().Msgf("the kernel's memory is left out: %v", err)
	}
	maps.Copy(result.Figures, kernel)
	switch {
	case s.churn > 0: // no count is exact, so the differences are its figures
		accuracy, err := s.accuracy(&report, network.truth.Started)
		if err != nil {
			return run{}, err
		}
		maps.Copy(result.Figures, accuracy)
	case c.Check != nil:
		got, want := Counts{found.Discovered, found.Answered}, Counts{network.truth.Discovered, network.truth.Answered}
		if !c.Check(got, want) {
			result.Wrong = []string{fmt.Sprintf("%+v, not %+v", got, want)}
		}
	default:
		result.Wrong = checkCrawl(found, network.truth)
	}
	return result, nil
}
