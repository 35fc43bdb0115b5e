package trends

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// csvLayout writes one table: the nodes, or else the timeline.
type csvLayout struct {
	out     *csv.Writer
	summary bool
}

func newCSVLayout(out io.Writer, summary bool) *csvLayout {
	l := &csvLayout{csv.NewWriter(out), summary}
	if !summary {
		_ = l.out.Write([]string{"addr", "agent", "first_seen", "last_seen", "availability", "state", "sessions", "session_times"})
	}
	return l
}

func (l *csvLayout) node(n *nodeReport) {
	times := make([]string, len(n.Sessions))
	for i, s := range n.Sessions {
		times[i] = s.Start.String() + "/" + s.End.String()
	}
	_ = l.out.Write([]string{
		n.Addr.String(), text.Cell(string(n.Agent)), n.FirstSeen.String(), n.LastSeen.String(),
		strconv.FormatFloat(n.Availability, 'f', -1, 64), n.state(), strconv.Itoa(len(n.Sessions)), strings.Join(times, " "),
	})
}

func (l *csvLayout) end(s *summary) error {
	if l.summary {
		l.timeline(s)
	}
	l.out.Flush()
	return l.out.Error()
}

func (l *csvLayout) timeline(s *summary) {
	record := []string{"time", "population", "arrivals", "departures", "watched_seconds"}
	for _, a := range s.Agents {
		record = append(record, text.Cell("agent "+string(a.Agent)))
	}
	_ = l.out.Write(append(record, "present"))
	cell := func(n *int) string {
		if n == nil {
			return ""
		}
		return strconv.Itoa(*n)
	}
	for i, m := range s.Timeline {
		record = append(record[:0], m.Time.String(), cell(m.Population), cell(&m.Arrivals), cell(&m.Departures), strconv.FormatFloat(m.Watched, 'f', -1, 64))
		for _, a := range s.Agents {
			record = append(record, cell(a.Counts[i]))
		}
		_ = l.out.Write(append(record, cell(m.Present)))
	}
}
