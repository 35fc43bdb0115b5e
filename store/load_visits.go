package store

import (
	"database/sql"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// visitRow is a row of visits, with that of shares in a full crawl.
type visitRow struct {
	node.Row
	id, started   int64
	peers, leaves string

	browsed bool
	share   node.ShareRow
	count   int
	bytes   int64
}

// loadVisits leaves out the columns that cannot have a value, since each costs a twentieth of the time.
func (l *loader) loadVisits(tx *sql.Tx) error {
	columns, err := sqlitefile.ColumnsOf[node.Row](tx, "visits")
	if err != nil {
		return err
	}
	query := `SELECT id, started_ms, peers, leaves, ` + columns.Names + ` FROM visits`
	if l.options.Full {
		query = `SELECT v.*, s.id NOT NULL, ifnull(s.status, ''), ifnull(s.reason, ''), ifnull(s.code, 0), pong_count, ifnull(count, 0), ifnull(bytes, 0)
			FROM (` + query + `) v LEFT JOIN shares s USING (id)`
	}
	var targets []any
	scan := func(rows *sql.Rows, r *visitRow) error {
		targets = columns.Targets(append(targets[:0], &r.id, &r.started, &r.peers, &r.leaves), &r.Row)
		if l.options.Full {
			targets = append(targets, &r.browsed, &r.share.Status, &r.share.Reason, &r.share.Code, &r.share.PongCount, &r.count, &r.bytes)
		}
		return rows.Scan(targets...)
	}
	return sqlitefile.EachAhead(tx, query, scan, l.visit)
}

func (l *loader) visit(row *visitRow) error {
	if row.id < 0 || row.id >= int64(l.index.Len()) {
		return fmt.Errorf("node %d has no address", row.id)
	}
	r, rowErr := row.Result()
	v := report.Visit{Result: &r, ID: node.ID(row.id), Start: time.Duration(row.started) * time.Millisecond}
	v.Seen = l.record.Date(v.Start).Add(r.Elapsed)
	var shareErr error
	if row.browsed {
		r.Share, shareErr = row.share.Share(l.files[v.ID])
		v.FileCount, v.FileBytes = row.count, uint64(row.bytes)
	}
	var peerErr, leafErr error
	unfinished := l.resuming && r.Checkpoint != ""
	mayFindTwin := l.resuming && r.LiveSince != 0
	if unfinished || mayFindTwin || !l.options.Summary || l.options.Topology {
		v.PeerIDs, peerErr = l.appendIDs(l.ids[:0], row.peers)
		l.ids, leafErr = l.appendIDs(v.PeerIDs, row.leaves)
		v.LeafIDs = l.ids[len(v.PeerIDs):]
	}
	if err := errors.Join(rowErr, shareErr, peerErr, leafErr); err != nil {
		return fmt.Errorf("node %d: %w", row.id, err)
	}
	if mayFindTwin {
		l.record.Servents().Restore(v.ID, &r, v.PeerIDs, v.LeafIDs)
	}
	l.record.Visited(v)
	if unfinished {
		known := r.Clone()
		known.Addr, known.Peers, known.Leaves = l.index.Addr(v.ID), l.addrs(v.PeerIDs), l.addrs(v.LeafIDs)
		l.unfinished = append(l.unfinished, known)
	}
	return nil
}

func (l *loader) addrs(ids []node.ID) []netip.AddrPort {
	addrs := make([]netip.AddrPort, len(ids))
	for i, id := range ids {
		addrs[i] = l.index.Addr(id)
	}
	return addrs
}

// appendIDs reads a JSON array of IDs. There may be 30 million, so it allocates nothing.
func (l *loader) appendIDs(ids []node.ID, array string) ([]node.ID, error) {
	if array = strings.Trim(array, "[] "); array == "" {
		return ids, nil
	}
	for field := range strings.SplitSeq(array, ",") {
		id, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || id < 0 || id >= l.index.Len() {
			return ids, fmt.Errorf("it links to %.20q, which is no node's ID", field)
		}
		ids = append(ids, node.ID(id))
	}
	return ids, nil
}
