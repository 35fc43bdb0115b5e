package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/netcrawl/netcrawl/webmap"
)

const (
	netcrawlName = "netcrawl"
	collyName    = "colly"
	agent        = "netcrawl-bench/1"
)

// site is what both contenders must find out about a domain.
type site struct {
	pages int
	links map[string]int // by domain
}

func siteOf(s webmap.Summary) site {
	links := make(map[string]int, len(s.Links))
	for _, l := range s.Links {
		links[l.Domain] = l.Count
	}
	return site{s.Pages, links}
}

// reader reads one domain after another, from its root by http.
type reader func(domain string) site

type score struct {
	Pages int
	CPU   time.Duration // user and system
}

// contend reads every domain of the world on standard input, and writes its score.
func contend(o options) error {
	var w world
	if err := json.NewDecoder(os.Stdin).Decode(&w); err != nil {
		return err
	}
	proxy := &url.URL{Scheme: "http", Host: w.Proxy}
	var newReader func() reader
	switch o.role {
	case netcrawlName:
		newReader = netcrawlReaders(proxy)
	case collyName:
		newReader = collyReaders(proxy, o.jobs)
	default:
		return fmt.Errorf("-role %q is unknown; leave the flag out", o.role)
	}
	if o.profile != "" {
		f, err := os.Create(o.profile + "." + o.role)
		if err != nil {
			return err
		}
		defer f.Close()
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}

	var (
		found = make([]site, len(w.Truth))
		taken atomic.Int64
		wg    sync.WaitGroup
	)
	before := cpuTime()
	for range o.jobs {
		wg.Go(func() {
			read := newReader()
			for i := taken.Add(1) - 1; i < int64(len(found)); i = taken.Add(1) - 1 {
				found[i] = read(w.Truth[i].Domain)
			}
		})
	}
	wg.Wait()
	s := score{CPU: cpuTime() - before}

	for i, truth := range w.Truth {
		if got, want := found[i], siteOf(truth); got.pages != want.pages || !maps.Equal(got.links, want.links) {
			return fmt.Errorf("%s: found %+v, but the truth is %+v", truth.Domain, got, want)
		}
		s.Pages += truth.Pages
	}
	return json.NewEncoder(os.Stdout).Encode(s)
}

func cpuTime() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // fails only on bad arguments
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

func netcrawlReaders(proxy *url.URL) func() reader {
	indexer := webmap.NewIndexer(webmap.Config{
		Agent: agent,
		Proxy: func(*url.URL) (*url.URL, error) { return proxy, nil },
	})
	return func() reader {
		return func(domain string) site {
			// The error is the context's, and this one never ends.
			s, _ := indexer.Index(context.Background(), webmap.Job{Domain: domain, Start: []string{"http://" + domain + "/"}})
			return siteOf(s)
		}
	}
}
