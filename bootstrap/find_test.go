package bootstrap

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/frontier/guard"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// newFinder returns a finder that knows two names, and reaches only server.
func newFinder(t *testing.T, server net.Addr) Finder {
	t.Helper()
	return Finder{Policy: frontier.NewPolicy(), Agent: "test/1", Timeout: 30 * time.Second, Network: guard.Network{
		Lookup: func(_ context.Context, _, host string) ([]netip.Addr, error) {
			switch host {
			case "home.test":
				return []netip.Addr{netip.IPv6Loopback(), netip.MustParseAddr("::ffff:127.0.0.1")}, nil
			case "lab.test":
				return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
			}
			return nil, &net.DNSError{Name: host, IsNotFound: true}
		},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if server == nil || address != server.String() {
				t.Errorf("dialled %s", address)
				return nil, net.ErrClosed
			}
			return guard.System().Dial(ctx, network, address)
		},
	}}
}

// find returns the seeds of a list, then its failures.
func find(t *testing.T, f Finder, list string) string {
	t.Helper()
	sources, err := Parse("-", "gnutella", strings.NewReader(list))
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(f.Find(t.Context(), sources))
}

func TestAnUnknownNameDoesNotHoldUpTheRest(t *testing.T) {
	got := find(t, newFinder(t, nil), "hmoe.test:1\nhome.test:2\n[::ffff:127.0.0.2]:3")
	const want = `[[[::1]:2 127.0.0.1:2] [127.0.0.2:3]] [bootstrap "hmoe.test:1": no such host; check its spelling]`
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyWhatTheUserTypedWidensThePolicy(t *testing.T) {
	cache := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "10.0.0.1:1") }))
	defer cache.Close()
	for list, want := range map[string]string{
		"127.0.0.1:1": "127.9.9.9",
		"lab.test:1":  "10.0.0.1",
		"192.0.2.1:1": "192.0.2.1",
		cache.URL:     "127.9.9.9",
		"addr,reason\n127.0.0.1:1,\n10.0.0.1:1,excluded": "127.9.9.9",
		"127.0.0.1:1 http://lab.test/ uhc:lab.test:1":    "127.9.9.9",
	} {
		f := newFinder(t, cache.Listener.Addr())
		find(t, f, list)
		for _, ip := range []string{"127.9.9.9", "10.0.0.1", "192.0.2.1", "192.0.2.2"} {
			if got := f.Policy.Allows(netip.MustParseAddr(ip)); got != (ip == want) {
				t.Errorf("after %q, Allows(%s) = %v", list, ip, got)
			}
		}
	}
}

func TestWebCachesGiveTheirHostsOrTheCause(t *testing.T) {
	const hosts = "[[127.0.0.2:1] [[::1]:2]] []"
	mux := http.NewServeMux()
	answer := func(path, version2, version1 string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			switch q := r.URL.Query(); {
			case q.Get("key") != "k" || q.Get("client") == "" || r.UserAgent() != "test/1":
				t.Errorf("%s asked %s", r.UserAgent(), r.URL)
			case q.Get("get") == "1" && q.Get("net") == "gnutella":
				fmt.Fprint(w, version2)
			case q.Get("hostfile") == "1":
				fmt.Fprint(w, version1)
			}
		})
	}
	answer("/v2", "I|pong|x\nH|127.0.0.2:1|5\nU|http://a.test/|5\nH|127.0.0.3:0|5\nh|[::1]:2\n", "127.0.0.9:9")
	answer("/v1", "ERROR: what?", "[::ffff:127.0.0.2]:1\r\nlab.test:1\r\n[::1]:2")
	answer("/error", "ERROR", "ERROR: too \x1b[1mearly")
	answer("/first", "I|pong|x\nERROR: no such network", "<html>")
	answer("/warning", "I|pong|x\nI|get|WARNING|too early", "")
	answer("/long", "ERROR"+strings.Repeat("!", 9000), "")
	mux.HandleFunc("/404", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "ERROR: \u202enot served", http.StatusNotFound)
	})
	mux.HandleFunc("/503", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "127.0.0.2:1", http.StatusServiceUnavailable)
	})
	mux.HandleFunc("/mute", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	answer("/page", "<html>", "<html>")
	mux.Handle("/moved", http.RedirectHandler("/v2?key=k&client=c&get=1&net=gnutella", http.StatusFound))
	mux.Handle("/bare", http.RedirectHandler("/v2?key=k", http.StatusMovedPermanently))
	mux.Handle("/bare1", http.RedirectHandler("/v1?key=k", http.StatusMovedPermanently))
	mux.HandleFunc("/vendors", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, "testdata/cache-list-with-vendors.txt")
	})
	mux.Handle("/inward", http.RedirectHandler("http://lab.test/", http.StatusFound))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		for _, err := io.WriteString(w, "127.0.0.2:1\n[::1]:2\n"); err == nil; {
			_, err = io.WriteString(w, strings.Repeat("x", 4096))
		}
	})
	cache := httptest.NewServer(mux)
	defer cache.Close()
	for path, want := range map[string]string{
		"/v2": hosts, "/v1": hosts, "/moved": hosts, "/bare": hosts, "/bare1": hosts, "/vendors": "[[203.0.113.7:6346] [203.0.113.40:21870]] []",
		"/endless": hosts,
		"/error":   `the cache answered "ERROR", and then "ERROR: too \x1b[1mearly"]`,
		"/first":   `the cache answered "ERROR: no such network"]`,
		"/warning": `the cache answered "I|get|WARNING|too early"]`,
		"/long":    `"ERROR` + strings.Repeat("!", 195) + `"]`,
		"/404":     `the cache answered "ERROR: \u202enot served"]`,
		"/503":     "HTTP status 503; check the URL, or try another]",
		"/mute":    "the cache hung up without an answer; check the URL, or try another]",
		"/page":    "the cache knows no hosts; try another]",
		"/absent":  "HTTP status 404; check the URL, or try another]",
		"/inward":  "lab.test is excluded by the address policy; see Rules.Allow and Rules.Deny]",
		"/loop":    "stopped after 10 redirects]",
	} {
		if got := find(t, newFinder(t, cache.Listener.Addr()), cache.URL+path+"?key=k"); !strings.HasSuffix(got, want) {
			t.Errorf("%s gave %s, want %s", path, got, want)
		}
	}
}

func TestALongCacheReplyIsCutBetweenHosts(t *testing.T) {
	const cut = "\n127.0.0.1:63"
	if hosts, err := parseCacheReply(strings.NewReader(strings.Repeat("x", maxCacheReply-len(cut)) + cut + "46\n")); len(hosts) != 0 || err != nil {
		t.Errorf("half a line gave %v, %v", hosts, err)
	}
	if hosts, _ := parseCacheReply(strings.NewReader(strings.Repeat("127.0.0.1:1\n", 2*maxCacheHosts))); len(hosts) != maxCacheHosts {
		t.Errorf("took %d hosts", len(hosts))
	}
}

// The bubble fails if a dial outlives Find.
func TestAWebCacheThatNeverConnectsEndsAtTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFinder(t, nil)
		f.Network.Dial = func(ctx context.Context, _, _ string) (net.Conn, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		if got := find(t, f, "http://127.0.0.1/"); !strings.Contains(got, "no answer within 30s") {
			t.Errorf("got %s", got)
		}
	})
}

// pong answers a ping with 127.0.0.2:1 and 127.0.0.3:2, packed in GGEP's IPP.
func pong(ping []byte) []byte {
	payload := append(make([]byte, 14), "\xc3\x83IPP\x4c\x7f\x00\x00\x02\x01\x00\x7f\x00\x00\x03\x02\x00"...)
	header := append(slices.Clone(ping[:16]), 1, 1, 0)
	return append(binary.LittleEndian.AppendUint32(header, uint32(len(payload))), payload...)
}

func TestAUDPCacheIsAskedTwiceAndStrayDatagramsAreIgnored(t *testing.T) {
	const hosts = "[[127.0.0.2:1] [127.0.0.3:2]] []"
	for lost, want := range []string{hosts, hosts, `[] [bootstrap "uhc:127.0.0.1:1": the cache did not answer; try another]`} {
		synctest.Test(t, func(t *testing.T) {
			f := newFinder(t, nil)
			asked := 0
			f.Network.Dial = func(_ context.Context, network, _ string) (net.Conn, error) {
				asked++
				answers := asked > lost && network == "udp"
				client, cache := net.Pipe()
				go func() {
					ping := make([]byte, 100)
					if _, err := cache.Read(ping); err == nil && answers {
						_, _ = cache.Write(pong(make([]byte, 16))[:40])
						_, _ = cache.Write(pong(ping))
					}
				}()
				return client, nil
			}
			if got := find(t, f, "uhc:127.0.0.1:1"); got != want {
				t.Errorf("with %d lost, got %s, want %s", lost, got, want)
			}
		})
	}
}

func TestADeniedCacheIsNotAsked(t *testing.T) {
	f := newFinder(t, nil)
	f.Policy.Deny(frontier.Range{Kind: frontier.Loopback})
	if got := find(t, f, "uhc:home.test:1\nhttp://home.test/"); strings.Count(got, "excluded by the address policy") != 2 {
		t.Errorf("got %s", got)
	}
}

func FuzzACacheReplyGivesOnlyPlainAddresses(f *testing.F) {
	f.Add("H|[::ffff:127.0.0.1]:1|0\r\n[fe80::1%lo]:1\n127.0.0.1:0\nERROR")
	f.Fuzz(func(t *testing.T, reply string) {
		hosts, _ := parseCacheReply(strings.NewReader(reply))
		for _, host := range hosts {
			if ip := host.Addr(); host.Port() == 0 || ip.Is4In6() || ip.Zone() != "" {
				t.Errorf("took %v", host)
			}
		}
	})
}

func TestAListOpensNoLocalNetworkBesideAPublicNode(t *testing.T) {
	f := newFinder(t, nil)
	find(t, f, "home.test:1\nlab.test:1\nlocalhost:1\n127.0.0.1:1\n0.0.0.0:1\n8.8.8.8:1")
	if got := fmt.Sprint(f.Policy.Rules().Allow); got != "[public]" {
		t.Errorf("it allows %s", got)
	}
}

func TestANameIsFollowedAndOpensNothingLater(t *testing.T) {
	var answer string
	var asked atomic.Int64
	cache := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "127.0.0.9:%d", asked.Add(1)) }))
	defer cache.Close()
	f := newFinder(t, cache.Listener.Addr())
	f.Network.Lookup = func(context.Context, string, string) ([]netip.Addr, error) {
		ip, err := netip.ParseAddr(answer)
		return []netip.Addr{ip}, err
	}
	sources, _ := Parse("-", "gnutella", strings.NewReader("moving.test:1\n"+cache.URL))
	f.Find(t.Context(), sources)
	for _, step := range []struct {
		answer    string
		askCaches bool
		seeds     string
		failures  int
	}{
		{"", false, "[[127.0.0.9:1]]", 0},
		{"127.0.0.2", false, "[[127.0.0.2:1] [127.0.0.9:1]]", 0},
		{"", true, "[[127.0.0.2:1] [127.0.0.9:2]]", 1},
		{"10.0.0.1", false, "[[10.0.0.1:1] [127.0.0.9:2]]", 0},
	} {
		answer = step.answer
		if seeds, failures := f.FindAgain(t.Context(), sources, step.askCaches); fmt.Sprint(seeds) != step.seeds || len(failures) != step.failures {
			t.Errorf("%+v gave %v, %v", step, seeds, failures)
		}
	}
	if got := fmt.Sprint(f.Policy.Rules().Allow); got != "[loopback]" {
		t.Errorf("it allows %s", got)
	}
}

func TestACachesUserinfoIsSentAndNeverShown(t *testing.T) {
	cache := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, _, _ := r.BasicAuth(); user == "TOKEN" {
			fmt.Fprint(w, "ERROR: welcome")
		}
	}))
	defer cache.Close()
	got := find(t, newFinder(t, cache.Listener.Addr()), strings.Replace(cache.URL, "//", "//TOKEN@", 1))
	if !strings.Contains(got, "welcome") || strings.Contains(got, "TOKEN") {
		t.Errorf("got %s", got)
	}
}

func TestTheOrderOfALongListIsNotThatOfItsVisits(t *testing.T) {
	var list []string
	for i := range 50 {
		list = append(list, fmt.Sprintf("127.0.0.%d:1", 100+i))
	}
	f := newFinder(t, nil)
	sources, err := Parse("-", "gnutella", strings.NewReader(strings.Join(list, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	first, _ := f.Find(t.Context(), sources)
	again, _ := f.FindAgain(t.Context(), sources, false)
	for _, seeds := range [][][]netip.AddrPort{first, again} {
		got := slices.Concat(seeds...)
		if slices.IsSortedFunc(got, netip.AddrPort.Compare) {
			t.Error("the nodes are in the order of their addresses")
		}
		if slices.SortFunc(got, netip.AddrPort.Compare); fmt.Sprint(got) != fmt.Sprint(list) {
			t.Errorf("got the nodes %v", got)
		}
	}
}
