package command

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// SharesScreen reports whether stdout may show up on the terminal of the live
// line, as it does directly, or through jq or less.
func (e *Env) SharesScreen() bool {
	out := e.Stdout
	if pipe, ok := out.(*outlivedPipe); ok {
		out = pipe.out
	}
	stdout, ok := out.(*os.File)
	if !ok || !e.Console.IsLive() {
		return false
	}
	info, err := stdout.Stat()
	return IsTerminal(stdout) || err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// OutliveReader lets work finish even if the reader of stdout leaves, as head does.
// It is for a command that also writes files. The broken pipe is returned at the end.
func (e *Env) OutliveReader(work func() error) error {
	pipe := &outlivedPipe{out: e.Stdout}
	e.Stdout = pipe
	err := work()
	e.Stdout = pipe.out
	if err != nil {
		return err
	}
	return pipe.broken
}

// outlivedPipe discards what is written once its reader has left.
type outlivedPipe struct {
	out    io.Writer
	broken error
}

func (p *outlivedPipe) Write(b []byte) (int, error) {
	if p.broken == nil {
		n, err := p.out.Write(b)
		if !errors.Is(err, syscall.EPIPE) {
			return n, err
		}
		p.broken = err
	}
	return len(b), nil
}
