package crawl

import (
	"time"

	"github.com/netcrawl/netcrawl/gnutella/rest"
)

// SetSleep replaces the clock on which the watch on the path runs.
func (c *Config) SetSleep(sleep func(time.Duration)) { c.sleep = sleep }

// RestBy makes nodes rest, on loopback too, by the given clock.
func (c *Config) RestBy(now func() time.Time) {
	c.NoRest, c.rests, c.restLook = false, rest.Config{Loopback: true, Now: now}, 10*time.Millisecond
}
