package census

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/icmptrain/scan"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/outfile"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// scanFlags are those of every command that reads records.
type scanFlags struct {
	Files  []string `arg:"" optional:"" name:"file" help:"Plain, gzip, bzip2 or xz files; - is stdin. With none, stdin holds lines from census splits."`
	Output string   `short:"o" placeholder:"FILE" help:"Write here instead of to stdout."`
	Split  *string  `placeholder:"OFFSET+LENGTH" help:"Read only the records that belong to these bytes of each file."`
	readerFlags
	filterFlags `group:"Filters:"`
}

// scanJob is a scan and the place for its result.
type scanJob struct {
	*command.Env
	scan *scan.Scan
	out  io.Writer
	file *outfile.File // out, unless that is stdout
	name string        // of file

	damage  []error
	stopped error
}

// start checks everything that can be checked before it touches the output.
func (f *scanFlags) start(ctx context.Context, e *command.Env, kind outfile.Kind) (*scanJob, error) {
	config, err := f.config()
	if err != nil {
		return nil, err
	}
	s := &scan.Scan{Options: config.options, Stdin: e.Stdin, Interruptible: command.Interruptible}
	if s.Filter, err = f.filter(); err != nil {
		return nil, err
	}
	if s.Inputs, err = f.inputs(ctx, e); err != nil {
		return nil, err
	}
	if err := s.Check(); err != nil {
		return nil, misuse.Mark(err)
	}
	job := &scanJob{Env: e, scan: s, out: e.Stdout}
	if f.toStdout() {
		return job, nil
	}
	if job.reads(f.Output) {
		return nil, misuse.Errorf("--output %s is also an input; name another file", f.Output)
	}
	if job.file, err = outfile.Create(f.Output, kind); err != nil {
		return nil, misuse.Errorf("--output: %w", err)
	}
	job.out, job.name = job.file, f.Output
	return job, nil
}

func (f *scanFlags) toStdout() bool { return f.Output == "" || f.Output == "-" }

func (f *scanFlags) toTerminal(e *command.Env) bool {
	return f.toStdout() && command.IsTerminal(e.Stdout)
}

// warnOfName speaks up if the output is named for one of the formats but gets another.
func (f *scanFlags) warnOfName(e *command.Env, format string, formats ...string) {
	if named := strings.ToLower(strings.TrimPrefix(filepath.Ext(f.Output), ".")); named != format && slices.Contains(formats, named) {
		e.Log.Warn().Msgf("the output is named .%s but its format is %s; add --format %[1]s if you meant that", named, format)
	}
}

// warnOfClass is for the commands that give availability.
func (f *scanFlags) warnOfClass(e *command.Env) {
	if len(f.Class) > 0 {
		e.Log.Warn().Msg("with --class, availability is a share of the records kept, not of all probes")
	}
}

func (f *scanFlags) inputs(ctx context.Context, e *command.Env) ([]scan.Input, error) {
	if len(f.Files) == 0 {
		if f.Split != nil || command.IsTerminal(e.Stdin) {
			return nil, misuse.Errorf("no file was given; name one, or - for stdin, or pipe in the lines of census splits")
		}
		inputs, err := scan.ReadSplits(command.Interruptible(ctx, e.Stdin))
		if err != nil {
			return nil, misuse.Errorf("stdin: %w; pipe in the lines of census splits, or write - to read records from it", err)
		}
		if len(inputs) == 0 { // no error, since a mapper may be given an empty partition
			e.Log.Warn().Msg("no file was given, and stdin lists no splits")
		}
		return inputs, nil
	}
	var split *icmptrain.Split
	if f.Split != nil {
		var err error
		if split, err = scan.ParseSplit(*f.Split); err != nil {
			return nil, misuse.Errorf("--split: %w", err)
		}
	}
	inputs := make([]scan.Input, len(f.Files))
	for i, path := range f.Files {
		if path == scan.Stdin && slices.Index(f.Files, path) < i {
			return nil, misuse.Errorf("stdin can be read only once; write one -")
		}
		if _, err := os.Stat(path); err != nil {
			if lines, _ := scan.ReadSplits(strings.NewReader(path)); len(lines) == 1 {
				s := lines[0].Split
				return nil, misuse.Errorf("%s is a split, not a file; give it on stdin, or write --split %d+%d %s", path, s.Offset, s.Length, lines[0].Path)
			}
		}
		inputs[i] = scan.Input{Path: path, Split: split}
	}
	return inputs, nil
}

// reads reports whether the regular file at path is an input, under any name.
func (j *scanJob) reads(path string) bool {
	target, err := os.Stat(path)
	if err != nil || !target.Mode().IsRegular() {
		return false
	}
	return slices.ContainsFunc(j.scan.Inputs, func(in scan.Input) bool {
		info, err := os.Stat(in.Path)
		if stdin, ok := j.Stdin.(*os.File); ok && in.Path == scan.Stdin {
			info, err = stdin.Stat()
		}
		return err == nil && os.SameFile(info, target)
	})
}

func (j *scanJob) run(ctx context.Context, sink scan.Sink, showProgress bool) {
	if showProgress {
		start := time.Now()
		defer j.Watch(func() string { return describeScan(j.scan.Progress(), time.Since(start)) })()
	}
	j.damage, j.stopped = j.scan.Run(ctx, sink)
	if errors.Is(j.stopped, context.Canceled) {
		j.Log.Warn().Msg("interrupted: the output is incomplete")
	}
	if p := j.scan.Progress(); p.Read > 0 && p.Kept == 0 {
		j.Log.Info().Msgf("the filters kept none of %s", text.Plural(int(p.Read), "record"))
	}
}

func describeScan(p scan.Progress, elapsed time.Duration) string {
	const barWidth = 24
	line := fmt.Sprintf("%s records  %s/s", text.Count(p.Read), text.Count(int64(text.Ratio(p.Read, elapsed.Seconds()))))
	if p.Total == 0 {
		return line
	}
	done := text.Ratio(p.Done, p.Total)
	line = fmt.Sprintf("[%-*s] %3.0f%%  %s", barWidth, strings.Repeat("#", int(done*barWidth)), 100*done, line)
	if done == 0 {
		return line
	}
	return fmt.Sprintf("%s  %v left", line, time.Duration(float64(elapsed)*(1-done)/done).Round(time.Second))
}

// notes says what a result is missing.
func (j *scanJob) notes() []string {
	var notes []string
	for _, err := range j.damage {
		notes = append(notes, fmt.Sprintf("Incomplete: %v.", err))
	}
	if j.stopped != nil {
		notes = append(notes, "Incomplete: the run was interrupted.")
	}
	return notes
}

// closeFile lets only a whole result replace an earlier one.
func (j *scanJob) closeFile(whole bool) error {
	if whole {
		return j.file.Commit()
	}
	if partial := j.file.Abandon(); partial != "" {
		j.Log.Warn().Msg(text.Terminal(j.name + " was left as it is, since this output is incomplete; it is in " + partial))
	}
	return nil
}

// finish closes the output. It prints every error but the last, which it returns.
func (j *scanJob) finish(written error) error {
	if j.file != nil {
		written = cmp.Or(written, j.closeFile(written == nil && len(j.notes()) == 0))
	}
	var errs []error
	for _, err := range j.damage {
		if errors.Is(err, icmptrain.ErrText) {
			err = fmt.Errorf("%w (lines from census splits are read with no FILE and no -)", err)
		}
		errs = append(errs, err)
	}
	if err := cmp.Or(written, j.stopped); err != nil {
		errs = append(errs, err)
	}
	if len(errs) == 0 {
		return nil
	}
	for _, err := range errs[:len(errs)-1] {
		fmt.Fprintln(j.Console, "netcrawl:", text.Terminal(err.Error()))
	}
	return errs[len(errs)-1]
}
