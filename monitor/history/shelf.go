package history

// This file moves a crawl's tables in and out of a monitor's file. It knows none of them by
// name: package store writes each crawl to a file of its own, and reads it back through views.

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
)

// partRows is how many rows one transaction copies or drops, so that the monitor's changes are not kept waiting.
const partRows = 5000

// layout is the shape that a crawl had when it was stored, so that it never needs a migration.
type layout struct {
	Version int                 `json:"version"` // of the crawl's format
	Tables  map[string][]string `json:"tables"`  // the name of each one's rowid, and then its other columns
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func quoteAll(names []string) string {
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, quote(name))
	}
	return strings.Join(quoted, ", ")
}

// shelf returns the table that holds a table of every crawl.
func shelf(table string) string { return quote("snapshot_" + table) }

// Shelve copies the crawl in the file at path into a monitor's file, as that of a round in its snapshot_log.
func Shelve(ctx context.Context, file *sqlitefile.File, path string, round int64) error {
	f := &File{file: file}
	shape, err := f.copyTables(ctx, path, round)
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(shape) // it holds nothing that can fail
	return file.Fill(func(b *sqlitefile.Batch) {
		b.Exec(`UPDATE snapshot_log SET layout = ? WHERE round = ?`, string(encoded), round)
	})
}

func (f *File) copyTables(ctx context.Context, path string, round int64) (l layout, err error) {
	if !filepath.IsAbs(path) {
		path = "./" + path // or it might be taken for a URI
	}
	if _, err := f.file.Exec(`ATTACH ? AS draft`, path); err != nil {
		return l, f.file.Explain(err)
	}
	defer f.file.Exec(`DETACH draft`) //nolint:errcheck // The next ATTACH would tell.
	err = f.file.Fill(func(b *sqlitefile.Batch) {
		l, b.Err = readLayout(b.Tx)
		for table, columns := range l.Tables {
			widen(b, table, columns[1:])
		}
	})
	if err != nil {
		return l, err
	}
	for table, columns := range l.Tables {
		copyPart := fmt.Sprintf(`INSERT INTO %[1]s (round, "row", %[2]s) SELECT ?1, rowid, %[2]s FROM draft.%[3]s
			WHERE rowid > (SELECT ifnull(max("row"), -1) FROM %[1]s WHERE round = ?1) ORDER BY rowid LIMIT ?2`,
			shelf(table), quoteAll(columns[1:]), quote(table))
		if err := f.repeat(ctx, copyPart, round); err != nil {
			return l, err
		}
	}
	return l, nil
}

// repeat runs a statement on a round's rows, a part at a time, until none is left.
func (f *File) repeat(ctx context.Context, statement string, round int64) (err error) {
	for rows := int64(partRows); rows == partRows && err == nil; {
		err = f.file.Fill(func(b *sqlitefile.Batch) { rows = b.Change(statement, round, partRows) })
		err = cmp.Or(err, ctx.Err())
	}
	return err
}

func readLayout(tx *sql.Tx) (layout, error) {
	l := layout{Tables: map[string][]string{}}
	err := sqlitefile.Each(tx, `SELECT t.name, c.name, c.pk FROM draft.sqlite_schema t, pragma_table_info(t.name, 'draft') c WHERE t.type = 'table'`,
		func(rows *sql.Rows) error {
			var table, column string
			var isKey bool
			err := rows.Scan(&table, &column, &isKey)
			if l.Tables[table] == nil {
				l.Tables[table] = []string{"rowid"}
			}
			if isKey {
				l.Tables[table][0] = column
			} else {
				l.Tables[table] = append(l.Tables[table], column)
			}
			return err
		})
	return l, cmp.Or(err, tx.QueryRow(`PRAGMA draft.user_version`).Scan(&l.Version))
}

// widen makes room on the shelf for a table's columns.
func widen(b *sqlitefile.Batch, table string, columns []string) {
	b.Exec(`CREATE TABLE IF NOT EXISTS ` + shelf(table) + ` (round, "row", PRIMARY KEY (round, "row")) WITHOUT ROWID`)
	has, err := sqlitefile.Column[string](b.Tx, `SELECT name FROM pragma_table_info('snapshot_' || ?)`, table)
	b.Err = cmp.Or(b.Err, err)
	for _, column := range columns {
		if !slices.Contains(has, column) {
			b.Exec(`ALTER TABLE ` + shelf(table) + ` ADD COLUMN ` + quote(column))
		}
	}
}

// clear drops the crawls that are marked as partial.
func (f *File) clear(ctx context.Context) error {
	var rounds []int64
	var shelves []string
	err := f.file.Insist(func(tx *sql.Tx) (err error) {
		if rounds, err = sqlitefile.Column[int64](tx, `SELECT round FROM snapshot_log WHERE state = 'partial'`); err != nil {
			return err
		}
		shelves, err = sqlitefile.Column[string](tx, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB 'snapshot_*'
			AND EXISTS (SELECT 1 FROM pragma_table_info(sqlite_schema.name) c WHERE c.name = 'row' AND pk)`)
		return err
	})
	if err != nil {
		return err
	}
	for _, round := range rounds {
		for _, name := range shelves {
			dropPart := fmt.Sprintf(`DELETE FROM %[1]s WHERE round = ?1 AND "row" IN (SELECT "row" FROM %[1]s WHERE round = ?1 LIMIT ?2)`, quote(name))
			if err := f.repeat(ctx, dropPart, round); err != nil {
				return err
			}
		}
		if err := f.file.Fill(func(b *sqlitefile.Batch) { b.Exec(`DELETE FROM snapshot_log WHERE round = ?`, round) }); err != nil {
			return err
		}
	}
	return nil
}

// show gives a round's tables their own names, on this connection. They then hide the monitor's of the same names.
func (l layout) show(tx *sql.Tx, round int64) error {
	for _, table := range slices.Sorted(maps.Keys(l.Tables)) {
		columns := l.Tables[table]
		if len(columns) < 2 {
			return fmt.Errorf("the layout of round %d has no columns for %q; was it edited?", round, table)
		}
		_, err := tx.Exec(fmt.Sprintf(`CREATE TEMP VIEW %s (%s) AS SELECT "row", %s FROM %s WHERE round = %d`,
			quote(table), quoteAll(columns), quoteAll(columns[1:]), shelf(table), round))
		if err != nil {
			return err
		}
	}
	return nil
}

// hide undoes show.
func (l layout) hide(tx *sql.Tx) error {
	for table := range l.Tables {
		if _, err := tx.Exec(`DROP VIEW temp.` + quote(table)); err != nil {
			return err
		}
	}
	return nil
}
