// Package outfile makes the files that commands write their results to. It
// replaces only an earlier result of the same kind, and only with a whole one.
// It knows no format: each command says how its own files begin.
package outfile

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
)

// Kind is a regular expression for the start of the files that an output may replace.
type Kind string

// New is the kind of an output that replaces nothing.
const New Kind = `$^`

// headBytes is how much of a file its kind is judged by.
const headBytes = 4096

// File is an output that is being written. Commit or Abandon ends it.
type File struct {
	file     *os.File
	replaces string // the earlier output that file is a draft for; "" if it is written in place
}

// Create opens the output at path. A new or empty file, a device and a pipe
// have nothing to lose, and are written in place.
func Create(path string, kind Kind) (*File, error) {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.Mode().IsRegular() && isStdout(info): // the shell has chosen to empty it or add to it
		return &File{file: os.Stdout}, nil
	case err == nil && info.Mode().IsRegular() && info.Size() > 0:
		return draft(path, info.Mode().Perm(), kind)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, fmt.Errorf("%w; name a file that can be written", err)
	}
	return &File{file: file}, nil
}

func isStdout(info os.FileInfo) bool {
	stdout, err := os.Stdout.Stat()
	return err == nil && os.SameFile(info, stdout)
}

// draft opens a file beside the earlier output at path.
func draft(path string, mode os.FileMode, kind Kind) (*File, error) {
	head, err := readHead(path)
	if err != nil {
		return nil, fmt.Errorf("%w; name a file that can be written", err)
	}
	if !regexp.MustCompile(`\A(?:` + string(kind) + `)`).Match(head) {
		return nil, fmt.Errorf("%s holds something that this command does not replace, and was left as it is; name a new file", path)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(filepath.Dir(target), "netcrawl-*.partial")
	if err != nil {
		return nil, fmt.Errorf("%s cannot be replaced safely: %w; name a file in a folder that can be written", path, err)
	}
	_ = file.Chmod(mode) // some file systems have no modes
	return &File{file: file, replaces: target}, nil
}

// readHead also fails on a read-only file, which a rename would replace regardless.
func readHead(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, headBytes))
}

func (f *File) Write(p []byte) (int, error) { return f.file.Write(p) }

// Commit ends an output that is whole, and puts it in the place of any earlier one.
func (f *File) Commit() error {
	if f.replaces == "" {
		return f.close()
	}
	if err := cmp.Or(f.file.Sync(), f.close()); err != nil {
		return err
	}
	return os.Rename(f.file.Name(), f.replaces)
}

// Abandon ends an output that is not whole. An earlier one stays as it is, and
// Abandon then returns the name of the file that holds what was written.
func (f *File) Abandon() (partial string) {
	_ = f.close()
	if f.replaces == "" {
		return ""
	}
	return f.file.Name()
}

func (f *File) close() error {
	if f.file == os.Stdout {
		return nil
	}
	return f.file.Close()
}

// Write makes the output at path in one go.
func Write(path string, kind Kind, write func(io.Writer) error) error {
	file, err := Create(path, kind)
	if err != nil {
		return err
	}
	if err := write(file); err != nil {
		if partial := file.Abandon(); partial != "" {
			_ = os.Remove(partial)
		}
		return err
	}
	return file.Commit()
}
