// Package store keeps a crawl in a SQLite file as it goes, and reads it back.
package store

import (
	"cmp"
	"database/sql"
	_ "embed" // for the schema
	"errors"
	"fmt"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

//go:embed v1.sql
var version1 string

//go:embed v2.sql
var version2 string

//go:embed v3.sql
var version3 string

// ErrAnonymized means that a file holds pseudonyms, where addresses are needed. It follows the file's name.
var ErrAnonymized = errors.New("is an anonymised copy, which has no real address; use the original")

// Format returns the schema of a crawl's file.
func Format() sqlitefile.Format {
	const id = 0x4e434743 // "NCGC"
	return sqlitefile.Format{Name: "crawl", ID: id, Steps: []string{version1, version2, version3}}
}

// Store is a crawl's file, open for writing. It is a crawl.Store, for one run.
type Store struct {
	// Last is the settings of the latest run, or nil if there was none.
	Last *engine.Settings
	// Stream names the crawl's work queue in NATS, where a killed run may have
	// left results. It is the latest run's, until the caller sets this one's.
	Stream string
	// Killed tells that the latest run never ended.
	Killed bool
	// Retry has Load leave out the nodes that gave no valid reply, so that they are dialled again.
	Retry bool

	file     *sqlitefile.File
	journal  journal
	fileRows map[node.ID]rowSpan // nil until needed, and after each update
}

// Open opens the file at path: one that holds a crawl if resume is set, and
// otherwise a new one.
func Open(path string, resume bool) (*Store, error) {
	mode := sqlitefile.New
	if resume {
		mode = sqlitefile.Existing
	}
	file, err := sqlitefile.Write(path, Format(), mode)
	if errors.Is(err, sqlitefile.ErrExists) {
		return nil, fmt.Errorf("%w; name a new file, or open it to resume", err)
	}
	if err != nil {
		return nil, err
	}
	var (
		last   *storedSettings
		killed bool
	)
	err = file.Transact(func(tx *sql.Tx) (err error) {
		if last, err = lastSettings(tx, len(Format().Steps)); err != nil || last == nil {
			return err
		}
		return tx.QueryRow(`SELECT ended = 'unfinished' FROM runs ORDER BY id DESC LIMIT 1`).Scan(&killed)
	})
	if err == nil && last != nil && last.Anonymized {
		err = fmt.Errorf("%s %w", path, ErrAnonymized)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	if last == nil {
		return &Store{file: file}, nil
	}
	return &Store{file: file, Last: &last.Settings, Stream: last.Stream, Killed: killed}, nil
}

// Network implements crawl.Store.
func (s *Store) Network() string {
	if s.Last == nil {
		return ""
	}
	return s.Last.NetworkName()
}

// Load implements crawl.Store. The record leaves the names of files in the store,
// which must stay open until it has been written.
func (s *Store) Load(options report.Options) (record *report.Crawl, unfinished []*node.Result, err error) {
	l := newLoader(options, len(Format().Steps))
	l.resuming = true
	l.record.ReadFilesFrom(s.readFiles)
	err = s.file.Transact(func(tx *sql.Tx) error {
		// A crawl that reached no node at all may try again those that never answered.
		retry := s.Retry
		err := tx.QueryRow(`SELECT ? OR NOT EXISTS (SELECT 1 FROM visits WHERE status = 'crawled' OR checkpoint <> '')`, retry).Scan(&retry)
		if err == nil {
			_, err = tx.Exec(`DELETE FROM visits WHERE checkpoint = '' AND (status = 'untried' OR ? AND status <> 'crawled' AND transport = '')`, retry)
		}
		if err == nil && retry { // none of the failures stands
			_, err = tx.Exec(`UPDATE runs SET audit = '{}'`)
		}
		if err != nil {
			return err
		}
		return l.load(tx)
	})
	return l.record, l.unfinished, err
}

// Close closes the file.
func (s *Store) Close() error { return s.file.Close() }

// Read returns the crawl in the file at path, which may still be running. Of
// the options, Full is the crawl's own, and FileNames holds only if it kept them.
func Read(path string, options report.Options) (*report.Crawl, error) {
	file, err := sqlitefile.Read(path, Format())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var record *report.Crawl
	err = file.Transact(func(tx *sql.Tx) error {
		record, err = ReadTables(tx, file.Version, options)
		return err
	})
	return record, err
}

// ReadTables is [Read] for a database that has a crawl's tables, of a format version, among others.
func ReadTables(tx *sql.Tx, version int, options report.Options) (*report.Crawl, error) {
	if newest := len(Format().Steps); version > newest {
		return nil, fmt.Errorf("its crawl has format version %d, and this netcrawl knows up to %d; upgrade netcrawl", version, newest)
	}
	settings, err := lastSettings(tx, version)
	if err != nil {
		return nil, err
	}
	settings = cmp.Or(settings, new(storedSettings))
	options.Full, options.FileNames = settings.Full, options.FileNames && settings.KeepFiles
	l := newLoader(options, version)
	if err := l.load(tx); err != nil {
		return l.record, err
	}
	if settings.Anonymized {
		return l.record, l.loadDerived(tx)
	}
	l.record.JoinPhantoms()
	return l.record, nil
}
