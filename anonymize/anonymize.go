// Package anonymize writes a copy of a crawl's or a monitor's file that can be published.
// The copy is a new file, which gets only the columns that tables.go lists, each through its rule.
package anonymize

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/report/stats"
	"github.com/netcrawl/netcrawl/store"
)

// Options says how a copy is made.
type Options struct {
	Key    Key
	Locate func(netip.Addr) stats.Place // optional: the copy then holds countries and networks
	// Ready is optional, and is called once the copy is written. Its error gives the copy up.
	Ready func() error
}

// copier makes one copy.
type copier struct {
	Options
	ctx    context.Context
	in     string
	source *sql.Tx // reads one moment of it
	folder string  // for the files that are being written
	common commonValues
}

// Copy writes the anonymised copy of the file at in, which may still be written to, as
// the new file out. If it fails, it leaves nothing behind.
func Copy(ctx context.Context, in, out string, options Options) error {
	for _, path := range []string{out, out + "-wal", out + "-journal"} { // SQLite would take the last two for part of the copy
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s exists already, and was left as it is; name a new file", path)
		}
	}
	parent, name := filepath.Split(out)
	if !filepath.IsAbs(parent) {
		parent = "./" + parent // or SQLite might take the name for a URI
	}
	folder, err := os.MkdirTemp(parent, "."+name+"-unfinished-")
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s cannot be written: %w", out, cause.Err)
	} else if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	c := &copier{Options: options, ctx: ctx, in: in, folder: folder, common: newCommonValues()}
	if history.Is(in) {
		err = history.Read(in, c.copyMonitor)
	} else {
		err = c.copyCrawlFile()
	}
	if err == nil && c.Ready != nil {
		err = c.Ready()
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	return publish(c.path(finished), out)
}

// The files in a copier's folder.
const (
	crawlDraft   = "crawl"
	monitorDraft = "monitor"
	finished     = "finished"
)

func (c *copier) path(name string) string { return c.folder + "/" + name }

// draft makes a new file of the format, which is open while fill runs.
func (c *copier) draft(name string, format sqlitefile.Format, fill func(*sqlitefile.File) error) error {
	if err := os.RemoveAll(c.path(name)); err != nil {
		return err
	}
	file, err := sqlitefile.Write(c.path(name), format, sqlitefile.New)
	if err != nil {
		return err
	}
	if _, err = file.Exec(`PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF`); err == nil { // a failed draft is thrown away
		err = fill(file)
	}
	return cmp.Or(err, file.Close())
}

// fill runs steps that copy to a draft, and names the right file in an error.
func (c *copier) fill(draft *sqlitefile.File, steps ...func(*sqlitefile.Batch) error) error {
	var readErr error
	writeErr := draft.Fill(func(b *sqlitefile.Batch) {
		for _, step := range steps {
			if readErr = step(b); readErr != nil {
				return
			}
		}
	})
	if writeErr == nil && readErr != nil {
		return fmt.Errorf("%s: %w", c.in, readErr)
	}
	return writeErr
}

// finish writes the draft afresh, since the places of rows in its pages tell in which order they came.
func (c *copier) finish(draft *sqlitefile.File) error {
	if _, err := draft.Exec(`PRAGMA synchronous = FULL`); err != nil {
		return draft.Explain(err)
	}
	_, err := draft.ExecContext(c.ctx, `VACUUM INTO ?`, c.path(finished))
	return draft.Explain(err)
}

// publish moves a file to a name that must still be free. Not every file system has hard links.
func publish(path, out string) error {
	claim, err := os.OpenFile(out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = cmp.Or(claim.Close(), os.Rename(path, out)); err != nil {
		_ = os.Remove(out)
	}
	return err
}

func (c *copier) copyCrawlFile() error {
	file, err := sqlitefile.Read(c.in, store.Format())
	if err != nil {
		return err
	}
	defer file.Close()
	if c.source, err = file.Begin(); err != nil {
		return file.Explain(err)
	}
	defer c.source.Rollback() //nolint:errcheck // It only read.
	if err := c.surveyCrawl(file.Version); err != nil {
		return file.Explain(err)
	}
	return c.draft(crawlDraft, store.Format(), func(draft *sqlitefile.File) error {
		if _, err := c.copyCrawl(draft, file.Version); err != nil {
			return err
		}
		return c.finish(draft)
	})
}
