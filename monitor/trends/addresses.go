package trends

import (
	"encoding/json"
	"net/netip"
	"regexp"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// dropAddresses makes the summary fit to publish.
func (s *summary) dropAddresses() {
	s.Stated = withoutAddresses(s.Stated)
	for i, a := range s.Agents {
		s.Agents[i].Agent = text.JSON(maskAddresses(string(a.Agent)))
	}
}

// maskAddresses hides any address that a node put in its agent. A version, as in "Shareaza 2.7.10.2", is
// told from one by having a name and no other number before it, and no port.
func maskAddresses(agent string) string {
	const mask = "[address]"
	agent = regexp.MustCompile(`\[?[\da-fA-F]*(:[\da-fA-F]*){2,}(\.\d+)*(\]:\d+|\])?`).ReplaceAllStringFunc(agent, func(match string) string {
		ip, _, _ := strings.Cut(strings.TrimLeft(match, "["), "]")
		if _, err := netip.ParseAddr(ip); err != nil && strings.Count(ip, ":") < 7 { // such as a time of day
			return match
		}
		return mask
	})
	version := regexp.MustCompile(`^\pL[^\d(]*[ /v]\d+(\.\d+){3}([^\d:.]|$)`).FindString(agent)
	return version + regexp.MustCompile(`\d+(\.\d+){3}(:\d+)?`).ReplaceAllString(agent[len(version):], mask)
}

// withoutAddresses names what it keeps, so that a new setting is left out until someone decides.
func withoutAddresses(settings map[string]json.RawMessage) map[string]json.RawMessage {
	kept := map[string]json.RawMessage{}
	for _, key := range []string{"every_ns", "probe_ns", "timeout_ns", "network", "full", "udp", "skip_leaves", "simulated", "contact"} {
		if value, known := settings[key]; known {
			kept[key] = value
		}
	}
	return kept
}
