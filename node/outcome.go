package node

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"
)

// Status is one of the five classes that every node ends in.
type Status uint8

// The statuses, in the order that reports list them.
const (
	StatusCrawled Status = iota
	StatusProtocolError
	StatusConnectError
	StatusConnectTimeout
	StatusUntried
)

// String returns the status word, such as "connect_error".
func (s Status) String() string {
	return [...]string{"crawled", "protocol_error", "connect_error", "connect_timeout", "untried"}[s]
}

// Outcome is a status and a reason in one value, so that no invalid pair can
// be written. The zero value is [Queued].
type Outcome uint8

// The outcomes, grouped by status. Only their words are stored or sent.
const (
	Queued      Outcome = iota // the crawl ended before the node's turn
	Interrupted                // the crawl ended during the visit
	SetAside                   // it gave up its socket, and the crawl ended before its second turn
	Excluded                   // the address policy forbids it
	LeafSkipped                // leaves were not to be dialled
	Resting                    // the crawl ended while the node rested from an earlier one
	CrowdedIP                  // its IP had too many ports that did not answer
	LocalLimit                 // this host could not dial it

	ConnectTimeout

	Refused
	HostUnreachable
	NetworkUnreachable
	Prohibited
	OtherConnectError

	Timeout // connected, but no whole reply came
	Closed
	Reset
	NotGnutella
	Malformed
	TooLarge
	Busy
	RateLimited
	OtherNetwork // the node said that it serves only another network
	Rejected

	Crawled // the greatest Outcome
)

// Status returns the class that o belongs to.
func (o Outcome) Status() Status {
	switch {
	case o <= LocalLimit:
		return StatusUntried
	case o == ConnectTimeout:
		return StatusConnectTimeout
	case o <= OtherConnectError:
		return StatusConnectError
	case o <= Rejected:
		return StatusProtocolError
	}
	return StatusCrawled
}

// Reason returns the reason word, or "" for a status that has no reasons.
func (o Outcome) Reason() string {
	return [...]string{
		Queued: "queued", Interrupted: "interrupted", SetAside: "set_aside", Excluded: "excluded",
		LeafSkipped: "leaf_skipped", Resting: "resting", CrowdedIP: "crowded_ip", LocalLimit: "local_limit",
		Refused: "refused", HostUnreachable: "host_unreachable", NetworkUnreachable: "network_unreachable",
		Prohibited: "prohibited", OtherConnectError: "other",
		Timeout: "timeout", Closed: "closed", Reset: "reset", NotGnutella: "not_gnutella",
		Malformed: "malformed", TooLarge: "too_large", Busy: "busy", RateLimited: "rate_limited",
		OtherNetwork: "other_network", Rejected: "rejected", Crawled: "",
	}[o]
}

// String returns the status word, then any reason in brackets.
func (o Outcome) String() string {
	if reason := o.Reason(); reason != "" {
		return o.Status().String() + " (" + reason + ")"
	}
	return o.Status().String()
}

// Connected reports whether the node accepted a connection or answered.
func (o Outcome) Connected() bool { return o >= Timeout }

// Answered reports whether the node replied in its protocol, if only to refuse.
func (o Outcome) Answered() bool { return o >= Busy }

// Classify names the failure of a visit that ended in err, before or after
// its connection was established. A local shortage is [LocalLimit].
func Classify(err error, connected bool) Outcome {
	switch {
	case errors.Is(err, context.Canceled):
		return Interrupted
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded), errors.Is(err, syscall.ETIMEDOUT):
		if connected {
			return Timeout
		}
		return ConnectTimeout
	case errors.Is(err, io.EOF):
		return Closed
	case errors.Is(err, ErrTooLarge):
		return TooLarge
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	switch errno {
	case syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM,
		syscall.ENOSPC: // epoll's max_user_watches
		return LocalLimit
	}
	if connected {
		return Reset
	}
	switch errno {
	case syscall.ECONNRESET, syscall.EPIPE: // only an established connection can be reset
		return Reset
	case syscall.ECONNREFUSED:
		return Refused
	case syscall.EHOSTUNREACH, syscall.EHOSTDOWN:
		return HostUnreachable
	case syscall.ENETUNREACH, syscall.ENETDOWN:
		return NetworkUnreachable
	case syscall.EACCES, syscall.EPERM:
		return Prohibited
	case syscall.EADDRNOTAVAIL, syscall.EADDRINUSE, syscall.EAGAIN, syscall.EAFNOSUPPORT:
		return LocalLimit
	}
	return OtherConnectError
}
