package anonymize

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/overlay"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

// monitorCopier copies a monitor's file.
type monitorCopier struct {
	*copier
	agentIDs map[int64]int64 // the copy's by the original's
}

func (c *copier) copyMonitor(h *history.History) error {
	if err := c.surveyMonitor(h); err != nil {
		return fmt.Errorf("%s: %w", c.in, err)
	}
	m := &monitorCopier{copier: c, agentIDs: map[int64]int64{}}
	return c.draft(monitorDraft, history.Format(), func(draft *sqlitefile.File) error {
		if err := c.fill(draft, m.copyAgentNames, m.copyTables); err != nil {
			return err
		}
		if err := history.EachCrawl(c.source, func(round int64, version int) error { return m.copySnapshot(draft, round, version) }); err != nil {
			return err
		}
		return c.finish(draft)
	})
}

func (c *copier) surveyMonitor(h *history.History) error {
	if h.Last().Settings.Anonymized {
		return errAnonymized
	}
	var version int
	c.source, version = h.Tx()
	if err := history.ShowSnapshots(c.source, version); err != nil {
		return err
	}
	if err := history.EachCrawl(c.source, func(_ int64, version int) error { return c.surveyCrawl(version) }); err != nil {
		return err
	}
	return c.surveySessions(h)
}

func (c *monitorCopier) copyTables(b *sqlitefile.Batch) error { return c.copyRows(b, c.tables()) }

func (c *monitorCopier) copyAgentNames(b *sqlitefile.Batch) error {
	var (
		id   int64
		name string
	)
	users := map[string][]int64{} // the original's IDs, by the copy's name
	err := c.eachRow("agent_names", "name", `SELECT id, name FROM agent_names WHERE id IN (SELECT agent FROM agent_log)`, func() error {
		merged := c.common.agent(name)
		users[merged] = append(users[merged], id)
		return nil
	}, &id, &name)
	for _, name := range slices.Sorted(maps.Keys(users)) {
		merged := b.Insert(`INSERT INTO agent_names (name) VALUES (?)`, name)
		for _, old := range users[name] {
			c.agentIDs[old] = merged
		}
	}
	return cmp.Or(err, b.Err)
}

func (c *monitorCopier) agentID(old int64) (int64, error) {
	id, known := c.agentIDs[old]
	if !known {
		return 0, fmt.Errorf("agent %d has no name; was a row edited or deleted?", old)
	}
	return id, nil
}

// copySnapshot goes by way of a crawl's file, as a monitor does, so that one list of tables serves both.
func (c *monitorCopier) copySnapshot(to *sqlitefile.File, round int64, version int) error {
	var record *report.Crawl
	err := c.draft(crawlDraft, store.Format(), func(draft *sqlitefile.File) (err error) {
		record, err = c.copyCrawl(draft, version)
		return err
	})
	if err != nil {
		return err
	}
	if err := history.Shelve(c.ctx, to, c.path(crawlDraft), round); err != nil || c.Locate == nil {
		return err
	}
	addrs := make([]netip.AddrPort, record.Index().Len())
	for id := range addrs {
		addrs[id] = record.Index().Addr(node.ID(id))
	}
	places, _ := json.Marshal(overlay.Locator(c.place).Count(addrs)) // they hold nothing that can fail
	return to.Fill(func(b *sqlitefile.Batch) {
		b.Exec(`UPDATE snapshot_log SET figures = json_patch(json_remove(figures, '$.countries', '$.networks'), ?) WHERE round = ?`, string(places), round)
	})
}
