// Package node is the vocabulary of a crawl: how a node is numbered, what a visit
// to it found, and the [Protocol] that makes a visit. It knows no protocol itself,
// and opens no socket.
package node

import (
	"cmp"
	"net/netip"
	"slices"
	"time"
)

// MaxListed is the most addresses that are taken from one node. Real ones list about 350.
const MaxListed = 1000

// Result is what one visit learnt. A function that is handed a *Result must
// copy the address lists to keep them, since engines reuse their memory.
type Result struct {
	Addr      netip.AddrPort
	Outcome   Outcome
	Role      Role      // as the node itself gave it
	Transport Transport // the engine fills it in, if the protocol does not
	Code      uint16    // of the handshake's status line; 0 without one
	LiveSince UnixTime  // when the servent says that it started
	Agent     string    // valid UTF-8, but a stranger's text: escape it before showing it
	Remarks   *Remarks  // nil for most nodes

	// Peers and Leaves are the node's links. Hints are addresses that it only
	// knows of. No address is in the three twice, and Addr is in none.
	Peers, Leaves, Hints []netip.AddrPort
	// LeafAgents is what the node says that its leaves run. It is reused as the lists are.
	LeafAgents []LeafAgent

	Share   *Share // nil unless a full crawl reached the node
	Worker  string // the name of the cluster's worker that made the visit, if one did
	Elapsed time.Duration
	Excused time.Duration // the visit took this much more, for which the node is not to blame
	Err     error         // what ended the handshake early, if a socket or a deadline did

	// Checkpoint is set only in an [Interrupted] result, whose visit can be taken up from there.
	Checkpoint Checkpoint
	// ListMemory is about how many bytes the share's files take, or 0 if that is little or unknown.
	ListMemory int64
}

// LeafAgent is an ultrapeer's word on one of its leaves.
type LeafAgent struct {
	Addr  netip.AddrPort
	Agent string // never empty, and a stranger's text like [Result.Agent]
}

// AddPeer adds a link, unless addr is unusable, a repeat, the node itself, or one too many.
func (r *Result) AddPeer(addr netip.AddrPort) {
	addr = netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port())
	if IsAddr(addr) && addr != r.Addr && len(r.Peers) < MaxListed && !slices.Contains(r.Peers, addr) {
		r.Peers = append(r.Peers, addr)
	}
}

// IsAddr reports whether addr can be a node's: it has a port and no zone, and is not IPv4 in IPv6.
func IsAddr(addr netip.AddrPort) bool {
	return addr.IsValid() && addr.Port() != 0 && !addr.Addr().Is4In6() && addr.Addr().Zone() == ""
}

// Clone returns a copy that has address lists of its own.
func (r *Result) Clone() *Result {
	clone := *r
	clone.Peers = slices.Clone(r.Peers)
	clone.Leaves = slices.Clone(r.Leaves)
	clone.Hints = slices.Clone(r.Hints)
	clone.LeafAgents = slices.Clone(r.LeafAgents)
	return &clone
}

// CutAt returns what is known of a visit that is to be taken up at the checkpoint.
func (r *Result) CutAt(checkpoint Checkpoint) *Result {
	known := r.Clone()
	known.Outcome = Interrupted
	known.Checkpoint = checkpoint
	return known
}

// Continued returns the result of a visit that was cut at r, and whose rest gave end.
func (r *Result) Continued(end *Result) Result {
	if end.Transport != Unanswered { // it began anew
		return *end
	}
	whole := *r
	whole.Outcome = end.Outcome
	whole.Agent = cmp.Or(r.Agent, end.Agent)
	whole.Share = cmp.Or(end.Share, r.Share)
	whole.Worker = end.Worker
	whole.Elapsed = end.Elapsed
	whole.Excused = end.Excused
	whole.Checkpoint = end.Checkpoint
	whole.ListMemory = end.ListMemory
	return whole
}

// Role is a node's place in the two-tier overlay.
type Role uint8

// The roles. Where reports about a node disagree, the greater one holds.
const (
	RoleUnknown Role = iota
	Leaf
	Ultrapeer
)

// String returns "leaf", "ultrapeer", or "" if the role is unknown.
func (r Role) String() string { return [...]string{"", "leaf", "ultrapeer"}[r] }

// Transport tells how a node's answer arrived.
type Transport uint8

// The transports.
const (
	Unanswered Transport = iota
	TCP
	UDP
)

// String returns "tcp", "udp", or "" if no answer came.
func (t Transport) String() string { return [...]string{"", "tcp", "udp"}[t] }
