// Package httpserver runs the small HTTP servers that show a crawl or a monitor
// at work. It bounds their clients, and knows nothing of what they serve.
package httpserver

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"github.com/netcrawl/netcrawl/internal/loopback"
)

// Start serves so many clients at once on addr, until the server is closed. Its Addr is the real one.
// Over loopback, it answers only to this machine's names.
func Start(addr string, clients int, handler http.Handler) (*http.Server, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	machine, _ := os.Hostname()
	return serve(listener, clients, onlyAs([]string{hostOf(addr), hostOf(listener.Addr().String()), hostOf(machine)}, handler)), nil
}

// StartPublic is Start for what anyone may read. It answers to any name, as it must behind a proxy.
func StartPublic(addr string, clients int, handler http.Handler) (*http.Server, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	return serve(listener, clients, handler), nil
}

func serve(listener net.Listener, clients int, handler http.Handler) *http.Server {
	server := &http.Server{
		Addr: listener.Addr().String(), Handler: handler,
		ReadTimeout: 5 * time.Second, WriteTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10,
	}
	server.SetKeepAlivesEnabled(false) // or clients that keep asking would keep every place
	go func() { _ = server.Serve(netutil.LimitListener(listener, clients)) }()
	return server
}

// onlyAs refuses a request that comes over loopback for a host other than ours.
// A web page can point its own name at 127.0.0.1, and the browser then lets it read the answer.
func onlyAs(names []string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		local := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		host := hostOf(r.Host) // empty in HTTP/1.0, which no browser sends
		if local.IP.IsLoopback() && host != "" && !loopback.Is(host) && !slices.Contains(names, host) {
			http.Error(w, "the Host header does not name this machine; ask for http://"+local.String()+"/, or have your proxy do so", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// hostOf drops any port and brackets.
func hostOf(addr string) string { return strings.ToLower((&url.URL{Host: addr}).Hostname()) }
