package command

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/netcrawl/netcrawl/internal/misuse"
)

// Simulator passes on the start of a simulator, and tells a bad configuration from a failure of the system.
func Simulator[S any](started S, err error) (S, error) {
	if errors.Is(err, syscall.EADDRINUSE) {
		return started, fmt.Errorf("%w; choose another --port, or 0 for any", err)
	}
	if _, system := errors.AsType[syscall.Errno](err); err != nil && !system {
		return started, misuse.Mark(err)
	}
	return started, err
}

// WithDemoFile calls use with path, which must be new, or if that is "" with a temporary one.
func WithDemoFile(path string, use func(path string) error) error {
	if _, err := os.Stat(path); err == nil {
		return fmt.Errorf("%s exists, and was left as it is; name a new file", path)
	}
	if path != "" {
		return use(path)
	}
	dir, err := os.MkdirTemp("", "netcrawl-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return use(filepath.Join(dir, "demo.db"))
}
