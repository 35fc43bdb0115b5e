// Package metrics watches a running crawl. It keeps the figures for the progress
// line, and serves them to Prometheus beside Go's profiles.
package metrics

import (
	"fmt"
	"net/http"
	"net/http/pprof"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/netcrawl/netcrawl/internal/httpserver"
	"github.com/netcrawl/netcrawl/node"
)

// maxClients keeps scrapers within the descriptors that a crawl leaves spare.
const maxClients = 8

// Serve listens on addr until the server is closed. Its Addr is the real one.
func Serve(addr string, progress *Progress) (*http.Server, error) {
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(registry(progress), promhttp.HandlerOpts{}))
	// Not cmdline: a command line may hold a password.
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	server, err := httpserver.Start(addr, maxClients, mux)
	if err != nil {
		return nil, fmt.Errorf("--metrics: %w; write a free address, such as 127.0.0.1:0 for any port", err)
	}
	return server, nil
}

func registry(p *Progress) *prometheus.Registry {
	r := prometheus.NewRegistry()
	r.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	read := func(n *atomic.Int64) func() float64 { return func() float64 { return float64(n.Load()) } }
	counter := func(name, help string, labels prometheus.Labels, n *atomic.Int64) {
		r.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{Namespace: "netcrawl", Name: name, Help: help, ConstLabels: labels}, read(n)))
	}
	gauge := func(name, help string, n *atomic.Int64) {
		r.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "netcrawl", Name: name, Help: help}, read(n)))
	}
	counter("nodes_discovered_total", "Nodes heard of.", nil, &p.Discovered)
	counter("files_total", "Files received in lists during this run.", nil, &p.Files)
	gauge("nodes_queued", "Nodes waiting for a visit.", &p.Queued)
	gauge("visits_active", "Visits under way.", &p.Active)
	for outcome := range node.Crawled + 1 {
		labels := prometheus.Labels{"status": outcome.Status().String(), "reason": outcome.Reason()}
		counter("visits_total", "Visits that have ended.", labels, &p.Outcomes[outcome])
	}
	return r
}
