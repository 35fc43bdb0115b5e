package monitor

import (
	"context"
	"sync"

	"github.com/netcrawl/netcrawl/frontier"
)

// gate holds the address policy, which only ever narrows during a run.
type gate struct {
	mu        sync.Mutex
	policy    *frontier.Policy   // replaced, and never changed
	stopCrawl context.CancelFunc // of the latest crawl, which may have queued what is now denied
}

// admit returns the policy for a crawl, which stop ends if that policy is replaced.
func (g *gate) admit(stop context.CancelFunc) *frontier.Policy {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stopCrawl = stop
	return g.policy
}

// reread takes in any new denial: for the crawl, the file and the checks. It runs off the loop.
func (m *monitor) reread() {
	if m.Denials == nil {
		return
	}
	g := &m.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	narrower := g.policy.Denying(m.Denials())
	if narrower == g.policy {
		return
	}
	g.policy = narrower
	g.stopCrawl()
	if m.Hosts != nil {
		m.Hosts.narrow(narrower)
	}
	m.send(news{policy: narrower, err: m.File.Deny(narrower.Rules().Deny)})
	m.Crawl.Log.Info().Msg("more addresses are denied from now on")
}

// rereadOnRequest returns when ctx ends.
func (m *monitor) rereadOnRequest(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.Reread:
			m.reread()
		}
	}
}
