package advice

import (
	"slices"

	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/stats"
)

// WhyNoneCrawled explains a crawl that reached no node, by the commonest outcome
// among its bootstrap nodes, which have the first IDs.
func (f *Facts) WhyNoneCrawled() string {
	var counts stats.Counts
	for id := range node.ID(min(max(f.Seeds, 1), f.Record.Index().Len())) {
		counts[f.Record.Outcome(id)]++
	}
	outcome := node.Outcome(slices.Index(counts[:], slices.Max(counts[:])))
	if f.Resting > 0 {
		return "the time limit came while the bootstrap node rested from an earlier crawl, which takes up to 5 minutes; give the crawl more time"
	}
	cause := "the bootstrap node ended as " + outcome.String()
	network := f.settings().Network
	if f.settings().Gnutella() {
		network = "Gnutella"
	}
	switch outcome {
	case node.Queued, node.Interrupted, node.SetAside:
		cause = "the time limit came before any answer; give the crawl more time"
		if f.settings().Cluster {
			cause += ", and check that a worker is running"
		}
	case node.Excluded:
		cause = "the bootstrap address is excluded; see Rules.Allow and Rules.Deny"
		if f.settings().Cluster {
			cause += ", on the workers too"
		}
	case node.LocalLimit:
		cause = "this host cannot dial the bootstrap address; it lacks that address family, or free ports or descriptors"
	case node.ConnectTimeout:
		cause = "connecting timed out; the node is down or behind a firewall, so try another"
	case node.Refused:
		cause = "the connection was refused; nothing listens on that port, so check the address or try another node"
	case node.HostUnreachable, node.NetworkUnreachable, node.Prohibited:
		cause = "there is no way to the bootstrap node (" + outcome.Reason() + "); check the network and its firewall"
	case node.Timeout:
		cause = "the node accepted the connection and gave no reply, which is how a ban looks. " + f.wait()
	case node.Closed, node.Reset:
		cause = "the node hung up without a reply; check that the port is a " + network + " one"
	case node.NotGnutella, node.Malformed, node.TooLarge:
		cause = "the answer was not a " + network + " handshake (" + outcome.Reason() + "); check the port"
	case node.RateLimited:
		cause = "the node refuses to be crawled so often. " + f.wait()
	case node.OtherNetwork:
		cause = "the node is on another network; " + f.otherNetwork()
	case node.Busy, node.Rejected:
		cause = "the node turned the crawler away (" + outcome.Reason() + "); try another"
	}
	return cause
}
