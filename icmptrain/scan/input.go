// Package scan reads lists of census files and splits, and passes the records
// that a filter keeps to a sink. It knows nothing of the record layout or of flags.
package scan

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/internal/listfile"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// Input is a file, or one split of it.
type Input struct {
	Path  string
	Split *icmptrain.Split // nil for the whole file
}

// String returns PATH or, as Hadoop writes a split, PATH:OFFSET+LENGTH. A path
// that would break the line is quoted.
func (in Input) String() string {
	path := in.Path
	if text.Terminal(path) != path {
		path = strconv.Quote(path)
	}
	if in.Split == nil {
		return path
	}
	return fmt.Sprintf("%s:%d+%d", path, in.Split.Offset, in.Split.Length)
}

// follows reports whether in is the split that starts where before ends.
func (in Input) follows(before Input) bool {
	return in.Path == before.Path && in.Split != nil && before.Split != nil && in.Split.Offset == before.Split.Offset+before.Split.Length
}

// ParseSplit reads OFFSET+LENGTH.
func ParseSplit(s string) (*icmptrain.Split, error) {
	first, second, _ := strings.Cut(s, "+")
	offset, offsetErr := strconv.ParseUint(first, 10, 63)
	length, lengthErr := strconv.ParseUint(second, 10, 63)
	if offsetErr != nil || lengthErr != nil {
		return nil, fmt.Errorf("%q is not a split; write OFFSET+LENGTH in bytes, such as 0+134217728", s)
	}
	return &icmptrain.Split{Offset: int64(offset), Length: int64(min(length, math.MaxInt64-offset))}, nil
}

// ReadSplits reads the lines that [Input.String] makes of splits. Each may
// follow a number and a TAB, the key that Hadoop's NLineInputFormat adds.
func ReadSplits(r io.Reader) ([]Input, error) {
	lines, err := listfile.Read(r)
	if err != nil {
		return nil, err
	}
	pattern := regexp.MustCompile(`^(?:\d+\t)?(.+):(\d+\+\d+)$`)
	inputs := make([]Input, len(lines))
	for i, line := range lines {
		match := pattern.FindStringSubmatch(strings.TrimSpace(line.Text))
		if match == nil {
			return nil, line.Wrap(fmt.Errorf("%.60q is not PATH:OFFSET+LENGTH", line.Text))
		}
		inputs[i].Path = match[1]
		if path, err := strconv.Unquote(match[1]); err == nil {
			inputs[i].Path = path
		}
		if inputs[i].Split, err = ParseSplit(match[2]); err != nil {
			return nil, line.Wrap(err)
		}
	}
	return inputs, nil
}
