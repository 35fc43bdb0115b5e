package cli

import (
	"cmp"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/loop"
)

// hostFlags limit what one machine dials.
type hostFlags struct {
	Sockets *int `placeholder:"N" help:"Open sockets (default: 10000, or what the descriptor limit allows)."`
	Rate    *int `placeholder:"N" help:"New connections a second; 0 for no limit (default: 1000, and no limit on loopback)."`
}

// budget returns the sockets that may be open, and warns if that is fewer than were asked for.
func (f hostFlags) budget(log zerolog.Logger) (int, error) {
	wanted := *cmp.Or(f.Sockets, new(crawl.DefaultSockets))
	if wanted == 0 {
		return 0, misuse.Errorf("--sockets 0 would dial nothing; write 1 or more")
	}
	budget, err := loop.Budget(wanted)
	if err == nil && f.Sockets != nil && budget < wanted {
		log.Warn().Msgf("the descriptor limit leaves %d sockets, not %d; raise it with ulimit -Hn", budget, wanted)
	}
	return budget, err
}

// limitOf returns a flag as crawl.Config takes it, where 0 is the default and not the lack of a limit.
func limitOf(flag *int) int {
	if flag == nil {
		return 0
	}
	return cmp.Or(*flag, crawl.NoLimit)
}
