package cli

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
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
	d, err := parseDuration(strings.ToLower(value))
	if err == nil && d >= 0 {
		target.SetInt(int64(d))
		return nil
	}
	if n, err := strconv.ParseFloat(value, 64); err == nil && n > 0 {
		return fmt.Errorf("%q has no unit; write it as %ss or %sm", value, value, value)
	}
	return fmt.Errorf("%q is not a length of time; write it as 30s, 15m, 2h or 7d", value)
}

// parseDuration also takes whole days, as in 90d.
func parseDuration(value string) (time.Duration, error) {
	number, inDays := strings.CutSuffix(value, "d")
	if days, err := strconv.ParseUint(number, 10, 16); inDays && err == nil {
		return time.Duration(days) * 24 * time.Hour, nil
	}
	return time.ParseDuration(value)
}

// moment is a time in a monitor's history, or none. One that is given to the second stands for the end of that second.
type moment roster.Time

// second returns the start of the moment's second.
func (m *moment) second() roster.Time { return roster.Time(*m - *m%1000) }

// Decode implements kong.MapperValue.
func (m *moment) Decode(ctx *kong.DecodeContext) error {
	const example = "2026-05-10T12:00"
	value, err := popValue(ctx, example)
	if err != nil {
		return err
	}
	spelling := strings.Replace(strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(value)), " UTC"), " ", "T", 1)
	if spelling == "NOW" || spelling == "LATEST" {
		*m = moment(history.Latest)
		return nil
	}
	if age, err := parseDuration(strings.TrimSpace(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(value)), "ago"))); err == nil {
		*m = moment(roster.TimeOf(time.Now().Add(-age.Abs())))
		return nil
	}
	if days, named := map[string]int{"TODAY": 0, "YESTERDAY": -1}[spelling]; named {
		spelling = time.Now().UTC().AddDate(0, 0, days).Format(time.DateOnly)
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, spelling); err == nil {
			if !strings.Contains(spelling, ".") {
				t = t.Add(time.Second - time.Millisecond)
			}
			*m = moment(roster.TimeOf(t))
			return nil
		}
	}
	return fmt.Errorf("%q is not a time; write it in UTC as %s or 2026-05-10, as an age such as 7d, or write now", value, example)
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
