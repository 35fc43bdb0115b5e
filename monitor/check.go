package monitor

import (
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/gnutella/g2"
)

// check is a datagram that asks only whether a node is there.
type check interface {
	Append([]byte) []byte
	AnsweredBy(datagram []byte) bool
}

func newCheck(network string) check {
	if network == crawl.Gnutella2 {
		return g2.NewCheck()
	}
	return gnutella.NewCheck()
}
