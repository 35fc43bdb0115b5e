package history

import (
	"cmp"
	"database/sql"
	"errors"
	"net/netip"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
)

// Node is a node that answered. It is valid only during the visit that it is given to.
type Node struct {
	Addr     netip.AddrPort
	Role     node.Role        // the latest that it gave
	Sessions []roster.Session // those that were selected, in order; at least one
	Before   roster.Session   // the one before those, or zero

	id     int64
	agents *agentReader
}

// Agent returns the node's latest agent, or "".
func (n *Node) Agent() string {
	name, _ := n.AgentAt(Latest - 1)
	return name
}

// AgentAt returns what the node called itself at a time, or "", and when it next changed that.
// Agents are read only as they are asked for, since a node may give a new one at every crawl.
func (n *Node) AgentAt(t roster.Time) (name string, until roster.Time) {
	r := n.agents
	if r.err == nil && (r.node != n.id || t < r.span.From || t >= r.span.To) {
		r.node, r.span.From = n.id, t
		r.err = r.query.QueryRow(n.id, t, Latest).Scan(&r.name, &r.span.To)
	}
	if r.err != nil {
		return "", Latest
	}
	return r.name, r.span.To
}

// agentReader holds its latest answer, and its first error.
type agentReader struct {
	query *sql.Stmt
	err   error

	node int64
	span Span
	name string
}

const agentAt = `SELECT
	ifnull((SELECT name FROM agent_log JOIN agent_names ON id = agent WHERE node = ?1 AND since_ms <= ?2 ORDER BY since_ms DESC LIMIT 1), ''),
	ifnull((SELECT min(since_ms) FROM agent_log WHERE node = ?1 AND since_ms > ?2), ?3)`

// Selection chooses sessions. Each query gives them by node and then by start, and ends
// its columns with whether the session is only the one before those chosen.
type Selection []query

type query struct {
	text string
	args []any
}

// selectSessions begins each query, after the role.
const selectSessions = `a.id, addr, start_after_ms, start_ms, end_after_ms, end_ms, ended_by, live_since, `

// All selects every session.
func All() Selection { return Selection{nodesAfter(0)} }

func nodesAfter(id int64) query {
	return query{selectSessions + `0 FROM addresses a CROSS JOIN session_log ON node = a.id WHERE a.id > ? ORDER BY a.id, start_ms`, []any{id}}
}

// During selects the sessions that were found by the span's end, and had not been found ended by its start.
func During(span Span) Selection {
	return Selection{{selectSessions + `end_ms BETWEEN 1 AND ?1
		FROM addresses a CROSS JOIN session_log ON node = a.id AND start_ms <= ?2 AND start_ms >= ifnull(
			(SELECT start_ms FROM session_log WHERE node = a.id AND start_ms <= ?1 AND +end_ms BETWEEN 1 AND ?1 ORDER BY start_ms DESC LIMIT 1), 0)
		WHERE a.id IN (SELECT node FROM session_log WHERE end_ms = 0 AND start_ms <= ?2
			UNION ALL SELECT node FROM session_log WHERE end_ms > ?1 AND start_ms <= ?2)
		ORDER BY a.id, start_ms`, []any{span.From, span.To}}}
}

// OfLiveNodes selects every session of the nodes that are up.
func OfLiveNodes() Selection {
	return Selection{{text: selectSessions + `0 FROM addresses a CROSS JOIN session_log ON node = a.id
		WHERE a.id IN (SELECT node FROM session_log WHERE end_ms = 0) ORDER BY a.id, start_ms`}}
}

// OfNode selects every session of one node.
func OfNode(addr netip.AddrPort) Selection {
	return Selection{{selectSessions + `0 FROM addresses a CROSS JOIN session_log ON node = a.id WHERE addr = ? ORDER BY start_ms`, []any{addr.String()}}}
}

var errEnough = errors.New("no more nodes are wanted")

// EachNode calls visit for each node with a selected session, in the order that they first answered, until it returns false.
func (h *History) EachNode(selection Selection, visit func(*Node) bool) error {
	agents, err := h.tx.Prepare(agentAt)
	if err != nil {
		return err
	}
	defer agents.Close()
	n := Node{agents: &agentReader{query: agents}}
	for _, q := range selection {
		if err = cmp.Or(h.walk(q, &n, visit), n.agents.err); err != nil {
			break
		}
	}
	if errors.Is(err, errEnough) {
		return n.agents.err
	}
	return err
}

func (h *History) walk(q query, n *Node, visit func(*Node) bool) error {
	finish := func() error {
		if len(n.Sessions) > 0 && !visit(n) {
			return errEnough
		}
		n.Sessions, n.Before = n.Sessions[:0], roster.Session{}
		return nil
	}
	var id int64
	var addr string
	var role node.Role
	var s roster.Session
	var before bool
	columns := []any{
		&role, &id, &addr, (*int64)(&s.StartAfter), (*int64)(&s.Start), (*int64)(&s.EndAfter), (*int64)(&s.End), (*string)(&s.EndedBy), &s.LiveSince, &before,
	}
	err := sqlitefile.Each(h.tx, "SELECT "+h.newColumns("a.role")+", "+q.text, func(rows *sql.Rows) error {
		err := rows.Scan(columns...)
		if err == nil && id != n.id {
			if err := finish(); err != nil {
				return err
			}
			n.id, n.Role = id, role
			n.Addr, err = netip.ParseAddrPort(addr)
		}
		if before {
			n.Before = s
		} else {
			n.Sessions = append(n.Sessions, s)
		}
		return err
	}, q.args...)
	if err != nil {
		return err
	}
	return finish()
}
