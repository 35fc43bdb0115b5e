// Package engine makes visits on any [node.Protocol], and knows none of them.
//
// A [Pacer] takes nodes from a [Queue], lets them through as the rate limit, this
// host and the path allow, and gives back only results that our own trouble did
// not cause. A [Visit] keeps the clock of one of them. What is left for a way of
// doing I/O, such as package reactor, is the sockets.
package engine

import (
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// Queue is where nodes come from, and where their results go: a crawl's frontier,
// or a worker's share of one. Its methods never block, and are called one at a time.
type Queue interface {
	// Next returns a job that must come back through Finish, unless the run ends
	// first. If its address is invalid, the wait says why.
	Next(now time.Time) (Job, Wait)
	// Announce takes the result so far of a visit that goes on, and the checkpoint
	// that it has come to. It reports false if the rest of the visit is not wanted.
	Announce(now time.Time, r *node.Result, at node.Checkpoint) (goOn bool)
	// Finish takes a result that is final, or else untried. A node that was set aside goes to the back of the queue.
	Finish(now time.Time, r *node.Result)
	// Len returns how many jobs are still to be given, and how many are out.
	Len() (waiting, out int)
	// Drained reports whether all the work is done.
	Drained() bool
}

// Job is a visit to be made.
type Job struct {
	Addr  netip.AddrPort
	Known *node.Result // with the checkpoint to take the visit up from; or nil

	// NoBrowse ends the visit where it would go on from the node's answer to its files.
	NoBrowse bool
	Turn     Turn

	past *past // nil at a first try
}

// Turn says whether a silent connect may give up its socket.
type Turn uint8

// The turns.
const (
	OnlyTurn   Turn = iota // it may not
	FirstTurn              // it may, and the result is then [node.SetAside]
	SecondTurn             // it has, and will likely be silent again
)

// Untried returns the result that leaves the job to another run.
func (j Job) Untried() *node.Result {
	if j.Known != nil {
		return j.Known
	}
	return &node.Result{Addr: j.Addr, Outcome: node.Interrupted}
}

// Wait tells why no node may be dialled just now.
type Wait struct {
	Until time.Time // when to ask again; zero, to ask after a visit
	On    node.Limit
}
