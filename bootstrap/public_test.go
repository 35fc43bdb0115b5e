package bootstrap

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/frontier/guard"
)

// paperNet has no socket and no resolver. Every name leads to ip, and every dial to a pipe.
type paperNet struct {
	ip    string
	reply func(host string) string // a web cache's, or "" for silence

	mu      sync.Mutex
	names   map[string]bool
	dials   int
	queries []string
}

func (p *paperNet) finder() Finder {
	p.names = map[string]bool{}
	return Finder{Policy: frontier.NewPolicy(), Timeout: DefaultTimeout, Network: guard.Network{Lookup: p.lookup, Dial: p.dial}}
}

func (p *paperNet) lookup(ctx context.Context, _, host string) ([]netip.Addr, error) {
	if host == "silent-name.test" {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.names[host] = true
	return []netip.Addr{netip.MustParseAddr(p.ip)}, nil
}

func (p *paperNet) dial(_ context.Context, network, _ string) (net.Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dials++
	if network == "udp" {
		return nil, net.ErrClosed
	}
	client, cache := net.Pipe()
	go func() {
		request, err := http.ReadRequest(bufio.NewReader(cache))
		if err != nil {
			return
		}
		p.mu.Lock()
		p.queries = append(p.queries, request.URL.RawQuery)
		p.mu.Unlock()
		if reply := p.reply(request.Host); reply != "" {
			fmt.Fprintf(cache, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(reply), reply)
		}
	}()
	return client, nil
}

func always(reply string) func(string) string { return func(string) string { return reply } }

func onlyFrom(live string) func(string) string {
	return func(host string) string { return map[string]string{live: "1.2.3.4:5"}[host] }
}

func findWithin(t *testing.T, limit time.Duration, f Finder, arg, network, stdin string) string {
	t.Helper()
	sources, err := Parse(arg, network, strings.NewReader(stdin))
	if err != nil {
		return err.Error()
	}
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	defer synctest.Wait()
	return fmt.Sprint(f.Find(ctx, sources))
}

func TestPublicAsksAFewCachesAtRandomForItsNetwork(t *testing.T) {
	for network, caches := range map[string]int{"gnutella": 8, "gnutella2": 7} {
		seen := map[string]bool{}
		for range 100 {
			synctest.Test(t, func(t *testing.T) {
				p := paperNet{ip: "1.2.3.1", reply: always("H|1.2.3.4:5|0")}
				got := findWithin(t, time.Minute, p.finder(), "Public", network, "")
				if !strings.HasSuffix(got, "[1.2.3.4:5]] []") || len(p.names) != waveSize {
					t.Fatalf("%v gave %s", p.names, got)
				}
				for _, query := range p.queries {
					if !strings.Contains(query, "&net="+network+"&") {
						t.Errorf("asked %s for %s", query, network)
					}
				}
				for name := range p.names {
					seen[name] = true
				}
			})
		}
		if len(seen) != caches || seen[""] {
			t.Errorf("the caches of %s are %v", network, seen)
		}
	}
}

func TestPublicReachesItsOneLiveCacheInAnyTime(t *testing.T) {
	for _, live := range publicCaches("gnutella2") {
		for _, limit := range []time.Duration{100 * time.Millisecond, time.Hour} {
			synctest.Test(t, func(t *testing.T) {
				p := paperNet{ip: "1.2.3.1", reply: onlyFrom(live.url.Host)}
				if got := findWithin(t, limit, p.finder(), "public", "gnutella2", ""); got != "[[1.2.3.4:5]] []" {
					t.Errorf("%v within %v gave %s", live, limit, got)
				}
			})
		}
	}
}

func TestPublicOpensAndReachesOnlyPublicAddresses(t *testing.T) {
	const none = `[] [bootstrap "public": none of the 8 caches in the list of November 2026 gave a node`
	for _, ip := range []string{"127.0.0.1", "10.0.0.1", "0.0.0.0", "::1", "192.0.2.1", "1.2.3.1"} {
		for _, allowLocal := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				p := paperNet{ip: ip, reply: always("127.0.0.1:1\n10.0.0.1:1")}
				f, allowed := p.finder(), "[public]"
				if allowLocal {
					f.Policy.Allow(frontier.Range{Kind: frontier.Loopback})
					f.Policy.Allow(frontier.Range{Kind: frontier.Private})
					allowed = "[loopback private public]"
				}
				got := findWithin(t, time.Minute, f, "public", "gnutella", "")
				if !strings.HasPrefix(got, none) || (p.dials > 0) != (ip == "1.2.3.1") || fmt.Sprint(f.Policy.Rules().Allow) != allowed {
					t.Errorf("names at %s gave %d dials, the policy %v, and %s", ip, p.dials, f.Policy.Rules(), got)
				}
			})
		}
	}
}

func TestNoBuiltInCacheIsLookedUpUnlessTheWordIsTyped(t *testing.T) {
	for _, c := range []struct{ arg, stdin string }{
		{"127.0.0.1:1", ""}, {"http://dead.test/", ""}, {"uhc:dead.test:1", ""}, {"", ""}, {"public.test:1", ""},
		{"-", "public"}, {"-", "public\n127.0.0.1:1"}, {"-", "127.0.0.1:1 public"}, {"-", "127.0.0.1:1\npublic"},
		{"-", "addr\npublic"}, {"-", "U public"}, {"-", `{"addr":"public"}`},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := paperNet{ip: "127.0.0.1", reply: always("ERROR")}
			f := p.finder()
			findWithin(t, time.Minute, f, c.arg, "gnutella", c.stdin)
			for name := range p.names {
				if !strings.HasSuffix(name, ".test") {
					t.Errorf("%q looked up %s", c, name)
				}
			}
			if f.Policy.Allows(netip.MustParseAddr("1.2.3.4")) {
				t.Errorf("%q opened the public network", c)
			}
		})
	}
}

func TestAMonitorAsksThePublicCachesAgainOnlyIfItMust(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := paperNet{ip: "1.2.3.1", reply: always("1.2.3.4:5")}
		f := p.finder()
		sources, _ := Parse("public", "gnutella2", nil)
		f.Find(t.Context(), sources)
		for i, askCaches := range []bool{false, true} {
			if seeds, _ := f.FindAgain(t.Context(), sources, askCaches); len(seeds) == 0 || p.dials != (i+1)*waveSize {
				t.Errorf("askCaches=%v gave %v after %d dials", askCaches, seeds, p.dials)
			}
		}
	})
}

func TestSilentSourcesDoNotKeepALiveCacheFromBeingAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := paperNet{ip: "1.2.3.1", reply: onlyFrom("live.test")}
		list := strings.Repeat("http://silent.test/\nhttp://silent-name.test/\n", 20) + "http://live.test/"
		got := findWithin(t, time.Second, p.finder(), "-", "gnutella", list)
		if !strings.HasPrefix(got, "[[1.2.3.4:5]] [") || strings.Contains(got, "live.test") || strings.Count(got, "a longer Config.Time") != 40 {
			t.Errorf("got %s", got)
		}
	})
}

func TestEachNetworkTakesItsOwnSources(t *testing.T) {
	const services = "1 http://one.test/\n2 http://two.test/\nM http://many.test/\nU uhc:udp.test:1\nU ukhl:khl.test:1\n" +
		"U gnutella1:host:g1.test:1\nU gnutella2:host:g2.test:1"
	for _, c := range []struct{ arg, network, want string }{
		{"-", "gnutella", "http://one.test/ http://two.test/ http://many.test/ uhc:udp.test:1 g1.test:1"},
		{"-", "gnutella2", "http://two.test/ http://many.test/ g2.test:1"},
		{"uhc:a.test:1", "gnutella2", `bootstrap "uhc:a.test:1" serves only gnutella; for gnutella2, name a node, a GWebCache, or public`},
		{"public", "peers", "no public cache of peers is built in; name a node as host:port"},
	} {
		if got := describe(Parse(c.arg, c.network, strings.NewReader(services))); got != c.want {
			t.Errorf("%s for %s gave %s, want %s", c.arg, c.network, got, c.want)
		}
	}
}
