package trends

import (
	"sort"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
)

// staleAfter is for how many intervals a crawl's counts are shown.
const staleAfter = 3

// presence is the servents that a whole crawl showed. It is empty if there is none to tell.
type presence struct {
	Present  *int   `json:"present"`
	Unlisted int    `json:"unlisted,omitempty"`
	Roles    *roles `json:"roles,omitempty"`
}

type roles struct {
	Ultrapeer populations `json:"ultrapeer"`
	Leaf      populations `json:"leaf"`
	Unknown   populations `json:"unknown"`
}

type populations struct {
	Answering int `json:"answering"`
	Present   int `json:"present"`
}

func presenceOf(r roster.Round) presence {
	if !r.Whole() || r.Present.Sum() == 0 { // format 1 did not count them
		return presence{}
	}
	of := func(role node.Role) populations { return populations{r.Answering[role], r.Present[role]} }
	return presence{new(r.Present.Sum()), r.Unlisted, &roles{of(node.Ultrapeer), of(node.Leaf), of(node.RoleUnknown)}}
}

// presenceAt returns that of the latest whole crawl that had ended by a time, unless it is stale.
func presenceAt(h *history.History, t roster.Time) presence {
	oldest := t.Add(-staleAfter * h.RunAt(t).Settings.Every)
	begun := sort.Search(len(h.Rounds), func(i int) bool { return h.Rounds[i].Started > t })
	for i := begun - 1; i >= 0; i-- {
		switch r := h.Rounds[i]; {
		case r.Ended == 0, r.Ended > t:
		case r.Ended < oldest:
			return presence{}
		case r.Whole():
			return presenceOf(r)
		}
	}
	return presence{}
}

func (p presence) count() string {
	if p.Present == nil {
		return "unknown"
	}
	return text.Count(*p.Present)
}

func (p presence) presentFigure() page.Figure {
	detail := "it takes a recent crawl that was whole"
	if p.Present != nil {
		detail = "servents that answered the last whole crawl, or were listed as a neighbour"
	}
	if p.Unlisted > 0 {
		detail += "; about " + text.Count(*p.Present+p.Unlisted) + " with the leaves that no list named"
	}
	return page.Figure{Label: "Present", Value: p.count(), Detail: detail}
}

func (p presence) roleSections(hub string) []page.Section {
	if p.Roles == nil {
		return nil
	}
	table := page.Table{Headings: []string{"role", ">answering", ">present"}}
	add := func(role string, n populations) {
		if n.Present > 0 {
			table.Rows = append(table.Rows, []string{role, text.Count(n.Answering), text.Count(n.Present)})
		}
	}
	add(hub, p.Roles.Ultrapeer)
	add("leaf", p.Roles.Leaf)
	add("unknown", p.Roles.Unknown)
	return []page.Section{{Title: "Roles", Caption: "The servents of the last whole crawl. One behind a firewall is present, and never answers.", Content: table}}
}
