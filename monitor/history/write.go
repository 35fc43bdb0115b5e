package history

import (
	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// Store adds changes, which are all that happened up to seen. Only one goroutine may call it.
func (f *File) Store(changes []roster.Change, seen roster.Time) error {
	return f.file.Fill(func(b *sqlitefile.Batch) {
		for _, change := range changes {
			apply(b, change)
		}
		b.Exec(`UPDATE run_log SET seen_ms = max(seen_ms, ?) WHERE id = ?`, seen, f.run)
	})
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
	case roster.Cast:
		b.Exec(`UPDATE addresses SET role = ? WHERE addr = ?`, int64(c.Role), c.Addr.String())
	case roster.Gap:
		b.Exec(`REPLACE INTO gap_log VALUES (?, ?, ?, ?)`, c.Start, c.Cause, c.Zone, c.End)
	case roster.Round:
		b.Exec(`UPDATE round_log SET ended_ms = ?, result = ?, discovered = ?, connected = ?, answered = ?, files = ?,
			answering = json_array(?, ?, ?), present = json_array(?, ?, ?), unlisted = ? WHERE id = ?`,
			c.Ended, c.Result, c.Discovered, c.Connected, c.Answered, c.Files,
			c.Answering[0], c.Answering[1], c.Answering[2], c.Present[0], c.Present[1], c.Present[2], c.Unlisted, c.ID)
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
