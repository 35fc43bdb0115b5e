// Package overlay works out what a monitor's report shows of each snapshot. It needs only that
// crawl, and a [Memory] of those before it, so the work does not grow with the history. It knows no file.
package overlay

import (
	"net/netip"

	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/report/stats"
)

// keptPlaces is how many countries, and how many networks, a snapshot names.
const keptPlaces = 20

// Figures is what a snapshot showed. The keys are part of the file's format, and of the report.
type Figures struct {
	Discovered int      `json:"discovered"`
	Ultrapeers int      `json:"ultrapeers"` // that answered, or that a node listed as its neighbour
	Links      int      `json:"links"`
	LinksKept  *float64 `json:"links_kept,omitempty"` // the share of the previous snapshot's
	Core       *Core    `json:"core,omitempty"`
	Files      *Files   `json:"files,omitempty"`
	Places

	Fates Fates `json:"-"` // since the previous snapshot
}

// Core is the ultrapeers that were present in more than half of the latest snapshots, and are in this one.
type Core struct {
	Snapshots  int     `json:"snapshots"` // how many were looked at
	Ultrapeers int     `json:"ultrapeers"`
	Links      int     `json:"links"`       // among them
	Density    float64 `json:"density"`     // the share of their pairs that are linked
	DensityAll float64 `json:"density_all"` // likewise for all the ultrapeers
}

// Files is the totals of the nodes that gave their whole list.
type Files struct {
	Nodes int     `json:"nodes"`
	Count uint64  `json:"count"`
	Bytes float64 `json:"bytes"`
}

// Places is where most of the discovered nodes were.
type Places struct {
	Countries []stats.CountryCount `json:"countries,omitempty"`
	Networks  []stats.NetworkCount `json:"networks,omitempty"`
}

// Locator finds where an IP is.
type Locator func(netip.Addr) stats.Place

// Count returns the commonest places of the addresses.
func (locate Locator) Count(addrs []netip.AddrPort) Places {
	places := make([]stats.Place, len(addrs))
	for i, addr := range addrs {
		places[i] = locate(addr.Addr())
	}
	countries, networks := stats.CountPlaces(places)
	return Places{countries[:min(len(countries), keptPlaces)], networks[:min(len(networks), keptPlaces)]}
}

// filesOf returns nil if the crawl listed no files.
func filesOf(record *report.Crawl) *Files {
	if !record.Run.Origin.Settings.Full {
		return nil
	}
	s := record.Files.Summarize(record.Shares())
	return &Files{s.Nodes, s.Count, s.Bytes}
}
