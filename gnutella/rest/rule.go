package rest

import (
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// The least times between two questions of one kind from one IP. They are
// gtk-gnutella's, the strictest known, with a margin for delays on the way.
const (
	Ping   = 65 * time.Second  // it ignores a ping within a minute
	Crawl  = 305 * time.Second // it refuses a crawl within 5 minutes, and bans for more
	Browse = time.Hour + 5*time.Second
)

const (
	// hubCrawl is for g2cd (Go2CDaemon), which answers one crawl in 3 minutes.
	hubCrawl = 185 * time.Second
	// betweenControls keeps a visit and the controls of all runs within gtk-gnutella's two handshakes a minute.
	betweenControls = time.Minute
)

// question is something that a servent may allow only so often.
type question uint8

const (
	crawl   question = iota // for its neighbours
	browse                  // for its files
	control                 // a crawl that only checks the path, and may be refused

	questions
)

// strictest returns the longest rest that any servent needs after q.
func (q question) strictest() time.Duration {
	return [...]time.Duration{crawl: Crawl, browse: Browse, control: betweenControls}[q]
}

// after is the rule: how long a servent must rest after q. An agent of "" may be any of its network's.
func after(network, agent string, q question) time.Duration {
	agent = strings.ToLower(agent)
	mayBe := func(name string) bool { return agent == "" || strings.Contains(agent, name) }
	switch {
	case network == "gnutella" && mayBe("gtk-gnutella"):
		return q.strictest()
	case network != "gnutella2":
		return 0
	case q == crawl && mayBe("go2cdaemon"):
		return hubCrawl
	case mayBe("gtk-gnutella"):
		return q.strictest()
	}
	return 0
}

// agentOf returns the agent to judge a visit by. A servent that has shown a limit has one, whatever its name.
func agentOf(r *node.Result) string {
	if r.Outcome == node.RateLimited || r.Share != nil && r.Share.Outcome == node.BrowseRateLimited {
		return ""
	}
	return r.Agent
}

// mayHaveCounted reports whether a visit may have reached a servent. One that has banned us is silent.
func mayHaveCounted(o node.Outcome) bool {
	return o.Answered() || o == node.Timeout || o == node.Interrupted
}
