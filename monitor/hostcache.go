package monitor

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/internal/version"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

const (
	// stockedHosts is all that a client can learn, however often it asks.
	stockedHosts = 200
	answerHosts  = 20
	// stockings is how often the stock is renewed between two checks of a node.
	stockings = 10
)

// HostCache is a GWebCache, in versions 1 and 2. It gives out only what its monitor has seen, and takes no submissions.
type HostCache struct {
	network string

	mu      sync.Mutex
	hosts   []roster.Host
	stocked roster.Time
	policy  *frontier.Policy // set by a denial, which holds before the roster hears of it
}

// NewHostCache returns an empty cache for the network of that name.
func NewHostCache(network string) *HostCache {
	return &HostCache{network: cmp.Or(network, gnutella.Name)}
}

// stockHosts runs on the loop, which alone writes the time of the stock.
func (m *monitor) stockHosts(now roster.Time) {
	c := m.Hosts
	if c == nil || now.Sub(c.stocked) < m.Probe/stockings {
		return
	}
	hosts := m.roster.Steady(stockedHosts)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hosts, c.stocked = hosts, now
}

func (c *HostCache) narrow(policy *frontier.Policy) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.policy = policy
}

// sample returns some of the stock at random, and when that was taken.
func (c *HostCache) sample(withIPv6 bool) ([]roster.Host, roster.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	hosts := slices.DeleteFunc(slices.Clone(c.hosts), func(h roster.Host) bool {
		ip := h.Addr.Addr()
		return ip.Is6() && !withIPv6 || c.policy != nil && !c.policy.Allows(ip)
	})
	rand.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	return hosts[:min(len(hosts), answerHosts)], c.stocked
}

// ServeHTTP gives even a refusal with status 200, as the protocol does.
func (c *HostCache) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	var lines []string
	switch query := r.URL.Query(); {
	case !strings.EqualFold(cmp.Or(query.Get("net"), gnutella.Name), c.network):
		lines = []string{"ERROR: this cache serves only net=" + c.network}
	case query.Has("get"), query.Has("update"), query.Has("ping") && query.Has("net") && !query.Has("hostfile"):
		lines = c.answerVersion2(query)
	default:
		lines = c.answerVersion1(query)
	}
	for _, line := range lines {
		fmt.Fprint(w, line, "\r\n")
	}
}

const noSubmissions = "this cache takes no submissions"

func (c *HostCache) answerVersion1(query url.Values) (lines []string) {
	switch {
	case query.Has("hostfile"):
		hosts, _ := c.sample(false)
		for _, host := range hosts {
			lines = append(lines, host.Addr.String())
		}
		return lines
	case query.Has("ping"):
		return []string{"PONG netcrawl " + version.String()}
	case query.Has("urlfile"): // we have seen no cache answer
		return nil
	case query.Has("ip"), query.Has("url"):
		return []string{"OK", "WARNING: " + noSubmissions}
	}
	return []string{"ERROR: this is a GWebCache; ask it with ?get=1&net=" + c.network}
}

func (c *HostCache) answerVersion2(query url.Values) (lines []string) {
	if query.Has("ping") {
		lines = append(lines, "I|pong|netcrawl "+version.String()+"|"+c.network)
	}
	if query.Has("update") {
		lines = append(lines, "I|update|WARNING|"+noSubmissions)
	}
	if !query.Has("get") {
		return lines
	}
	hosts, now := c.sample(true)
	for _, host := range hosts {
		lines = append(lines, fmt.Sprintf("H|%v|%.0f", host.Addr, now.Sub(host.Spoke).Seconds()))
	}
	if len(hosts) == 0 {
		lines = append(lines, "I|WARNING|no ultrapeer has answered for long enough yet")
	}
	return lines
}
