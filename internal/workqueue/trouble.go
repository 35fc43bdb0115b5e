package workqueue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
)

const (
	// remindEvery is how often an error that goes on is warned of again.
	remindEvery = time.Minute
	// warningsEach bounds the different errors of one activity that are warned of in that time.
	warningsEach = 3
)

// troubleLog is where the errors go that the queue carries on after. Most come
// from loops, so repeats are logged at the debug level only.
type troubleLog struct {
	log zerolog.Logger

	mu     sync.Mutex
	since  time.Time
	warned map[string][]string // the errors of each activity
}

// report logs err, if there is one. The activity reads as in "taking jobs".
func (t *troubleLog) report(activity string, err error) {
	if err == nil || errors.Is(err, context.Canceled) {
		return
	}
	t.log.WithLevel(t.level(time.Now(), activity, err.Error())).Msgf("NATS: %s: %v", activity, err)
}

func (t *troubleLog) level(now time.Time, activity, cause string) zerolog.Level {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.Sub(t.since) >= remindEvery {
		t.since = now
		t.warned = map[string][]string{}
	}
	causes := t.warned[activity]
	if len(causes) == warningsEach || slices.Contains(causes, cause) {
		return zerolog.DebugLevel
	}
	t.warned[activity] = append(causes, cause)
	return zerolog.WarnLevel
}

// retry calls try until it succeeds, and reports false if ctx ends first. It is
// for what may not be ready yet, so failures are trouble only after quietFor.
func (t *troubleLog) retry(ctx context.Context, activity string, try func() error) bool {
	start := time.Now()
	for {
		err := try()
		switch {
		case err == nil:
			return true
		case time.Since(start) > quietFor:
			t.report(activity, err)
		default:
			t.log.Debug().Msgf("NATS: %s: %v", activity, err)
		}
		if !pause(ctx, heartbeat/4) {
			return false
		}
	}
}

// explain finds the cause of a request's timeout. A server does not answer a
// request that it forbids: it tells the connection instead.
func (c *Conn) explain(err error) error {
	denial := c.nats.LastError()
	if errors.Is(err, context.DeadlineExceeded) && errors.Is(denial, nats.ErrPermissionViolation) {
		return fmt.Errorf("%w; give this NATS user the permissions in netcrawl's docs/cluster.md", denial)
	}
	return err
}
