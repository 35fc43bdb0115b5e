package history

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// partNodes is how many nodes one transaction drops the old sessions of.
const partNodes = 1000

// Drop deletes what ended before the cutoff, and makes a gap of that time. It spares what the monitor
// needs to carry on from now: the rounds that it still rests from, and the last session of each node that it still checks.
func (f *File) Drop(ctx context.Context, cutoff, now roster.Time) error {
	var started roster.Time
	var lastNode int64
	err := f.file.Insist(func(tx *sql.Tx) error {
		return tx.QueryRow(`SELECT min(started_ms), (SELECT ifnull(max(id), 0) FROM addresses) FROM run_log`).Scan(&started, &lastNode)
	})
	if err != nil || cutoff <= started {
		return err
	}
	// The gap comes first, so that no reader takes a time that is half dropped for a quiet one.
	err = f.file.Fill(func(b *sqlitefile.Batch) {
		b.Exec(`DELETE FROM gap_log WHERE end_ms BETWEEN 1 AND ?`, cutoff)
		b.Exec(`INSERT OR IGNORE INTO gap_log VALUES (?, ?, '', ?)`, started, roster.Dropped, cutoff) // a shorter keep may have dropped more
		b.Exec(`DELETE FROM round_log WHERE ended_ms BETWEEN 1 AND ?`, min(cutoff, now.Add(-roster.BrowseRest)))
		b.Exec(`UPDATE snapshot_log SET state = 'partial' WHERE started_ms < ? AND round <> (SELECT links FROM kept_rounds)`, cutoff)
		b.Exec(`DELETE FROM overlay_memory WHERE NOT EXISTS (SELECT 1 FROM snapshots)`)
	})
	for from := int64(0); from <= lastNode && err == nil; from += partNodes {
		err = f.file.Fill(func(b *sqlitefile.Batch) { dropSessions(b, from, from+partNodes-1, cutoff, roster.Horizon(now)) })
		err = cmp.Or(err, ctx.Err())
	}
	if err != nil {
		return err
	}
	return f.clear(ctx)
}

func dropSessions(b *sqlitefile.Batch, firstNode, lastNode int64, cutoff, horizon roster.Time) {
	b.Exec(`DELETE FROM totals`)
	b.Exec(`DELETE FROM session_log AS s WHERE node BETWEEN ? AND ? AND end_ms BETWEEN 1 AND ?
		AND (end_ms < ? OR start_ms < (SELECT max(start_ms) FROM session_log WHERE node = s.node))`, firstNode, lastNode, cutoff, horizon)
	b.Exec(`DELETE FROM agent_log AS a WHERE node BETWEEN ? AND ? AND (NOT EXISTS (SELECT 1 FROM session_log WHERE node = a.node)
		OR since_ms < (SELECT max(since_ms) FROM agent_log WHERE node = a.node AND since_ms <= ?))`, firstNode, lastNode, cutoff)
	b.Exec(`DELETE FROM addresses WHERE id BETWEEN ? AND ? AND NOT EXISTS (SELECT 1 FROM session_log WHERE node = id)`, firstNode, lastNode)
}
