package anonymize

// This file finds which values are common, before anything is copied.

import (
	"cmp"
	"errors"
	"maps"
	"net/netip"
	"slices"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

var errAnonymized = errors.New("it is anonymised already; make each copy from the original")

// surveyCrawl takes in the crawl whose tables the source has.
func (c *copier) surveyCrawl(version int) error {
	record, err := store.ReadTables(c.source, version, report.Options{Summary: true})
	if err != nil {
		return err
	}
	if record.Run.Origin.Settings.Anonymized {
		return errAnonymized
	}
	ips := make([]netip.Addr, record.Index().Len()) // twins are one party
	for id := range ips {
		ips[id] = record.Index().Addr(record.Servents().Main(node.ID(id))).Addr()
	}
	c.surveyPlaces(record.Index(), ips)
	return cmp.Or(c.surveyAgents(ips), c.surveyExtensions(ips))
}

func (c *copier) surveyPlaces(index *node.Index, ips []netip.Addr) {
	if c.Locate == nil {
		return
	}
	countries, networks := holders[string]{}, holders[uint32]{}
	for id, ip := range ips {
		place := c.Locate(index.Addr(node.ID(id)).Addr())
		if countries.add(place.Country, ip) {
			c.common.countries[place.Country] = true
		}
		if networks.add(place.ASN, ip) {
			c.common.networks[place.ASN] = true
		}
	}
}

func (c *copier) surveyAgents(ips []netip.Addr) error {
	var (
		id    int
		agent string
	)
	agents := holders[string]{}
	count := func() error {
		if agents.add(agent, ips[id]) { // the record has vouched for these IDs
			c.common.addAgent(agent)
		}
		return nil
	}
	return cmp.Or(
		c.eachRow("visits", "agent", `SELECT id, agent FROM visits`, count, &id, &agent),
		c.eachRow("addresses", "listed_agent", `SELECT id, listed_agent FROM addresses WHERE listed_agent <> ''`, count, &id, &agent))
}

// surveyExtensions goes by the files, if they were kept, and otherwise by their tally.
func (c *copier) surveyExtensions(ips []netip.Addr) error {
	var (
		id   int64
		file node.File
	)
	extensions := holders[string]{}
	err := c.eachRow("files", "name", `SELECT node, name FROM files`, func() error {
		if err := checkID(id, len(ips)); err != nil {
			return err
		}
		if extension := file.Extension(); extensions.add(extension, ips[id]) {
			c.common.extensions[extension] = true
		}
		return nil
	}, &id, &file.Name)
	if err != nil || len(extensions) > 0 {
		return err
	}
	var encoded []byte
	return c.eachRow("file_tally", "tally", `SELECT tally FROM file_tally`, func() error { return c.surveyTally(encoded) }, &encoded)
}

// stint is a time for which a node was up with one agent.
type stint struct {
	history.Span
	ip netip.Addr
}

// surveySessions finds the agents that were common only between the crawls that a monitor kept.
func (c *copier) surveySessions(h *history.History) error {
	stints := map[string][]stint{}
	err := h.EachNode(history.All(), func(n *history.Node) bool {
		for _, session := range n.Sessions {
			end := max(session.Start, cmp.Or(session.EndAfter, session.End, h.Seen()))
			for from := session.Start; from <= end; {
				agent, until := n.AgentAt(from)
				if _, common := c.common.agents[agent]; !common {
					stints[agent] = append(stints[agent], stint{history.Span{From: from, To: min(end, until-1)}, n.Addr.Addr()})
				}
				from = until
			}
		}
		return c.ctx.Err() == nil
	})
	for agent, all := range stints {
		if overlap(all) {
			c.common.addAgent(agent)
		}
	}
	return err
}

// overlap reports whether enough parties were up at one time.
func overlap(stints []stint) bool {
	slices.SortFunc(stints, func(a, b stint) int { return cmp.Compare(a.From, b.From) })
	up := map[netip.Addr]roster.Time{} // until when
	for _, s := range stints {
		maps.DeleteFunc(up, func(_ netip.Addr, until roster.Time) bool { return until < s.From })
		party := frontier.Voice(s.ip)
		up[party] = max(up[party], s.To)
		if len(up) == fewestHolders {
			return true
		}
	}
	return false
}
