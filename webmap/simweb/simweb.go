// Package simweb is a seeded, simulated web whose true links are known. It is
// served on loopback as one HTTP proxy that answers for every site itself and
// never dials anything.
package simweb

import (
	"fmt"
	"iter"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/netcrawl/netcrawl/webmap"
)

// MaxDomains is the size of the largest web.
const MaxDomains = 1_000_000

// MaxPages is the most pages that any site has.
const MaxPages = 12

// Config describes a web. The same Domains and Seed give the same web.
type Config struct {
	Domains int
	Seed    uint64
	Port    uint16        // on 127.0.0.1; zero picks a free one
	Delay   time.Duration // before each response
}

// Stats counts what crawlers have asked for. A polite crawler that runs to its
// end leaves Repeats and Forbidden at zero.
type Stats struct {
	Requests  int64 // all but CONNECT
	Pages     int64 // answered with 200 and HTML
	Repeats   int64 // pages that had been served before
	Forbidden int64 // requests for paths that robots.txt forbids
}

// Web is a running simulated web.
type Web struct {
	sites  []site
	byName map[string]*site
	prose  string
	delay  time.Duration

	addr    netip.AddrPort
	server  http.Server
	stopped chan struct{} // closed when the server stops accepting

	requests, pages, repeats, forbidden atomic.Int64
}

// Start builds a web and serves it until Close.
func Start(config Config) (*Web, error) {
	if config.Domains < 1 || config.Domains > MaxDomains {
		return nil, fmt.Errorf("a simulated web cannot have %d domains; choose from 1 to %d", config.Domains, MaxDomains)
	}
	w := &Web{byName: make(map[string]*site, config.Domains), delay: config.Delay, stopped: make(chan struct{})}
	w.sites, w.prose = generate(config.Domains, config.Seed)
	for i := range w.sites {
		w.byName[w.sites[i].name] = &w.sites[i]
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(config.Port)})
	if err != nil {
		return nil, fmt.Errorf("simulated web: %w; choose another port", err)
	}
	w.addr = listener.Addr().(*net.TCPAddr).AddrPort()
	w.server.Handler = http.HandlerFunc(w.serve)
	w.server.ReadHeaderTimeout = time.Minute
	go func() {
		defer close(w.stopped)
		_ = w.server.Serve(listener) // it ends only by Close
	}()
	return w, nil
}

// Addr is the proxy's address. It refuses CONNECT, so that https falls back to http.
func (w *Web) Addr() netip.AddrPort { return w.addr }

// Start is the URL from which every domain can be discovered.
func (w *Web) Start() string { return "http://" + w.sites[0].name + "/" }

// Truth yields what a correct crawl finds on each domain, without Detail and URLs.
func (w *Web) Truth() iter.Seq[webmap.Summary] {
	return func(yield func(webmap.Summary) bool) {
		for i := range w.sites {
			if !yield(w.sites[i].summary()) {
				return
			}
		}
	}
}

func (s *site) summary() webmap.Summary {
	summary := webmap.Summary{Domain: s.name, Status: s.kind.status(), Pages: len(s.pages)}
	counts := map[string]int{}
	for i := range s.pages {
		for _, to := range s.pages[i].links {
			counts[to.name]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		summary.Links = append(summary.Links, webmap.Link{Domain: name, Count: counts[name]})
	}
	return summary
}

// Stats returns the counts so far.
func (w *Web) Stats() Stats {
	return Stats{Requests: w.requests.Load(), Pages: w.pages.Load(), Repeats: w.repeats.Load(), Forbidden: w.forbidden.Load()}
}

// Close stops the proxy and drops its connections.
func (w *Web) Close() error {
	err := w.server.Close()
	<-w.stopped
	return err
}
