package sqlitefile

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func notes(steps int) Format {
	return Format{Name: "note", ID: 7, Steps: []string{`CREATE TABLE notes (text)`, `ALTER TABLE notes ADD colour DEFAULT 'red'`}[:steps]}
}

func create(t *testing.T, format Format) (*File, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a ?#%41 b.db") // a name that a URI would misread
	f, err := Write(path, format, New)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	if _, err := f.Exec(`INSERT INTO notes (text) VALUES ('kept')`); err != nil {
		t.Fatal(err)
	}
	return f, path
}

func value(t *testing.T, f *File, query string) (v string) {
	t.Helper()
	if err := f.QueryRow(query).Scan(&v); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestRefusedFileIsLeftAsItWas(t *testing.T) {
	made := func(format Format) []byte {
		f, path := create(t, format)
		f.Close()
		data, _ := os.ReadFile(path)
		return data
	}
	for want, contents := range map[string][][]byte{
		"is not a note database": {[]byte("x"), []byte("a shopping list\n"), bytes.Repeat([]byte("long "), 9000), made(Format{ID: 8, Steps: notes(1).Steps})},
		"upgrade netcrawl":       {made(notes(2))},
		"is damaged":             {made(notes(1))[:3000]},
	} {
		for _, content := range contents {
			path := filepath.Join(t.TempDir(), "file")
			if err := os.WriteFile(path, content, 0o600); err != nil {
				t.Fatal(err)
			}
			_, readErr := Read(path, notes(1))
			errs := []error{readErr}
			for _, mode := range []Mode{New, Existing, Either} {
				_, err := Write(path, notes(1), mode)
				errs = append(errs, err)
			}
			for _, err := range errs {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("%.20q: got %v, want %q", content, err, want)
				}
			}
			if after, _ := os.ReadFile(path); !bytes.Equal(after, content) {
				t.Errorf("%.20q was changed", content)
			}
		}
	}
}

func TestOneWriterAndAnyReader(t *testing.T) {
	f, path := create(t, notes(1))
	reader, err := Read(path, notes(1))
	if err != nil || value(t, reader, `SELECT text FROM notes`) != "kept" {
		t.Fatalf("reading beside the writer: %v", err)
	}
	reader.Close()
	if _, err := Write(path, notes(1), Existing); err == nil || !strings.Contains(err.Error(), "another netcrawl") {
		t.Errorf("a second writer got %v", err)
	}
	f.Close()
	if _, err := Write(path, notes(1), New); !errors.Is(err, ErrExists) {
		t.Errorf("creating it again gave %v", err)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("a closed file is in %d parts", len(entries))
	}
}

func TestOlderFileIsMigrated(t *testing.T) {
	f, path := create(t, notes(1))
	f.Close()
	f, err := Write(path, notes(2), Existing)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if got := value(t, f, `SELECT text || colour || user_version FROM notes, pragma_user_version`); got != "keptred2" || f.Fresh || f.Version != 2 {
		t.Errorf("got %q", got)
	}
}

func TestOlderFileIsReadAtItsOwnVersion(t *testing.T) {
	f, path := create(t, notes(1))
	f.Close()
	f, err := Read(path, notes(2))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if f.Version != 1 {
		t.Errorf("got version %d", f.Version)
	}
}

func TestFullDiskIsNamedAndLosesNothing(t *testing.T) {
	f, _ := create(t, notes(1))
	value(t, f, `PRAGMA max_page_count = 4`)
	err := f.Transact(func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO notes VALUES ('small'), (zeroblob(100000))`)
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "the disk is full") || value(t, f, `SELECT group_concat(text) FROM notes`) != "kept" {
		t.Errorf("got %v", err)
	}
}

func TestFailedLockNamesItsCause(t *testing.T) {
	for _, errno := range []unix.Errno{unix.ENOLCK, unix.ENOSYS, unix.EOPNOTSUPP} {
		_, err := write(filepath.Join(t.TempDir(), "file"), notes(1), New, func(int, int) error { return errno })
		if !errors.Is(err, errno) || !strings.Contains(err.Error(), "local disk") {
			t.Errorf("%v gave %v", errno, err)
		}
	}
}

func TestNameMeansWhatItMeansToTheKernel(t *testing.T) {
	root := t.TempDir()
	link := filepath.Join(root, "link")
	if err := errors.Join(os.MkdirAll(root+"/real/inner", 0o700), os.Symlink("real/inner", link)); err != nil {
		t.Fatal(err)
	}
	t.Chdir(link) // so that $PWD is not the folder's true name
	for _, path := range []string{link + "/../a.db", "../../link/../b.db", "../c.db", "/" + root + "/d.db", "caf\xe9.db", ":memory:", "file:e.db?mode=ro"} {
		f, err := Write(path, notes(1), New)
		if err != nil {
			t.Fatal(err)
		}
		f.Close()
		if data, _ := os.ReadFile(path); !bytes.Contains(data, []byte("CREATE TABLE notes")) {
			t.Errorf("%q was written elsewhere", path)
		}
		if f, err = Read(path, notes(1)); err != nil {
			t.Fatal(err)
		}
		f.Close()
	}
}

func TestFileKilledWhileItWasMadeCanBeCarriedOn(t *testing.T) {
	const logged = "PRAGMA journal_mode = WAL;"
	for _, done := range []string{
		"SELECT 1",
		logged,
		logged + "PRAGMA cache_size = 1; BEGIN; CREATE TABLE notes (text); INSERT INTO notes VALUES (zeroblob(100000))",
	} {
		for _, mode := range []Mode{New, Existing, Either} {
			f, err := Write(killedAfter(t, done), notes(1), mode)
			if err != nil {
				t.Fatalf("after %q: %v", done, err)
			}
			if !f.Fresh || value(t, f, `SELECT count(*) FROM notes`) != "0" {
				t.Errorf("after %q, the file is not as new", done)
			}
			f.Close()
		}
	}
}

// killedAfter returns a new file as a kill would leave it after some SQL: it is copied while it is open.
func killedAfter(t *testing.T, statements string) (path string) {
	t.Helper()
	live := t.TempDir()
	f := open(filepath.Join(live, "file"), "mode=rwc")
	defer f.Close()
	if _, err := f.Exec(statements); err != nil {
		t.Fatal(err)
	}
	left := t.TempDir()
	if err := os.CopyFS(left, os.DirFS(live)); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(left, "file")
}

func TestASortNeedsNoTemporaryFolder(t *testing.T) {
	const inMemory = "2"
	writer, path := create(t, notes(1))
	reader, err := Read(path, notes(1))
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	for _, f := range []*File{writer, reader} {
		if got := value(t, f, "PRAGMA temp_store"); got != inMemory {
			t.Errorf("temp_store is %s", got)
		}
	}
}
