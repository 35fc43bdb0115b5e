package census

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/icmptrain/scan"
	"github.com/netcrawl/netcrawl/internal/misuse"
)

type splitsCommand struct {
	Files []string `arg:"" name:"file" help:"Plain, gzip, bzip2 or xz files."`
	Size  string   `aliases:"split-size" default:"128MiB" placeholder:"BYTES" help:"The stored bytes in a split, such as 1000000 or 64MiB (default: ${default})."`
	readerFlags
}

func (*splitsCommand) Help() string {
	return `Each line is PATH:OFFSET+LENGTH, with an absolute path. Given no FILE, census read takes such lines on stdin, and so is a mapper for Spark's pipe or Hadoop streaming. A gzip or xz file is one split.

Examples:

    netcrawl census splits --size 64MiB it29w.*.bz2 > splits.txt
    sed -n 7p splits.txt | netcrawl census read`
}

func (c *splitsCommand) Run(ctx context.Context, e *command.Env) error {
	config, err := c.config()
	if err != nil {
		return err
	}
	size, err := humanize.ParseBytes(c.Size)
	if err != nil || size == 0 || size > math.MaxInt64 {
		return misuse.Errorf("--size: %q is not a size; write it as 1000000 or 64MiB", c.Size)
	}
	// A list that lacked one file would pass down a pipe for the whole job, so
	// nothing is printed until every file is cut.
	var inputs []scan.Input
	for _, path := range c.Files {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		splits, err := splitFile(path, int64(size), config.options)
		if err != nil {
			return err
		}
		if path, err = filepath.Abs(path); err != nil {
			return err
		}
		for i := range splits {
			inputs = append(inputs, scan.Input{Path: path, Split: &splits[i]})
		}
	}
	out := bufio.NewWriter(e.Stdout)
	for _, in := range inputs {
		fmt.Fprintln(out, in)
	}
	return out.Flush()
}

func splitFile(path string, splitSize int64, options icmptrain.Options) ([]icmptrain.Split, error) {
	size, err := scan.Input{Path: path, Split: &icmptrain.Split{Length: math.MaxInt64}}.Size()
	if err != nil {
		return nil, misuse.Mark(err)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, misuse.Mark(err)
	}
	defer file.Close()
	splits, err := icmptrain.Splits(file, size, splitSize, options)
	if _, unreadable := errors.AsType[*icmptrain.Error](err); unreadable {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if err != nil {
		return nil, misuse.Errorf("--size: %s: %w", path, err)
	}
	return splits, nil
}
