package monitor

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/bootstrap"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
)

func askCache(cache *HostCache, query string) string {
	answer := httptest.NewRecorder()
	cache.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/gwc?"+query, nil))
	return answer.Body.String()
}

func TestTheHostCacheSpeaksBothVersions(t *testing.T) {
	one, two := NewHostCache(""), NewHostCache(crawl.Gnutella2)
	one.stocked = 60_000
	one.hosts = []roster.Host{{Addr: netip.MustParseAddrPort("127.1.0.1:6346"), Spoke: 18_000}}
	two.hosts = []roster.Host{{Addr: netip.MustParseAddrPort("[::1]:6346")}}
	for _, c := range []struct {
		cache       *HostCache
		query, want string
	}{
		{one, "ip=127.9.9.9:1&url=http://a.test/", `OK\nWARNING: .*\n`},
		{one, "update=1&ip=127.9.9.9:1", `I\|update\|WARNING\|.*\n`},
		{one, "hostfile=1&client=TEST", `127.1.0.1:6346\n`},
		{one, "get=1&net=Gnutella", `H\|127.1.0.1:6346\|42\n`},
		{one, "ping=1&get=1", `I\|pong\|netcrawl .*\|gnutella\nH.*\n`},
		{one, "ping=1", `PONG netcrawl .*\n`},
		{one, "urlfile=1", ``},
		{one, "", `ERROR.*\n`},
		{one, "get=1&net=gnutella2", `ERROR.*net=gnutella\n`},
		{two, "hostfile=1", `ERROR.*net=gnutella2\n`},
		{two, "hostfile=1&net=gnutella2", ``},
		{two, "get=1&net=gnutella2", `H\|\[::1\]:6346\|0\n`},
		{NewHostCache(""), "get=1", `I\|WARNING\|.*\n`},
	} {
		if got := strings.ReplaceAll(askCache(c.cache, c.query), "\r\n", "\n"); !regexp.MustCompile("^" + c.want + "$").MatchString(got) {
			t.Errorf("%s, asked %q, gave %q", c.cache.network, c.query, got)
		}
	}
}

func TestEachAnswerOfTheHostCacheIsAFreshSampleOfWhatIsAllowed(t *testing.T) {
	cache, policy := NewHostCache(""), quick(netip.AddrPort{}).Crawl.Policy
	for n := range stockedHosts {
		cache.hosts = append(cache.hosts, roster.Host{Addr: netip.MustParseAddrPort(fmt.Sprintf("127.%d.%d.1:6346", 1+n%2, n))})
	}
	cache.narrow(policy.Denying([]frontier.Range{{Prefix: netip.MustParsePrefix("127.2.0.0/16")}}))
	first, second := askCache(cache, "hostfile=1"), askCache(cache, "hostfile=1")
	if first == second || strings.Count(first, "\n") != answerHosts || strings.Contains(first+second, "127.2.") {
		t.Errorf("it gave %q, and then %q", first, second)
	}
}

func TestACrawlBootstrapsFromTheMonitorsOwnCache(t *testing.T) {
	const nodes = 60
	network := serveNetwork(t, sim.Config{Nodes: nodes, Seed: 1})
	path, config := filepath.Join(t.TempDir(), "cache.db"), quick(network.Bootstrap())
	var denied atomic.Pointer[[]frontier.Range]
	denied.Store(new([]frontier.Range))
	reread := make(chan os.Signal, 1)
	config.Hosts, config.Reread, config.Denials = NewHostCache(""), reread, func() []frontier.Range { return *denied.Load() }
	server, err := ServePublic("127.0.0.1:0", path, config.Meter, config.Hosts)
	must(t, err)
	defer server.Close()

	var given netip.AddrPort
	newcomer := crawl.Config{Policy: frontier.NewPolicy(), Timeout: config.Crawl.Timeout}
	must(t, watchUntil(t, path, config,
		func(Reading) bool {
			newcomer.Seeds, err = bootstrap.Seeds(t.Context(), newcomer.Policy, "http://"+server.Addr+"/gwc")
			return err == nil
		},
		func(Reading) bool {
			given = newcomer.Seeds[0][0]
			denied.Store(&[]frontier.Range{{Prefix: netip.PrefixFrom(given.Addr(), 32)}})
			reread <- syscall.SIGHUP
			return true
		},
		func(Reading) bool {
			hosts := get(t, server, "/gwc?hostfile=1").body
			return hosts != "" && !strings.Contains(hosts, given.String())
		}))
	record, err := crawl.Run(t.Context(), newcomer)
	must(t, err)
	if found := record.Index().Len(); found != nodes {
		t.Errorf("from %v, the crawl found %d nodes", newcomer.Seeds, found)
	}
}

func TestAFloodOfVendorsMakesFewLabels(t *testing.T) {
	kinds := map[roster.Kind]int{{Role: node.Ultrapeer, Vendor: "gtk-gnutella"}: 7, {Role: node.Leaf, Vendor: "gtk-gnutella"}: 5, {}: 2}
	for n := range 200 {
		kinds[roster.Kind{Role: node.Leaf, Vendor: fmt.Sprint(n, "\xff\n", strings.Repeat("é", 500))}] = 1
	}
	meter := new(Meter)
	meter.update(nil, roster.Status{Kinds: kinds}, Sent{})
	metrics := get(t, serveSite(t, Serve, "", meter), "/metrics").body
	lines := regexp.MustCompile(`netcrawl_monitor_servents_up\{.*`).FindAllString(metrics, -1)
	if len(lines) > 3*(labelledVendors+1) || len(strings.Join(lines, "")) > 200*len(lines) {
		t.Errorf("the labels are %q", lines)
	}
	for _, want := range []string{`{role="ultrapeer",vendor="gtk-gnutella"} 7`, `{role="unknown",vendor="other"} 2`, `{role="leaf",vendor="other"} 181`} {
		if !strings.Contains(metrics, want+"\n") {
			t.Errorf("%s is not among %q", want, lines)
		}
	}
}
