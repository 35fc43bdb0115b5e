package census

import (
	"cmp"
	"context"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/icmptrain/synthetic"
	"github.com/netcrawl/netcrawl/internal/misuse"
)

// Simulate is "netcrawl simulate census". It writes a census of the addresses in cidr,
// or with more rounds than one a survey.
func Simulate(ctx context.Context, e *command.Env, cidr string, seed uint64, rounds uint16) error {
	prefix, err := parseIPv4Prefix(cmp.Or(cidr, "198.18.0.0/15"))
	if err != nil {
		return err
	}
	if rounds == 0 {
		return misuse.Errorf("--rounds 0 would probe nothing; write 1 or more")
	}
	if command.IsTerminal(e.Stdout) {
		return misuse.Errorf("a census file is not for a terminal; redirect stdout, as in: netcrawl simulate census > sim.dat")
	}
	return synthetic.Write(ctx, e.Stdout, prefix, seed, rounds)
}
