package history

import (
	"context"
	"database/sql"
	"errors"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// partSessions is about how many sessions one transaction tallies, so that the monitor's changes are not kept waiting.
const partSessions = 20_000

// Totals sum up some of the sessions, so that a report need read only the rest. The zero value holds none.
type Totals struct {
	Figures []byte // what a [Tally] encoded

	lastNode int64
}

// Totals returns those that the file holds. One of format 1 has none.
func (h *History) Totals() (t Totals, err error) {
	if h.version < 2 {
		return t, nil
	}
	err = h.tx.QueryRow(`SELECT last_node, figures FROM totals`).Scan(&t.lastNode, &t.Figures)
	if errors.Is(err, sql.ErrNoRows) {
		return t, nil
	}
	return t, err
}

// Rest selects the sessions that the totals lack.
func (t Totals) Rest() Selection { return t.restAfter(0) }

func (t Totals) restAfter(node int64) Selection {
	if node >= t.lastNode {
		return Selection{nodesAfter(node)}
	}
	return Selection{{selectSessions + `start_ms < from_ms
		FROM untallied u CROSS JOIN addresses a ON a.id = u.node CROSS JOIN session_log s ON s.node = u.node
			AND start_ms >= ifnull((SELECT max(start_ms) FROM session_log WHERE node = u.node AND start_ms < from_ms), 0)
		WHERE u.node > ? AND u.node <= ? ORDER BY u.node, start_ms`, []any{node, t.lastNode}}, nodesAfter(t.lastNode)}
}

// Tally adds sessions to the totals. Package trends has it, and this one does not know what it counts.
type Tally interface {
	// Resume takes up the figures, and reports whether they still hold. If not, it starts from none.
	Resume(figures []byte) bool
	// Take adds those of the node's first sessions that can no longer change, and returns how many.
	Take(n *Node) int
	Encode() ([]byte, error)
}

// Tally brings the totals up to date, a part at a time. What is done by when ctx ends is kept.
func (f *File) Tally(ctx context.Context, newTally func(*History) Tally) (err error) {
	for after, more := int64(0), true; more && err == nil && ctx.Err() == nil; {
		var reached int64
		err = f.file.Fill(func(b *sqlitefile.Batch) {
			h, err := load(b.Tx)
			if b.Err = err; err == nil {
				reached, more = h.tallyPart(b, newTally(h), after)
			}
		})
		after = reached
	}
	return err
}

// tallyPart goes on after a node, and returns the last that it reached.
func (h *History) tallyPart(b *sqlitefile.Batch, tally Tally, after int64) (reached int64, more bool) {
	var totals Totals
	if totals, b.Err = h.Totals(); b.Err != nil {
		return 0, false
	}
	if !tally.Resume(totals.Figures) {
		totals, after = Totals{}, 0
	}
	rests := map[int64]roster.Time{} // each changed node's first start that is left, or none
	read := 0
	b.Err = h.EachNode(totals.restAfter(after), func(n *Node) bool {
		switch taken := tally.Take(n); {
		case taken == len(n.Sessions):
			rests[n.id] = 0
		case taken > 0, n.id > totals.lastNode:
			rests[n.id] = n.Sessions[taken].Start
		}
		reached, read = n.id, read+len(n.Sessions)
		return read < partSessions
	})
	for node, from := range rests {
		if from == 0 {
			b.Exec(`DELETE FROM untallied WHERE node = ?`, node)
		} else {
			b.Exec(`REPLACE INTO untallied VALUES (?, ?)`, node, from)
		}
	}
	if b.Err == nil && len(rests) > 0 {
		totals.Figures, b.Err = tally.Encode()
		b.Exec(`REPLACE INTO totals VALUES (1, ?, ?)`, max(totals.lastNode, reached), totals.Figures)
	}
	return reached, read >= partSessions
}
