package audit

import (
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// fairChance is the start of a connect. In it TCP tries at least three times,
// after any question by UDP, so later trouble does not explain a timeout.
const fairChance = 6 * time.Second

// Failure is an exchange that gave no valid answer.
type Failure struct {
	Addr    netip.AddrPort
	Outcome node.Outcome
	Span
	// Slack is what a second try needs beyond a live node's time: this node may be slow to accept.
	Slack time.Duration
	// Later marks one with a node that had answered an earlier exchange. If it may have
	// had this request too, it is not asked again unless trouble is known to have touched it.
	Later bool
	// Repeat marks one that is like the node's first failure, and so no news of the path.
	Repeat bool
}

// kind is how a failure looks from here. One trouble gives one kind.
type kind uint8

const (
	none kind = iota
	silent
	refused
	unreachable
	mute // this and the rest come after an accept
	hungUp
	garbled

	kinds
)

func kindOf(outcome node.Outcome) kind {
	switch outcome {
	case node.ConnectTimeout:
		return silent
	case node.Refused:
		return refused
	case node.HostUnreachable, node.NetworkUnreachable, node.Prohibited, node.OtherConnectError:
		return unreachable
	case node.Timeout:
		return mute
	case node.Closed, node.Reset:
		return hungUp
	case node.NotGnutella, node.Malformed, node.TooLarge:
		return garbled
	}
	return none
}

// IsFailure reports whether the outcome is of a node that was tried, and gave no valid answer.
func IsFailure(outcome node.Outcome) bool { return kindOf(outcome) != none }

// Agree reports whether two tries ended alike.
func Agree(a, b node.Outcome) bool { return kindOf(a) == kindOf(b) }

func timedOut(outcome node.Outcome) bool {
	return outcome == node.ConnectTimeout || outcome == node.Timeout
}

// exposure returns the time in which trouble could have caused the failure.
func (f Failure) exposure() Span {
	if f.Outcome == node.ConnectTimeout {
		return Span{f.From, earlier(f.To, f.From.Add(fairChance))}
	}
	return f.Span
}

// struck returns when that trouble is known to have been there.
func (f Failure) struck() time.Time {
	if timedOut(f.Outcome) {
		return f.From
	}
	return f.To
}
