package roster

import (
	"time"

	"github.com/netcrawl/netcrawl/gnutella/rest"
)

// The rests that a monitor plans its checks and rounds by, so that its crawls seldom have to wait.
const (
	PingRest   = rest.Ping
	CrawlRest  = rest.Crawl
	BrowseRest = rest.Browse
)

// departureTries is how often a failed connect is made again. Checks are too sparse for
// a path that loses only some of them to show in one second try each.
const departureTries = 3

// forgetAfter is how long a node that is down is still checked. After that only a crawl finds it.
const forgetAfter = 6 * time.Hour

// timing is the waits of a check. Those of a short probe interval, which only
// loopback is allowed, shrink with it.
type timing struct {
	pingRest    time.Duration
	pongWait    time.Duration
	connectWait time.Duration
	window      time.Duration // of the audit
}

func timingOf(probe, timeout time.Duration) timing {
	t := timing{
		pingRest:    PingRest,
		window:      min(20*time.Second, probe/4),
		pongWait:    min(2*time.Second, probe/4),
		connectWait: min(10*time.Second, timeout, max(probe/2, 50*time.Millisecond)),
	}
	if probe < PingRest {
		t.pingRest = probe * 9 / 10
	}
	return t
}
