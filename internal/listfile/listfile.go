// Package listfile reads the lists that people type or export from a spreadsheet.
// It finds their lines, heading and cells, and leaves the meaning to the caller.
package listfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of a list, once it is unpacked.
const (
	maxFile      = 2 << 30
	maxShortFile = 64 << 20
	maxLine      = 16 << 20
	maxLines     = 200_000_000
	maxEntries   = 20_000_000
)

func overLimit(limit string) error {
	return fmt.Errorf("the list is over the limit of %s; split it", limit)
}

// CheckCount refuses a list of more hosts, ranges or sites than memory should hold.
func CheckCount(entries int) error {
	if entries > maxEntries {
		return overLimit("20 million entries")
	}
	return nil
}

// Open returns the text of a user's own list, which may be compressed with gzip.
func Open(r io.Reader) (*bufio.Reader, error) {
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > maxFile {
			return nil, overLimit(humanize.IBytes(maxFile))
		}
	}
	buffered := bufio.NewReader(r)
	r = buffered
	magic, err := buffered.Peek(2)
	if string(magic) == "\x1f\x8b" {
		r, err = gzip.NewReader(buffered)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return bufio.NewReader(decode(r, maxFile)), nil
}

// decode honours a byte order mark. Past limit it fails, where [io.LimitReader] would pass a part for the whole.
func decode(r io.Reader, limit int64) io.Reader {
	return transform.NewReader(http.MaxBytesReader(nil, io.NopCloser(r), limit), unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// Read returns the lines of a short list that are neither blank nor a comment.
// It unpacks nothing, so a stranger's text cannot grow.
func Read(r io.Reader) ([]Line, error) {
	var said []Line
	for line, err := range Lines(decode(r, maxShortFile)) {
		if err != nil {
			return nil, err
		}
		if !line.isComment() {
			said = append(said, line)
		}
	}
	return said, nil
}

// Lines yields every line of text, which comes from [Open]. An error is the last.
func Lines(text io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		scanner := newScanner(text)
		line := Line{Number: 1}
		for ; scanner.Scan(); line.Number++ {
			if line.Text = scanner.Text(); line.Number > maxLines {
				yield(line, overLimit("200 million lines"))
				return
			}
			if !yield(line, nil) {
				return
			}
		}
		err := scanner.Err()
		if big, ok := errors.AsType[*http.MaxBytesError](err); ok {
			err = overLimit(humanize.IBytes(uint64(big.Limit)))
		} else if errors.Is(err, bufio.ErrTooLong) {
			err = overLimit(humanize.IBytes(maxLine) + " for a line")
		}
		if err != nil {
			yield(line, line.Wrap(err))
		}
	}
}

// newScanner ends a line at LF, CRLF or CR.
func newScanner(text io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(text)
	scanner.Buffer(nil, maxLine+len("\r\n"))
	searched := 0 // or a long line would be searched again after each read
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := len(data)
		if i := bytes.IndexAny(data[searched:], "\r\n\x00"); i >= 0 {
			end = searched + i
		}
		searched = 0
		switch rest := data[end:]; {
		case len(data) == 0, len(rest) < len("\r\n") && !atEOF, len(rest) == 0 && scanner.Err() != nil: // what a failed read left is no line
			searched = end
			return 0, nil, nil
		case len(rest) > 0 && rest[0] == 0: // or chance bytes would pass for names, and be dialled
			return 0, nil, errors.New("this is not text; unpack it if it is an archive, or save it as CSV in UTF-8")
		case bytes.HasPrefix(rest, []byte("\r\n")):
			return end + len("\r\n"), data[:end], nil
		}
		return min(end+1, len(data)), data[:end], nil
	})
	return scanner
}
