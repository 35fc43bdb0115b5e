package command

import (
	"net/netip"

	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/source"
	"github.com/netcrawl/netcrawl/internal/version"
)

// SenderFlags say who the nodes and sites that a command visits will see.
type SenderFlags struct {
	Source  []netip.Addr `placeholder:"IP" help:"Send from this local address; at most one for each family."`
	Contact string       `placeholder:"URL" help:"Add this to our agent, so that operators can reach you."`
}

// Apply checks the flags, and has e's network and agent follow them.
func (f SenderFlags) Apply(e *Env) error {
	from := source.Addrs(f.Source)
	if err := from.Check(); err != nil {
		return misuse.Errorf("--source: %w", err)
	}
	if err := version.CheckContact(f.Contact); err != nil {
		return misuse.Errorf("--contact: %w", err)
	}
	if len(from) > 0 {
		e.Network.Dial = from.Dialer().DialContext
	}
	e.Agent = version.WithContact(e.Agent, f.Contact)
	return nil
}
