package monitor

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/frontier"
)

type answer struct {
	status int
	header http.Header
	body   string
}

// get takes the names and values of headers in turn.
func get(t *testing.T, server *http.Server, path string, headers ...string) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+server.Addr+path, nil)
	must(t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host, request.Close = request.Header.Get("Host"), true
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	var reader io.Reader = response.Body
	if response.Header.Get("Content-Encoding") == "gzip" {
		reader, err = gzip.NewReader(reader)
		must(t, err)
	}
	body, err := io.ReadAll(reader)
	must(t, err)
	return answer{response.StatusCode, response.Header, string(body)}
}

func serveSite(t *testing.T, serve func(addr, path string, meter *Meter) (*http.Server, error), path string, meter *Meter) *http.Server {
	t.Helper()
	server, err := serve("127.0.0.1:0", path, meter)
	must(t, err)
	t.Cleanup(func() { server.Close() })
	return server
}

func servePublic(addr, path string, meter *Meter) (*http.Server, error) {
	return ServePublic(addr, path, meter, NewHostCache(""))
}

func TestTheSitesOfOneHistory(t *testing.T) {
	network := serveNetwork(t, sim.Config{Nodes: 40, Seed: 1, DualStack: 3})
	path, config := filepath.Join(t.TempDir(), "secret.db"), quick(network.Bootstrap())
	config.Snapshots, config.Crawl.Bootstrap = time.Millisecond, []string{network.Bootstrap().String()}
	config.Crawl.Policy.Deny(frontier.Range{Prefix: netip.MustParsePrefix("127.200.0.0/16")})
	if early := get(t, serveSite(t, servePublic, path, config.Meter), "/"); early.status != http.StatusServiceUnavailable || strings.Contains(early.body, "secret") {
		t.Errorf("before there is a file: %v", early)
	}
	must(t, watchUntil(t, path, config, func(r Reading) bool { return r.Rounds > 3 }))
	public, private := serveSite(t, servePublic, path, new(Meter)), serveSite(t, Serve, path, new(Meter))

	t.Run("the public one holds no address", func(t *testing.T) {
		address := regexp.MustCompile(`.{0,40}(\b127\.\d+\.\d+\.\d+|::[\da-f]|secret).{0,40}`)
		for _, path := range []string{"/", "/report.json"} {
			if !address.MatchString(get(t, private, path).body) {
				t.Errorf("the scan finds no address even in the private %s", path)
			}
			a := get(t, public, path, "Host", "example.org")
			body := strings.NewReplacer("::before", "", "::after", "").Replace(a.body)
			if found := address.FindString(body); a.status != http.StatusOK || found != "" || !strings.Contains(body, "gtk-gnutella") {
				t.Errorf("%s: status %d, and %q", path, a.status, found)
			}
		}
		for _, path := range []string{"/nodes/" + network.Bootstrap().String(), "/metrics"} {
			if status := get(t, public, path).status; status != http.StatusNotFound {
				t.Errorf("%s: status %d", path, status)
			}
		}
	})
	t.Run("the public one suits a proxy", func(t *testing.T) {
		for _, path := range []string{"/", "/report.json"} {
			a := get(t, public, path, "Accept-Encoding", "gzip")
			if a.header.Get("Content-Encoding") != "gzip" || a.header.Get("Vary") != "Accept-Encoding" || a.header.Get("Cache-Control") != "public, max-age=10" {
				t.Errorf("%s has %v", path, a.header)
			}
			if status := get(t, public, path, "If-None-Match", a.header.Get("ETag")).status; status != http.StatusNotModified {
				t.Errorf("%s, asked for again: status %d", path, status)
			}
			if link := regexp.MustCompile(`(href|src)="(/|http)[^"]*`).FindString(a.body); link != "" {
				t.Errorf("%s has the link %s", path, link)
			}
		}
	})
	t.Run("a node is as in the report", func(t *testing.T) {
		var report struct {
			Nodes   []json.RawMessage
			Omitted *int `json:"nodes_omitted"`
		}
		must(t, json.Unmarshal([]byte(get(t, private, "/report.json").body), &report))
		if len(report.Nodes) < 40 || report.Omitted == nil || *report.Omitted != 0 {
			t.Fatalf("%d nodes, and %v omitted", len(report.Nodes), report.Omitted)
		}
		for _, want := range report.Nodes {
			var n struct{ Addr string }
			must(t, json.Unmarshal(want, &n))
			if got := get(t, private, "/nodes/"+n.Addr).body; got != fmt.Sprintf("%s\n", want) {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		for path, want := range map[string]int{"/nodes/127.9.9.9:1": http.StatusNotFound, "/nodes/127.9.9.9": http.StatusBadRequest} {
			if got := get(t, private, path).status; got != want {
				t.Errorf("%s: status %d, want %d", path, got, want)
			}
		}
		if status := get(t, private, "/report.json", "Host", "example.org").status; status != http.StatusForbidden {
			t.Errorf("under another name: status %d", status)
		}
	})
}
