package webmap

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	maxCanaries  = 3 // so that one dead site is not taken for an outage
	probeTimeout = 5 * time.Second
	// recently is how new the evidence must be about a request that took long to fail.
	recently = 2 * time.Second
)

// route is a way out of this machine. One may work while another does not.
type route uint8

const (
	direct    route = iota
	relayed         // plain HTTP, by a proxy
	tunnelled       // by CONNECT or SOCKS
	routes
)

// verdict is what is known of a route.
type verdict uint8

const (
	untried verdict = iota // nothing has ever come back by it
	unknown                // something has, but there is no other site to ask
	open
	blocked
)

// canary is a site that is known to answer, and is asked again to tell whether a
// route still works. Its own job has ended.
type canary struct {
	domain string
	robots location
	route  route
	last   time.Time // when it was last asked
	delay  time.Duration
}

// routeHealth is the evidence of whether one route works.
type routeHealth struct {
	probing sync.Mutex // one probe serves all the jobs that wait for it

	mu       sync.Mutex
	worked   time.Time // when the latest request to be answered began
	failed   time.Time // until when the route may have been down
	down     bool      // the canaries were silent, and nothing has answered since
	canaries []*canary // newest first
}

func (h *routeHealth) answered(began time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if began.After(h.worked) {
		h.worked = began
	}
	if h.down && began.After(h.failed) {
		h.failed, h.down = began, false
	}
}

func (h *routeHealth) addCanary(site *canary) {
	h.mu.Lock()
	defer h.mu.Unlock()
	others := slices.DeleteFunc(h.canaries, func(old *canary) bool { return old.domain == site.domain })
	h.canaries = slices.Insert(others[:min(len(others), maxCanaries-1)], 0, site)
}

// check tells whether the route worked for others when it failed c's attempt a.
// If none has used it since, it asks the canaries for their robots.txt again.
func (h *routeHealth) check(ctx context.Context, c *client, a attempt, since time.Time) verdict {
	if recent := time.Now().Add(-recently); a.timedOut() && recent.After(since) {
		since = recent
	}
	h.probing.Lock()
	defer h.probing.Unlock()
	h.mu.Lock()
	worked, failed, down := h.worked, h.failed, h.down
	canaries := slices.DeleteFunc(slices.Clone(h.canaries), func(site *canary) bool { return site.domain == c.domain })
	h.mu.Unlock()
	switch {
	case failed.After(a.began): // even if it works again by now
		return blocked
	case worked.After(since):
		return open
	case worked.IsZero():
		return untried
	case len(canaries) == 0:
		return unknown
	}
	for _, site := range canaries {
		if began := time.Now(); site.answers(ctx, c.indexer) {
			h.answered(began)
			if down { // it came back only after a had failed
				return blocked
			}
			return open
		}
	}
	if ctx.Err() == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.failed, h.down = time.Now(), true
	}
	return blocked
}

// answers reports whether the site can be reached, whatever it then says.
func (site *canary) answers(ctx context.Context, x *Indexer) bool {
	if sleep(ctx, time.Until(site.last.Add(site.delay))) != nil {
		return false
	}
	probe := client{indexer: x, peers: map[string]peer{}, deadline: x.clock.now().Add(probeTimeout)}
	defer probe.closeConnections()
	a := probe.exchange(ctx, site.robots, want{})
	site.last = time.Now()
	return ctx.Err() == nil && a.plainOutage() == nil && !a.doubtful()
}
