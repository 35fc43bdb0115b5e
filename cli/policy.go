package cli

import (
	"slices"

	"github.com/netcrawl/netcrawl/bootstrap"
	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/misuse"
)

// inheritPolicy adds to policy the rules of the run's own file, whose runs began
// at starts, and the denials of each crawl that the sources came from.
func inheritPolicy(e *command.Env, policy *frontier.Policy, flags command.KeptPolicyFlags, kept frontier.Rules, starts []string, sources []bootstrap.Source) error {
	if bootstrap.DenialsCut(sources) && !flags.SettleDenials() {
		return misuse.Errorf("the file to start from does not hold all the ranges that its run denied; give that --deny once more, or lift it with --undeny public")
	}
	if kept.Inferred == nil { // the file does not tell what the user opened from what a name did
		kept.Inferred = bootstrap.Inferred(kept.Allow, starts)
	}
	kept.Deny = slices.Concat(kept.Deny, bootstrap.Denials(sources))
	return flags.Inherit(e.Log, policy, kept)
}
