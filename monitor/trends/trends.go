// Package trends reports on a monitor's history: the population over time, each
// node's availability, and how long sessions last. It knows nothing of how nodes are checked.
package trends

import (
	"bufio"
	"cmp"
	"encoding/json"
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
}

// layout is one format. It is given the nodes, unless they are left out, and then the summary.
type layout interface {
	node(*nodeReport)
	end(*summary) error
}

// Write reports on the file at path, which a monitor may be writing.
func Write(w io.Writer, path string, options Options) error {
	out := bufio.NewWriter(w)
	err := history.Read(path, func(h *history.History) error {
		if options.Format == report.JSONL {
			return h.Replay(func(change roster.Change) error { return writeEvent(out, change, options.Summary) })
		}
		s, l := newSurvey(h), layoutOf(out, options)
		err := h.EachNode(func(n *history.Node) {
			availability := s.add(n)
			if !options.Summary {
				l.node(describe(n, availability, h.LastSeen(n)))
			}
		})
		if err != nil {
			return err
		}
		figures := s.summary()
		if figures.Overlay, err = followOverlay(h, options.Locate); err != nil {
			return err
		}
		if options.Summary {
			figures.Stated = withoutAddresses(figures.Stated)
		}
		return l.end(figures)
	})
	return cmp.Or(err, out.Flush())
}

// withoutAddresses names what it keeps, so that a new setting is left out until someone decides.
func withoutAddresses(settings map[string]json.RawMessage) map[string]json.RawMessage {
	kept := map[string]json.RawMessage{}
	for _, key := range []string{"every_ns", "probe_ns", "timeout_ns", "network", "full", "udp", "skip_leaves", "simulated", "contact"} {
		if value, known := settings[key]; known {
			kept[key] = value
		}
	}
	return kept
}

// layoutOf relies on out to keep its first error.
func layoutOf(out *bufio.Writer, options Options) layout {
	switch options.Format {
	case report.JSON:
		return newJSONLayout(out, options.Summary)
	case report.CSV:
		return newCSVLayout(out, options.Summary)
	case report.HTML:
		return &htmlLayout{out: out}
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

func describe(n *history.Node, availability float64, lastSeen roster.Time) *nodeReport {
	r := &nodeReport{Addr: n.Addr, Agent: text.JSON(n.Agent()), FirstSeen: n.Sessions[0].Start, LastSeen: lastSeen, Availability: availability}
	for _, s := range n.Sessions {
		if s.EndedBy == roster.Excluded { // it was not seen to end
			s.End = 0
		}
		r.Sessions = append(r.Sessions, sessionReport{s.Start, s.End, s.StartAfter, s.EndAfter, s.EndedBy, s.LiveSince.String()})
	}
	return r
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
