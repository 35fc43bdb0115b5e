package monitor

import (
	"bytes"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/netcrawl/netcrawl/internal/httpserver"
	"github.com/netcrawl/netcrawl/monitor/trends"
	"github.com/netcrawl/netcrawl/report"
)

const (
	// maxClients is the descriptors that a monitor leaves for its server.
	maxClients = 64
	// maxReaders of the page leave the rest to scrapers. No other answer is long enough to be held up.
	maxReaders = maxClients / 2
	// A page is kept for this long, or for pageThrift times what it took to make.
	pageLife   = time.Second
	pageThrift = 20
)

// Serve serves the report on the file at path, and the meter, until the server
// is closed. Its Addr is the real one. It shares only the meter with the monitor.
func Serve(addr, path string, meter *Meter) (*http.Server, error) {
	return serve(addr, &livePage{path: path}, meter)
}

func serve(addr string, page http.Handler, meter *Meter) (*http.Server, error) {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", atMost(maxReaders, page))
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry(meter), promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if trouble := meter.Read().Trouble(); trouble != "" {
			http.Error(w, trouble, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return httpserver.Start(addr, maxClients, mux)
}

// atMost lets next serve so many requests at once. Any more are refused.
func atMost(requests int, next http.Handler) http.Handler {
	places := make(chan struct{}, requests)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
			next.ServeHTTP(w, r)
		default:
			http.Error(w, "too many others are reading this page; try again soon", http.StatusServiceUnavailable)
		}
	})
}

// livePage is the HTML report. It is made whole before it is sent, so that no client holds the file open.
type livePage struct {
	path string

	mu      sync.Mutex
	html    []byte
	expires time.Time
}

func (p *livePage) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	html, err := p.current()
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Refresh", "60")
	_, _ = w.Write(html)
}

func (p *livePage) current() ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	start := time.Now()
	if start.Before(p.expires) {
		return p.html, nil
	}
	var html bytes.Buffer
	if err := trends.Write(&html, p.path, trends.Options{Format: report.HTML, Quick: true}); err != nil {
		return nil, err
	}
	p.html, p.expires = html.Bytes(), time.Now().Add(max(pageLife, pageThrift*time.Since(start)))
	return p.html, nil
}

func registry(meter *Meter) *prometheus.Registry {
	r := prometheus.NewRegistry()
	r.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	options := func(name, help string) prometheus.Opts {
		return prometheus.Opts{Namespace: "netcrawl", Subsystem: "monitor", Name: name, Help: help}
	}
	gauge := func(name, help string, value func(Reading) float64) {
		r.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts(options(name, help)), func() float64 { return value(meter.Read()) }))
	}
	counter := func(name, help string, value func(Reading) float64) {
		r.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts(options(name, help)), func() float64 { return value(meter.Read()) }))
	}
	gauge("watching", "1, or 0 in a gap.", func(r Reading) float64 {
		if r.Trouble() != "" {
			return 0
		}
		return 1
	})
	gauge("nodes_up", "Nodes in a session.", func(r Reading) float64 { return float64(r.Live) })
	gauge("nodes_down", "Nodes that are down, and still checked.", func(r Reading) float64 { return float64(r.Down) })
	gauge("checks_waiting", "Connects that wait for a socket or for the rate limit.", func(r Reading) float64 { return float64(r.Waiting) })
	gauge("round_discovered", "Nodes heard of in the last finished crawl.", func(r Reading) float64 { return float64(r.LastRound.Discovered) })
	gauge("round_answered", "Nodes that answered it.", func(r Reading) float64 { return float64(r.LastRound.Answered) })
	gauge("round_timestamp_seconds", "When it ended; 0 before this run's first.", func(r Reading) float64 { return float64(r.LastRound.Ended) / 1e3 })
	counter("rounds_total", "Crawls that have ended.", func(r Reading) float64 { return float64(r.Rounds) })
	counter("sessions_started_total", "Sessions that have started.", func(r Reading) float64 { return float64(r.Ups) })
	counter("sessions_ended_total", "Sessions that have ended.", func(r Reading) float64 { return float64(r.Downs) })
	counter("pings_total", "Pings sent.", func(r Reading) float64 { return float64(r.Pings) })
	counter("connects_total", "Connects made by checks.", func(r Reading) float64 { return float64(r.Connects) })
	counter("gap_seconds_total", "The length of the gaps that have ended.", func(r Reading) float64 { return r.GapTime.Seconds() })
	return r
}
