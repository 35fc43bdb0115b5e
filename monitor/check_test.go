package monitor

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/crawl"
)

func TestGnutella2IsCheckedByItsOwnPingAndKeepsItsFile(t *testing.T) {
	const nodes = 20
	network := serveNetwork(t, sim.Config{Gnutella2: true, Nodes: nodes})
	path, config := filepath.Join(t.TempDir(), "two.db"), quick(network.Bootstrap())
	config.Crawl.Network, config.Every = crawl.Gnutella2, time.Hour
	must(t, watchUntil(t, path, config, func(r Reading) bool { return r.Live == nodes && network.Stats().Pings > 5*nodes }))
	if sent := config.Meter.Read(); sent.Connects > sent.Pings/2 {
		t.Errorf("%d pings were followed by %d connects, so their pongs were not taken", sent.Pings, sent.Connects)
	}
	if err := watchUntil(t, path, quick(network.Bootstrap()), never); err == nil || !strings.Contains(err.Error(), `"gnutella2"`) {
		t.Errorf("a Gnutella monitor on that file gave %v", err)
	}
}
