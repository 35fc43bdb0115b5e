package report

import (
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// Update is what a running crawl has learnt since the update before it.
type Update struct {
	Heard  []Hearsay // in order; it covers every node that Visits names for the first time
	Named  []Naming  // of nodes that were heard of
	Visits []Visit   // in the order that they ended

	Queued, Active int           // nodes that now wait for a visit, and that are having one
	Aside          int           // of Queued, the silent nodes that gave up their sockets
	Resting        int           // of Queued, the nodes that rest from an earlier crawl
	RestLeft       time.Duration // until the last of them is ready
	Outages        []node.Outage // all of this run's so far; the last may still grow
	Audit          node.Audit    // of this run so far
}

// Hearsay is what is known of a node from others.
type Hearsay struct {
	ID      node.ID
	Addr    netip.AddrPort
	Role    node.Role
	Untried node.Outcome  // why it has no visit so far
	At      time.Duration // into the crawl
}

// Naming is a neighbour's word on a node's agent. The first holds, unless the node gives its own.
type Naming struct {
	ID    node.ID
	Agent string
}

// Visit is a result whose addresses have been numbered.
type Visit struct {
	*node.Result
	ID               node.ID
	Start            time.Duration // into the crawl
	Seen             time.Time     // when it ended
	PeerIDs, LeafIDs []node.ID
	Twin             netip.AddrPort // the servent's address of the other family, if that is known by now
	TwinID           node.ID
	FileCount        int // of the share, whose files may have been left out
	FileBytes        uint64
}

// sameAs returns the twin of an IPv6 address, or else an invalid one.
func (v *Visit) sameAs() netip.AddrPort {
	if v.Addr.Addr().Is4() {
		return netip.AddrPort{}
	}
	return v.Twin
}

// CountFiles sets FileCount and FileBytes from the share's files.
func (v *Visit) CountFiles() {
	if v.Share == nil {
		return
	}
	v.FileCount, v.FileBytes = len(v.Share.Files), 0
	for i := range v.Share.Files {
		v.FileBytes += v.Share.Files[i].Size
	}
}
