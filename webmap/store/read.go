package store

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
)

// Map is the whole of a file, at one moment.
type Map struct {
	Domains []Domain // in order of name, without their Start
	Links   []Link   // in order of source, then target
	Scans   []Scan   // oldest first
	Seconds float64  // of all runs
	Ending  Ending   // of the latest run
}

// Read returns the map at path, which may have a writer at work.
func Read(path string) (*Map, error) {
	file, err := sqlitefile.Read(path, format())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readMap(file)
}

// Map returns all that has been saved.
func (s *Store) Map() (*Map, error) { return readMap(s.file) }

// Resume returns what a run carries on from: every domain in order of
// finding, and up to n of the latest scans that had links, oldest first.
func (s *Store) Resume(n int) (domains []Domain, recent []Scan, err error) {
	err = s.file.Transact(func(tx *sql.Tx) error {
		domains, err = collect(tx, `SELECT name, start, scanned, status FROM domains ORDER BY id`,
			func(d *Domain) []any { return []any{&d.Name, (*list)(&d.Start), (*stamp)(&d.Scanned), &d.Status} })
		if err != nil {
			return err
		}
		recent, err = collect(tx, fmt.Sprintf(`SELECT new, known, stage FROM
			(SELECT * FROM scans WHERE new + known > 0 ORDER BY id DESC LIMIT %d) ORDER BY id`, n), scanColumns)
		return err
	})
	return domains, recent, err
}

// Started returns when this run began, which names it.
func (s *Store) Started() time.Time { return s.started }

// UntidyRuns returns when each run began that may not have cleaned up after
// itself: those that were killed, and the latest.
func (s *Store) UntidyRuns() (starts []time.Time, err error) {
	err = s.file.Transact(func(tx *sql.Tx) error {
		starts, err = collect(tx, `SELECT started FROM runs WHERE ended = 'unfinished' OR id = (SELECT max(id) FROM runs)`,
			func(t *time.Time) []any { return []any{(*stamp)(t)} })
		return err
	})
	return starts, err
}

func scanColumns(s *Scan) []any { return []any{&s.New, &s.Known, &s.Stage} }

func readMap(file *sqlitefile.File) (*Map, error) {
	m := &Map{Ending: Unfinished}
	err := file.Transact(func(tx *sql.Tx) (err error) {
		m.Domains, err = collect(tx, `SELECT name, scanned, status, detail, pages FROM domains ORDER BY name`,
			func(d *Domain) []any { return []any{&d.Name, (*stamp)(&d.Scanned), &d.Status, &d.Detail, &d.Pages} })
		if err != nil {
			return err
		}
		if m.Scans, err = collect(tx, `SELECT new, known, stage FROM scans ORDER BY id`, scanColumns); err != nil {
			return err
		}
		err = tx.QueryRow(`SELECT (SELECT total(seconds) FROM runs), ended FROM runs ORDER BY id DESC`).Scan(&m.Seconds, &m.Ending)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		return m.readLinks(tx)
	})
	return m, err
}

// readLinks passes over the links of a domain that the user has deleted.
func (m *Map) readLinks(tx *sql.Tx) error {
	places := make(map[string]uint32, len(m.Domains))
	for i, d := range m.Domains {
		places[d.Name] = uint32(i)
	}
	return sqlitefile.Each(tx, `SELECT source, target, count, first_seen, last_seen FROM links ORDER BY source, target`, func(rows *sql.Rows) error {
		var (
			link           Link
			source, target string
			from, to       bool
		)
		err := rows.Scan(&source, &target, &link.Count, (*stamp)(&link.FirstSeen), (*stamp)(&link.LastSeen))
		link.From, from = places[source]
		link.To, to = places[target]
		if from && to {
			m.Links = append(m.Links, link)
		}
		return err
	})
}

// collect returns a query's rows. columns says where in a T each column goes.
func collect[T any](tx *sql.Tx, query string, columns func(*T) []any) (all []T, err error) {
	err = sqlitefile.Each(tx, query, func(rows *sql.Rows) error {
		all = append(all, *new(T))
		return rows.Scan(columns(&all[len(all)-1])...)
	})
	return all, err
}
