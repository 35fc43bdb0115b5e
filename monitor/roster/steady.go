package roster

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/node"
)

// A steady node has answered for so many crawls' time, or for steadyAtMost, and its last answer is no older than those crawls.
const (
	steadyCrawls = 3
	steadyAtMost = 30 * time.Minute
)

// Host is a node that a newcomer could connect to.
type Host struct {
	Addr         netip.AddrPort
	Since, Spoke Time // the start of its session, and its last answer
}

// Steady returns at most so many ultrapeers that have answered for long, the oldest first, and one from a subnet.
// Once the public network has been reached, it returns no other: a stranger has no use for our LAN, and no right to know of it.
func (r *Roster) Steady(most int) []Host {
	crawls := steadyCrawls * r.config.Every
	public := false
	for z := range audit.Zones {
		public = public || z.IsPublic() && r.zones[z].reached
	}
	var hosts []Host
	for addr, m := range r.members {
		switch {
		case !m.up, m.role != node.Ultrapeer, m.missed > m.spoke:
		case m.spoke.Sub(m.start) < min(crawls, steadyAtMost), r.now.Sub(m.spoke) > crawls:
		case public && !audit.ZoneOf(addr).IsPublic():
		default:
			hosts = append(hosts, Host{addr, m.start, m.spoke})
		}
	}
	slices.SortFunc(hosts, func(a, b Host) int { return cmp.Or(cmp.Compare(a.Since, b.Since), a.Addr.Compare(b.Addr)) })
	var chosen []Host
	taken := map[netip.Prefix]bool{}
	for _, host := range hosts {
		if subnet := subnetOf(host.Addr.Addr()); len(chosen) < most && !taken[subnet] {
			taken[subnet] = true
			chosen = append(chosen, host)
		}
	}
	return chosen
}

// subnetOf returns what one owner is likely to hold whole.
func subnetOf(ip netip.Addr) netip.Prefix {
	if ip.Is4() {
		return netip.PrefixFrom(ip, 24).Masked()
	}
	return netip.PrefixFrom(ip, 48).Masked()
}
