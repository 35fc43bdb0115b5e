// Package coordinator runs a map of the web. It decides which domain is read
// next, and stores what comes back. It does not know where the jobs run: a
// [Runner] takes them to this process, to MTIWP workers or to NATS.
package coordinator

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/store"
)

// saveEvery bounds what a crash can lose.
const saveEvery = 250 * time.Millisecond

// Config describes one run.
type Config struct {
	// Seeds holds the Domain and Start of what the user typed. A known domain
	// is read again if it failed, or if it has a new start.
	Seeds []webmap.Job
	// Listed is like Seeds, but a domain that failed is not read again for being
	// here: the failures of a long list would fill every run.
	Listed []webmap.Job
	// Limits holds the limits of every job.
	Limits     webmap.Job
	Time       time.Duration // 0 for no limit
	MaxDomains int           // not counting rescans; 0 for no limit
	// Rescan, if set, is the age at which a domain is read again: as of the
	// run's start, or with Repeat for as long as it lasts.
	Rescan        *time.Duration
	Repeat        bool
	RetryExcluded bool // the address policy allows more than it did
	Progress      *Progress
	Log           zerolog.Logger
}

// Progress may be read during a run. Known and Queued cover earlier runs too.
// Read counts the domains that were indexed, and Failed those with any other result.
type Progress struct{ Known, Queued, Active, Read, Failed, Pages atomic.Int64 }

// Runner runs a source's jobs until it is exhausted or ctx ends. At the time
// limit, ctx's cause is io.EOF.
type Runner func(ctx context.Context, source webmap.Source) error

// InProcess returns a runner of up to jobs calls of index at once.
func InProcess(index webmap.IndexFunc, jobs int) Runner {
	return func(ctx context.Context, source webmap.Source) error {
		group, ctx := errgroup.WithContext(ctx)
		for range jobs {
			group.Go(func() error {
				for {
					job, err := source.Lease(ctx)
					if errors.Is(err, io.EOF) {
						return nil
					} else if err != nil {
						return err
					}
					summary, err := index(ctx, job)
					if err != nil {
						source.Return(job)
						return err
					}
					source.Complete(summary)
				}
			})
		}
		return group.Wait()
	}
}

// Run carries the map in db on, until nothing is left, a limit is reached
// or ctx ends. None of those is an error; the store says which it was.
func Run(ctx context.Context, db *store.Store, config Config, runner Runner) error {
	domains, recent, err := db.Resume(stageWindow)
	if err != nil {
		return err
	}
	config.Progress = cmp.Or(config.Progress, new(Progress))
	c := newCoordinator(config, domains, recent)
	if err := db.Save(c.drain()); err != nil {
		return err
	}

	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if config.Time > 0 {
		defer time.AfterFunc(config.Time, func() { stop(io.EOF) }).Stop()
	}
	ended := make(chan error, 1)
	go func() { ended <- runner(running, c) }()
	for tick := time.Tick(saveEvery); ; {
		select {
		case <-tick:
			if err := db.Save(c.drain()); err != nil {
				stop(nil)
				return cmp.Or(err, <-ended)
			}
		case err := <-ended:
			if errors.Is(err, running.Err()) {
				err = nil
			}
			last := c.drain()
			if last.Ending != store.Unfinished {
				err = cmp.Or(err, c.cutOff())
			}
			switch {
			case err != nil:
				last.Ending = store.Failed
			case last.Ending != store.Unfinished:
			case ctx.Err() != nil:
				last.Ending = store.Interrupted
			default:
				last.Ending = store.TimeLimit
			}
			return cmp.Or(db.Save(last), err)
		}
	}
}
