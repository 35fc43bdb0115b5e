package roster

import (
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// Time is milliseconds since 1970, in 64 bits so that it never wraps. Zero means none.
type Time int64

// TimeOf returns t to the millisecond.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// Add returns the time d after t.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub returns the time from u to t.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t-u) * time.Millisecond }

// UTC returns t as the standard library has it.
func (t Time) UTC() time.Time { return time.UnixMilli(int64(t)).UTC() }

// String returns t in RFC 3339, or "" if it is none.
func (t Time) String() string {
	if t == 0 {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// MarshalText implements encoding.TextMarshaler.
func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// Change is something to remember: an [Up], [Dated], [Down], [Named], [Cast], [Gap] or [Round].
type Change interface{ change() }

// Up begins a session.
type Up struct {
	Addr netip.AddrPort
	Session
}

// Dated gives a session its LiveSince.
type Dated Up

// Down ends a session.
type Down Up

// Named is a node's first agent, or a new one.
type Named struct {
	Addr  netip.AddrPort
	At    Time
	Agent string
}

// Cast is a node's first role, or a new one.
type Cast struct {
	Addr netip.AddrPort
	Role node.Role
}

func (Cast) change()  {}
func (Up) change()    {}
func (Dated) change() {}
func (Down) change()  {}
func (Named) change() {}
func (Gap) change()   {}
func (Round) change() {}

// Session is a time in which a node answered every check. It truly began between
// StartAfter and Start, and ended between EndAfter and End.
type Session struct {
	StartAfter, Start Time // StartAfter is none if the node may have been up before we looked
	EndAfter, End     Time // none while it lasts
	EndedBy           Ending
	LiveSince         node.UnixTime // when the servent says that it started
}

// Ending tells why a session ended. It is "" while the session lasts.
type Ending string

// The endings.
const (
	Left      Ending = "left"      // it failed a ping and each connect that followed; or two crawls, with no pong between
	Restarted Ending = "restarted" // its live_since changed
	Excluded  Ending = "excluded"  // it is no longer checked, for the address policy or for its twin, so its true end is unknown
)

// Gap is a time in which we could not watch. It is a change when it begins, and again when it ends.
type Gap struct {
	Start, End Time
	Cause      Cause
	Zone       string // the network that was out of reach, such as "public IPv4"; "" for all
}

// Cause tells what a gap was.
type Cause string

// The causes.
const (
	CutOff  Cause = "network" // this host could not reach the zone
	Stalled Cause = "stalled" // the process was there, and did not run
	Stopped Cause = "stopped" // between two runs
	Dropped Cause = "dropped" // it was watched, and is no longer kept
)

// Round is one crawl. It is a change when it ends.
type Round struct {
	ID             int64
	Started, Ended Time
	Full           bool // it lists files
	Result         Result

	Discovered int
	Connected  int // the nodes that accepted a connection or answered a datagram
	Answered   int
	Files      int64

	// Those were addresses, and these are servents. One is present if it answered, or was listed as a neighbour.
	Answering, Present ByRole
	Unlisted           int // an estimate of the leaves that were up, but not present; 0 if none can be made
}

// ByRole is a count for each [node.Role].
type ByRole [node.Ultrapeer + 1]int

// Sum returns the count of all roles.
func (c ByRole) Sum() int { return c[node.RoleUnknown] + c[node.Leaf] + c[node.Ultrapeer] }

// Whole reports whether the round found the network, and went through all of it.
func (r Round) Whole() bool { return r.Result == Finished && r.Answered > 0 }

// Result tells how a round ended.
type Result string

// The results. The counts of any round but a finished one are too low.
const (
	Finished    Result = "finished"
	Capped      Result = "max_nodes"
	Overdue     Result = "time_limit"   // the next was due
	Refused     Result = "rate_limited" // many nodes said that we ask too often
	Cut         Result = "outage"
	Interrupted Result = "interrupted"
	Unfinished  Result = "unfinished" // it is under way, or was killed
)
