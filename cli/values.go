package cli

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

// popValue takes a flag's value, even one that looks like a negative number.
func popValue(ctx *kong.DecodeContext, example string) (string, error) {
	token := ctx.Scan.Pop()
	if token.IsEOL() || strings.HasPrefix(token.String(), "--") {
		return "", fmt.Errorf("needs a value, such as %s", example)
	}
	return token.String(), nil
}

func decodeDuration(ctx *kong.DecodeContext, target reflect.Value) error {
	value, err := popValue(ctx, "30s")
	if err != nil {
		return err
	}
	d, err := time.ParseDuration(strings.ToLower(value))
	if err == nil && d >= 0 {
		target.SetInt(int64(d))
		return nil
	}
	if n, err := strconv.ParseFloat(value, 64); err == nil && n > 0 {
		return fmt.Errorf("%q has no unit; write it as %ss or %sm", value, value, value)
	}
	return fmt.Errorf("%q is not a length of time; write it as 30s, 15m or 2h", value)
}

func decodeCount(ctx *kong.DecodeContext, target reflect.Value) error {
	value, err := popValue(ctx, "1000")
	if err != nil {
		return err
	}
	n, err := strconv.ParseUint(value, 10, 31)
	if err != nil {
		return fmt.Errorf("%q is not a count; write it in digits, such as 1000", value)
	}
	target.SetInt(int64(n))
	return nil
}

// explain adds the way out to an error of the parser's.
func explain(err error, args []string) error {
	parse, ok := errors.AsType[*kong.ParseError](err)
	switch {
	case !ok || strings.ContainsAny(err.Error(), ";?"):
		return err
	case parse.Context.Selected() != nil:
		return fmt.Errorf("%w; see %s --help", err, parse.Context.Selected().FullPath())
	case strings.Contains(args[0], ":"):
		return fmt.Errorf("%q is not a command; write it as: netcrawl crawl %s", args[0], args[0])
	}
	return fmt.Errorf("%w; see netcrawl --help", err)
}
