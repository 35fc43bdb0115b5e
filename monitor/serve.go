package monitor

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzhttp"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/netcrawl/netcrawl/internal/httpserver"
	"github.com/netcrawl/netcrawl/monitor/trends"
	"github.com/netcrawl/netcrawl/report"
)

const (
	// clientsEach is how many a site serves at once, so that clients cannot take the checks' descriptors.
	clientsEach = 64
	// maxClients is the descriptors that a monitor leaves for its two servers.
	maxClients = 2 * clientsEach
	// maxReaders of reports leave the rest to scrapers and servents. No other answer is long enough to be held up.
	maxReaders = clientsEach / 2
)

// Serve serves the report on the file at path, its nodes, and the meter, until the server
// is closed. Its Addr is the real one. It shares only the meter with the monitor.
func Serve(addr, path string, meter *Meter) (*http.Server, error) {
	reports := reportsOf(path, meter, false)
	reports.Handle("GET /nodes/{addr}", nodeHandler(path))
	return serve(addr, reports, meter)
}

// ServePublic is Serve for strangers. Its reports hold no address: only the host cache gives any out.
func ServePublic(addr, path string, meter *Meter, hosts *HostCache) (*http.Server, error) {
	mux := http.NewServeMux()
	mux.Handle("GET /", forReaders(reportsOf(path, meter, true)))
	mux.Handle("GET /gwc", hosts)
	return httpserver.StartPublic(addr, clientsEach, mux)
}

func reportsOf(path string, meter *Meter, public bool) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", &document{path: path, meter: meter, format: report.HTML, public: public})
	mux.Handle("GET /report.json", &document{path: path, meter: meter, format: report.JSON, public: public})
	return mux
}

func serve(addr string, reports http.Handler, meter *Meter) (*http.Server, error) {
	mux := http.NewServeMux()
	mux.Handle("GET /", forReaders(reports))
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry(meter), promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if trouble := meter.Read().Trouble(); trouble != "" {
			http.Error(w, trouble, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return httpserver.Start(addr, clientsEach, mux)
}

// forReaders compresses the reports, and serves maxReaders at once. Any more are refused.
func forReaders(reports http.Handler) http.Handler {
	places := make(chan struct{}, maxReaders)
	compressed := gzhttp.GzipHandler(reports)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
			w.Header().Set("X-Content-Type-Options", "nosniff")
			compressed.ServeHTTP(w, r)
		default:
			http.Error(w, "too many others are reading this page; try again soon", http.StatusServiceUnavailable)
		}
	})
}

// nodeHandler gives one node's history: as a page to a browser, and otherwise as JSON.
func nodeHandler(path string) http.HandlerFunc {
	var oneAtATime sync.Mutex // since each opens the file
	return func(w http.ResponseWriter, r *http.Request) {
		addr, err := netip.ParseAddrPort(r.PathValue("addr"))
		if err != nil {
			http.Error(w, "that is no node's address; write it as /nodes/192.0.2.1:6346 or /nodes/[2001:db8::1]:6346", http.StatusBadRequest)
			return
		}
		format := report.JSON
		if strings.Contains(r.Header.Get("Accept"), "text/html") {
			format = report.HTML
		}
		var body bytes.Buffer
		oneAtATime.Lock()
		err = trends.WriteNode(&body, path, netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port()), format)
		oneAtATime.Unlock()
		switch {
		case errors.Is(err, trends.ErrNoSuchNode):
			http.Error(w, err.Error(), http.StatusNotFound)
		case err != nil:
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		default:
			w.Header().Set("Content-Type", contentType(format))
			w.Header().Set("Cache-Control", "no-store")
			_, _ = body.WriteTo(w)
		}
	}
}
