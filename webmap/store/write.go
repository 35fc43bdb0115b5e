package store

import (
	"time"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/webmap"
)

// Store is a map that is open for one run.
type Store struct {
	file    *sqlitefile.File
	started time.Time
	run     int64 // its row, once it has saved something
}

// Open opens the map at path as its only writer.
func Open(path string, mode sqlitefile.Mode) (*Store, error) {
	file, err := sqlitefile.Write(path, format(), mode)
	if err != nil {
		return nil, err
	}
	return &Store{file: file, started: time.Now()}, nil
}

// Close closes the file.
func (s *Store) Close() error { return s.file.Close() }

// Batch is changes that are kept together or not at all.
type Batch struct {
	Entries []Entry
	Results []Result
	Ending  Ending
}

// Entry adds a domain, or changes where it is entered.
type Entry struct {
	Domain string
	Start  []string
	Time   time.Time
}

// Result is a finished job. Each domain that it names has had an Entry.
type Result struct {
	Summary webmap.Summary
	Scan    Scan
	Time    time.Time
}

// Save writes a batch.
func (s *Store) Save(batch Batch) error {
	var run int64
	err := s.file.Fill(func(b *sqlitefile.Batch) {
		for _, e := range batch.Entries {
			b.Exec(`INSERT INTO domains (name, start, found) VALUES (?, ?, ?)
				ON CONFLICT DO UPDATE SET start = excluded.start`, e.Domain, list(e.Start), stamp(e.Time))
		}
		for _, r := range batch.Results {
			putResult(b, r)
		}
		run = b.Insert(`REPLACE INTO runs VALUES (nullif(?, 0), ?, ?, ?)`, s.run, stamp(s.started), time.Since(s.started).Seconds(), batch.Ending)
	})
	if err == nil {
		s.run = run
	}
	return err
}

func putResult(b *sqlitefile.Batch, r Result) {
	s, at := r.Summary, stamp(r.Time)
	b.Exec(`UPDATE domains SET scanned = ?, status = ?, detail = ?, pages = ? WHERE name = ?`, at, s.Status, s.Detail, s.Pages, s.Domain)
	b.Exec(`INSERT INTO scans VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)`, s.Domain, at, s.Status, s.Pages, r.Scan.New, r.Scan.Known, r.Scan.Stage)
	if s.Status != webmap.Indexed { // a site that is down says nothing of its links
		return
	}
	if s.Conclusive() {
		b.Exec(`UPDATE links SET count = 0 WHERE source = ?`, s.Domain)
	}
	for _, link := range s.Links {
		b.Exec(`INSERT INTO links VALUES (?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET count = excluded.count, last_seen = excluded.last_seen`, s.Domain, link.Domain, link.Count, at, at)
	}
}
