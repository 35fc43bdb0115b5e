// Package sqlitefile opens netcrawl's SQLite files with care: it overwrites
// nothing, admits one writer, and refuses a file of another kind or a newer
// format. It knows no schema.
package sqlitefile

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Format is one kind of file.
type Format struct {
	Name string // as in "is not a crawl database"
	ID   int32  // SQLite's application_id
	// Steps[0] is the SQL that makes version 1, and each further step moves a
	// file one version on. A released step never changes.
	Steps []string
}

// Mode says what a writer expects to find.
type Mode uint8

// The modes.
const (
	New      Mode = iota // nothing, or an empty file
	Existing             // a file of the format, or an empty one, as a kill during its creation leaves
	Either
)

// ErrExists means that a new file was asked for, and one of the format is there.
var ErrExists = errors.New("already holds")

// ErrLocked means that another program kept a transaction open for 5 seconds.
var ErrLocked = errors.New("is locked by another program")

// File is an open database, on one connection.
type File struct {
	*sql.DB
	path string
	lock *os.File // held by a writer
	// Fresh reports that the file was empty when it was opened for writing.
	Fresh bool
	// Version is the file's format version. Read leaves an older file as it is,
	// and Write moves it on to the newest.
	Version int
}

// Write opens the file at path as its only writer.
func Write(path string, format Format, mode Mode) (*File, error) {
	return write(path, format, mode, unix.Flock)
}

func write(path string, format Format, mode Mode, flock func(fd, how int) error) (*File, error) {
	flags := os.O_RDWR | os.O_CREATE
	if mode == Existing {
		flags = os.O_RDWR
	}
	lock, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, err
	}
	// The kernel drops this lock however the process ends. SQLite's own locks
	// would let two crawls take turns at writing.
	if err := flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		lock.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, fmt.Errorf("%s is being written by another netcrawl; wait for it to end, or use another file", path)
		}
		return nil, fmt.Errorf("%s cannot be locked: %w; keep it on a local disk", path, err)
	}
	f := open(path, "mode=rw&_txlock=immediate&_pragma=synchronous(NORMAL)")
	if err := f.prepare(format, mode); err != nil {
		f.DB.Close()
		lock.Close()
		return nil, err
	}
	f.lock = lock
	f.Version = len(format.Steps)
	return f, nil
}

// Read opens the file at path without changing it. A writer may be at work,
// and a transaction then sees one moment of the file.
func Read(path string, format Format) (*File, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if info.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: path, Err: unix.EISDIR}
	}
	f := open(path, "mode=ro")
	version, err := f.version(format)
	if err == nil && version == 0 {
		err = fmt.Errorf("%s is empty: it holds no %s yet", path, format.Name)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	f.Version = version
	return f, nil
}

// Is reports whether the file at path is of the format's kind, in any version.
func Is(path string, format Format) bool {
	f := open(path, "mode=ro")
	defer f.Close()
	var id int32
	return f.QueryRow("PRAGMA application_id").Scan(&id) == nil && id == format.ID
}

func open(path, options string) *File {
	// The name is not cleaned, since "link/.." need not be ".".
	name := path
	if !filepath.IsAbs(name) {
		name = "./" + name // or ":memory:" would be no file
	}
	// A URI, so that no character of the name is taken for an option. Sorts stay in memory, since no temporary folder need be writable.
	uri := "file:" + url.PathEscape(name) + "?_pragma=busy_timeout(5000)&_pragma=trusted_schema(OFF)&_pragma=temp_store(MEMORY)&" + options
	db, _ := sql.Open("sqlite", uri) // fails only for an unknown driver
	db.SetMaxOpenConns(1)
	return &File{DB: db, path: path}
}

// version returns the file's format version, or 0 if the file is empty.
func (f *File) version(format Format) (int, error) {
	var id, version, objects int
	err := f.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &objects)
	info, statErr := os.Stat(f.path)
	switch {
	case err != nil && code(err) != sqlite3.SQLITE_NOTADB:
		return 0, f.Explain(err)
	case err == nil && id == 0 && version == 0 && objects == 0 && statErr == nil && info.Size() != 1: // SQLite takes one byte for none
		return 0, nil
	case id != int(format.ID) || version < 1:
		return 0, fmt.Errorf("%s is not a %s database, and was left as it is; name another file", f.path, format.Name)
	case version > len(format.Steps):
		return 0, fmt.Errorf("%s has format version %d, and this netcrawl knows up to %d; upgrade netcrawl", f.path, version, len(format.Steps))
	}
	return version, nil
}

func (f *File) prepare(format Format, mode Mode) error {
	version, err := f.version(format)
	switch {
	case err != nil:
		return err
	case version > 0 && mode == New:
		return fmt.Errorf("%s %w a %s", f.path, ErrExists, format.Name)
	}
	f.Fresh = version == 0
	// With a write-ahead log, readers and the writer do not wait for each other.
	if _, err := f.Exec("PRAGMA journal_mode = WAL"); err != nil {
		return f.Explain(err)
	}
	return f.Transact(func(tx *sql.Tx) error {
		for _, step := range format.Steps[version:] {
			if _, err := tx.Exec(step); err != nil {
				return err
			}
		}
		_, err := tx.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", format.ID, len(format.Steps)))
		return err
	})
}

// Transact runs do in a transaction, which is kept only if do succeeds.
func (f *File) Transact(do func(*sql.Tx) error) error {
	tx, err := f.Begin()
	if err != nil {
		return f.Explain(err)
	}
	if err := do(tx); err != nil {
		_ = tx.Rollback()
		return f.Explain(err)
	}
	return f.Explain(tx.Commit())
}

// lockTries, of 5 seconds each, make a minute.
const lockTries = 12

// Insist is [File.Transact], but waits out another program's write, such as an index made by hand.
func (f *File) Insist(write func(*sql.Tx) error) (err error) {
	for range lockTries {
		err = f.Transact(write)
		if !errors.Is(err, ErrLocked) {
			break
		}
	}
	return err
}

// Explain names the file in err, and gives the way out of the usual troubles.
func (f *File) Explain(err error) error {
	if err == nil {
		return nil
	}
	switch code(err) {
	case sqlite3.SQLITE_FULL:
		return fmt.Errorf("%s: the disk is full; all that was stored before is safe, so free some space and carry on", f.path)
	case sqlite3.SQLITE_IOERR:
		return fmt.Errorf("%s: %w; check the disk's space and quota. All that was stored before is safe", f.path, err)
	case sqlite3.SQLITE_BUSY:
		return fmt.Errorf("%s %w; close it there", f.path, ErrLocked)
	case sqlite3.SQLITE_CANTOPEN:
		return fmt.Errorf("%s cannot be opened; check its permissions. With a -wal file beside it, its folder must be writable too", f.path)
	case sqlite3.SQLITE_CORRUPT:
		return fmt.Errorf("%s is damaged; if it is a copy, copy it again, with any -wal file beside it", f.path)
	}
	return fmt.Errorf("%s: %w", f.path, err)
}

// code returns SQLite's primary result code in err, or 0.
func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

// Close closes the file. A writer first folds the log into it, so that it can
// be copied alone; if a reader prevents that, the log stays, and is as good.
func (f *File) Close() error {
	if f.lock == nil {
		return f.DB.Close()
	}
	// Closing any descriptor of a file drops SQLite's locks on it, so ours goes last.
	defer f.lock.Close()
	_, _ = f.Exec("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
	return f.Explain(f.DB.Close())
}
