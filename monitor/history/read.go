package history

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"net/netip"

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

	tx    *sql.Tx
	blind [audit.Zones]Spans
}

// Run is one time that the command was run.
type Run struct {
	Started, Seen roster.Time
	Version       string
	Settings      Settings
	Stated        map[string]json.RawMessage // the settings as stored: a key that is missing is unknown
}

// Node is a node that answered, with its sessions and agents in order.
type Node struct {
	Addr     netip.AddrPort
	Sessions []roster.Session // at least one
	Agents   []Agent
}

// Agent is what a node has called itself since some time.
type Agent struct {
	Since roster.Time
	Name  string
}

// Agent returns the node's latest agent, or "".
func (n *Node) Agent() string {
	if len(n.Agents) == 0 {
		return ""
	}
	return n.Agents[len(n.Agents)-1].Name
}

// Read calls use with the history in the file at path, which a monitor may be writing.
func Read(path string, use func(*History) error) error {
	file, err := sqlitefile.Read(path, format())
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
	roundsErr := sqlitefile.Each(tx, `SELECT id, started_ms, ended_ms, browsed, result, discovered, connected, answered, files
		FROM round_log ORDER BY id`, func(rows *sql.Rows) error {
		var r roster.Round
		err := rows.Scan(&r.ID, &r.Started, &r.Ended, &r.Full, &r.Result, &r.Discovered, &r.Connected, &r.Answered, &r.Files)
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
	return h, cmp.Or(runsErr, roundsErr, gapsErr)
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

// EachNode calls visit for each node, in the order that they first answered.
// The node is valid only during the call.
func (h *History) EachNode(visit func(*Node)) error { return h.eachNode(allSessions, visit) }

const (
	allSessions = `SELECT node, addr, start_after_ms, start_ms, end_after_ms, end_ms, ended_by, live_since
		FROM session_log s JOIN addresses ON id = node`
	// latestSessions gives each node's last session, if that lasts or ended after the given time.
	latestSessions = allSessions + ` WHERE (end_ms = 0 OR end_ms > ?) AND start_ms = (SELECT max(start_ms) FROM session_log WHERE node = s.node)`
)

func (h *History) eachNode(query string, visit func(*Node), args ...any) error {
	agents, err := h.tx.Prepare(`SELECT since_ms, name FROM agent_log JOIN agent_names ON id = agent WHERE node = ? ORDER BY since_ms`)
	if err != nil {
		return err
	}
	defer agents.Close()
	var n Node
	var current int64
	err = sqlitefile.Each(h.tx, query+` ORDER BY node, start_ms`, func(rows *sql.Rows) error {
		var id int64
		var addr string
		var s roster.Session
		err := rows.Scan(&id, &addr, &s.StartAfter, &s.Start, &s.EndAfter, &s.End, &s.EndedBy, &s.LiveSince)
		if err == nil && id != current {
			if current != 0 {
				visit(&n)
			}
			current = id
			err = n.reset(addr, agents, id)
		}
		n.Sessions = append(n.Sessions, s)
		return err
	}, args...)
	if err == nil && current != 0 {
		visit(&n)
	}
	return err
}

// reset makes n another node, with its agents and no sessions yet.
func (n *Node) reset(addr string, agents *sql.Stmt, id int64) (err error) {
	n.Sessions, n.Agents = n.Sessions[:0], n.Agents[:0]
	n.Addr, err = netip.ParseAddrPort(addr)
	if err != nil {
		return err
	}
	rows, err := agents.Query(id)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var a Agent
		if err := rows.Scan(&a.Since, &a.Name); err != nil {
			return err
		}
		n.Agents = append(n.Agents, a)
	}
	return rows.Err()
}
