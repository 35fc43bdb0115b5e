package node

import (
	"errors"
	"io"
	"net/netip"
	"time"
)

// Protocol is all that an engine knows of a network. It must be safe for concurrent use.
type Protocol interface {
	Network() Network
	// Visit begins a visit to addr, or takes one up from a checkpoint that this
	// protocol gave. For a first try, and for one that it cannot read, it begins.
	Visit(addr netip.AddrPort, from Checkpoint) Visit
}

// Network describes the overlay that a protocol maps.
type Network struct {
	Name   string // as reports and files give it
	Tiered bool   // a node's peers are ultrapeers
}

// Visit is the state machine of one visit. It has no socket and no clock: an engine
// asks it for an exchange, and tells it what came back. No method may block.
type Visit interface {
	// Next returns the next exchange, when left remains of the visit's time. It
	// is called once for each, and reports false when the result is complete.
	Next(left time.Duration) (Exchange, bool)
	// Receive takes a datagram, or the next bytes of a connection. They are valid
	// only during the call. The reply, if any, is sent and must not change afterwards.
	// A reply that ends an exchange is one on which the node closes the connection.
	Receive(p []byte) (reply []byte, ended bool)
	// Fail ends the exchange with a socket's error, os.ErrDeadlineExceeded,
	// [ErrTooLarge], or context.Canceled if the crawl is ending. See [Classify].
	// A datagram exchange counts as connected once something has come.
	Fail(err error, connected bool)
	// Result returns what is known so far. Its outcome is [Queued] until the node
	// has answered, or failed to.
	Result() *Result
}

// Checkpoint is a short text from which a protocol can take up a visit. Only that
// protocol reads it, but files keep it. The zero value is the visit's start.
type Checkpoint string

// Exchange is one request and its answer.
type Exchange struct {
	Request  []byte        // must not change afterwards; empty if the node speaks first
	Farewell []byte        // sent if the connection is closed after this exchange
	Patience time.Duration // by default, all of the time that is left

	// Checkpoint, if set, gives a visit whose first exchange is this one. With it and
	// no Patience, a visit takes less memory while it waits for its first byte. And once
	// the node has answered, trouble on our side costs only the exchanges from here on.
	// If it is Streamed, it waits for its turn, and outlasts its time while it makes progress.
	Checkpoint Checkpoint

	Route    Route
	Streamed bool // the visit is a [Decoder], and reads this answer itself
}

// Route is the socket that an exchange uses.
type Route uint8

// The routes.
const (
	NewTCP  Route = iota
	SameTCP       // that of the exchange before; the exchange fails if it has closed
	Datagram
)

// MaxReply is the most that an engine reads of an answer that is not streamed.
const MaxReply = 128 << 10

// ErrTooLarge ends an exchange whose answer has passed [MaxReply].
var ErrTooLarge = errors.New("the reply is too large")

// Recycler is a [Visit] whose memory its protocol uses again.
type Recycler interface {
	// Recycle is the last call, once the result is no longer needed.
	Recycle()
}

// Decoder is a [Visit] with answers that only a blocking reader can decode, such as
// HTTP or zlib. Receive keeps the start of such an answer, and reports that the
// exchange has ended once there is enough to be worth a goroutine.
type Decoder interface {
	// Gathered reports whether Receive has kept anything for Decode.
	Gathered() bool
	// Decode reads the rest of the answer, and ends the exchange in place of Fail.
	// It returns the stream's error if that cut the answer short.
	Decode(Stream) error
}

// Stream is a connection as a [Decoder] reads it.
type Stream interface {
	io.Reader
	// Spend lets an engine share memory and processors between streams. It is called
	// after each 32 KiB or so, and may block. Its error is as one from Read.
	Spend(Cost) error
	// Starved reports whether we kept the node waiting for longer than it may keep us.
	Starved() bool
}

// Cost is what decoding one stream has taken so far.
type Cost struct {
	Memory   int64 // the bytes that it keeps, whose growth is its progress
	Wasteful bool  // most of it has yielded nothing
}
