package crawl

import (
	"fmt"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/gnutella/g2"
	"github.com/netcrawl/netcrawl/node"
)

// The networks that [Config.Network] can name.
const (
	Gnutella  = gnutella.Name
	Gnutella2 = g2.Name
)

// NewProtocol returns the protocol of the settings' network, for a crawler that calls itself agent.
func NewProtocol(agent string, settings engine.Settings) (node.Protocol, error) {
	switch settings.Network {
	case "", Gnutella:
		return gnutella.New(agent, settings), nil
	case Gnutella2:
		return g2.New(agent, settings), nil
	}
	return nil, fmt.Errorf("the network %q is unknown; choose %s or %s", settings.Network, Gnutella, Gnutella2)
}
