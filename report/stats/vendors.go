package stats

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// VendorShare is the servents that run one program, in any version.
type VendorShare struct {
	Vendor   string         `json:"vendor"`
	Count    int            `json:"count"`
	Share    float64        `json:"share"`    // of the servents whose agent is known, as for each version
	Versions []VersionShare `json:"versions"` // the commonest first
}

// VersionShare is the servents that run one version. It is "" if their agent names none.
type VersionShare struct {
	Version string  `json:"version"`
	Count   int     `json:"count"`
	Share   float64 `json:"share"`
}

// Vendor returns the program that an agent names, without its version.
func Vendor(agent string) string {
	vendor, _ := splitAgent(agent)
	return vendor
}

// splitAgent reads "LimeWire/4.18.8 (Pro)" and "BearShare Lite 5.2.5" alike: the
// version is what follows a slash, or else the first later word that begins with a digit.
func splitAgent(agent string) (vendor, version string) {
	product, _, _ := strings.Cut(agent, "(")
	name, rest, _ := strings.Cut(product, "/")
	words, after := strings.Fields(name), strings.Fields(rest)
	if len(words) == 0 {
		return agent, ""
	}
	if i := slices.IndexFunc(words[1:], isVersion); i >= 0 {
		words, after = words[:i+1], words[i+1:]
	}
	if len(after) > 0 {
		version = after[0]
	}
	return strings.Join(words, " "), version
}

func isVersion(word string) bool {
	return strings.IndexAny(strings.TrimPrefix(word, "v"), "0123456789") == 0
}

// groupByVendor returns the commonest first. known is the sum of the agents' counts.
func groupByVendor(agents []AgentShare, known int) []VendorShare {
	counts := map[string]map[string]int{}
	for _, a := range agents {
		vendor, version := splitAgent(a.Agent)
		if counts[vendor] == nil {
			counts[vendor] = map[string]int{}
		}
		counts[vendor][version] += a.Count
	}
	vendors := make([]VendorShare, 0, len(counts))
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		v := VendorShare{Vendor: name}
		for version, n := range counts[name] {
			v.Count += n
			v.Versions = append(v.Versions, VersionShare{version, n, text.Ratio(n, known)})
		}
		v.Share = text.Ratio(v.Count, known)
		slices.SortFunc(v.Versions, func(a, b VersionShare) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Version, b.Version)) })
		vendors = append(vendors, v)
	}
	slices.SortStableFunc(vendors, func(a, b VendorShare) int { return b.Count - a.Count })
	return vendors
}
