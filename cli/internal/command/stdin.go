package command

import (
	"context"
	"io"
	"sync"
)

// Interruptible returns a reader of r that fails once ctx ends. A read from a
// terminal cannot be broken off, so it is left to a goroutine.
func Interruptible(ctx context.Context, r io.Reader) io.Reader {
	pr, pw := io.Pipe()
	start := sync.OnceFunc(func() {
		stop := context.AfterFunc(ctx, func() { pw.CloseWithError(ctx.Err()) })
		go func() {
			defer stop()
			_, err := io.Copy(pw, r)
			pw.CloseWithError(err)
		}()
	})
	return readerFunc(func(p []byte) (int, error) {
		start()
		return pr.Read(p)
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
