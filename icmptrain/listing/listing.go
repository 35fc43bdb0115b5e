// Package listing writes icmptrain records one to a row, in each of the formats
// of "census read". A writer's Close finishes the output but leaves it open.
package listing

import (
	"io"

	"github.com/netcrawl/netcrawl/icmptrain"
)

// flushAt makes writes few enough that their cost is the copying.
const flushAt = 128 << 10

// Lines writes a line for each record.
type Lines struct {
	out    io.Writer
	format func(dst []byte, records []icmptrain.Record) []byte
	buf    []byte
	err    error // the first of out's
}

// NewHadoop writes the Hadoop record reader's key, a TAB and its value.
func NewHadoop(w io.Writer, key, value icmptrain.Fields) *Lines {
	return &Lines{out: w, format: func(dst []byte, records []icmptrain.Record) []byte {
		return icmptrain.AppendLines(dst, key, value, records)
	}}
}

// Add writes records.
func (l *Lines) Add(records []icmptrain.Record) error {
	l.buf = l.format(l.buf, records)
	l.flush(flushAt)
	return l.err
}

// Close writes what is buffered.
func (l *Lines) Close() error {
	l.flush(1)
	return l.err
}

func (l *Lines) flush(atLeast int) {
	if len(l.buf) < atLeast {
		return
	}
	if l.err == nil {
		_, l.err = l.out.Write(l.buf)
	}
	l.buf = l.buf[:0]
}
