package monitor

import (
	"context"
	"errors"
	"time"

	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/overlay"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/report"
)

const (
	// keepingGrace is how long a stop waits for a crawl to be copied into the file.
	keepingGrace = time.Second
	// longBreak is how many intervals without a snapshot make the next begin afresh: a link may have gone and returned.
	longBreak = 3
	// dropsPerKeep spaces out the dropping, which goes through every session. The file is longer by up to one part in so many.
	dropsPerKeep = 24
)

// snapshotDue reports whether the round is to be kept for good, if it runs its course.
func (m *monitor) snapshotDue(round roster.Round, held history.Held) bool {
	due := held.Snapshot == 0 || round.Started.Sub(held.Snapshot) >= m.Snapshots
	switch {
	case m.Snapshots == 0:
		return false
	case m.Snapshots < roster.BrowseRest.Truncate(time.Hour):
		return due || round.Full
	}
	return due && round.Full == m.Crawl.Report.Full // with files, wait for a crawl that lists them
}

// keep stores a round's crawl, and drops what has grown too old. A stop cuts that short, and the next crawl tidies up.
func (r *roundStore) keep(stopping context.Context, record *report.Crawl) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stopping))
	defer cancel()
	defer context.AfterFunc(stopping, func() { time.AfterFunc(keepingGrace, cancel) })()
	err := r.keepCrawl(ctx, record)
	if now := r.clock.now(); err == nil && r.Keep > 0 && now.Sub(r.dropped) >= r.Keep/dropsPerKeep {
		r.dropped = now
		err = r.File.Drop(stopping, now.Add(-r.Keep), now)
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

func (r *roundStore) keepCrawl(ctx context.Context, record *report.Crawl) error {
	ranItsCourse := r.round.Answered > 0 && r.round.Result != roster.Interrupted && r.round.Result != roster.Cut && r.round.Result != roster.Refused
	betterThanNothing := r.held.Crawl == 0 || r.round.Full && r.held.FullCrawl == 0
	switch {
	case ranItsCourse && r.snapshotDue(r.round, r.held):
		memory, err := r.File.Memory()
		if err != nil {
			return err
		}
		at := r.round.Started.UTC()
		if at.Sub(memory.At) > longBreak*max(r.Snapshots, r.Every) {
			memory = new(overlay.Memory)
		}
		figures, memory := memory.Next(record, at, r.Locate)
		return r.draft.Keep(ctx, figures, memory)
	case ranItsCourse, betterThanNothing && r.round.Answered > 0:
		return r.draft.Keep(ctx, nil, nil)
	}
	return nil
}
