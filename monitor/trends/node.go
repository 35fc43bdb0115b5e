package trends

import (
	"encoding/json"
	"errors"
	"io"
	"net/netip"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/report"
)

// ErrNoSuchNode is WriteNode's error for an address that has no session.
var ErrNoSuchNode = errors.New("no node at that address has answered")

// WriteNode reports on one node, as HTML or else as JSON. It reads no other node.
func WriteNode(w io.Writer, path string, addr netip.AddrPort, format report.Format) error {
	var found oneNode
	err := history.Read(path, func(h *history.History) error {
		return h.EachNode(history.OfNode(addr), func(n *history.Node) bool {
			newSurvey(h, Window{}).list(n, &found)
			return false
		})
	})
	switch {
	case err != nil:
		return err
	case found.nodeReport == nil:
		return ErrNoSuchNode
	case format == report.HTML:
		return found.page().Write(w)
	}
	return json.NewEncoder(w).Encode(found.nodeReport)
}

// oneNode is a layout that keeps its node.
type oneNode struct{ *nodeReport }

func (l *oneNode) node(n *nodeReport) { l.nodeReport = n }
func (*oneNode) end(*summary) error   { return nil }

func (l *oneNode) page() *page.Page {
	return &page.Page{
		Title: l.Addr.String(), Subtitle: string(l.Agent),
		Figures: []page.Figure{
			{Label: "State", Value: l.state(), Detail: "last seen " + clock(l.LastSeen)},
			{Label: "Available", Value: text.Percent(l.Availability), Detail: "since " + clock(l.FirstSeen)},
			{Label: "Sessions", Value: text.Count(len(l.Sessions))},
		},
		Sections: []page.Section{{Title: "Sessions", Caption: "The latest first, in UTC.", Content: page.Sentences(l.spellSessions())}},
	}
}
