// Package trends reports on a monitor's history: the population over time, each
// node's availability, and how long sessions last. It knows nothing of how nodes are checked.
package trends

import (
	"bufio"
	"cmp"
	"io"
	"net/netip"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/overlay"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/report"
)

// Options says how a history is written.
type Options struct {
	Format  report.Format   // text, JSON, JSONL, CSV or HTML
	Summary bool            // leave out the nodes, and every address
	Locate  overlay.Locator // optional: it replaces the places that the snapshots were stored with
	Window  Window

	// Sessions writes a row of CSV for each session, in place of the report.
	Sessions bool
	// Quick bounds the time that the nodes take. Of a long history, it lists only some of those that are up. It takes no Window.
	Quick bool
	// Live is set for a report that the monitor itself serves. Its page keeps itself up to date.
	Live *Live
}

// Live is how the monitor is doing now.
type Live struct {
	Trouble string // why it is not watching, or ""
}

// quickSessions is how many sessions a quick list of nodes may read.
const quickSessions = 50_000

// layout is one format. It is given the nodes, unless they are left out, and then the summary.
type layout interface {
	node(*nodeReport)
	end(*summary) error
}

// Write reports on the file at path, which a monitor may be writing.
func Write(w io.Writer, path string, options Options) error {
	out := bufio.NewWriter(w)
	err := history.Read(path, func(h *history.History) error {
		if err := options.Window.check(h); err != nil {
			return err
		}
		switch {
		case options.Sessions:
			return writeSessions(out, h, options.Window)
		case options.Format == report.JSONL:
			return h.Replay(options.Window.in(h), func(change roster.Change) error { return writeEvent(out, change, options.Summary) })
		}
		l := layoutOf(out, options)
		s, err := surveyAndList(h, l, options)
		if err != nil {
			return err
		}
		figures := s.summary()
		if figures.Overlay, err = followOverlay(h, s.window, options.Locate); err != nil {
			return err
		}
		if options.Summary {
			figures.dropAddresses()
		}
		return l.end(figures)
	})
	return cmp.Or(err, out.Flush())
}

// surveyAndList gives the layout its nodes. It reads every session in the window only if the running totals will not do.
func surveyAndList(h *history.History, l layout, options Options) (*survey, error) {
	if options.Window != (Window{}) || !options.Summary && !options.Quick {
		s := newSurvey(h, options.Window)
		return s, h.EachNode(options.Window.sessions(h), func(n *history.Node) bool {
			s.add(n)
			if !options.Summary {
				s.list(n, l)
			}
			return true
		})
	}
	s, err := surveyAll(h)
	if err != nil || options.Summary {
		return s, err
	}
	selection, read := history.All(), 0
	if s.Sessions > quickSessions {
		selection = history.OfLiveNodes()
	}
	return s, h.EachNode(selection, func(n *history.Node) bool {
		s.list(n, l)
		read += len(n.Sessions)
		return read < quickSessions
	})
}

// layoutOf relies on out to keep its first error.
func layoutOf(out *bufio.Writer, options Options) layout {
	switch options.Format {
	case report.JSON:
		return newJSONLayout(out, options)
	case report.CSV:
		return newCSVLayout(out, options.Summary)
	case report.HTML:
		return &htmlLayout{out: out, live: options.Live}
	}
	return &textLayout{out: out}
}

type nodeReport struct {
	Addr         netip.AddrPort  `json:"addr"`
	Agent        text.JSON       `json:"agent,omitempty"`
	FirstSeen    roster.Time     `json:"first_seen"`
	LastSeen     roster.Time     `json:"last_seen"`
	Availability float64         `json:"availability"`
	Sessions     []sessionReport `json:"sessions"`
}

type sessionReport struct {
	Start      roster.Time   `json:"start"`
	End        roster.Time   `json:"end,omitzero"`
	StartAfter roster.Time   `json:"start_after,omitzero"`
	EndAfter   roster.Time   `json:"end_after,omitzero"`
	EndedBy    roster.Ending `json:"ended_by,omitempty"`
	LiveSince  string        `json:"live_since,omitempty"`
}

// list gives the layout a node as it was in the window, if it was there.
func (s *survey) list(n *history.Node, to layout) {
	r := &nodeReport{Addr: n.Addr}
	for l := range s.lives(n) {
		if l.To > s.window.To {
			l.End, l.EndAfter, l.EndedBy = 0, 0, ""
		}
		r.LastSeen = cmp.Or(l.EndAfter, min(s.LastSeen(n), s.window.To))
		if l.EndedBy == roster.Excluded { // it was not seen to end
			l.End = 0
		}
		r.Sessions = append(r.Sessions, sessionReport{l.Start, l.End, l.StartAfter, l.EndAfter, l.EndedBy, l.LiveSince.String()})
	}
	if len(r.Sessions) == 0 {
		return
	}
	agent, _ := n.AgentAt(max(s.window.To, r.Sessions[len(r.Sessions)-1].Start))
	r.Agent, r.FirstSeen, r.Availability = text.JSON(agent), r.Sessions[0].Start, s.availability(n)
	to.node(r)
}

// state returns "up", "down", or "excluded".
func (n *nodeReport) state() string {
	switch n.Sessions[len(n.Sessions)-1].EndedBy {
	case "":
		return "up"
	case roster.Excluded:
		return "excluded"
	}
	return "down"
}

// spell returns a session as people read it.
func (s sessionReport) spell() string {
	if s.End == 0 {
		return clock(s.Start) + " onwards"
	}
	return clock(s.Start) + " for " + duration(s.End.Sub(s.Start).Seconds())
}
