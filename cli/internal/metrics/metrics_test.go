package metrics

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/node"
)

func TestServesTheCrawlsFiguresAndProfiles(t *testing.T) {
	progress := new(Progress)
	server, err := Serve("127.0.0.1:0", progress)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	progress.Discovered.Store(12)
	progress.Outcomes[node.Busy].Store(3)
	for want, path := range map[string]string{
		"\nnetcrawl_nodes_discovered_total 12\n":                         "/metrics",
		`netcrawl_visits_total{reason="busy",status="protocol_error"} 3`: "/metrics",
		"process_open_fds":  "/metrics",
		"goroutine profile": "/debug/pprof/goroutine?debug=1",
	} {
		resp, err := http.Get("http://" + server.Addr + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		if !strings.Contains(string(body), want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
	if _, err := Serve(server.Addr, progress); err == nil {
		t.Error("a busy address was taken")
	}
}
