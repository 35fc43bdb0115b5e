package trends

import (
	"testing"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

func TestAnAgentLosesItsAddressesAndKeepsItsVersion(t *testing.T) {
	for agent, want := range map[string]string{
		"Shareaza 2.7.10.2": "Shareaza 2.7.10.2",
		"gtk-gnutella/1.2.3 (2024-03-03 10:20:30; GTK2)": "gtk-gnutella/1.2.3 (2024-03-03 10:20:30; GTK2)",
		"Envy/4.0.0.1 (192.0.2.1)":                       "Envy/4.0.0.1 ([address])",
		"Mine (at 192.0.2.1)":                            "Mine (at [address])",
		"Mine 192.0.2.1:6346":                            "Mine [address]",
		"192.0.2.1":                                      "[address]",
		"Mine/1 [2001:db8::1]:6346, 2001:db8::2":         "Mine/1 [address], [address]",
	} {
		s := summary{Agents: []agentTrend{{Agent: text.JSON(agent)}}}
		s.dropAddresses()
		if got := string(s.Agents[0].Agent); got != want {
			t.Errorf("%q became %q, want %q", agent, got, want)
		}
	}
}
