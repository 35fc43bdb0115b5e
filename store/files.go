package store

import (
	"database/sql"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/node"
)

// rowSpan is where in the table of files a node's rows lie. It stands in for an
// index, which would slow each insert.
type rowSpan struct{ first, last int64 }

// readFiles is a report.FileSource. It may not be called while the store observes.
func (s *Store) readFiles(id node.ID) (files []node.File, err error) {
	err = s.file.Insist(func(tx *sql.Tx) error {
		if err := s.findFiles(tx); err != nil {
			return err
		}
		span := s.fileRows[id]
		files = nil
		return sqlitefile.Each(tx, `SELECT node, name, size, coalesce(sha1, '') FROM files WHERE rowid BETWEEN ? AND ? AND node = ? ORDER BY rowid`,
			func(rows *sql.Rows) error {
				_, file, err := scanFile(rows)
				files = append(files, file)
				return err
			}, span.first, span.last, int64(id))
	})
	return files, err
}

func (s *Store) findFiles(tx *sql.Tx) error {
	if s.fileRows != nil {
		return nil
	}
	spans := map[node.ID]rowSpan{}
	err := sqlitefile.Each(tx, `SELECT node, min(rowid), max(rowid) FROM files GROUP BY node`, func(rows *sql.Rows) error {
		var (
			id   node.ID
			span rowSpan
		)
		err := rows.Scan(&id, &span.first, &span.last)
		spans[id] = span
		return err
	})
	if err == nil {
		s.fileRows = spans
	}
	return err
}

func scanFile(rows *sql.Rows) (id node.ID, file node.File, err error) {
	var sha1 []byte
	if err := rows.Scan(&id, &file.Name, &file.Size, &sha1); err != nil {
		return id, file, err
	}
	err = file.SHA1.UnmarshalText(sha1)
	return id, file, err
}
