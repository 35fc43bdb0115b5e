package gnutella

import (
	"io"
	"unsafe"

	"github.com/netcrawl/netcrawl/node"
)

const (
	// meterEvery is how much of a stream is decoded, or how much memory its
	// files take, between two calls of Spend.
	meterEvery = 32 << 10
	// freeWaste is what a stream may carry beside files. Real ones carry a few KiB.
	freeWaste = 256 << 10
)

// wireReader limits a connection's bytes, counts what they cost, and remembers
// how it ended: net/http reports a header that was cut short as a malformed one.
type wireReader struct {
	r    io.Reader
	left int64
	err  error

	spend     func(node.Cost) error
	memory    int64
	waste     int64 // bytes read and bytes decoded, less a credit for those with files
	unmetered int64
}

func (w *wireReader) Read(p []byte) (n int, err error) {
	if w.left <= 0 {
		w.err = errTooLarge
	}
	if w.err == nil {
		n, w.err = w.r.Read(p)
		w.left -= int64(n)
		w.waste += int64(n)
	}
	return n, w.err
}

// decoded counts a message, and the files that it gave.
func (w *wireReader) decoded(m message, files []node.File) error {
	size := int64(headerSize + len(m.payload))
	var memory int64
	for _, file := range files {
		memory += int64(unsafe.Sizeof(file)) + int64(len(file.Name))
	}
	w.memory += memory
	w.unmetered += max(size, memory)
	w.waste += size
	if len(files) > 0 {
		w.waste -= 4 * size // it was counted twice, and excuses as much again
	}
	if w.unmetered < meterEvery {
		return nil
	}
	w.unmetered = 0
	err := w.spend(node.Cost{Memory: w.memory, Wasteful: w.waste > freeWaste})
	if err != nil {
		w.err = err
	}
	return err
}
