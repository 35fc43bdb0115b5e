package history

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"sort"
	"strings"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// History is a file at one moment.
type History struct {
	Runs   []Run
	Rounds []roster.Round
	Gaps   []roster.Gap // in order of start; one that lasts has no end

	tx      *sql.Tx
	version int // of the format
	blind   [audit.Zones]Spans
}

// Run is one time that the command was run.
type Run struct {
	Started, Seen roster.Time
	Version       string
	Settings      Settings
	Stated        map[string]json.RawMessage // the settings as stored: a key that is missing is unknown
}

// Read calls use with the history in the file at path, which a monitor may be writing.
func Read(path string, use func(*History) error) error {
	file, err := sqlitefile.Read(path, Format())
	if err != nil {
		return err
	}
	defer file.Close()
	tx, err := file.Begin()
	if err != nil {
		return file.Explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // It only read.
	h, err := load(tx)
	if err == nil && len(h.Runs) == 0 {
		err = errors.New("no monitor has run on it yet")
	}
	if err != nil {
		return file.Explain(err)
	}
	return use(h)
}

func load(tx *sql.Tx) (*History, error) {
	runs, runsErr := readRuns(tx)
	h := &History{tx: tx, Runs: runs}
	versionErr := tx.QueryRow(`PRAGMA user_version`).Scan(&h.version)
	roundsErr := sqlitefile.Each(tx, `SELECT id, started_ms, ended_ms, browsed, result, discovered, connected, answered, files, `+
		h.newColumns("answering ->> 0", "answering ->> 1", "answering ->> 2", "present ->> 0", "present ->> 1", "present ->> 2", "unlisted")+`
		FROM round_log ORDER BY id`, func(rows *sql.Rows) error {
		var r roster.Round
		err := rows.Scan(&r.ID, &r.Started, &r.Ended, &r.Full, &r.Result, &r.Discovered, &r.Connected, &r.Answered, &r.Files,
			&r.Answering[0], &r.Answering[1], &r.Answering[2], &r.Present[0], &r.Present[1], &r.Present[2], &r.Unlisted)
		h.Rounds = append(h.Rounds, r)
		return err
	})
	gapsErr := sqlitefile.Each(tx, `SELECT start_ms, end_ms, cause, zone FROM gap_log ORDER BY start_ms`, func(rows *sql.Rows) error {
		var g roster.Gap
		err := rows.Scan(&g.Start, &g.End, &g.Cause, &g.Zone)
		h.Gaps = append(h.Gaps, g)
		return err
	})
	for z := range audit.Zones {
		for _, g := range h.Gaps {
			if g.Zone == "" || g.Zone == z.String() {
				h.blind[z].add(Span{g.Start, cmp.Or(g.End, h.Seen())})
			}
		}
	}
	return h, cmp.Or(runsErr, versionErr, roundsErr, gapsErr)
}

// newColumns lists columns for a query. Format 1 lacks them, and gives zeros.
func (h *History) newColumns(columns ...string) string {
	if h.version < 2 {
		columns = slices.Repeat([]string{"0"}, len(columns))
	}
	return strings.Join(columns, ", ")
}

func readRuns(tx *sql.Tx) (runs []Run, err error) {
	err = sqlitefile.Each(tx, `SELECT started_ms, seen_ms, version, json_remove(settings, '$.deny') FROM run_log ORDER BY id`, func(rows *sql.Rows) error {
		var run Run
		var settings []byte
		if err := rows.Scan(&run.Started, &run.Seen, &run.Version, &settings); err != nil {
			return err
		}
		err := errors.Join(json.Unmarshal(settings, &run.Settings), json.Unmarshal(settings, &run.Stated))
		for i, start := range run.Settings.Bootstrap { // a file may hold a cache's token
			run.Settings.Bootstrap[i] = text.WithoutUserinfo(start)
		}
		if len(run.Settings.Bootstrap) > 0 {
			run.Stated["bootstrap"], _ = json.Marshal(run.Settings.Bootstrap) // strings cannot fail
		}
		runs = append(runs, run)
		return err
	})
	return runs, err
}

// Tx returns the transaction that h reads in, and the format version of its file.
func (h *History) Tx() (tx *sql.Tx, version int) { return h.tx, h.version }

// Started returns the first moment of the history.
func (h *History) Started() roster.Time { return h.Runs[0].Started }

// Seen returns its last moment, or none if it has no run.
func (h *History) Seen() roster.Time {
	if len(h.Runs) == 0 {
		return 0
	}
	return h.Runs[len(h.Runs)-1].Seen
}

// Last returns the latest run.
func (h *History) Last() Run { return h.Runs[len(h.Runs)-1] }

// RunAt returns the latest run that had started by a time, or else the first.
func (h *History) RunAt(t roster.Time) *Run {
	return &h.Runs[max(sort.Search(len(h.Runs), func(i int) bool { return h.Runs[i].Started > t })-1, 0)]
}

// Blind returns the times in which the zone's nodes could not be watched.
func (h *History) Blind(z audit.Zone) Spans { return h.blind[z] }

// LastSeen returns the latest time at which the node is known to have been up.
// Checks that pass are not stored, so if it still is, that is one interval
// before it was last watched.
func (h *History) LastSeen(n *Node) roster.Time {
	last := n.Sessions[len(n.Sessions)-1]
	if last.End != 0 {
		return last.EndAfter
	}
	watched := h.Seen()
	if gap, ok := h.Blind(audit.ZoneOf(n.Addr)).At(watched); ok {
		watched = gap.From
	}
	return max(last.Start, watched.Add(-h.Last().Settings.Probe))
}
