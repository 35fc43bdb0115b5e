package census

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/icmptrain/scan"
	"github.com/netcrawl/netcrawl/internal/misuse"
)

// The Hadoop record reader's options.
const (
	optionKeys        = "stream.recordreader.icmptrain.keys"
	optionValues      = "stream.recordreader.icmptrain.vals"
	optionLookahead   = "stream.recordreader.icmptrain.lookaheadcount"
	optionNoSplitting = "mapred.input.codec.nosplitting"
)

// readerFlags takes all four options on every command, so that one set of them serves a whole job.
type readerFlags struct {
	Define      []string `short:"D" sep:"none" placeholder:"NAME=VALUE" help:"An option of the Hadoop reader: stream.recordreader.icmptrain.keys, .vals or .lookaheadcount, or mapred.input.codec.nosplitting. A plain flag overrides it."`
	Lookahead   *int     `placeholder:"N" help:"Records that a split checks at first to find its boundary (default: 100). It never changes the result."`
	NoSplitting bool     `aliases:"nosplitting" help:"Give a whole file to its split at offset 0, and nothing to the others."`
}

type readerConfig struct {
	options      icmptrain.Options
	keys, values *string // nil if not given
}

func (f *readerFlags) config() (readerConfig, error) {
	var c readerConfig
	for _, definition := range f.Define {
		if err := c.define(definition); err != nil {
			return c, misuse.Errorf("-D %w", err)
		}
	}
	if f.Lookahead != nil {
		c.options.Lookahead = *f.Lookahead
		if *f.Lookahead == 0 {
			return c, misuse.Errorf("--lookahead 0 would check nothing; write 1 or more")
		}
	}
	c.options.NoSplitting = c.options.NoSplitting || f.NoSplitting
	return c, nil
}

func (c *readerConfig) define(definition string) error {
	name, value, ok := strings.Cut(definition, "=")
	if !ok {
		return fmt.Errorf("%q has no value; write it as NAME=VALUE", definition)
	}
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	switch strings.ToLower(name) {
	case optionKeys:
		c.keys = &value
	case optionValues:
		c.values = &value
	case optionLookahead:
		n, err := strconv.ParseUint(value, 10, 31)
		if err != nil || n == 0 {
			return fmt.Errorf("%s: %q is not a count of 1 or more; write it in digits, such as 100", name, value)
		}
		c.options.Lookahead = int(n)
	case optionNoSplitting:
		on, err := strconv.ParseBool(strings.ToLower(value))
		if err != nil {
			return fmt.Errorf("%s: %q is neither true nor false", name, value)
		}
		c.options.NoSplitting = on
	default:
		return fmt.Errorf("%q is not an option; the options are %s, %s, %s and %s", name, optionKeys, optionValues, optionLookahead, optionNoSplitting)
	}
	return nil
}

type filterFlags struct {
	Since  *string  `placeholder:"TIME" help:"Keep records from this time on: 2013-05-01, 2013-05-01T12:00:00 (UTC, or with a zone) or Unix seconds."`
	Until  *string  `placeholder:"TIME" help:"Keep records up to and including this time. A year, month or day is included whole."`
	Prefix []string `placeholder:"CIDR" help:"Keep probes of these prefixes or addresses."`
	Class  []string `placeholder:"CLASS" help:"Keep these replies: positive, negative, none or other."`
}

func (f *filterFlags) filter() (scan.Filter, error) {
	var filter scan.Filter
	if f.Since != nil {
		first, _, err := parsePeriod(*f.Since)
		if err != nil {
			return filter, misuse.Errorf("--since: %w", err)
		}
		filter.Since = &first
	}
	if f.Until != nil {
		_, last, err := parsePeriod(*f.Until)
		if err != nil {
			return filter, misuse.Errorf("--until: %w", err)
		}
		filter.Until = &last
		if filter.Since != nil && *filter.Since > last {
			return filter, misuse.Errorf("--since %s is after --until %s; swap them", *f.Since, *f.Until)
		}
	}
	// The parser makes an empty list of an empty value, which must not keep everything.
	if f.Prefix != nil && len(f.Prefix) == 0 || f.Class != nil && len(f.Class) == 0 {
		return filter, misuse.Errorf("--prefix or --class is empty; give it a value, or leave it out")
	}
	for _, value := range f.Prefix {
		prefix, err := parseIPv4Prefix(value)
		if err != nil {
			return filter, err
		}
		filter.Prefixes = append(filter.Prefixes, prefix)
	}
	classes := []icmptrain.Class{icmptrain.Positive, icmptrain.Negative, icmptrain.NoReply, icmptrain.Other}
	for _, value := range f.Class {
		i := slices.IndexFunc(classes, func(c icmptrain.Class) bool { return strings.EqualFold(c.String(), strings.TrimSpace(value)) })
		if i < 0 {
			return filter, misuse.Errorf("--class: %q is not a class of reply; write positive, negative, none or other", value)
		}
		filter.Classes = append(filter.Classes, classes[i])
	}
	return filter, nil
}

func parseIPv4Prefix(value string) (netip.Prefix, error) {
	r, err := frontier.ParseRange(value)
	if err != nil || !r.Prefix.Addr().Is4() {
		return netip.Prefix{}, misuse.Errorf("--prefix: %q is not an IPv4 prefix; write it as 198.18.0.0/15", value)
	}
	return r.Prefix, nil
}

// parsePeriod returns the first and last Unix second of a year, month, day, minute or second.
func parsePeriod(value string) (first, last int64, err error) {
	spelling := strings.Replace(strings.ToUpper(strings.TrimSpace(value)), " ", "T", 1)
	for layout, span := range map[string]struct{ months, seconds int }{
		"2006": {months: 12}, "2006-01": {months: 1},
		time.DateOnly: {seconds: 24 * 60 * 60}, "20060102": {seconds: 24 * 60 * 60},
		"2006-01-02T15:04": {seconds: 60}, "2006-01-02T15:04Z07:00": {seconds: 60},
		"2006-01-02T15:04:05": {seconds: 1}, time.RFC3339: {seconds: 1}, "2006-01-02T15:04:05Z0700": {seconds: 1},
	} {
		if t, err := time.Parse(layout, spelling); err == nil {
			return t.Unix(), t.AddDate(0, span.months, 0).Unix() + int64(span.seconds) - 1, nil
		}
	}
	// A record's time has 32 bits, so a larger number is in some other unit. One
	// of under nine digits is a mistyped date, not a time before 1974.
	if n, err := strconv.ParseUint(spelling, 10, 32); err == nil && (n == 0 || n >= 1e8) {
		return int64(n), int64(n), nil
	}
	return 0, 0, fmt.Errorf("%q is not a time; write 2013-05-01, 2013-05-01T12:00:00 or Unix seconds", value)
}
