// Package g2 visits the nodes of Gnutella2, as a [node.Protocol]. It asks by
// datagram, and leaves the handshake and the browse, which the two networks share,
// to package gnutella. A hub has the role [node.Ultrapeer].
package g2

import (
	"net/netip"
	"sync"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/internal/version"
	"github.com/netcrawl/netcrawl/node"
)

// Name is that of the network.
const Name = "gnutella2"

// atGreet is the checkpoint of a node from which no datagram has come. The only other is the browse's.
const atGreet node.Checkpoint = "greet"

// Protocol is what the visits of one crawl share.
type Protocol struct {
	tcp     *gnutella.Protocol
	agent   string
	full    bool
	readers sync.Pool
}

// New returns the protocol of a crawler that calls itself agent.
func New(agent string, settings engine.Settings) *Protocol {
	return &Protocol{
		tcp: gnutella.ForGnutella2(agent, settings), agent: version.WithContact(agent, settings.Contact), full: settings.Full,
		readers: sync.Pool{New: func() any { return new(reader) }},
	}
}

// Network implements node.Protocol.
func (*Protocol) Network() node.Network { return node.Network{Name: Name, Tiered: true} }

// Visit implements node.Protocol.
func (p *Protocol) Visit(addr netip.AddrPort, from node.Checkpoint) node.Visit {
	v := &visit{protocol: p, result: node.Result{Addr: addr}}
	if from == atGreet {
		v.asked, v.step = firstAsks, greet
	} else if from != "" {
		if resumed := p.tcp.Visit(addr, from); resumed.Result().Outcome.Connected() {
			return resumed
		}
	}
	return v
}

// handshake is that of a leaf. Servents refuse one that lacks any of these headers.
func (p *Protocol) handshake(addr netip.AddrPort) []byte {
	return []byte("GNUTELLA CONNECT/0.6\r\n" +
		"User-Agent: " + p.agent + "\r\n" +
		"Remote-IP: " + addr.Addr().String() + "\r\n" +
		"Accept: " + gnutella.Gnutella2Type + "\r\n" +
		"X-Hub: False\r\n" +
		"X-Ultrapeer: False\r\n\r\n")
}

// decline is the handshake's third step. To accept would take a real leaf's place.
const decline = "GNUTELLA/0.6 503 Only crawling, thank you\r\n\r\n"
