package store

import (
	"cmp"
	"database/sql"
	"fmt"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/stats"
)

// loadDerived reads what an anonymised copy stores because only real addresses and agents would tell it.
func (l *loader) loadDerived(tx *sql.Tx) error {
	err := sqlitefile.Each(tx, `SELECT id, country, asn, as_name FROM places`, l.place)
	if err != nil || l.options.Summary && !l.options.Topology { // which has no links, and so knows of no phantom
		return err
	}
	return sqlitefile.Each(tx, `SELECT id, servent FROM phantoms`, l.phantom)
}

func (l *loader) place(rows *sql.Rows) error {
	var (
		id    node.ID
		place stats.Place
	)
	err := rows.Scan(&id, &place.Country, &place.ASN, &place.ASName)
	if err := cmp.Or(err, l.known(id)); err != nil {
		return fmt.Errorf("table places: %w", err)
	}
	l.record.SetPlace(id, place)
	return nil
}

func (l *loader) phantom(rows *sql.Rows) error {
	var id, servent node.ID
	err := rows.Scan(&id, &servent)
	if err := cmp.Or(err, l.known(id), l.known(servent)); err != nil {
		return fmt.Errorf("table phantoms: %w", err)
	}
	if l.record.Servents().Main(servent) == id {
		return fmt.Errorf("table phantoms: node %d is its own servent", id)
	}
	l.record.Servents().JoinPhantom(id, servent)
	return nil
}

func (l *loader) known(id node.ID) error {
	if int64(id) >= int64(l.index.Len()) {
		return fmt.Errorf("node %d has no address", id)
	}
	return nil
}
