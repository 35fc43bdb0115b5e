package cluster_test

import (
	"reflect"
	"testing"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/report"
)

func TestWorkersPassOnWhatNodesSayAndServentsCountOnce(t *testing.T) {
	t.Parallel()
	b, network := startBroker(t, nil), simulate(t, sim.Config{Nodes: 200, DualStack: 10})
	b.worker(t, "a")
	var got struct {
		Nodes []struct {
			Agent     string
			LiveSince string `json:"live_since"`
			Headers   map[string]string
		}
		Summary report.Summary
	}
	b.crawl(t, "--full", "--keep-headers", network.Bootstrap().String()).decode(t, &got)

	truth := report.Replay(network.Truth(true), report.Options{Full: true})
	for four, six := range network.DualStack() {
		truth.Join(four, six)
	}
	want := truth.Summary()
	if s := got.Summary; s.Servents != want.Servents || *s.Links != *want.Links || !reflect.DeepEqual(s.Files.Statuses, want.Files.Statuses) {
		t.Errorf("got %+v\nwant %+v", s, want)
	}
	for _, n := range got.Nodes {
		if n.Headers["User-Agent"] != n.Agent || (n.LiveSince == "") != (n.Headers["X-Live-Since"] == "") {
			t.Fatalf("got %+v", n)
		}
	}
}
