package main

import (
	"fmt"
	"log"
	"net/netip"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
)

func Example() {
	network, err := sim.Start(sim.Config{Profile: sim.Instant, Nodes: 1000})
	if err != nil {
		log.Print(err)
		return
	}
	defer network.Close()
	counts, err := run(network.Bootstrap(), 100, 10*time.Second)
	fmt.Println(counts.Discovered, counts.Answered, network.Stats().Repeats, err)
	// Output: 1000 1000 0 <nil>
}

func TestOnlyIPv4LoopbackIsDialled(t *testing.T) {
	if _, err := run(netip.MustParseAddrPort("[::1]:1"), 1, time.Second); err == nil {
		t.Error("no error")
	}
}
