// Package bzblocks decodes a bzip2 file as a series of blocks, on all cores
// and in order, from its start or from a block in the middle. It knows nothing
// of what the blocks hold. Unlike compress/bzip2, it tells at which bit a block
// ends, which [Locate] needs.
package bzblocks

import (
	"errors"
	"io"
	"math/bits"
	"runtime"
)

// FormatError says how the input is not valid bzip2.
type FormatError string

func (e FormatError) Error() string { return "bzip2: " + string(e) }

// Block is one block, whose CRC has been checked.
type Block struct {
	Data   []byte // valid until the next call of Next
	Offset int64  // of the byte of the file that holds the block's first bit
}

// Reader yields the blocks of one or more streams.
//
// It starts decoding at every block magic ahead, but uses a result only if the
// block before ended exactly there. So a false magic costs time and nothing else.
type Reader struct {
	in    window
	bit   int64 // where the next block or stream end is
	ahead int64 // where the next job starts
	until int64
	err   error

	crc      uint32 // of the stream so far
	wholeCRC bool   // the stream was read from its header

	decoders chan *decoder // the idle ones; one a core in all
	queue    []*job        // started, in file order
	spare    []*job        // finished; the last may hold the caller's Block
}

// job decodes the input from one block magic to the next.
type job struct {
	start, end int64
	in, out    []byte
	crc        uint32
	err        error
	done       chan struct{} // gets one value for each run; never closed
}

// NewReader reads blocks from in, which must be at from.Offset(). Blocks that
// start at the offset until or later are decoded only when asked for.
func NewReader(in io.Reader, from Mark, until int64) *Reader {
	r := &Reader{
		in:       window{in: in, base: from.Offset()},
		bit:      from.bit,
		until:    until,
		decoders: make(chan *decoder, runtime.GOMAXPROCS(0)),
	}
	for range cap(r.decoders) {
		r.decoders <- new(decoder)
	}
	return r
}

// Next gives the next block. After the last it gives io.EOF; otherwise the
// error is io.ErrUnexpectedEOF, a FormatError or the input's own, and the
// Block's Offset says where.
func (r *Reader) Next() (Block, error) {
	if r.err == nil {
		r.err = r.skipToBlock()
	}
	block := Block{Offset: r.bit / 8}
	if r.err == nil {
		block.Data, r.err = r.block()
	}
	return block, r.err
}

// Close waits for the blocks that are being decoded. It does not close the input.
func (r *Reader) Close() {
	for len(r.queue) > 0 {
		r.finish()
	}
}

// skipToBlock passes any stream ends and headers.
func (r *Reader) skipToBlock() error {
	if r.bit == 0 {
		if err := r.header(); err != nil {
			return err
		}
	}
	for {
		r.in.release(r.bit)
		first := int(r.bit & 7)
		in := bitReader{r.in.span(r.bit, afterEnd(first)/8), first}
		magic, crc := in.readWide(magicBits), uint32(in.readWide(crcBits))
		switch {
		case in.overrun():
			return r.in.short()
		case magic != endMagic:
			return nil
		case r.wholeCRC && crc != r.crc:
			return FormatError("the stream's CRC is wrong")
		}
		r.bit += int64(afterEnd(first) - first)
		if len(r.in.span(r.bit, 1)) == 0 {
			return r.in.err
		}
		if err := r.header(); err != nil {
			return err
		}
	}
}

func (r *Reader) header() error {
	const lowest, highest = "BZh1", "BZh9"
	header := r.in.span(r.bit, headerBits/8)
	for i, b := range header {
		if b < lowest[i] || b > highest[i] {
			return FormatError("no stream starts here")
		}
	}
	if len(header) < headerBits/8 {
		return r.in.short()
	}
	r.bit += headerBits
	r.crc = 0
	r.wholeCRC = true
	return nil
}

func (r *Reader) block() ([]byte, error) {
	for len(r.queue) > 0 && r.queue[0].start < r.bit {
		r.finish() // it began at a false magic
	}
	r.startJobs()
	j := r.finish()
	if j.start != r.bit || errors.Is(j.err, io.ErrUnexpectedEOF) {
		// A false magic may have cut the job short: give it all that a block can take.
		data := r.in.span(r.bit, maxStored)
		j.start = r.bit
		j.run(r.decoders, data)
		if errors.Is(j.err, io.ErrUnexpectedEOF) {
			j.err = r.in.short()
			if len(data) == maxStored {
				j.err = FormatError("the block is longer than 2.4 MB")
			}
		}
	}
	if j.err != nil {
		return nil, j.err
	}
	r.bit = j.end
	r.crc = bits.RotateLeft32(r.crc, 1) ^ j.crc
	return j.out, nil
}

// startJobs leaves at least one job in the queue, and if it can, enough to keep
// every core busy while the caller works on a block.
func (r *Reader) startJobs() {
	if len(r.queue) == 0 {
		r.ahead = r.bit
	}
	for len(r.queue) == 0 || len(r.queue) < 2*cap(r.decoders) && r.ahead/8 < r.until && len(r.in.span(r.ahead, 1)) > 0 {
		var j *job
		if n := len(r.spare) - 1; n >= 0 {
			j = r.spare[n]
			r.spare = r.spare[:n]
		} else {
			j = &job{done: make(chan struct{}, 1)}
		}
		j.start = r.ahead
		r.ahead = r.in.nextMagic(r.ahead)
		j.in = append(j.in[:0], r.in.span(j.start, int((r.ahead+7)/8-j.start/8))...)
		r.queue = append(r.queue, j)
		go func() {
			j.run(r.decoders, j.in)
			j.done <- struct{}{}
		}()
	}
}

// finish waits for the oldest job and takes it off the queue.
func (r *Reader) finish() *job {
	j := r.queue[0]
	<-j.done
	r.queue = r.queue[1:]
	r.spare = append(r.spare, j)
	return j
}

func (j *job) run(decoders chan *decoder, data []byte) {
	d := <-decoders
	var end int
	j.out, end, j.err = d.decode(j.out[:0], data, int(j.start&7))
	j.end = j.start&^7 + int64(end)
	j.crc = d.crc
	decoders <- d
}
