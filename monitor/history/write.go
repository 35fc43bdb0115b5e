package history

import (
	"fmt"
	"time"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/report"
)

// Store adds changes, which are all that happened up to seen. Only one goroutine may call it.
func (f *File) Store(changes []roster.Change, seen roster.Time) error {
	err := f.file.Fill(func(b *sqlitefile.Batch) {
		for _, change := range changes {
			apply(b, change)
			if round, ended := change.(roster.Round); ended {
				f.prunable = round.ID
			}
		}
		b.Exec(`UPDATE run_log SET seen_ms = max(seen_ms, ?) WHERE id = ?`, seen, f.run)
	})
	for start := time.Now(); err == nil && f.prunable != 0 && time.Since(start) < pruneTime; {
		err = f.file.Fill(f.prune)
	}
	return err
}

// Old crawls are dropped a part at a time, so that the changes behind them are not kept waiting.
const (
	pruneRows = 2000
	pruneTime = 200 * time.Millisecond
)

// prune drops some rows of the rounds that have ended and are not kept.
func (f *File) prune(b *sqlitefile.Batch) {
	var dropped int64
	for _, table := range []struct{ name, key, kept string }{
		{"crawl_addresses", "round, id", "links"}, {"crawl_visits", "round, id", "links"},
		{"crawl_shares", "rowid", "files"}, {"crawl_files", "rowid", "files"},
	} {
		dropped += b.Delete(fmt.Sprintf(`DELETE FROM %[1]s WHERE (%[2]s) IN (SELECT %[2]s FROM %[1]s
			WHERE round IN (SELECT id FROM round_log WHERE id <= ? AND id <> (SELECT %[3]s FROM kept_rounds)) LIMIT ?)`,
			table.name, table.key, table.kept), f.prunable, pruneRows)
	}
	if dropped == 0 {
		f.prunable = 0
	}
}

func apply(b *sqlitefile.Batch, change roster.Change) {
	switch c := change.(type) {
	case roster.Up:
		b.Exec(`INSERT OR IGNORE INTO addresses (addr) VALUES (?)`, c.Addr.String())
		putSession(b, c)
	case roster.Dated:
		putSession(b, roster.Up(c))
	case roster.Down:
		putSession(b, roster.Up(c))
	case roster.Named:
		b.Exec(`INSERT OR IGNORE INTO agent_names (name) VALUES (?)`, c.Agent)
		// A node that the roster had forgotten is named again, perhaps as before.
		b.Exec(`REPLACE INTO agent_log SELECT a.id, ?, n.id FROM addresses a, agent_names n WHERE addr = ? AND name = ?
			AND n.id IS NOT (SELECT agent FROM agent_log WHERE node = a.id ORDER BY since_ms DESC LIMIT 1)`, c.At, c.Addr.String(), c.Agent)
	case roster.Gap:
		b.Exec(`REPLACE INTO gap_log VALUES (?, ?, ?, ?)`, c.Start, c.Cause, c.Zone, c.End)
	case roster.Round:
		b.Exec(`UPDATE round_log SET ended_ms = ?, result = ?, discovered = ?, connected = ?, answered = ?, files = ? WHERE id = ?`,
			c.Ended, c.Result, c.Discovered, c.Connected, c.Answered, c.Files, c.ID)
	}
}

func putSession(b *sqlitefile.Batch, s roster.Up) {
	b.Exec(`REPLACE INTO session_log SELECT id, ?, ?, ?, ?, ?, ? FROM addresses WHERE addr = ?`,
		s.Start, s.StartAfter, s.End, s.EndAfter, s.EndedBy, s.LiveSince, s.Addr.String())
}

// BeginRound stores a round that is about to start, and returns its ID.
func (f *File) BeginRound(r roster.Round) (id int64, err error) {
	err = f.file.Fill(func(b *sqlitefile.Batch) {
		id = b.Insert(`INSERT INTO round_log (started_ms, browsed, result) VALUES (?, ?, ?)`, r.Started, r.Full, r.Result)
	})
	return id, err
}

// StoreVisits adds a part of a round's crawl, and if asked the files' names.
func (f *File) StoreVisits(round int64, u *report.Update, keepFiles bool) error {
	if len(u.Heard) == 0 && len(u.Visits) == 0 {
		return nil
	}
	return f.file.Fill(func(b *sqlitefile.Batch) {
		for _, h := range u.Heard {
			b.Exec(`INSERT OR IGNORE INTO crawl_addresses VALUES (?, ?, ?)`, round, int64(h.ID), h.Addr.String())
		}
		for i := range u.Visits {
			putVisit(b, round, &u.Visits[i], keepFiles)
		}
	})
}

func putVisit(b *sqlitefile.Batch, round int64, v *report.Visit, keepFiles bool) {
	row := v.Row()
	b.Exec(`REPLACE INTO crawl_visits VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, round, int64(v.ID),
		row.Status, row.Reason, row.Role, sqlitefile.Array(v.PeerIDs), sqlitefile.Array(v.LeafIDs), row.Headers)
	if v.Share == nil {
		return
	}
	addr, share := v.Addr.String(), v.Share.Row()
	b.Exec(`INSERT INTO crawl_shares VALUES (?, ?, ?, ?, ?, ?)`, round, addr, share.Status, share.Reason, v.FileCount, signed(v.FileBytes))
	if !keepFiles {
		return
	}
	for _, file := range v.Share.Files {
		b.Exec(`INSERT INTO crawl_files VALUES (?, ?, ?, ?, ?)`, round, addr, file.Name, signed(file.Size), file.SHA1.String())
	}
}

// signed cuts a size that a stranger gave to what SQLite can hold.
func signed(size uint64) int64 { return int64(min(size, 1<<63-1)) }
