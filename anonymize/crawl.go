package anonymize

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/report/stats"
	"github.com/netcrawl/netcrawl/store"
)

// crawlCopier copies one crawl: a file's, or a snapshot.
type crawlCopier struct {
	*copier
	record *report.Crawl
	// ids number the nodes in the order of their pseudonyms. The original's
	// order is that of the addresses, if the crawl began from an earlier one.
	ids []node.ID
}

// copyCrawl fills a new crawl's file from the tables that the source has, and returns their record.
func (c *copier) copyCrawl(draft *sqlitefile.File, version int) (*report.Crawl, error) {
	record, err := store.ReadTables(c.source, version, report.Options{Summary: true, Topology: true})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.in, err)
	}
	crawl := &crawlCopier{copier: c, record: record}
	if err := crawl.renumber(); err != nil {
		return nil, err
	}
	return record, c.fill(draft, crawl.copyTables, crawl.copyFiles, crawl.addDerived)
}

func (c *crawlCopier) copyTables(b *sqlitefile.Batch) error { return c.copyRows(b, c.tables()) }

func (c *crawlCopier) renumber() error {
	pseudonyms := node.NewIndex()
	for id := range node.ID(c.record.Index().Len()) {
		pseudonym := c.Key.addr(c.record.Index().Addr(id))
		if _, taken := pseudonyms.Lookup(pseudonym); taken {
			return errors.New("this key gives two nodes one pseudonym; use another key")
		}
		pseudonyms.Add(pseudonym)
	}
	c.ids = make([]node.ID, pseudonyms.Len())
	for rank, id := range pseudonyms.Sorted() {
		c.ids[id] = node.ID(rank)
	}
	return nil
}

func checkID(id int64, nodes int) error {
	if id < 0 || id >= int64(nodes) {
		return fmt.Errorf("node %d has no address; was a row edited or deleted?", id)
	}
	return nil
}

func (c *crawlCopier) id(old int64) (int64, error) {
	if err := checkID(old, len(c.ids)); err != nil {
		return 0, err
	}
	return int64(c.ids[old]), nil
}

// links sorts a list, since a servent may list its neighbours in the order of their addresses.
func (c *crawlCopier) links(ids []int64) (_ []int64, err error) {
	for i, old := range ids {
		if ids[i], err = c.id(old); err != nil {
			return nil, err
		}
	}
	slices.Sort(ids)
	return ids, nil
}

func (c *copier) addr(spelt string) (string, error) {
	addr, err := netip.ParseAddrPort(spelt)
	return c.Key.addr(addr).String(), err
}

// copyFiles sorts each list by its new names, since the old order may be alphabetical. A row's ID is
// its node's and then a count, so the table ends up in the order of nodes without being held in memory.
func (c *crawlCopier) copyFiles(b *sqlitefile.Batch) error {
	var (
		id, owner node.ID
		file      node.File
		hash      []byte
		list      []node.File
	)
	written := map[node.ID]int64{}
	flush := func() {
		slices.SortFunc(list, func(a, b node.File) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Size, b.Size)) })
		for _, f := range list {
			written[owner]++
			b.Exec(`INSERT INTO files (rowid, node, name, size, sha1) VALUES (?1 << 32 | ?2, ?1, ?3, ?4, nullif(?5, ''))`,
				int64(c.ids[owner]), written[owner], f.Name, int64(f.Size), f.SHA1.String())
		}
		list = list[:0]
	}
	err := c.eachRow("files", "name", `SELECT node, name, size, coalesce(sha1, '') FROM files ORDER BY rowid`, func() error {
		if id != owner {
			flush()
			owner = id
		}
		err := file.SHA1.UnmarshalText(hash)
		list = append(list, c.file(file))
		return cmp.Or(err, b.Err)
	}, &id, &file.Name, &file.Size, &hash)
	flush()
	return cmp.Or(err, b.Err)
}

// addDerived stores what a report works out from the original, and could not from the copy.
func (c *crawlCopier) addDerived(b *sqlitefile.Batch) error {
	if c.record.Failure() != "" {
		b.Exec(`UPDATE runs SET failure = 'an anonymised copy does not say why' WHERE id = (SELECT max(id) FROM runs)`)
	}
	for phantom, servent := range c.record.Servents().Phantoms() {
		b.Exec(`INSERT INTO phantoms VALUES (?, ?)`, int64(c.ids[phantom]), int64(c.ids[servent]))
	}
	if c.Locate == nil {
		return b.Err
	}
	for old, id := range c.ids {
		place := c.place(c.record.Index().Addr(node.ID(old)).Addr())
		b.Exec(`INSERT INTO places VALUES (?, ?, ?, ?)`, int64(id), place.Country, int64(place.ASN), place.ASName)
	}
	return b.Err
}

func (c *copier) place(ip netip.Addr) stats.Place { return c.common.place(c.Locate(ip)) }
