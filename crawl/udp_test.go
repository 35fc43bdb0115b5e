package crawl_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/crawl"
)

func TestUDPFindsTheTruth(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	t.Parallel()
	for name, c := range map[string]struct {
		sim.Config
		full        bool
		least, most int // nodes that answer by UDP
	}{
		"instant":   {sim.Config{Nodes: 5000}, false, 5000, 5000},
		"lossy":     {sim.Config{Nodes: 5000, UDPLoss: 0.1}, false, 3800, 4300},
		"realistic": {sim.Config{Nodes: 600, Profile: sim.Realistic, MaxDelay: 100 * time.Millisecond}, true, 100, 300},
	} {
		t.Run(name, func(t *testing.T) {
			network := simulate(t, c.Config)
			config := testConfig(crawl.Reactor{})
			config.UDP, config.Report.Full, config.Sockets = true, c.full, 400
			if c.Profile == sim.Realistic {
				config.Timeout = 5 * time.Second
			}
			controls := countControls(&config)
			got := crawlFrom(t, config, network.Bootstrap())
			compareWithTruth(t, got, network, c.full, controls())
			if byUDP := got.Summary.Transports["udp"]; byUDP < c.least || byUDP > c.most {
				t.Errorf("%d nodes answered by UDP", byUDP)
			}
		})
	}
}

func TestAnswerCountsOnlyFromTheNodeAskedWithTheIDSent(t *testing.T) {
	t.Parallel()
	var agents bytes.Buffer
	w := zlib.NewWriter(&agents)
	fmt.Fprint(w, "by datagram")
	w.Close()
	answer := message(0x31, "LIME\x06\x00\x01\x00\x00\x00\x08"+agents.String())

	o := newOverlay(t, func(c call) { c.list() })
	listen := func(addr netip.AddrPort) *net.UDPConn {
		conn, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(addr))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	var servers sync.WaitGroup
	t.Cleanup(servers.Wait)
	const honest, wrongID, wrongPort, wrongIP = 0, 1, 2, 3
	for node := range 4 {
		conn := listen(o.addr(node))
		from := conn
		switch node {
		case wrongPort:
			from = listen(netip.AddrPortFrom(o.addr(node).Addr(), 0))
		case wrongIP:
			from = listen(o.addr(99))
		}
		servers.Go(func() {
			request := make([]byte, 100)
			if _, crawler, err := conn.ReadFromUDPAddrPort(request); err == nil {
				if node == wrongID {
					request[10]++
				}
				for range 2 { // a repeat must do no harm
					_, _ = from.WriteToUDPAddrPort(append(request[:16], answer[16:]...), crawler)
				}
			}
		})
	}
	config := testConfig(crawl.Reactor{})
	config.UDP, config.Timeout = true, 10*time.Second
	for node, n := range crawlFrom(t, config, o.addrs(0, 4)...).Nodes {
		if n.Status != "crawled" || (n.Transport == "udp") != (node == honest) || (o.contactsOf(node) == 0) != (node == honest) {
			t.Errorf("node %d: %+v", node, n)
		}
	}
}

func TestStoppingInterruptsOpenQuestions(t *testing.T) {
	t.Parallel()
	o := newOverlay(t, func(c call) { c.list() })
	config := testConfig(crawl.Reactor{})
	config.UDP, config.Time = true, 300*time.Millisecond
	for _, n := range crawlFrom(t, config, o.addrs(0, 10)...).Nodes {
		if n.outcome() != "untried interrupted" {
			t.Errorf("got %+v", n)
		}
	}
}

func TestStopLeavesNoNodeCrawledThatWasNeverBrowsed(t *testing.T) {
	t.Parallel()
	network := simulate(t, sim.Config{Nodes: 1000, Delay: 100 * time.Millisecond})
	config := testConfig(crawl.Reactor{})
	config.UDP, config.Report.Full, config.Sockets, config.Time = true, true, 10, time.Second
	got, cut := crawlFrom(t, config, network.Bootstrap()), 0
	for _, n := range got.Nodes {
		if n.Status == "crawled" && n.Files.Reason == "interrupted" {
			cut++
		}
	}
	if got.Summary.Transports["udp"] == 0 || cut > config.Sockets {
		t.Errorf("%d lists were cut, with answers by %v", cut, got.Summary.Transports)
	}
}
