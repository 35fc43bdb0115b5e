// Package command holds what all of netcrawl's commands share: the streams and
// the log that they are given, usage errors, and the --allow and --deny flags.
// It knows none of the commands.
package command

import (
	"context"
	"io"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/frontier/guard"
)

// Env is the world that a command runs in.
type Env struct {
	Stdin   io.Reader
	Stdout  io.Writer
	Console *Console
	Log     zerolog.Logger
	Network guard.Network
	Agent   string // what netcrawl calls itself
}

// Wait returns when ctx ends or limit has passed. A limit of 0 is none.
func Wait(ctx context.Context, limit time.Duration) {
	var timeUp <-chan time.Time
	if limit > 0 {
		timeUp = time.After(limit)
	}
	select {
	case <-ctx.Done():
	case <-timeUp:
	}
}
