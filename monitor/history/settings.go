package history

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/frontier"
)

// Settings are what a run was asked to do. The keys are part of the format.
type Settings struct {
	Bootstrap  []string         `json:"bootstrap"`
	Every      time.Duration    `json:"every_ns"`
	Probe      time.Duration    `json:"probe_ns"`
	Timeout    time.Duration    `json:"timeout_ns"`
	Full       bool             `json:"full"`
	UDP        bool             `json:"udp"`
	SkipLeaves bool             `json:"skip_leaves"`
	Simulated  bool             `json:"simulated,omitempty"`
	Source     []netip.Addr     `json:"source,omitempty"`
	Contact    string           `json:"contact,omitempty"`
	Allow      []frontier.Range `json:"allow"`
	Inferred   []frontier.Range `json:"inferred,omitzero"`     // see frontier.Rules; nil if the file does not say
	DenyDigest string           `json:"deny_digest,omitempty"` // of the denied ranges; [File.Begin] sets it
}

// digest stands for a list of ranges, which may be too long to keep for each run. That of none is "".
func digest(ranges []frontier.Range) string {
	if len(ranges) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, r := range ranges {
		fmt.Fprintln(hash, r)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// reachesAs reports whether crawls with either settings would hear from the same nodes.
func (s Settings) reachesAs(other Settings) bool {
	return s.SkipLeaves == other.SkipLeaves && s.UDP == other.UDP && s.DenyDigest == other.DenyDigest &&
		slices.Equal(s.Bootstrap, other.Bootstrap) && slices.Equal(s.Allow, other.Allow) && slices.Equal(s.Source, other.Source)
}
