package webmap_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/frontier/guard"
	"github.com/netcrawl/netcrawl/webmap"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// routes holds handlers by "host/path?query"; "" answers for the rest.
type routes map[string]http.HandlerFunc

// web serves every name from one loopback server. Names resolve to a public
// address that is never dialled, bar those with "nxdomain." and those that begin "inside.".
type web struct {
	config  webmap.Config
	handler http.Handler
	ports   map[string]string // the server behind each port

	mu    sync.Mutex
	asked []string
}

func newWeb(t *testing.T, r routes) *web {
	t.Helper()
	w := &web{}
	w.handler = http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		key := req.Host + req.URL.RequestURI()
		w.mu.Lock()
		w.asked = append(w.asked, key)
		w.mu.Unlock()
		switch {
		case r[key] != nil:
			r[key](out, req)
		case r[""] != nil && req.URL.Path != "/robots.txt":
			r[""](out, req)
		default:
			http.NotFound(out, req)
		}
	})
	server := httptest.NewServer(w.handler)
	t.Cleanup(server.Close)
	w.ports = map[string]string{"80": server.Listener.Addr().String()}

	public, policy := netip.MustParseAddr("8.8.8.8"), frontier.NewPolicy()
	policy.Allow(policy.Home(public))
	network := guard.Network{
		Lookup: func(_ context.Context, _, host string) ([]netip.Addr, error) {
			if strings.Contains(host, "nxdomain.") {
				return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
			} else if strings.HasPrefix(host, "inside.") {
				return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
			}
			return []netip.Addr{public}, nil
		},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if _, port, _ := net.SplitHostPort(address); w.ports[port] != "" {
				return new(net.Dialer).DialContext(ctx, network, w.ports[port])
			}
			return nil, syscall.ECONNREFUSED
		},
	}
	w.config = webmap.Config{Agent: "testbot/1.0", Dial: network.Dialer(policy), Lookup: network.Lookup, Allows: policy.Allows}
	return w
}

// addTLS opens port 443, with a certificate for example.com.
func (w *web) addTLS(t *testing.T) { w.addTLSWith(t, nil) }

func (w *web) addTLSWith(t *testing.T, config *tls.Config) {
	t.Helper()
	server := httptest.NewUnstartedServer(w.handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS, server.EnableHTTP2 = config, true
	server.StartTLS()
	t.Cleanup(server.Close)
	w.ports["443"] = server.Listener.Addr().String()
	w.config.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	w.config.TLS.RootCAs.AddCert(server.Certificate())
}

func (w *web) run(t *testing.T, job webmap.Job) webmap.Summary {
	t.Helper()
	x := webmap.NewIndexer(w.config)
	defer x.Close()
	s, err := x.Index(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	if clean, err := s.Clean(); err != nil || fmt.Sprint(clean) != fmt.Sprint(s) {
		t.Errorf("the summary does not pass as a stranger's: %v", err)
	}
	return s
}

func (w *web) index(t *testing.T, start string) webmap.Summary {
	t.Helper()
	job, err := webmap.NewJob(start)
	if err != nil {
		t.Fatal(err)
	}
	return w.run(t, job)
}

func (w *web) wantRequests(t *testing.T, want string) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.asked, strings.Fields(want)) {
		t.Errorf("requests: %s\nwant:     %s", strings.Join(w.asked, " "), want)
	}
}

// wantSummary compares s with "STATUS PAGES DOMAIN=COUNT...", and a part of its detail.
func wantSummary(t *testing.T, s webmap.Summary, want, detail string) {
	t.Helper()
	got := []string{fmt.Sprint(s.Status, " ", s.Pages)}
	for _, l := range s.Links {
		got = append(got, fmt.Sprint(l.Domain, "=", l.Count))
	}
	if strings.Join(got, " ") != want || !strings.Contains(s.Detail, detail) {
		t.Errorf("%s: %s (%s), want %s (%s)", s.Domain, got, s.Detail, want, detail)
	}
}

func file(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func page(hrefs ...string) http.HandlerFunc {
	var body strings.Builder
	for _, href := range hrefs {
		fmt.Fprintf(&body, `<a href="%s">link</a>`, href)
	}
	return file("text/html; charset=utf-8", body.String())
}

func rules(lines string) http.HandlerFunc { return file("text/plain", "User-agent: *\n"+lines) }

func redirect(to string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusFound)
	}
}

// with adds a header to h's response.
func with(key, value string, h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add(key, value)
		h(w, r)
	}
}

// sample serves a page from testdata, or plays back a whole response.
func sample(t *testing.T, name string) http.HandlerFunc {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	if strings.HasSuffix(name, ".html") {
		return file("text/html", string(content))
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = conn.Write(content)
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// requests returns what the server has been asked for, in order.
func (w *web) requests() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.asked)
}
