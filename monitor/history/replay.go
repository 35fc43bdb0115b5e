package history

import (
	"cmp"
	"database/sql"
	"net/netip"
	"slices"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// sortedAtOnce is about how many sessions are sorted at once, which is done in memory.
const sortedAtOnce = 500_000

// Replay calls visit, in order of time, with the start and end of each session,
// and the end of each gap and round, that lie in the span.
func (h *History) Replay(span Span, visit func(roster.Change) error) error {
	type ending struct {
		at roster.Time
		roster.Change
	}
	var endings []ending
	for _, g := range h.Gaps {
		if g.End != 0 && span.Holds(g.End) {
			endings = append(endings, ending{g.End, g})
		}
	}
	for _, r := range h.Rounds {
		if r.Result != roster.Unfinished && span.Holds(r.Ended) {
			endings = append(endings, ending{r.Ended, r})
		}
	}
	slices.SortStableFunc(endings, func(a, b ending) int { return cmp.Compare(a.at, b.at) })
	catchUp := func(to roster.Time) (err error) {
		for ; len(endings) > 0 && endings[0].at <= to && err == nil; endings = endings[1:] {
			err = visit(endings[0].Change)
		}
		return err
	}
	var sessions roster.Time
	err := h.tx.QueryRow(`SELECT count(*) FROM session_log WHERE end_ms BETWEEN ? AND ?`, span.From, span.To).Scan(&sessions)
	length := (span.To-span.From)/(sessions/sortedAtOnce+1) + 1
	for from := span.From; from <= span.To && err == nil; from += length {
		err = h.replaySessions(Span{from, min(from+length-1, span.To)}, func(at roster.Time, change roster.Change) error {
			if err := catchUp(at); err != nil {
				return err
			}
			return visit(change)
		})
	}
	return cmp.Or(err, catchUp(span.To))
}

func (h *History) replaySessions(span Span, visit func(roster.Time, roster.Change) error) error {
	return sqlitefile.Each(h.tx, `SELECT at, addr, start_ms, ended_by FROM (
			SELECT start_ms AS at, node, start_ms, '' AS ended_by FROM session_log WHERE start_ms BETWEEN ?1 AND ?2 UNION ALL
			SELECT end_ms, node, start_ms, ended_by FROM session_log WHERE end_ms BETWEEN ?1 AND ?2
		) JOIN addresses ON id = node ORDER BY at, start_ms, ended_by`, func(rows *sql.Rows) error {
		var at roster.Time
		var addr string
		var up roster.Up
		err := rows.Scan(&at, &addr, &up.Start, &up.EndedBy)
		if err == nil {
			up.Addr, err = netip.ParseAddrPort(addr)
		}
		if err != nil {
			return err
		}
		if up.EndedBy == "" {
			return visit(at, up)
		}
		up.End = at
		return visit(at, roster.Down(up))
	}, span.From, span.To)
}
