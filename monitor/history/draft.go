package history

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/overlay"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

// Draft is a round's crawl while it runs: an ordinary crawl's file, beside the monitor's.
type Draft struct {
	Round roster.Round // with its ID

	store *store.Store
	file  *File
}

func (f *File) draftPath() string { return f.path + "-draft" }

func (f *File) removeDraft() {
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		_ = os.Remove(f.draftPath() + suffix) // if one stays, the next draft tells
	}
}

// Draft stores a round that is about to start, and begins its crawl. The caller must call [Draft.Discard].
func (f *File) Draft(round roster.Round, record *report.Crawl) (*Draft, error) {
	f.removeDraft() // that of a run that was killed
	info, err := os.Stat(f.path)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(f.draftPath(), nil, info.Mode().Perm()); err != nil {
		return nil, err
	}
	d := &Draft{Round: round, file: f}
	if d.store, err = store.Open(f.draftPath(), false); err != nil {
		return nil, err
	}
	// These two lists may take megabytes, and the monitor's file has them already.
	bare := report.Crawl{Run: record.Run}
	bare.Run.Origin.Bootstrap, bare.Run.Origin.Settings.Deny = nil, nil
	bare.Run.Origin.Started = round.Started.UTC().Truncate(time.Second)
	if err = d.store.Begin(&bare); err == nil {
		d.Round.ID, err = f.BeginRound(round)
	}
	if err != nil {
		d.Discard()
		return nil, err
	}
	return d, nil
}

// Observe adds a part of the crawl.
func (d *Draft) Observe(u *report.Update) error {
	last := *u
	last.Queued, last.Active = 0, 0 // or the store would pause, and the roster hear late of the next nodes
	return d.store.Observe(&last)
}

// End notes how the crawl ended.
func (d *Draft) End(record *report.Crawl) error { return cmp.Or(d.store.End(record), d.store.Close()) }

// Discard removes the draft's own file.
func (d *Draft) Discard() {
	_ = d.store.Close() // End may have
	d.file.removeDraft()
}

// Keep copies a crawl that has ended into the monitor's file, where it replaces the latest.
// Given its figures, and the memory that they left, it stays as a snapshot.
func (d *Draft) Keep(ctx context.Context, figures *overlay.Figures, memory *overlay.Memory) error {
	f, round := d.file, d.Round
	err := f.file.Fill(func(b *sqlitefile.Batch) {
		b.Exec(`INSERT INTO snapshot_log (round, started_ms, browsed, state) VALUES (?, ?, ?, 'partial')`, round.ID, round.Started, round.Full)
	})
	if err != nil {
		return err
	}
	if err := Shelve(ctx, f.file, f.draftPath(), round.ID); err != nil {
		return err
	}
	err = f.file.Fill(func(b *sqlitefile.Batch) {
		b.Exec(`UPDATE snapshot_log SET state = 'latest' WHERE round = ?`, round.ID)
		if figures != nil {
			encoded, _ := json.Marshal(figures) // they hold nothing that can fail
			b.Exec(`UPDATE snapshot_log SET state = 'kept', figures = ? WHERE round = ?`, string(encoded), round.ID)
			b.Exec(`REPLACE INTO overlay_memory VALUES (1, ?)`, memory.Encode())
			for i, band := range figures.Fates {
				b.Exec(`INSERT INTO snapshot_link_fates VALUES (?, ?, ?, ?, ?, ?)`, round.ID, i, band.Watched, band.Ended, band.Seconds, band.Oldest)
			}
		}
		b.Exec(`UPDATE snapshot_log SET state = 'partial' WHERE state = 'latest' AND round < ? AND round IS NOT (SELECT files FROM kept_rounds)`, round.ID)
	})
	if err != nil {
		return err
	}
	return f.clear(ctx)
}

// Held is when the latest of each kind of crawl in a file began, or none.
type Held struct{ Crawl, FullCrawl, Snapshot roster.Time }

// Held returns what crawls the file holds.
func (f *File) Held() (held Held, err error) {
	err = f.file.Insist(func(tx *sql.Tx) error {
		return tx.QueryRow(`SELECT ifnull(max(started_ms), 0), ifnull(max(started_ms * browsed), 0), ifnull(max(started_ms * (state = 'kept')), 0)
			FROM snapshot_log WHERE state <> 'partial'`).Scan(&held.Crawl, &held.FullCrawl, &held.Snapshot)
	})
	return held, err
}

// Memory returns what the latest snapshot handed on.
func (f *File) Memory() (*overlay.Memory, error) {
	var encoded []byte
	err := f.file.Insist(func(tx *sql.Tx) error { return tx.QueryRow(`SELECT memory FROM overlay_memory`).Scan(&encoded) })
	if errors.Is(err, sql.ErrNoRows) {
		return new(overlay.Memory), nil
	}
	return overlay.Decode(encoded), err
}
