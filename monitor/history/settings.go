package history

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
)

// Settings are what a run was asked to do. The keys are part of the format.
type Settings struct {
	engine.Settings // of each crawl

	Bootstrap  []string      `json:"bootstrap"`
	Every      time.Duration `json:"every_ns"`
	Probe      time.Duration `json:"probe_ns"`
	DenyDigest string        `json:"deny_digest,omitempty"` // of the denied ranges; [File.Begin] sets it

	// Unlisted hides the denied ranges from JSON. They may take megabytes, so a file has only the latest run's.
	Unlisted struct{} `json:"deny,omitzero"`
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
