package gnutella_test

import (
	"fmt"
	"net/netip"
	"os"
	"strings"

	"github.com/netcrawl/netcrawl/gnutella"
)

func Example() {
	crawler := gnutella.NewCrawler("example/1.0", false)
	visit := crawler.Visit(netip.MustParseAddrPort("192.0.2.1:6346"))

	// An engine sends visit.Request(), and passes on whatever each read returns.
	var scratch gnutella.scratch
	visit.Receive([]byte("GNUTELLA/0.6 593 Hi\r\nUser-Agent: LimeWire/5.6.2\r\nPeers: 192.0."), &scratch)
	visit.Receive([]byte("2.2:6346\r\nLeaves: 192.0.2.3:6346\r\n\r\n"), &scratch)

	res := visit.Result()
	fmt.Println(res.Outcome, res.Agent, res.Role, res.Peers, res.Leaves)
	// Output: crawled LimeWire/5.6.2 ultrapeer [192.0.2.2:6346] [192.0.2.3:6346]
}

// This full visit meets a node that has browsing off and ignores pings.
func ExampleVisit() {
	visit := gnutella.NewCrawler("example/1.0", true).Visit(netip.MustParseAddrPort("192.0.2.1:6346"))
	for visit.Step() != gnutella.Done {
		switch visit.Step() {
		case gnutella.Greet:
			visit.Receive([]byte("GNUTELLA/0.6 200 OK\r\nPeers: 192.0.2.2:6346\r\n\r\n"), new(gnutella.scratch))
		case gnutella.Browse:
			visit.Decode(strings.NewReader("HTTP/1.1 403 Browse Host Disabled\r\n\r\n"))
		default:
			visit.Fail(os.ErrDeadlineExceeded, true)
		}
	}
	fmt.Println(visit.Result().Outcome, visit.Result().Share.Outcome)
	// Output: crawled refused (disabled)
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
