package engine

import (
	"cmp"
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/frontier"
)

// Settings are what a run was asked to do. This one value goes to the protocol, the
// engine, the report, the files and a cluster's workers, so its keys are part of their formats.
type Settings struct {
	Network     string `json:"network,omitempty"` // "" for Gnutella
	Full        bool   `json:"full"`
	KeepFiles   bool   `json:"keep_files"`
	KeepHeaders bool   `json:"keep_headers"`
	SkipLeaves  bool   `json:"skip_leaves"`
	SkipPings   bool   `json:"-"`
	UDP         bool   `json:"udp"`
	Engine      string `json:"engine"`
	Cluster     bool   `json:"cluster,omitempty"`   // workers made the visits
	Simulated   bool   `json:"simulated,omitempty"` // the nodes were not real

	Anonymized bool   `json:"anonymized,omitempty"` // the file is a copy with pseudonyms
	KeyID      string `json:"key_id,omitempty"`     // the same in the copies whose pseudonyms agree

	Timeout        time.Duration `json:"timeout_ns"`         // of one whole visit
	ConnectTimeout time.Duration `json:"connect_timeout_ns"` // 0 for Timeout
	Patience       time.Duration `json:"-"`                  // with an outage; 0 for no end

	Time     time.Duration `json:"time_ns"` // 0 for no limit, like the next four
	MaxNodes int           `json:"max_nodes"`
	Sockets  *int          `json:"sockets"` // nil for the default, like the next two
	Rate     *int          `json:"rate"`
	PerIP    *int          `json:"per_ip"`

	Source   []netip.Addr     `json:"source,omitempty"`
	Contact  string           `json:"contact,omitempty"`
	Allow    []frontier.Range `json:"allow"`             // with what the bootstrap nodes allowed
	Inferred []frontier.Range `json:"inferred,omitzero"` // see frontier.Rules; nil if the file does not say
	Deny     []frontier.Range `json:"deny"`
}

// Voice returns what addr counts as in evidence: its party's address, wherever PerIP applies, or else itself.
func (s *Settings) Voice(addr netip.AddrPort) netip.AddrPort {
	if s.PerIP == nil && addr.Addr().IsLoopback() || s.PerIP != nil && *s.PerIP == 0 {
		return addr
	}
	return netip.AddrPortFrom(frontier.Voice(addr.Addr()), 0)
}

// ConnectWait returns the longest that a connect may take.
func (s *Settings) ConnectWait() time.Duration {
	return min(cmp.Or(s.ConnectTimeout, s.Timeout), s.Timeout)
}

// NetworkName returns the network's name, also from a file that gives none.
func (s Settings) NetworkName() string { return cmp.Or(s.Network, "gnutella") }

// Gnutella reports whether the network is that one, with its roles, vendors and limits.
func (s Settings) Gnutella() bool { return s.NetworkName() == "gnutella" }

// Gnutella2 reports whether the network is that one, whose ultrapeers are called hubs.
func (s Settings) Gnutella2() bool { return s.Network == "gnutella2" }
