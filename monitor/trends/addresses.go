package trends

import (
	"encoding/json"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// dropAddresses makes the summary fit to publish.
func (s *summary) dropAddresses() {
	s.Stated = withoutAddresses(s.Stated)
	for i, a := range s.Agents {
		s.Agents[i].Agent = text.JSON(text.MaskAddresses(string(a.Agent)))
	}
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
