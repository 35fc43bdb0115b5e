package monitor

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/loop"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// longestTick lets pings go in batches.
const longestTick = 50 * time.Millisecond

// clock is the roster's time. Any goroutine may read it.
type clock interface {
	now() roster.Time
	// tick asks the loop for its next turn.
	tick(*loop.Loop)
}

// bootClock reads the wall clock once, and then counts time since boot. So it
// does not jump when the date is set, and unlike Go's it runs on while the machine sleeps.
type bootClock struct {
	boot  roster.Time
	pause time.Duration
}

// newBootClock returns a clock that starts after the given time, even if the date has been set back.
func newBootClock(after roster.Time, probe time.Duration) bootClock {
	start := max(roster.TimeOf(time.Now()), after+1)
	return bootClock{boot: start.Add(-sinceBoot()), pause: min(longestTick, probe/10)}
}

func (c bootClock) now() roster.Time  { return c.boot.Add(sinceBoot()) }
func (c bootClock) tick(l *loop.Loop) { l.WakeAt(time.Now().Add(c.pause)) }

func sinceBoot() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &t) // fails only on a bad argument
	return time.Duration(t.Nano())
}
