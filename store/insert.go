package store

import (
	"database/sql"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

// insert adds the rows of an update.
func (j *journal) insert(b *sqlitefile.Batch, u *report.Update) {
	for _, h := range u.Heard {
		b.Exec(`INSERT INTO addresses (id, addr, listed_as, untried, found_ms) VALUES (?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET listed_as = excluded.listed_as, untried = excluded.untried`,
			int64(h.ID), h.Addr.String(), h.Role.String(), h.Untried.Reason(), h.At.Milliseconds())
	}
	for _, n := range u.Named {
		b.Exec(`UPDATE addresses SET listed_agent = ? WHERE id = ? AND listed_agent = ''`, n.Agent, int64(n.ID))
	}
	// A visit that was left at a checkpoint is replaced when it is finished.
	addVisit := `REPLACE INTO visits (id, started_ms, peers, leaves, ` + j.columns.Names + `) VALUES (?, ?, ?, ?, ` + j.columns.Places + `)`
	var (
		row  node.Row
		args []any
	)
	for _, v := range u.Visits {
		id := int64(v.ID)
		row = v.Row()
		args = append(args[:0], id, v.Start.Milliseconds(), sqlitefile.Array(v.PeerIDs), sqlitefile.Array(v.LeafIDs))
		args = j.columns.Values(args, &row)
		b.Exec(addVisit, args...)
		switch {
		case v.Twin.Addr().Is4():
			b.Exec(`REPLACE INTO twins VALUES (?, ?)`, id, int64(v.TwinID))
		case v.Twin.Addr().Is6():
			b.Exec(`REPLACE INTO twins VALUES (?, ?)`, int64(v.TwinID), id)
		}
		switch {
		case v.Share != nil:
			j.insertShare(b, v)
		case j.full: // the visit that this replaces may have had one
			b.Exec(`DELETE FROM shares WHERE id = ?`, id)
		}
	}
}

func (j *journal) insertShare(b *sqlitefile.Batch, v report.Visit) {
	id, row := int64(v.ID), v.Share.Row()
	counted := v.Share.Outcome.Status() <= node.SharePartial
	count := sql.NullInt64{Int64: int64(len(v.Share.Files)), Valid: counted}
	bytes := sql.NullInt64{Int64: int64(v.FileBytes), Valid: counted}
	b.Exec(`REPLACE INTO shares VALUES (?, ?, ?, ?, ?, ?, ?)`, id, row.Status, row.Reason, row.Code, count, bytes, row.PongCount)
	if !j.keepFiles {
		return
	}
	for _, file := range v.Share.Files {
		b.Exec(`INSERT INTO files VALUES (?, ?, ?, nullif(?, ''))`, id, file.Name, int64(file.Size), file.SHA1.String())
	}
}
