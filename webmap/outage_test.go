package webmap_test

import (
	"context"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/webmap"
)

func jobAt(scheme, domain string) webmap.Job {
	return webmap.Job{Domain: domain, Start: []string{scheme + "://" + domain + "/"}}
}

func (w *web) useProxy(scheme, host string) {
	w.config.Proxy = func(*url.URL) (*url.URL, error) { return &url.URL{Scheme: scheme, Host: host}, nil }
}

// failDials makes the dials of the hosts that down names fail with err.
func (w *web) failDials(err error, down func(host string) bool) {
	dial := w.config.Dial
	w.config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if host, _, _ := net.SplitHostPort(address); down(host) {
			return nil, &net.OpError{Op: "dial", Err: err}
		}
		return dial(ctx, network, address)
	}
}

func everyHost(string) bool { return true }

func wantOutage(t *testing.T, x *webmap.Indexer, job webmap.Job, cause string) {
	t.Helper()
	s, err := x.Index(t.Context(), job)
	if _, ok := errors.AsType[*webmap.OutageError](err); !ok || !strings.Contains(err.Error(), cause) {
		t.Errorf("%v: %+v and %v, want an outage of %q", job.Start, s, err, cause)
	}
}

func TestAFaultOnOurSideIsNoSitesFault(t *testing.T) {
	proxy := func(scheme, says string) func(*web) {
		return func(w *web) {
			w.useProxy(scheme, "proxy.test:1")
			w.config.DialProxy = func(context.Context, string, string) (net.Conn, error) {
				near, far := net.Pipe()
				go func() {
					defer far.Close()
					_, _ = far.Read(make([]byte, 4096))
					_, _ = io.WriteString(far, says)
				}()
				return near, nil
			}
		}
	}
	for cause, arrange := range map[string]func(*web){
		"the proxy answered 407":    proxy("http", "HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n"),
		"the proxy gives no answer": proxy("http", ""),
		"the proxy refuses us":      proxy("socks5", "\x05\xff"),
		"the proxy cannot be reached": func(w *web) {
			w.useProxy("http", "proxy.test:1")
			w.config.DialProxy = func(context.Context, string, string) (net.Conn, error) { return nil, syscall.ECONNREFUSED }
		},
		"has run short": func(w *web) { w.failDials(syscall.EMFILE, everyHost) },
		"is cut off":    func(w *web) { w.failDials(syscall.ENETUNREACH, everyHost) },
		"any --source":  func(w *web) { w.failDials(syscall.EINVAL, everyHost) },
		"its firewall":  func(w *web) { w.failDials(syscall.EPERM, everyHost) },
		"the resolver gives no answers": func(w *web) {
			dead := &net.DNSError{Err: "server misbehaving", IsTemporary: true}
			w.failDials(dead, everyHost)
			w.config.Lookup = func(context.Context, string, string) ([]netip.Addr, error) { return nil, dead }
		},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			w := newWeb(t, nil)
			arrange(w)
			w.config.Patience = time.Hour // nothing has got out, so none of it is spent
			x := webmap.NewIndexer(w.config)
			defer x.Close()
			wantOutage(t, x, jobAt("http", "a.test"), cause)
			wantOutage(t, x, jobAt("https", "a.test"), cause)
		})
	}
}

func TestSilenceIsASitesFaultOnlyWhileOthersAnswer(t *testing.T) {
	for name, test := range map[string]struct {
		err  error
		code int // of a proxy
		want string
	}{
		"timeout":  {err: os.ErrDeadlineExceeded, want: "connect_error 0"},
		"no route": {err: syscall.ENETUNREACH, want: "connect_error 0"},
		"refused":  {err: syscall.ECONNREFUSED, want: "connect_error 0"},
		"barred":   {err: syscall.EACCES, want: "connect_error 0"},
		"SERVFAIL": {err: &net.DNSError{Err: "server misbehaving"}, want: "dns_error 0"},
		"407":      {code: 407, want: "connect_error 0"},
		"502":      {code: 502, want: "connect_error 0"},
		"503":      {code: 503, want: "robots_denied 0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var cut atomic.Bool
			down := func(host string) bool { return strings.HasSuffix(host, "dead.test") || cut.Load() }
			w := newWeb(t, routes{"": page()})
			w.failDials(test.err, down)
			if test.code != 0 {
				proxy := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
					if down(r.Host) {
						out.WriteHeader(test.code)
					}
				}))
				defer proxy.Close()
				w.useProxy("http", proxy.Listener.Addr().String())
			}
			w.config.Patience = time.Nanosecond
			x := webmap.NewIndexer(w.config)
			defer x.Close()
			for _, step := range [][2]string{{"live.test", "indexed 1"}, {"dead.test", test.want}} {
				s, _ := x.Index(t.Context(), jobAt("http", step[0]))
				wantSummary(t, s, step[1], "")
			}
			cut.Store(true)
			wantOutage(t, x, jobAt("http", "next.test"), "")
		})
	}
}

func TestDeadNameServersAreTheDomainsIfTheResolverAnswers(t *testing.T) {
	w := newWeb(t, nil)
	w.failDials(&net.DNSError{Err: "server misbehaving"}, everyHost)
	w.config.Patience = time.Hour
	wantSummary(t, w.index(t, "a.test"), "dns_error 0", "misbehaving")
}

func TestAnOutageInMidJobIsToldOfAndLosesNoPage(t *testing.T) {
	var cut atomic.Bool
	w := newWeb(t, routes{"a.test/": func(out http.ResponseWriter, r *http.Request) {
		cut.Store(true)
		out.Header().Set("Connection", "close")
		page("/more")(out, r)
	}, "a.test/more": page("//b.test")})
	w.failDials(syscall.ENETDOWN, func(string) bool { return cut.Load() })
	w.config.Notify = func(*webmap.OutageError) { cut.Store(false) }
	wantSummary(t, w.index(t, "http://a.test"), "indexed 2 b.test=1", "")
}

func TestASiteThatAskedForRestIsNotUsedToTestTheNetwork(t *testing.T) {
	w := newWeb(t, routes{"": with("Retry-After", "3600", status(503))})
	w.failDials(os.ErrDeadlineExceeded, func(host string) bool { return strings.HasSuffix(host, "dead.test") })
	x := webmap.NewIndexer(w.config)
	defer x.Close()
	for _, domain := range []string{"busy.test", "dead.test"} {
		if _, err := x.Index(t.Context(), jobAt("http", domain)); err != nil {
			t.Fatal(err)
		}
	}
	w.wantRequests(t, "busy.test/robots.txt busy.test/")
}

func TestAHostWithNoCACertificatesBlamesNoSite(t *testing.T) {
	w := newWeb(t, routes{"": page()})
	w.addTLS(t)
	w.config.TLS.RootCAs = x509.NewCertPool()
	w.config.Patience = time.Hour
	x := webmap.NewIndexer(w.config)
	defer x.Close()
	wantOutage(t, x, jobAt("https", "example.com"), "no CA certificates")
	wantOutage(t, x, webmap.Job{Domain: "example.com"}, "no CA certificates")
	w.config.LaxTLS = true
	wantSummary(t, w.index(t, "https://example.com"), "indexed 1", "--lax-tls")
}

func TestAFirewallThatOpensJustBeforeAProbeBlamesNoSite(t *testing.T) {
	for opensAt := range int32(4) {
		var closed atomic.Bool
		var probes atomic.Int32
		w := newWeb(t, routes{"": page()})
		w.failDials(syscall.ECONNREFUSED, func(host string) bool {
			if closed.Load() && host == "live.test" && probes.Add(1) > opensAt {
				closed.Store(false)
			}
			return closed.Load()
		})
		x := webmap.NewIndexer(w.config)
		for _, domain := range []string{"live.test", "next.test"} {
			s, _ := x.Index(t.Context(), jobAt("http", domain))
			wantSummary(t, s, "indexed 1", "")
			closed.Store(true)
		}
		x.Close()
	}
}

func TestAFirewallThatClosesBeforeAnyJobHasEndedLosesNoPage(t *testing.T) {
	var closed atomic.Bool
	var atRoot, jobs sync.WaitGroup
	atRoot.Add(2)
	w := newWeb(t, routes{"a.test/more": page("//c.test"), "b.test/more": page("//c.test"), "": func(out http.ResponseWriter, r *http.Request) {
		atRoot.Done()
		atRoot.Wait()
		closed.Store(true)
		with("Connection", "close", page("/more"))(out, r)
	}})
	w.failDials(syscall.ECONNREFUSED, func(string) bool { return closed.Load() })
	w.config.Notify = func(*webmap.OutageError) { closed.Store(false) }
	x := webmap.NewIndexer(w.config)
	defer x.Close()
	for _, domain := range []string{"a.test", "b.test"} {
		jobs.Go(func() {
			s, _ := x.Index(t.Context(), jobAt("http", domain))
			wantSummary(t, s, "indexed 2 c.test=1", "")
		})
	}
	jobs.Wait()
}
