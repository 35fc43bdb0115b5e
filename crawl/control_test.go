package crawl_test

import (
	"io"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/crawl"
)

// countControls counts the good nodes that the crawl asks again. Where some nodes
// accept and give no valid answer, chance may put a run of them last, and call for one.
func countControls(config *crawl.Config) (count func() int) {
	var controls atomic.Int64
	config.Log = zerolog.New(io.Discard).Hook(zerolog.HookFunc(func(_ *zerolog.Event, _ zerolog.Level, line string) {
		if line == "asked again, as a control" {
			controls.Add(1)
		}
	}))
	return func() int { return int(controls.Load()) }
}

func TestAGoodNodeIsAskedAgainOnlyAfterARunOfWrongAnswers(t *testing.T) {
	for wrong, want := range []int{0, 0, 0, 1, 1} {
		eachEngine(t, func(t *testing.T, config crawl.Config) {
			t.Parallel()
			o := newOverlay(t, func(c call) {
				if c.node == 0 {
					c.list(c.addrs(1, wrong)...)
					return
				}
				c.send("HTTP/1.1 302 Found\r\n\r\n")
			})
			controls := countControls(&config)
			crawlFrom(t, config, o.addr(0)).expect(t, "protocol_error", wrong)
			if controls() != want || o.contactsOf(0) != 1+want {
				t.Errorf("%d wrong answers led to %d controls, and %d contacts with the good node", wrong, controls(), o.contactsOf(0))
			}
		})
	}
}
