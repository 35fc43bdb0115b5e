package history

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// Store adds changes, which are all that happened up to seen. Only one goroutine may call it.
func (f *File) Store(changes []roster.Change, seen roster.Time) error {
	err := f.write(func(b *batch) {
		for _, change := range changes {
			b.apply(change)
			if round, ended := change.(roster.Round); ended {
				f.prunable = round.ID
			}
		}
		b.exec(`UPDATE run_log SET seen_ms = max(seen_ms, ?) WHERE id = ?`, seen, f.run)
	})
	for start := time.Now(); err == nil && f.prunable != 0 && time.Since(start) < pruneTime; {
		err = f.write(f.prune)
	}
	return err
}

// Old crawls are dropped a part at a time, so that the changes behind them are not kept waiting.
const (
	pruneRows = 2000
	pruneTime = 200 * time.Millisecond
)

// prune drops some rows of the rounds that have ended and are not kept.
func (f *File) prune(b *batch) {
	var dropped int64
	for _, table := range []struct{ name, key, kept string }{
		{"crawl_addresses", "round, id", "links"}, {"crawl_visits", "round, id", "links"},
		{"crawl_shares", "rowid", "files"}, {"crawl_files", "rowid", "files"},
	} {
		dropped += b.delete(fmt.Sprintf(`DELETE FROM %[1]s WHERE (%[2]s) IN (SELECT %[2]s FROM %[1]s
			WHERE round IN (SELECT id FROM round_log WHERE id <= ? AND id <> (SELECT %[3]s FROM kept_rounds)) LIMIT ?)`,
			table.name, table.key, table.kept), f.prunable, pruneRows)
	}
	if dropped == 0 {
		f.prunable = 0
	}
}

func (b *batch) apply(change roster.Change) {
	switch c := change.(type) {
	case roster.Up:
		b.exec(`INSERT OR IGNORE INTO addresses (addr) VALUES (?)`, c.Addr.String())
		b.putSession(c)
	case roster.Dated:
		b.putSession(roster.Up(c))
	case roster.Down:
		b.putSession(roster.Up(c))
	case roster.Named:
		b.exec(`INSERT OR IGNORE INTO agent_names (name) VALUES (?)`, c.Agent)
		// A node that the roster had forgotten is named again, perhaps as before.
		b.exec(`REPLACE INTO agent_log SELECT a.id, ?, n.id FROM addresses a, agent_names n WHERE addr = ? AND name = ?
			AND n.id IS NOT (SELECT agent FROM agent_log WHERE node = a.id ORDER BY since_ms DESC LIMIT 1)`, c.At, c.Addr.String(), c.Agent)
	case roster.Gap:
		b.exec(`REPLACE INTO gap_log VALUES (?, ?, ?, ?)`, c.Start, c.Cause, c.Zone, c.End)
	case roster.Round:
		b.exec(`UPDATE round_log SET ended_ms = ?, result = ?, discovered = ?, connected = ?, answered = ?, files = ? WHERE id = ?`,
			c.Ended, c.Result, c.Discovered, c.Connected, c.Answered, c.Files, c.ID)
	}
}

func (b *batch) putSession(s roster.Up) {
	b.exec(`REPLACE INTO session_log SELECT id, ?, ?, ?, ?, ?, ? FROM addresses WHERE addr = ?`,
		s.Start, s.StartAfter, s.End, s.EndAfter, s.EndedBy, s.LiveSince, s.Addr.String())
}

// BeginRound stores a round that is about to start, and returns its ID.
func (f *File) BeginRound(r roster.Round) (id int64, err error) {
	err = f.write(func(b *batch) {
		id = b.insert(`INSERT INTO round_log (started_ms, browsed, result) VALUES (?, ?, ?)`, r.Started, r.Full, r.Result)
	})
	return id, err
}

// StoreVisits adds a part of a round's crawl, and if asked the files' names.
func (f *File) StoreVisits(round int64, u *report.Update, keepFiles bool) error {
	if len(u.Heard) == 0 && len(u.Visits) == 0 {
		return nil
	}
	return f.write(func(b *batch) {
		for _, h := range u.Heard {
			b.exec(`INSERT OR IGNORE INTO crawl_addresses VALUES (?, ?, ?)`, round, int64(h.ID), h.Addr.String())
		}
		for i := range u.Visits {
			b.putVisit(round, &u.Visits[i], keepFiles)
		}
	})
}

func (b *batch) putVisit(round int64, v *report.Visit, keepFiles bool) {
	var headers []byte
	if kept := v.Remarks.Get().Headers; kept != "" {
		headers = kept.AppendJSON(nil)
	}
	b.exec(`REPLACE INTO crawl_visits VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, round, int64(v.ID),
		v.Outcome.Status().String(), v.Outcome.Reason(), v.Role.String(), jsonArray(v.PeerIDs), jsonArray(v.LeafIDs), string(headers))
	if v.Share == nil {
		return
	}
	addr := v.Addr.String()
	b.exec(`INSERT INTO crawl_shares VALUES (?, ?, ?, ?, ?, ?)`, round, addr,
		v.Share.Outcome.Status().String(), v.Share.Outcome.Reason(), v.FileCount, signed(v.FileBytes))
	if !keepFiles {
		return
	}
	for _, file := range v.Share.Files {
		b.exec(`INSERT INTO crawl_files VALUES (?, ?, ?, ?, ?)`, round, addr, file.Name, signed(file.Size), file.SHA1.String())
	}
}

func jsonArray(ids []node.ID) string {
	if len(ids) == 0 {
		return "[]"
	}
	encoded, _ := json.Marshal(ids) // numbers cannot fail
	return string(encoded)
}

// signed cuts a size that a stranger gave to what SQLite can hold.
func signed(size uint64) int64 { return int64(min(size, 1<<63-1)) }

func (f *File) write(fill func(*batch)) error {
	return f.file.Insist(func(tx *sql.Tx) error {
		b := newBatch(tx)
		fill(b)
		return b.err
	})
}

// batch runs statements until one fails, and prepares each only once.
type batch struct {
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	last     sql.Result
	err      error
}

func newBatch(tx *sql.Tx) *batch { return &batch{tx: tx, prepared: map[string]*sql.Stmt{}} }

func (b *batch) exec(query string, args ...any) {
	if b.err == nil && b.prepared[query] == nil {
		b.prepared[query], b.err = b.tx.Prepare(query)
	}
	if b.err == nil {
		b.last, b.err = b.prepared[query].Exec(args...)
	}
}

// insert returns the new row's ID.
func (b *batch) insert(query string, args ...any) (id int64) {
	b.exec(query, args...)
	if b.err == nil {
		id, b.err = b.last.LastInsertId()
	}
	return id
}

// delete returns how many rows were deleted.
func (b *batch) delete(query string, args ...any) (rows int64) {
	b.exec(query, args...)
	if b.err == nil {
		rows, b.err = b.last.RowsAffected()
	}
	return rows
}
