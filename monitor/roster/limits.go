package roster

import "time"

// The least times between two questions of one kind from one IP. They are
// gtk-gnutella's, the strictest known, with a margin for delays on the way.
const (
	PingRest    = 65 * time.Second  // it ignores a ping within a minute
	CrawlRest   = 305 * time.Second // it refuses a crawl within 5 minutes, and bans for more
	BrowseRest  = time.Hour + 5*time.Second
	connectRest = 2 * time.Second
)

// forgetAfter is how long a node that is down is still checked. After that only a crawl finds it.
const forgetAfter = 6 * time.Hour

// timing is the waits of a check. Those of a short probe interval, which only
// loopback is allowed, shrink with it.
type timing struct {
	pingRest    time.Duration
	connectRest time.Duration
	pongWait    time.Duration
	connectWait time.Duration
	deafAfter   time.Duration // of silence while an answer is wanted, until that is an outage
}

func timingOf(probe, timeout time.Duration) timing {
	t := timing{
		pingRest:    PingRest,
		connectRest: min(connectRest, probe/4),
		pongWait:    min(2*time.Second, probe/4),
		connectWait: min(10*time.Second, timeout, max(probe/2, 50*time.Millisecond)),
	}
	if probe < PingRest {
		t.pingRest = probe * 9 / 10
	}
	t.deafAfter = max(3*t.pongWait, 750*time.Millisecond)
	return t
}
