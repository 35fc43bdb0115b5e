package simweb

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/net/html"

	"github.com/netcrawl/netcrawl/webmap"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(t *testing.T, config Config) (*Web, *http.Client) {
	t.Helper()
	web, err := Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { web.Close() })
	return web, &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: web.Addr().String()})}}
}

func get(t *testing.T, client *http.Client, target string) (status int, final *url.URL, body []byte) {
	t.Helper()
	response, err := client.Get(target)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, response.Request.URL, body
}

// crawl is a slow and obvious indexer, the oracle for Truth.
func crawl(t *testing.T, client *http.Client, domain string) webmap.Summary {
	t.Helper()
	summary := webmap.Summary{Domain: domain, Status: webmap.RobotsDenied}
	status, root, robots := get(t, client, "http://"+domain+robotsPath)
	_, banned, _ := strings.Cut(strings.TrimSpace(string(robots)), "User-agent: *\nDisallow: ")
	if status >= http.StatusInternalServerError || banned == "/" {
		return summary
	}
	summary.Status = webmap.HTTPError
	counts := map[string]int{}
	for paths, i := []string{"/"}, 0; i < len(paths); i++ {
		status, base, body := get(t, client, "http://"+root.Host+paths[i])
		if status != http.StatusOK {
			continue
		}
		summary.Status = webmap.Indexed
		summary.Pages++
		if len(body) < 5_000 || len(body) > 32<<10 {
			t.Errorf("%v has %d bytes", base, len(body))
		}
		document, _ := html.Parse(bytes.NewReader(body))
		for node := range document.Descendants() {
			if node.Type != html.ElementNode || node.Data != "a" {
				continue
			}
			to, _ := base.Parse(node.Attr[1].Val)
			switch name := strings.TrimPrefix(to.Host, "www."); {
			case to.Scheme != "http":
			case name != domain:
				counts[name]++
			case !slices.Contains(paths, to.Path) && (banned == "" || !strings.HasPrefix(to.Path, banned)):
				paths = append(paths, to.Path)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		summary.Links = append(summary.Links, webmap.Link{Domain: name, Count: counts[name]})
	}
	return summary
}

func TestTruthIsWhatACrawlFinds(t *testing.T) {
	web, client := start(t, Config{Domains: 200, Seed: 1})
	statuses, pages := map[webmap.Status]bool{}, int64(0)
	for want := range web.Truth() {
		if got := crawl(t, client, want.Domain); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		statuses[want.Status], pages = true, pages+int64(want.Pages)
	}
	if stats := web.Stats(); len(statuses) != 3 || stats.Pages != pages || stats.Repeats != 0 || stats.Forbidden != 0 {
		t.Errorf("%d pages, %v, %+v", pages, statuses, stats)
	}
}

func TestEveryDomainIsDiscoverable(t *testing.T) {
	for seed, domains := range []int{1, 2, 3, 50, 10_000} {
		web, _ := start(t, Config{Domains: domains, Seed: uint64(seed)})
		found := map[string]bool{strings.Trim(strings.TrimPrefix(web.Start(), "http:"), "/"): true}
		for summary := range web.Truth() {
			if !found[summary.Domain] {
				t.Fatalf("no older domain links to %s", summary.Domain)
			}
			for _, link := range summary.Links {
				if found[link.Domain] = true; link.Domain == summary.Domain {
					t.Errorf("%s links to itself", link.Domain)
				}
			}
		}
		if len(found) != domains {
			t.Errorf("found %d domains of %d", len(found), domains)
		}
	}
}

func TestSeedDecidesTheWeb(t *testing.T) {
	truth := func(seed uint64) []webmap.Summary {
		web, _ := start(t, Config{Domains: 100, Seed: seed})
		return slices.Collect(web.Truth())
	}
	if first := truth(1); !reflect.DeepEqual(first, truth(1)) || reflect.DeepEqual(first, truth(2)) {
		t.Error("the web does not follow its seed")
	}
}

func TestRudenessIsCounted(t *testing.T) {
	web, client := start(t, Config{Domains: 50})
	s := &web.sites[slices.IndexFunc(web.sites, func(s site) bool { return s.kind == guarded })]
	for _, path := range []string{"/", "/", privateDir} {
		get(t, client, "http://"+s.host()+path)
	}
	if got := web.Stats(); got != (Stats{Requests: 3, Pages: 3, Repeats: 1, Forbidden: 1}) {
		t.Errorf("%+v", got)
	}
}

func TestProxyServesOnlyItsOwnSitesByHTTP(t *testing.T) {
	web, client := start(t, Config{Domains: 1})
	if status, _, _ := get(t, client, hiddenURL); status != http.StatusBadGateway {
		t.Errorf("an unknown site gave %d", status)
	}
	if response, err := client.Get(strings.Replace(web.Start(), "http", "https", 1)); err == nil {
		response.Body.Close()
		t.Error("CONNECT succeeded")
	}
}

func TestImpossibleSizeIsRefused(t *testing.T) {
	for _, domains := range []int{-1, 0, MaxDomains + 1} {
		if _, err := Start(Config{Domains: domains}); err == nil {
			t.Errorf("%d domains were accepted", domains)
		}
	}
}
