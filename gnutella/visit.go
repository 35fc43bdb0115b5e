package gnutella

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// step is the exchange that a visit is at. Any but greet may be skipped, and that too after an answer.
//
//	ask ──> greet ──> listen ──> identify or askAgents ──> browse ──> ping ──> done
type step uint8

const (
	ask       step = iota // the crawler's question, in one datagram
	greet                 // the handshake
	listen                // for pongs, on the connection of a node that took us for a servent
	identify              // a ping, whose pong gives an IPv6 node's IPv4 address
	askAgents             // the crawler's question, for what an IPv4 node's leaves run
	browse                // for the list of files
	ping                  // for their number, where the list cannot be had whole
	done
)

// datagramWait is the longest that a visit waits for an answer by UDP, or for pongs.
const datagramWait = 2 * time.Second

// agentsWait is shorter, since the node's neighbours wait with it.
const agentsWait = time.Second

// visit is the state of one node's visit. It holds no buffer while it waits.
type visit struct {
	protocol *Protocol
	result   node.Result
	scratch  *scratch // behind the result's lists, if the visit ended with its handshake
	pending  []byte   // an unfinished reply; in listen and browse, the start of the stream
	id       messageID
	step     step
	deflate  bool // the messages after the reply are compressed

	// A node answers one ping a minute, so the count in its pong is kept for after the browse.
	pinged, ponged bool
	pongCount      uint32

	answeredByUDP bool
}

// Next implements node.Visit. A step leaves some time for those that may follow it.
func (v *visit) Next(left time.Duration) (e node.Exchange, more bool) {
	switch v.step {
	case ask:
		e = node.Exchange{Route: node.Datagram, Request: question(v.id), Patience: min(datagramWait, left/10)}
	case greet:
		e = node.Exchange{Request: v.protocol.handshake, Checkpoint: atGreet}
	case listen:
		e = node.Exchange{Route: node.SameTCP, Request: listenRequest(v.id), Patience: min(datagramWait, left/2)}
		e.Streamed, e.Farewell = true, farewell()
	case identify: // with no checkpoint, so that the crawl has the pong before it decides on the browse
		e = node.Exchange{Route: node.Datagram, Request: Check{v.id}.Append(nil), Patience: min(datagramWait, left/4)}
	case askAgents:
		e = node.Exchange{Route: node.Datagram, Request: question(v.id), Patience: min(agentsWait, left/10)}
	case browse:
		e = node.Exchange{Request: browseRequest(v.protocol.agent, v.result.Addr), Patience: left - min(datagramWait, left/10)}
		e.Streamed, e.Checkpoint = true, browseCheckpoint(v.result.Outcome)
		if v.ponged {
			e.Checkpoint += node.Checkpoint(fmt.Sprint(",", v.pongCount))
		}
	case ping:
		e = node.Exchange{Route: node.Datagram, Request: Check{v.id}.Append(nil), Patience: min(datagramWait, left)}
		e.Checkpoint = v.pingCheckpoint()
	}
	return e, v.step != done
}

// Result implements node.Visit.
func (v *visit) Result() *node.Result { return &v.result }

// Receive implements node.Visit.
func (v *visit) Receive(p []byte) (reply []byte, ended bool) {
	switch v.step {
	case ask, askAgents:
		return nil, v.receiveAnswer(p)
	case greet:
		ended = v.receiveReply(p)
		if ended && v.result.Outcome == node.Crawled && v.step != listen {
			reply = v.protocol.confirmation
		}
		return reply, ended
	case listen, browse:
		return nil, v.gather(p)
	}
	return nil, (v.step == identify || v.step == ping) && v.receivePong(p)
}

func (v *visit) receiveReply(p []byte) (ended bool) {
	scanned := len(v.pending)
	var beyond []byte // what no reply has room for
	if scanned > 0 {
		room := min(len(p), maxReply-scanned)
		v.keep(p[:room])
		p, beyond = v.pending, p[room:]
	}
	end := replyEnd(p[:min(len(p), maxReply)], scanned)
	switch {
	case !mayBeReply(p):
		v.result.Outcome = node.NotGnutella
		v.result.Remarks = v.borrow().detail(p)
	case end > 0:
		v.greeted(v.borrow().parseReply(p, end, &v.result, v.protocol.settings.KeepHeaders), p[end:], beyond)
		return true
	case len(p) >= maxReply:
		v.result.Outcome = node.TooLarge
	default:
		if scanned == 0 {
			v.keep(p)
		}
		return false
	}
	v.replacePending()
	v.step = done
	return true
}

// greeted moves on from a whole reply, and takes the bytes that followed it.
func (v *visit) greeted(r reply, rest ...[]byte) {
	switch {
	case r.ordinary:
		v.replacePending(rest...)
		v.deflate, v.id = r.deflate, newMessageID()
		v.step = listen
	case v.lacksLeafAgents():
		v.replacePending()
		v.step, v.id = askAgents, newMessageID()
	default:
		v.replacePending()
		v.identifyOrBrowse()
	}
	if v.step != done {
		v.result = *v.result.Clone()
		v.giveBack()
	}
}

// Decode implements node.Decoder.
func (v *visit) Decode(stream node.Stream) error {
	wire := &wireReader{r: io.MultiReader(bytes.NewReader(v.pending), stream), left: math.MaxInt64, spend: stream.Spend}
	if v.step == listen {
		collectPongs(wire, v.deflate, &v.result)
		v.endListen(wire.err)
		return nil
	}
	list := readFileList(wire)
	if list.Outcome == node.ListCut && stream.Starved() { // the node gave up on us
		list.Outcome = node.ListLocalLimit
	}
	v.result.Share = &list.Share
	if v.result.Agent == "" {
		v.result.Agent = list.server
	}
	v.pingOrEnd(list.mayBeCut)
	switch list.Outcome {
	case node.ListCut, node.ListTimeout, node.ListInterrupted, node.BrowseClosed, node.BrowseTimeout, node.BrowseInterrupted:
		return wire.err
	}
	return nil
}

// Fail implements node.Visit.
func (v *visit) Fail(err error, connected bool) {
	outcome := node.Classify(err, connected)
	switch v.step {
	case ask, askAgents:
		v.endQuestion()
	case greet:
		v.result.Outcome, v.result.Err = outcome, err
		v.replacePending()
		v.step = done
	case listen:
		v.endListen(err)
	case identify:
		v.browseOrEnd()
	case browse:
		v.result.Share = &node.Share{Outcome: browseFailure(outcome)}
		v.pingOrEnd(false)
	case ping:
		v.step = done
	}
}

// endListen takes any end of the pongs for a good one, except the crawl's own:
// the node is then still to be visited, or its hints would be lost.
func (v *visit) endListen(err error) {
	if errors.Is(err, context.Canceled) {
		v.result.Outcome = node.Interrupted
	}
	v.pending = nil
	v.browseOrEnd()
}

// identifyOrBrowse pings a node that may have a twin. The pong from either address
// of a pair would do, and asking at the IPv6 one costs an IPv4 network nothing.
func (v *visit) identifyOrBrowse() {
	r := &v.result
	if r.Addr.Addr().Is4() || r.LiveSince == 0 || len(r.Peers)+len(r.Leaves) == 0 || v.protocol.settings.SkipPings {
		v.browseOrEnd()
		return
	}
	v.step, v.id, v.pinged = identify, newMessageID(), true
}

func (v *visit) browseOrEnd() {
	v.step = done
	if v.protocol.settings.Full && mayBrowse(&v.result) {
		v.step = browse
	}
}

func (v *visit) pingOrEnd(mayBeCut bool) {
	v.pending = nil
	v.step = done
	switch {
	case !mayBeCut && v.result.Share.Outcome == node.ListWhole:
	case v.ponged:
		v.checkShare()
	case !v.pinged && !v.protocol.settings.SkipPings:
		v.step, v.id = ping, newMessageID()
	}
}

func (v *visit) receivePong(datagram []byte) bool {
	p, ok := parsePongDatagram(datagram, v.id)
	if !ok {
		return false
	}
	v.pongCount, v.ponged = p.files, true
	if v.step == identify {
		v.result.Remarks = v.result.Remarks.WithPongAddr(p.addr)
		v.browseOrEnd()
	} else {
		v.checkShare()
		v.step = done
	}
	return true
}

// checkShare holds the list of files against the pong's count.
func (v *visit) checkShare() {
	share := v.result.Share
	if share.Outcome == node.ListWhole && int64(v.pongCount) > int64(len(share.Files)) {
		share.Outcome = node.ListCut
	}
	if share.Outcome != node.ListWhole {
		share.PongCount, share.HasPongCount = v.pongCount, true
	}
}

func (v *visit) borrow() *scratch {
	if v.scratch == nil {
		v.scratch = v.protocol.scratches.Get().(*scratch)
	}
	return v.scratch
}

func (v *visit) giveBack() {
	if v.scratch != nil {
		v.protocol.scratches.Put(v.scratch)
		v.scratch = nil
	}
}

// Recycle implements node.Recycler.
func (v *visit) Recycle() {
	v.giveBack()
	pool := &v.protocol.visits
	*v = visit{}
	pool.Put(v)
}
