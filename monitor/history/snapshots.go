package history

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strings"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/overlay"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

// The times that stand for a file's first crawl, and for its latest.
const (
	First  roster.Time = math.MinInt64
	Latest roster.Time = math.MaxInt64
)

// endOfCopying is the line of v2.sql before which it only makes tables, and copies to them.
const endOfCopying = "-- The rest changes what format 1 had."

// ReadCrawl returns the latest crawl that the monitor's file at path holds, of those that had
// begun by then. Its denied ranges are the file's present ones.
func ReadCrawl(path string, at roster.Time, options report.Options) (record *report.Crawl, err error) {
	file, err := sqlitefile.Read(path, Format())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	err = file.Transact(func(tx *sql.Tx) (err error) {
		if err := ShowSnapshots(tx, file.Version); err != nil {
			return err
		}
		record, err = readCrawl(tx, at, options)
		return err
	})
	return record, err
}

// ShowSnapshots gives a transaction the tables of snapshots, whatever the format version of its file.
// It migrates the crawl of format 1 in memory, and leaves the file as it is.
func ShowSnapshots(tx *sql.Tx, version int) error {
	if version > 1 {
		return nil
	}
	copying, _, _ := strings.Cut(version2, endOfCopying)
	_, err := tx.Exec(strings.ReplaceAll(copying, "CREATE TABLE", "CREATE TEMP TABLE"))
	return err
}

const readable = ` FROM snapshot_log WHERE state <> 'partial' AND layout IS NOT NULL`

// EachCrawl calls visit for each crawl that a monitor's file holds. Meanwhile
// the transaction has that crawl's tables, of a format version, under their own names.
func EachCrawl(tx *sql.Tx, visit func(round int64, version int) error) error {
	rounds, err := sqlitefile.Column[int64](tx, `SELECT round`+readable+` ORDER BY round`)
	if err != nil {
		return err
	}
	for _, round := range rounds {
		shape, err := showCrawl(tx, round)
		if err != nil {
			return err
		}
		if err := cmp.Or(visit(round, shape.Version), shape.hide(tx)); err != nil {
			return err
		}
	}
	return nil
}

func showCrawl(tx *sql.Tx, round int64) (shape layout, err error) {
	var encoded []byte
	if err := tx.QueryRow(`SELECT layout FROM snapshot_log WHERE round = ?`, round).Scan(&encoded); err != nil {
		return shape, err
	}
	if err := json.Unmarshal(encoded, &shape); err != nil {
		return shape, err
	}
	return shape, shape.show(tx, round)
}

func readCrawl(tx *sql.Tx, at roster.Time, options report.Options) (*report.Crawl, error) {
	var first, started roster.Time
	if err := tx.QueryRow(`SELECT ifnull(min(started_ms), 0)` + readable).Scan(&first); err != nil {
		return nil, err
	}
	switch {
	case first == 0:
		return nil, errors.New("it holds no crawl yet; wait for the monitor to finish one")
	case at == First:
		at = first
	case at < first:
		return nil, fmt.Errorf("it holds no crawl from that early; its first began at %v", first)
	}
	var round int64
	err := tx.QueryRow(`SELECT round, started_ms`+readable+` AND started_ms <= ? ORDER BY round DESC LIMIT 1`, at).Scan(&round, &started)
	if err != nil {
		return nil, err
	}
	runs, runsErr := readRuns(tx)
	denied, deniedErr := readDenied(tx)
	shape, showErr := showCrawl(tx, round)
	if err := errors.Join(runsErr, deniedErr, showErr); err != nil {
		return nil, err
	}
	record, err := store.ReadTables(tx, shape.Version, options)
	if err != nil {
		return nil, err
	}
	record.Run.Origin.Settings.Deny = denied
	for _, run := range runs {
		if run.Started <= started {
			record.Run.Origin.Bootstrap = append([]string{}, run.Settings.Bootstrap...)
		}
	}
	return record, nil
}

// Snapshot is a crawl that is kept.
type Snapshot struct {
	Started roster.Time
	round   int64
}

// Snapshots returns those that have figures, in order. One from format 1 has none.
func (h *History) Snapshots() (snapshots []Snapshot, err error) {
	var version int
	if err := h.tx.QueryRow(`PRAGMA user_version`).Scan(&version); err != nil || version < 2 {
		return nil, err
	}
	err = sqlitefile.Each(h.tx, `SELECT round, started_ms FROM snapshot_log WHERE state = 'kept' AND figures IS NOT NULL ORDER BY round`,
		func(rows *sql.Rows) error {
			var s Snapshot
			err := rows.Scan(&s.round, &s.Started)
			snapshots = append(snapshots, s)
			return err
		})
	return snapshots, err
}

// Figures returns what was worked out when the snapshot was stored, but for the fates of links.
func (h *History) Figures(s Snapshot) (figures overlay.Figures, err error) {
	var encoded []byte
	if err := h.tx.QueryRow(`SELECT figures FROM snapshot_log WHERE round = ?`, s.round).Scan(&encoded); err != nil {
		return figures, err
	}
	err = json.Unmarshal(encoded, &figures)
	return figures, err
}

// Fates returns what became of links from one snapshot to a later one.
func (h *History) Fates(from, to Snapshot) (fates overlay.Fates, err error) {
	const bands = 16 // an age has 15 bits
	err = sqlitefile.Each(h.tx, `SELECT "row", sum(watched), sum(ended), sum(seconds), max(oldest) FROM snapshot_link_fates
		WHERE round > ? AND round <= ? AND "row" BETWEEN 0 AND ? GROUP BY "row"`, func(rows *sql.Rows) error {
		var i int
		var band overlay.Band
		err := rows.Scan(&i, &band.Watched, &band.Ended, &band.Seconds, &band.Oldest)
		fates.Add(i, band)
		return err
	}, from.round, to.round, bands)
	return fates, err
}

// Discovered returns the address of each node that the snapshot heard of.
func (h *History) Discovered(s Snapshot) (addrs []netip.AddrPort, err error) {
	err = sqlitefile.Each(h.tx, `SELECT addr FROM snapshot_addresses WHERE round = ?`, func(rows *sql.Rows) error {
		var spelt string
		if err := rows.Scan(&spelt); err != nil {
			return err
		}
		addr, err := netip.ParseAddrPort(spelt)
		addrs = append(addrs, addr)
		return err
	}, s.round)
	return addrs, err
}
