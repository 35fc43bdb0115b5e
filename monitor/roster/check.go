package roster

import (
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// Network is how a roster reaches nodes. Each method reports false if it has no
// room just now, and is then called again at a later tick. Neither calls the roster.
type Network interface {
	// Ping sends a datagram. An answer goes to [Roster.Ponged].
	Ping(netip.AddrPort) bool
	// Connect opens a connection and sends nothing. Its end goes to [Roster.Dialled].
	Connect(Dial) bool
}

// Dial is one connect.
type Dial struct {
	Addr    netip.AddrPort
	At      Time
	Timeout time.Duration
	Witness bool // it tests the path, not the node, and should not wait behind others
}

// stage is where a member is in its check. Any answer takes it back to resting.
//
//	resting ─> pinged ─> queued ─> dialling ─> suspect ─> pausing ─> queued ...
//
// A refusal ends the session at once. Silence, or an error from a router, must
// come twice, and each time be followed by an answer from another node.
type stage uint8

const (
	resting  stage = iota // until the next check
	pinged                // until the wait for a pong is over
	queued                // until there is a socket
	dialling              // until the connect ends
	suspect               // until the path is proven
	pausing               // until the second connect
)

// check is a member's schedule, and the state of its latest check.
type check struct {
	due     Time // when it was to begin
	began   Time // with its ping
	dialled Time // of the latest connect, also as a witness
	failed  Time // when a connect of this check last failed; none before that
	wake    Time
	place   int32 // in the agenda
	stage   stage
	retried bool
}

func (r *Roster) schedule(m *member, due Time) {
	m.stage = resting
	m.due = max(due, m.began.Add(r.timing.pingRest))
	r.wakeAt(m, m.due)
}

// backoff returns the wait before the next check of a node that is down. It doubles each time.
func (r *Roster) backoff(m *member) time.Duration { return max(r.config.Probe, r.now.Sub(m.left)) }

// rest ends the member's check.
func (r *Roster) rest(m *member) {
	switch {
	case m.up:
		r.schedule(m, m.due.Add(r.config.Probe))
	case m.left < Horizon(r.now):
		r.forget(m)
	default:
		r.schedule(m, m.began.Add(r.backoff(m)))
	}
}

// act moves on a member whose time has come. It reports false if the network has no room.
func (r *Roster) act(m *member) bool {
	p := r.pathTo(m)
	switch {
	case m.stage == resting:
		if !r.config.Network.Ping(m.addr) {
			return false
		}
		m.stage, m.began, m.failed, m.retried = pinged, r.now, 0, false
		r.wakeAt(m, r.now.Add(r.timing.pongWait))
	case p.down(): // a connect would only time out. But the witnesses may be what has gone.
		p.addWitness(m)
		r.rest(m)
	case m.up:
		r.unschedule(m)
		m.stage = queued
		r.urgent = append(r.urgent, m)
	default:
		r.unschedule(m)
		m.stage = queued
		r.idle = append(r.idle, m)
	}
	return true
}

// dial connects to as many of the queue as there is room for, and returns the rest.
func (r *Roster) dial(queue []*member) []*member {
	for ; len(queue) > 0; queue = queue[1:] {
		m := queue[0]
		if m.stage != queued { // its pong came late
			continue
		}
		if !r.config.Network.Connect(Dial{Addr: m.addr, At: r.now, Timeout: r.timing.connectWait}) {
			return queue
		}
		m.stage, m.dialled = dialling, r.now
		if m.up {
			r.pathTo(m).want(r.now)
		}
	}
	return nil
}

// Ponged takes the answer to a node's latest ping.
func (r *Roster) Ponged(now Time, addr netip.AddrPort) {
	r.advance(now)
	m := r.members[addr]
	if m != nil && m.stage != resting {
		r.heard(r.pathTo(m), m.began)
		r.passed(m)
	}
}

// Dialled takes the end of a connect. Any outcome that is Connected will do for an accepted one.
func (r *Roster) Dialled(now Time, d Dial, outcome node.Outcome) {
	r.advance(now)
	p := r.pathOf(d.Addr)
	if outcome.Connected() || outcome == node.Refused {
		r.heard(p, d.At)
	}
	m := r.members[d.Addr]
	if m == nil || d.Witness || m.stage != dialling || m.dialled != d.At {
		return
	}
	switch {
	case outcome.Connected():
		r.passed(m)
	case outcome == node.LocalLimit, outcome != node.Refused && p.down():
		r.rest(m)
	case outcome == node.Refused, !m.up:
		r.fail(m)
	default:
		m.stage, m.failed = suspect, now
		p.suspects = append(p.suspects, m)
		p.want(now)
	}
}

// judge takes a suspect whose connect failed while the path is now known to work.
func (r *Roster) judge(m *member) {
	switch {
	case m.began < max(r.wokeAt, r.pathTo(m).backAt): // a gap fell within the check
		r.rest(m)
	case m.retried:
		r.fail(m)
	default:
		m.stage, m.retried = pausing, true
		r.wakeAt(m, m.failed.Add(r.timing.connectRest))
	}
}

// passed ends a check that the node answered.
func (r *Roster) passed(m *member) {
	if !m.up {
		r.begin(m, 0)
	}
	m.lastUp = r.now
	r.pathTo(m).addWitness(m)
	r.rest(m)
}

// fail ends a check that the node did not answer, unless it has answered a crawl meanwhile.
func (r *Roster) fail(m *member) {
	if m.lastUp < m.began {
		m.lastDown = max(m.began, r.wokeAt, r.pathTo(m).backAt) // never within a gap
		if m.up {
			r.end(m, m.lastUp, m.lastDown, Left)
		}
	}
	r.rest(m)
}
