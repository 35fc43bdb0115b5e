package sqlitefile

import (
	"database/sql"
	"strconv"
)

// Batch runs statements until one fails, and prepares each only once. After an error
// SQLite may have rolled back by itself, and a later statement would then be kept alone.
type Batch struct {
	Tx  *sql.Tx
	Err error // the first

	prepared map[string]*sql.Stmt // closed with Tx
	last     sql.Result
}

// Fill is [File.Insist] for a transaction that is one batch.
func (f *File) Fill(fill func(*Batch)) error {
	return f.Insist(func(tx *sql.Tx) error {
		b := Batch{Tx: tx, prepared: map[string]*sql.Stmt{}}
		fill(&b)
		return b.Err
	})
}

// Exec runs a statement, unless one has failed.
func (b *Batch) Exec(query string, args ...any) {
	if b.Err == nil && b.prepared[query] == nil {
		b.prepared[query], b.Err = b.Tx.Prepare(query)
	}
	if b.Err == nil {
		b.last, b.Err = b.prepared[query].Exec(args...)
	}
}

// Insert is Exec, and returns the new row's ID.
func (b *Batch) Insert(query string, args ...any) (id int64) {
	if b.Exec(query, args...); b.Err == nil {
		id, b.Err = b.last.LastInsertId()
	}
	return id
}

// Change is Exec, and returns how many rows were added, changed or deleted.
func (b *Batch) Change(query string, args ...any) (rows int64) {
	if b.Exec(query, args...); b.Err == nil {
		rows, b.Err = b.last.RowsAffected()
	}
	return rows
}

// Array encodes IDs for a column, as a JSON array.
func Array[ID ~uint32](ids []ID) string {
	if len(ids) == 0 {
		return "[]"
	}
	b := make([]byte, 0, 512)
	for _, id := range ids {
		b = strconv.AppendUint(append(b, ','), uint64(id), 10)
	}
	b[0] = '['
	return string(append(b, ']'))
}
