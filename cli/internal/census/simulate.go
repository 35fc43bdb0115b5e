package census

import (
	"context"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/icmptrain/synthetic"
	"github.com/netcrawl/netcrawl/internal/misuse"
)

// SimulateCommand is "netcrawl simulate census".
type SimulateCommand struct {
	Prefix string `default:"198.18.0.0/15" placeholder:"CIDR" help:"The addresses that it probes (default: ${default})."`
	Seed   uint64 `default:"1" placeholder:"N" help:"Which census of them."`
	Rounds uint16 `default:"1" placeholder:"N" help:"Make it a survey of this many rounds, with some outages."`
}

// Run writes the census.
func (c *SimulateCommand) Run(ctx context.Context, e *command.Env) error {
	prefix, err := parseIPv4Prefix(c.Prefix)
	if err != nil {
		return err
	}
	if c.Rounds == 0 {
		return misuse.Errorf("--rounds 0 would probe nothing; write 1 or more")
	}
	if command.IsTerminal(e.Stdout) {
		return misuse.Errorf("a census file is not for a terminal; redirect stdout, as in: netcrawl simulate census > sim.dat")
	}
	return synthetic.Write(ctx, e.Stdout, prefix, c.Seed, c.Rounds)
}
