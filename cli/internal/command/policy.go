package command

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/frontier/blocklist"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// PolicyFlags say which addresses a command may dial.
type PolicyFlags struct {
	Allow []string `placeholder:"RANGE" sep:"none" help:"Also dial these addresses: a CIDR, FIRST-LAST, loopback, private, public or @file. Repeatable."`
	Deny  []string `placeholder:"RANGE" sep:"none" help:"Never dial these addresses. Wins over --allow. Repeatable."`
}

// KeptPolicyFlags are the policy flags of a command whose files keep their denials.
type KeptPolicyFlags struct {
	PolicyFlags
	Undeny []string `placeholder:"RANGE" sep:"none" help:"Lift the denial of these addresses that a file has kept from an earlier --deny. Repeatable."`
}

// Parse returns the policy that the flags describe, and logs any doubt about their files.
func (f PolicyFlags) Parse(log zerolog.Logger) (*frontier.Policy, error) {
	allowed, allowErr := parseRanges(log, "--allow", f.Allow, blocklist.Allow)
	denied, denyErr := parseRanges(log, "--deny", f.Deny, blocklist.Deny)
	policy := frontier.NewPolicy()
	for _, r := range allowed {
		policy.Allow(r)
	}
	for _, r := range denied {
		policy.Deny(r)
	}
	return policy, cmp.Or(allowErr, denyErr)
}

// Inherit adds to policy the rules that files have kept, less the denials that --undeny lifts.
func (f KeptPolicyFlags) Inherit(log zerolog.Logger, policy *frontier.Policy, kept frontier.Rules) error {
	lifted, err := parseRanges(log, "--undeny", f.Undeny, blocklist.Allow)
	kept.Deny = frontier.Without(kept.Deny, lifted)
	policy.Inherit(kept)
	if len(kept.Deny) > 0 && len(f.Deny) == 0 && err == nil {
		log.Info().Msgf("still denying %s from an earlier run; --undeny lifts a denial", text.Plural(len(kept.Deny), "range"))
	}
	return err
}

// SettleDenials reports whether the flags say what to deny in place of the ranges that a file lacks.
func (f KeptPolicyFlags) SettleDenials() bool { return len(f.Deny)+len(f.Undeny) > 0 }

// Rereader returns a function that gives the ranges which the files of --deny hold
// now. It warns of a file that cannot be read, and gives those of the others.
func (f PolicyFlags) Rereader(log zerolog.Logger) func() []frontier.Range {
	files := slices.DeleteFunc(slices.Clone(f.Deny), func(value string) bool {
		path, isFile := strings.CutPrefix(value, "@")
		info, err := os.Stat(path)
		return !isFile || err == nil && !info.Mode().IsRegular() // a pipe can be read only once
	})
	return func() (denied []frontier.Range) {
		for _, file := range files {
			ranges, err := parseRanges(zerolog.Nop(), "--deny", []string{file}, blocklist.Deny)
			if err != nil {
				log.Warn().Msg(text.Terminal(err.Error()) + "; keeping the ranges that the file had before")
			}
			denied = append(denied, ranges...)
		}
		return denied
	}
}

// parseRanges reads all the values of one flag.
func parseRanges(log zerolog.Logger, flag string, values []string, purpose blocklist.Purpose) ([]frontier.Range, error) {
	var set blocklist.Set
	for _, value := range values {
		warnings, err := addRanges(&set, value, purpose)
		if err != nil {
			return nil, misuse.Errorf("%s: %w", flag, err)
		}
		for _, warning := range warnings {
			log.Warn().Msg(text.Terminal(fmt.Sprintf("%s %s: %s", flag, value, warning)))
		}
	}
	return set.Ranges(), nil
}

// addRanges adds one value of a flag to set.
func addRanges(set *blocklist.Set, value string, purpose blocklist.Purpose) (warnings []string, err error) {
	if path, isFile := strings.CutPrefix(value, "@"); isFile {
		return set.ReadFile(path, purpose)
	}
	return nil, set.Parse(value)
}
