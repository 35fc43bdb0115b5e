package cli

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/internal/misuse"
)

const classicExample = "timeout=30 example.org:6346 15"

// translateClassic rewrites the classic crawler's command line as a crawl
// command. Any other passes through, with Go's way of writing -flag mended.
func translateClassic(args []string) ([]string, error) {
	args = slices.Clone(args)
	for i, arg := range args {
		if slices.Contains([]string{"-help", "-version", "-full"}, arg) {
			args[i] = "-" + arg
		}
	}
	at := slices.IndexFunc(args, func(arg string) bool { return !slices.Contains([]string{"-q", "--quiet", "-v", "--verbose"}, arg) })
	if at < 0 || !strings.HasPrefix(args[at], "-") {
		return args, nil
	}
	mode := strings.ToLower(strings.TrimLeft(args[at], "-"))
	if mode != "full" && mode != "minimal" {
		if len(args[at]) > 3 && args[at][1] != '-' {
			return nil, misuse.Errorf("%q is neither -full nor -minimal; write it as: netcrawl -minimal %s", args[at], classicExample)
		}
		return args, nil
	}
	if slices.Contains(args, "--help") || slices.Contains(args, "-h") {
		return []string{"--help"}, nil
	}

	var words []string
	timeout, flags := "30", args[at+1:]
	for ; len(flags) > 0 && (flags[0] == "-" || !strings.HasPrefix(flags[0], "-")); flags = flags[1:] {
		if value, ok := strings.CutPrefix(strings.ToLower(flags[0]), "timeout="); ok {
			timeout = value
		} else {
			words = append(words, flags[0])
		}
	}
	if len(words) != 2 {
		return nil, misuse.Errorf("-%[1]s takes a bootstrap node and a time in minutes, then any flags; write it as: netcrawl -%[1]s %s", mode, classicExample)
	}
	visit, ok := bareDuration(timeout, "s")
	if !ok {
		return nil, misuse.Errorf("timeout %q is not a length of time; write it as timeout=30 (seconds) or timeout=2m", timeout)
	}
	total, ok := bareDuration(words[1], "m")
	if !ok {
		return nil, misuse.Errorf("time %q is not a length of time; write it after the node, as 15 (minutes), 90s or 2h", words[1])
	}
	translated := []string{"crawl", "--classic", "--timeout", visit.String(), "--time", total.String(), words[0]}
	if mode == "full" {
		translated = append(translated, "--full")
	}
	return slices.Concat(args[:at], translated, flags), nil
}

// bareDuration reads a positive duration, in which a bare number has the given unit.
func bareDuration(value, unit string) (time.Duration, bool) {
	if _, err := strconv.ParseFloat(value, 64); err == nil {
		value += unit
	}
	d, err := time.ParseDuration(strings.ToLower(value))
	return d, err == nil && d > 0
}
