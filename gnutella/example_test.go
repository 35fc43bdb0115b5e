package gnutella_test

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/gnutella"
)

func Example() {
	visit := gnutella.New("example/1.0", engine.Settings{}).Visit(netip.MustParseAddrPort("192.0.2.1:6346"), "")

	// An engine sends the exchange's request, and passes on whatever each read returns.
	exchange, _ := visit.Next(time.Minute)
	fmt.Printf("%.20s\n", exchange.Request)
	visit.Receive([]byte("GNUTELLA/0.6 593 Hi\r\nUser-Agent: LimeWire/5.6.2\r\nPeers: 192.0."))
	visit.Receive([]byte("2.2:6346\r\nLeaves: 192.0.2.3:6346\r\n\r\n"))

	res := visit.Result()
	fmt.Println(res.Outcome, res.Agent, res.Role, res.Peers, res.Leaves)
	// Output:
	// GNUTELLA CONNECT/0.6
	// crawled LimeWire/5.6.2 ultrapeer [192.0.2.2:6346] [192.0.2.3:6346]
}

func ExampleHostCacheQuery() {
	query := gnutella.NewHostCacheQuery()

	// A cache answers with a pong that repeats the request's ID.
	answer := query.Request()[:16]
	answer = append(answer, "\x01\x01\x00\x1a\x00\x00\x00"...)
	answer = append(answer, make([]byte, 14)...)
	answer = append(answer, "\xc3\x83IPP\x46\xc0\x00\x02\x07\xca\x18"...)

	fmt.Println(query.Hosts(answer))
	// Output: [192.0.2.7:6346] true
}
