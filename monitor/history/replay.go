package history

import (
	"cmp"
	"database/sql"
	"net/netip"
	"slices"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// Replay calls visit, in order of time, with the start and end of each session,
// and the end of each gap and round.
func (h *History) Replay(visit func(roster.Change) error) error {
	type ending struct {
		at roster.Time
		roster.Change
	}
	var endings []ending
	for _, g := range h.Gaps {
		if g.End != 0 {
			endings = append(endings, ending{g.End, g})
		}
	}
	for _, r := range h.Rounds {
		if r.Result != roster.Unfinished {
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
	err := sqlitefile.Each(h.tx, `SELECT at, addr, start_ms, ended_by FROM (
			SELECT start_ms AS at, node, start_ms, '' AS ended_by FROM session_log UNION ALL
			SELECT end_ms, node, start_ms, ended_by FROM session_log WHERE end_ms <> 0
		) JOIN addresses ON id = node ORDER BY at, start_ms, ended_by`, func(rows *sql.Rows) error {
		var at roster.Time
		var addr string
		var up roster.Up
		err := rows.Scan(&at, &addr, &up.Start, &up.EndedBy)
		if err == nil {
			up.Addr, err = netip.ParseAddrPort(addr)
		}
		if err := cmp.Or(err, catchUp(at)); err != nil {
			return err
		}
		if up.EndedBy == "" {
			return visit(up)
		}
		up.End = at
		return visit(roster.Down(up))
	})
	return cmp.Or(err, catchUp(h.Seen()))
}
