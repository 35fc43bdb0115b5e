// Package history keeps what a monitor sees in a SQLite file, and reads it back.
// It stores changes, and decides nothing.
package history

import (
	"database/sql"
	_ "embed" // for the schema
	"encoding/json"
	"fmt"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/internal/version"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/store"
)

//go:embed v1.sql
var version1 string

//go:embed v2.sql
var version2 string

// Format returns the schema of a monitor's file.
func Format() sqlitefile.Format {
	const id = 0x4e43474d // "NCGM"
	return sqlitefile.Format{Name: "monitor", ID: id, Steps: []string{version1, version2}}
}

// Is reports whether the file at path is a monitor's, of any version.
func Is(path string) bool { return sqlitefile.Is(path, Format()) }

// File is a monitor's file, open for one run. A crawl may store its round while changes are stored.
type File struct {
	file *sqlitefile.File
	path string
	run  int64
	seen roster.Time
}

// Open opens the file at path, or makes it.
func Open(path string) (*File, error) {
	file, err := sqlitefile.Write(path, Format(), sqlitefile.Either)
	if err != nil {
		return nil, err
	}
	f := &File{file: file, path: path}
	anonymized := false
	err = file.Transact(func(tx *sql.Tx) error {
		runs, err := readRuns(tx)
		if len(runs) > 0 {
			f.seen = runs[len(runs)-1].Seen
			anonymized = runs[0].Settings.Anonymized
		}
		return err
	})
	if anonymized {
		err = fmt.Errorf("%s %w", path, store.ErrAnonymized)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return f, nil
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// Seen returns the last moment of the earlier runs, or none.
func (f *File) Seen() roster.Time { return f.seen }

// Begin notes a new run and all that it denies, closes what the last one left open, and returns what it knew.
func (f *File) Begin(now roster.Time, settings Settings) (past roster.Past, err error) {
	settings.DenyDigest = digest(settings.Deny)
	encoded, err := json.Marshal(settings)
	if err != nil {
		return past, err
	}
	err = f.file.Fill(func(b *sqlitefile.Batch) {
		b.Exec(`UPDATE gap_log SET end_ms = ? WHERE end_ms = 0`, f.seen)
		b.Exec(`UPDATE round_log SET ended_ms = max(?, started_ms) WHERE ended_ms = 0`, f.seen)
		if b.Err == nil {
			past, b.Err = readPast(b.Tx, now, settings)
		}
		if f.seen != 0 { // along with the run's row, lest a kill leave the downtime looking watched
			apply(b, roster.Gap{Start: f.seen, Cause: roster.Stopped})
		}
		f.run = b.Insert(`INSERT INTO run_log VALUES (NULL, ?1, ?1, ?2, ?3)`, now, version.String(), string(encoded))
		f.storeDenied(b, settings.Deny)
	})
	return past, err
}

func readPast(tx *sql.Tx, now roster.Time, settings Settings) (roster.Past, error) {
	h, err := load(tx)
	if err != nil {
		return roster.Past{}, err
	}
	if len(h.Runs) > 0 && h.Runs[0].Settings.NetworkName() != settings.NetworkName() {
		return roster.Past{}, fmt.Errorf("the file is of the network %q, and not %q; use a new one", h.Runs[0].Settings.NetworkName(), settings.NetworkName())
	}
	past := roster.Past{Seen: h.Seen(), Rounds: h.Rounds}
	if round, by := h.lastWholeRound(); by.Settings.reachesAs(settings) {
		past.Swept = round.Started
	}
	err = h.EachNode(During(Span{roster.Horizon(now), Latest}), func(n *Node) bool {
		known := roster.Known{Addr: n.Addr, Agent: n.Agent(), Role: n.Role, Session: n.Sessions[len(n.Sessions)-1]}
		if known.End == 0 {
			known.EndAfter = h.LastSeen(n)
		}
		past.Nodes = append(past.Nodes, known)
		return true
	})
	return past, err
}

// lastWholeRound also returns the run that made it. Both are zero if there is none.
func (h *History) lastWholeRound() (last roster.Round, by Run) {
	for _, round := range h.Rounds {
		if round.Whole() {
			last = round
		}
	}
	for _, run := range h.Runs {
		if run.Started <= last.Started {
			by = run
		}
	}
	return last, by
}
