package trends

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"github.com/netcrawl/netcrawl/monitor/history"
)

// writeSessions writes what the life table is made from, as survival analysis takes it: a row for each
// stretch in which a session was watched. A session that has none gets one row with no ages.
func writeSessions(w io.Writer, h *history.History, window Window) error {
	s, out := newSurvey(h, window), csv.NewWriter(w)
	number := func(x float64) string { return strconv.FormatFloat(rounded(x), 'f', -1, 64) }
	floor := number(s.floor().seconds())
	_ = out.Write([]string{"addr", "start", "entry_seconds", "exit_seconds", "censored", "floor_seconds"})
	err := h.EachNode(window.sessions(h), func(n *history.Node) bool {
		addr := n.Addr.String()
		for l := range s.lives(n) {
			stretches := slices.Collect(s.stretches(l))
			if len(stretches) == 0 {
				_ = out.Write([]string{addr, l.Start.String(), "", "", "", floor})
			}
			for _, part := range stretches {
				_ = out.Write([]string{addr, l.Start.String(), number(part.entry.Seconds()), number(part.exit.Seconds()), strconv.FormatBool(!part.ended), floor})
			}
		}
		return out.Error() == nil
	})
	out.Flush()
	return cmp.Or(err, out.Error())
}
