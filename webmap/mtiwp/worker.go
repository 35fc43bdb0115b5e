package mtiwp

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"time"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/webmap"
)

// The wait between attempts to connect doubles from the first to the second.
const (
	minBackoff = 100 * time.Millisecond
	maxBackoff = 2 * time.Second
)

// WorkerConfig holds the options of Work. Dial and Index are required.
type WorkerConfig struct {
	// Dial connects to the server. Its context bounds the dialling alone.
	Dial func(context.Context) (net.Conn, error)
	// Index runs a job, and must return soon after its context ends.
	Index webmap.IndexFunc
	// Obey is given the addresses that the server denies, which Index must not dial
	// from then on. It is called before each connection's first job, while none runs.
	Obey func(denied []frontier.Range)
	// Jobs is how many run at once. Zero, or more than MaxJobs, means MaxJobs.
	Jobs int
	// Patience is how long to go without a server. Zero means for ever.
	Patience time.Duration
	// Notify, if set, hears of joins, departures and the first of each run of
	// failures to join. It must not block.
	Notify func(Event)
}

// Work runs a server's jobs, connecting again whenever the connection is lost.
// It returns nil when a server says that the map is over, and an error when
// its patience runs out or, after saying Goodbye, when ctx ends or a job fails
// with a [*webmap.OutageError], as every other would.
func Work(ctx context.Context, config WorkerConfig) error {
	if config.Jobs <= 0 {
		config.Jobs = MaxJobs
	}
	backoff, alone, failing := minBackoff, time.Now(), false
	for {
		began := time.Now()
		event := runSession(ctx, config)
		joined := event.Worker != ""
		if isOutage(event.Err) {
			return event.Err
		}
		if joined || !failing && ctx.Err() == nil {
			event.tell(config.Notify)
		}
		failing = !joined
		if joined {
			alone = time.Now()
			if alone.Sub(began) > maxBackoff {
				backoff = minBackoff
			}
		}
		switch {
		case errors.Is(event.Err, errFinished):
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case config.Patience > 0 && time.Since(alone) >= config.Patience:
			return fmt.Errorf("no server for %v: %w; check its address, and that it is running", config.Patience, event.Err)
		}
		// Jitter keeps the workers of a restarted server from arriving together.
		if err := sleep(ctx, backoff/2+rand.N(backoff/2)); err != nil {
			return err
		}
		backoff = min(2*backoff, maxBackoff)
	}
}

func isOutage(err error) bool {
	_, ok := errors.AsType[*webmap.OutageError](err)
	return ok
}

// runSession makes one connection, and returns how it ended.
func runSession(ctx context.Context, config WorkerConfig) Event {
	dialling, cancel := context.WithTimeout(ctx, silence)
	stream, err := config.Dial(dialling)
	cancel()
	if err != nil {
		return Event{Err: err}
	}
	return newWorkerSession(stream, config).run(ctx)
}
