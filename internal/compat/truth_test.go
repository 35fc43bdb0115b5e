package compat

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"

	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/simweb"
)

// serveNetwork starts the release's simulator, and returns its bootstrap address.
func (l *lab) serveNetwork(flags ...string) string {
	l.Helper()
	args := []string{"simulate", "--port", "0", "--profile", "instant", "--nodes", "300", "--delay", "20ms", "--truth", "truth.json"}
	return l.start(l.release, append(args, flags...)...).await(`crawl it with: .* (\S+)$`)[1]
}

// wantNetwork waits for a crawl, whose nodes must be those of the simulator's truth.
func (l *lab) wantNetwork(crawl *process) {
	l.Helper()
	truth, err := os.ReadFile(filepath.Join(l.dir, "truth.json"))
	l.check(err)
	l.wantAll("nodes", crawl.report()["nodes"], l.parse(truth)["nodes"])
}

// serveWeb starts a simulated web, as the proxy of every process that starts later.
func (l *lab) serveWeb() *simweb.Web {
	l.Helper()
	web, err := simweb.Start(simweb.Config{Domains: 60, Seed: 1})
	l.check(err)
	l.Cleanup(func() { _ = web.Close() })
	proxy := "http://" + web.Addr().String()
	l.env = []string{"HTTP_PROXY=" + proxy, "HTTPS_PROXY=" + proxy}
	return web
}

// startMap starts "web map" or "web serve" on web.db.
func (l *lab) startMap(binary, command string, args ...string) *process {
	l.Helper()
	return l.start(binary, append([]string{"web", command, "--db", "web.db", "--delay", "0", "--format", "json"}, args...)...)
}

// wantWeb waits for a map, whose domains and links must be those of the web's truth.
func (l *lab) wantWeb(mapper *process, web *simweb.Web) {
	l.Helper()
	l.check(mapper.wait())
	var report struct {
		Domains []struct {
			Name   string
			Status webmap.Status
			Pages  int
		}
		Links []struct {
			From, To string
			Count    int
		}
	}
	l.check(json.Unmarshal(mapper.stdout.Bytes(), &report))
	got := map[string]*webmap.Summary{}
	for _, domain := range report.Domains {
		got[domain.Name] = &webmap.Summary{Domain: domain.Name, Status: domain.Status, Pages: domain.Pages}
	}
	for _, link := range report.Links {
		got[link.From].Links = append(got[link.From].Links, webmap.Link{Domain: link.To, Count: link.Count})
	}
	for want := range web.Truth() {
		if !reflect.DeepEqual(got[want.Domain], &want) {
			l.Fatalf("got %+v, want %+v", got[want.Domain], want)
		}
		delete(got, want.Domain)
	}
	if len(got) > 0 {
		l.Errorf("%d domains are not in the truth", len(got))
	}
}
