package scan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/netcrawl/netcrawl/icmptrain"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// batchSize keeps a batch of records, and its text, in a core's own cache.
const batchSize = 2048

// Sink takes batches of records, which are valid only during the call.
type Sink interface {
	Add(records []icmptrain.Record) error
}

// TextSink is a [Sink] that takes TEXT records too, in their place.
type TextSink interface {
	Sink
	Text(piece icmptrain.Text)
	EndInput()
}

// Scan is one pass over some inputs.
type Scan struct {
	Inputs  []Input
	Options icmptrain.Options
	Filter  Filter
	Stdin   io.Reader
	// Distinct makes it damage for an input to repeat another's records.
	Distinct bool
	// Interruptible wraps a pipe, so that a read of it ends with the context.
	Interruptible func(context.Context, io.Reader) io.Reader

	sizes []int64 // by input; -1 for a pipe

	mu       sync.Mutex
	progress Progress
}

// Progress is how far a [Scan] has come.
type Progress struct {
	Read, Kept  uint64 // records
	Done, Total int64  // stored bytes; Total is 0 if it is not known
}

// Check finds the inputs' sizes, or the first that cannot be read. It must come before Run.
func (s *Scan) Check() error {
	s.sizes = make([]int64, len(s.Inputs))
	for i, in := range s.Inputs {
		size, err := in.Size()
		if err != nil {
			return err
		}
		s.sizes[i] = size
		s.progress.Total += size
	}
	if slices.Contains(s.sizes, -1) {
		s.progress.Total = 0
	}
	return nil
}

// Size returns the stored bytes of the input, or -1 for a pipe.
func (in Input) Size() (int64, error) {
	size := int64(-1)
	if in.Path != Stdin {
		info, err := os.Stat(in.Path)
		switch {
		case err != nil:
			return 0, err
		case info.IsDir():
			return 0, fmt.Errorf("%s is a directory; name the files in it, as in %[1]s/*", in.Path)
		case info.Mode().IsRegular():
			size = info.Size()
		}
	}
	switch {
	case in.Split == nil:
		return size, nil
	case size < 0:
		return 0, fmt.Errorf("%s cannot be split, since it is not a regular file; save it first, or read it whole", in.Path)
	}
	return max(min(in.Split.Length, size-in.Split.Offset), 0), nil
}

// Progress may be called from any goroutine.
func (s *Scan) Progress() Progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.progress
}

// Run gives sink the chosen records of each input in turn. An input that
// cannot be read to its end adds to damage, and the next one is read. Only the
// sink or the context stops the scan, with err.
func (s *Scan) Run(ctx context.Context, sink Sink) (damage []error, err error) {
	p := pass{Scan: s, sink: sink, options: s.Options, keep: s.Filter.compile(), batch: make([]icmptrain.Record, batchSize)}
	if s.Distinct && len(s.Inputs) > 1 {
		p.sample = newReplySample()
	}
	endInput := func() {}
	if texts, ok := sink.(TextSink); ok {
		p.options.Text = texts.Text
		endInput = texts.EndInput
	}
	defer endInput()
	// Each split that looks back over one piece of damage fails in the same words.
	reported := map[[2]string]bool{}
	for i, in := range s.Inputs {
		if i > 0 && !in.follows(s.Inputs[i-1]) { // a line of TEXT may span splits
			endInput()
		}
		p.input = &s.Inputs[i]
		fault := p.read(ctx, in, max(s.sizes[i], 0))
		switch {
		case p.sinkErr != nil:
			return damage, p.sinkErr
		case ctx.Err() != nil:
			return damage, ctx.Err()
		case fault != nil && !reported[[2]string{in.Path, fault.Error()}]:
			reported[[2]string{in.Path, fault.Error()}] = true
			damage = append(damage, fmt.Errorf("%v: %w", in, fault))
		}
		p.done += max(s.sizes[i], 0)
	}
	return damage, nil
}

// pass is the state of one Run.
type pass struct {
	*Scan
	sink    Sink
	options icmptrain.Options
	keep    func([]icmptrain.Record) []icmptrain.Record
	batch   []icmptrain.Record
	done    int64 // the bytes of finished inputs
	sinkErr error
	input   *Input       // in hand
	sample  *replySample // nil if no overlap is looked for
}

func (p *pass) read(ctx context.Context, in Input, size int64) error {
	if in.Path == Stdin {
		return p.drain(ctx, icmptrain.NewReader(p.Interruptible(ctx, p.Stdin), p.options), 0)
	}
	file, err := open(ctx, in.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return p.drain(ctx, icmptrain.NewReader(p.Interruptible(ctx, file), p.options), 0)
	}
	split := icmptrain.Split{Length: info.Size()}
	if in.Split != nil {
		split = *in.Split
	}
	reader, err := icmptrain.NewSplitReader(file, info.Size(), split, p.options)
	if err != nil {
		return err
	}
	return p.drain(ctx, reader, size)
}

// open is os.Open until ctx ends: a named pipe does not open before it has a writer.
func open(ctx context.Context, path string) (*os.File, error) {
	type result struct {
		file *os.File
		err  error
	}
	opened := make(chan result) // never closed
	go func() {
		file, err := os.Open(path)
		select {
		case opened <- result{file, err}:
		case <-ctx.Done():
			if err == nil {
				file.Close()
			}
		}
	}()
	select {
	case r := <-opened:
		return r.file, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *pass) drain(ctx context.Context, reader *icmptrain.Reader, size int64) error {
	defer reader.Close()
	for ctx.Err() == nil && p.sinkErr == nil {
		n, err := reader.Read(p.batch)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		kept := p.keep(p.batch[:n])
		if p.sample != nil {
			if err := p.sample.add(kept, p.input); err != nil {
				return err
			}
		}
		p.sinkErr = p.sink.Add(kept)

		p.mu.Lock()
		p.progress.Read += uint64(n)
		p.progress.Kept += uint64(len(kept))
		p.progress.Done = p.done + int64(reader.Progress()*float64(size))
		p.mu.Unlock()
	}
	return nil
}
