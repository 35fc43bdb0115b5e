package g2

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/node"
)

// step is the exchange that a visit is at. An answer to ask leads straight to browse, or to done.
//
//	ask ──> greet ──> ask ──> browse ──> done
type step uint8

const (
	ask    step = iota // the crawler's question, by datagram
	greet              // the handshake, with a node that has not answered that
	browse             // for the list of files
	done
)

const (
	// firstAsks is how often any address is asked. Most that stay silent are dead.
	firstAsks = 3
	// maxAsks is how often a node that shows life is. If a tenth of all datagrams
	// is lost, that leaves a few in a billion short answers missing.
	maxAsks = 12
	// refusingAcks is how many acknowledgements without an answer are a refusal, and not lost answers.
	refusingAcks = 4
	// datagramWait is the longest that one question waits for its answer.
	datagramWait = 2 * time.Second
)

// visit is the state of one node's visit.
type visit struct {
	protocol *Protocol
	result   node.Result
	tcp      node.Visit // makes the greet or the browse, and has the result meanwhile
	joiner   joiner
	step     step
	asked    uint8
	acks     int  // of our questions
	began    bool // it has sent part of an answer
}

// Next implements node.Visit.
func (v *visit) Next(left time.Duration) (node.Exchange, bool) {
	switch v.step {
	case ask:
		v.asked++
		question := datagram{flags: wantsAck, sequence: newSequence(), part: 1, parts: 1, data: []byte(crawlRequest)}
		return node.Exchange{Route: node.Datagram, Request: question.append(nil), Patience: min(datagramWait, left/10)}, true
	case greet:
		v.tcp = v.protocol.tcp.Visit(v.result.Addr, "")
		e := node.Exchange{Request: v.protocol.handshake(v.result.Addr), Checkpoint: atGreet}
		if v.isHeard() { // it will be asked again, whatever comes of this
			e.Checkpoint, e.Patience = "", left/2
		}
		return e, true
	case browse:
		return v.tcp.Next(left)
	}
	return node.Exchange{}, false
}

// Result implements node.Visit.
func (v *visit) Result() *node.Result {
	if v.tcp != nil {
		return v.tcp.Result()
	}
	return &v.result
}

// Receive implements node.Visit.
func (v *visit) Receive(p []byte) (reply []byte, ended bool) {
	if v.step == ask {
		return v.receiveDatagram(p)
	}
	_, ended = v.tcp.Receive(p)
	if ended && v.step == greet {
		if v.Result().Code == 200 {
			reply = []byte(decline)
		}
		v.greeted()
	}
	return reply, ended
}

func (v *visit) receiveDatagram(p []byte) (ack []byte, ended bool) {
	d, ok := parseDatagram(p)
	if !ok {
		return nil, false
	}
	if d.isAck() {
		v.acks++
		return nil, false
	}
	v.began = v.began || d.parts > 1
	message, err := v.joiner.add(d)
	if len(message) > 0 {
		err = v.read(message, d.flags)
	}
	if err != nil {
		v.Fail(err, true)
	}
	return d.ack(), v.step != ask
}

// read takes a whole message. A node may send others than the answer, such as a ping of its own.
func (v *visit) read(message []byte, flags byte) error {
	r := v.protocol.readers.Get().(*reader)
	defer v.protocol.readers.Put(r)
	root, err := r.root(message, flags)
	if err == nil && string(root.name) == "CRAWLA" {
		v.result = r.result(v.result.Addr, root)
		v.browseOrEnd()
	}
	return err
}

// Fail implements node.Visit.
func (v *visit) Fail(err error, connected bool) {
	switch {
	case v.step == browse:
		v.tcp.Fail(err, connected)
	case errors.Is(err, context.Canceled): // a handshake's result would pass for all that there is to know
		v.end(node.Interrupted)
	case v.step == greet:
		v.tcp.Fail(err, connected)
		v.greeted()
	case errors.Is(err, node.ErrTooLarge):
		v.end(node.TooLarge)
	case errors.Is(err, errMalformed):
		v.end(node.Malformed)
	case v.asked == firstAsks:
		v.step = greet
	case v.asked == maxAsks, v.asked > firstAsks && !errors.Is(err, os.ErrDeadlineExceeded):
		v.giveUp()
	}
}

// isHeard reports whether the node has acknowledged a question, or begun to answer one.
func (v *visit) isHeard() bool { return v.acks > 0 || v.began }

// greeted takes the handshake's result. A node that is alive is asked again, as only that gives its links.
func (v *visit) greeted() {
	v.result = *v.tcp.Result().Clone()
	v.Recycle()
	outcome := v.result.Outcome
	if v.isHeard() || outcome == node.Crawled || outcome == node.Busy {
		v.step = ask
	} else {
		v.browseOrEnd()
	}
}

// giveUp ends the questions. Some leaves acknowledge them and never answer, as Shareaza does over IPv6.
func (v *visit) giveUp() {
	r := &v.result
	mayNeverAnswer := r.Outcome.Answered() && (r.Role == node.Leaf || r.Outcome == node.OtherNetwork || r.Addr.Addr().Is6())
	switch {
	case v.acks >= refusingAcks && !v.began && !mayNeverAnswer:
		r.Outcome, r.Err = node.RateLimited, nil
	case !r.Outcome.Answered():
		r.Outcome, r.Err = node.Timeout, nil
	}
	v.browseOrEnd()
}

func (v *visit) end(outcome node.Outcome) {
	v.Recycle()
	v.result, v.step = node.Result{Addr: v.result.Addr, Outcome: outcome}, done
}

func (v *visit) browseOrEnd() {
	v.joiner, v.step = joiner{}, done
	if at, welcome := gnutella.BrowseCheckpoint(&v.result); welcome && v.protocol.full {
		v.tcp, v.step = v.protocol.tcp.Visit(v.result.Addr, at), browse
		*v.tcp.Result() = v.result
	}
}

// Gathered implements node.Decoder.
func (v *visit) Gathered() bool { return v.step == browse && v.tcp.(node.Decoder).Gathered() }

// Decode implements node.Decoder.
func (v *visit) Decode(stream node.Stream) error { return v.tcp.(node.Decoder).Decode(stream) }

// Recycle implements node.Recycler.
func (v *visit) Recycle() {
	if pooled, ok := v.tcp.(node.Recycler); ok {
		pooled.Recycle()
	}
	v.tcp = nil
}
