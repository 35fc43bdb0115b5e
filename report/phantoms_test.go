package report

import (
	"net/netip"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/node"
)

func TestSourcePortThatLimeWireListsIsItsServent(t *testing.T) {
	reply, err := os.ReadFile("../gnutella/testdata/lime-crawl-source-ports.bin")
	if err != nil {
		t.Fatal(err)
	}
	addr := netip.MustParseAddrPort
	visit := gnutella.New("test", engine.Settings{}).Visit(addr("198.51.100.31:6348"), "")
	visit.Next(time.Second)
	visit.Receive(reply)
	for name, c := range map[string]struct {
		change func(lime, leaf, port *node.Result)
		joined bool
	}{
		"as captured":           {func(_, _, _ *node.Result) {}, true},
		"another agent":         {func(lime, _, _ *node.Result) { lime.Agent = "gtk-gnutella/1.2.3" }, false},
		"the leaf is listed":    {func(lime, leaf, _ *node.Result) { lime.AddPeer(leaf.Addr) }, false},
		"the leaf lists nobody": {func(_, leaf, _ *node.Result) { leaf.Peers = nil }, false},
		"another IP":            {func(_, leaf, _ *node.Result) { leaf.Addr = addr("198.51.100.99:6346") }, false},
		"the port answers":      {func(_, _, port *node.Result) { port.Outcome = node.Busy }, false},
		"the port is untried":   {func(_, _, port *node.Result) { port.Outcome = node.Queued }, false},
	} {
		lime := visit.Result().Clone()
		leaf := node.Result{Addr: addr("198.51.100.24:6346"), Outcome: node.Crawled, Peers: []netip.AddrPort{lime.Addr}}
		port := node.Result{Addr: addr("198.51.100.24:43035"), Outcome: node.Refused}
		firewalled := node.Result{Addr: addr("198.51.100.23:53347"), Outcome: node.ConnectTimeout}
		c.change(lime, &leaf, &port)
		record := Replay(slices.Values([]node.Result{*lime, leaf, port, firewalled}), Options{Topology: true})
		record.JoinPhantoms()
		if s := record.Summary(); (s.Servents == s.Discovered) == c.joined {
			t.Errorf("%s: %d nodes are %d servents", name, s.Discovered, s.Servents)
		}
		if c.joined {
			checkJSON(t, record, `{"nodes": [{}, {}, {}, {}, {"same_as": null}, {"same_as": null}, {"same_as": "198.51.100.24:6346"}, {}, {}],
				"summary": {"discovered": 9, "servents": 8, "links": 7}, "topology": {"nodes": 8}}`)
		}
	}
}
