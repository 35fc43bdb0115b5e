package roster

import (
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/engine/audit"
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

// stage is where a member is in its check. An answer takes it back to resting.
//
//	resting ─> unpinged ─> pinged ─> queued ─> dialling ─> audited ─> queued ...
type stage uint8

const (
	resting  stage = iota // until the next check
	unpinged              // until a datagram may be sent
	pinged                // until the wait for a pong is over
	queued                // until a connect may be made
	dialling              // until that ends
	audited               // until a verdict on its failure
)

// check is a member's schedule, and the state of its latest check.
type check struct {
	due     Time // when it was to begin
	began   Time // with its ping
	dialled Time
	wake    Time
	retry   *audit.Case[*member] // if the connect is a second try
	place   int32                // in the agenda
	stage   stage
	accepts bool // it is down, but something there accepted its latest connect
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
	r.withdraw(m)
	switch {
	case m.up:
		r.schedule(m, m.due.Add(r.config.Probe))
	case m.left < Horizon(r.now):
		r.forget(m)
	default:
		r.schedule(m, m.began.Add(r.backoff(m)))
	}
}

// withdraw gives up the member's second try, if one is owed.
func (r *Roster) withdraw(m *member) {
	if m.retry != nil {
		r.audit.Withdraw(m.retry)
		m.retry = nil
	}
}

// enqueue moves on a member whose wait is over.
func (r *Roster) enqueue(m *member) {
	switch z := r.zoneOf(m.addr); {
	case m.stage == resting:
		m.stage, z.unpinged = unpinged, append(z.unpinged, m)
	case m.retry != nil:
		m.stage, z.retries = queued, append(z.retries, m)
	case m.up:
		m.stage, z.urgent = queued, append(z.urgent, m)
	default:
		m.stage, z.idle = queued, append(z.idle, m)
	}
}

// serve sends to as many of the queue as the path and the network have room for, and returns the rest.
func (r *Roster) serve(queue []*member, waiting stage, send func(*member) bool) []*member {
	for ; len(queue) > 0; queue = queue[1:] {
		m := queue[0]
		if m.stage != waiting { // its answer came late
			continue
		}
		switch retry, limit := r.path.Admit(audit.ZoneOf(m.addr), r.now.UTC()); {
		case !retry.IsZero() && limit == node.LimitOutage:
			r.skip(m)
		case !retry.IsZero(), !send(m):
			return queue
		}
	}
	return nil
}

// skip leaves out a check in an outage, so that the checks are still spread after it.
func (r *Roster) skip(m *member) {
	if m.up { // in case it is only the witnesses that have gone
		r.path.Vouch(m.addr, r.now.UTC())
	}
	if m.stage == unpinged {
		m.began = r.now
	}
	r.rest(m)
}

func (r *Roster) ping(m *member) bool {
	if !r.config.Network.Ping(m.addr) {
		return false
	}
	m.stage, m.began = pinged, r.now
	r.wakeAt(m, r.now.Add(r.timing.pongWait))
	return true
}

func (r *Roster) connect(m *member) bool {
	if !r.config.Network.Connect(Dial{Addr: m.addr, At: r.now, Timeout: r.timing.connectWait}) {
		return false
	}
	m.stage, m.dialled = dialling, r.now
	return true
}

// Ponged takes the answer to a node's latest ping.
func (r *Roster) Ponged(now Time, addr netip.AddrPort) {
	r.advance(now)
	m := r.members[addr]
	if m == nil || m.stage < pinged {
		return
	}
	r.path.Answered(addr, node.UDP, m.began.UTC(), now.UTC())
	if !m.up {
		r.begin(m, 0)
	}
	m.lastUp, m.spoke = now, max(m.spoke, m.began)
	if m.stage != audited { // or else the verdict ends the check
		r.passed(m)
	}
}

// Dialled takes the end of a connect. Any outcome that is Connected will do for an accepted one.
func (r *Roster) Dialled(now Time, d Dial, outcome node.Outcome) {
	r.advance(now)
	m := r.members[d.Addr]
	switch {
	case outcome.Connected() && (d.Witness || m != nil && m.up):
		r.path.Passed(d.Addr, d.At.UTC(), now.UTC())
	case d.Witness:
		r.path.Missed(d.Addr)
	}
	if m == nil || d.Witness || m.stage != dialling || m.dialled != d.At {
		return
	}
	switch {
	case outcome == node.LocalLimit && (m.retry != nil || !m.up):
		r.rest(m)
	case m.retry != nil:
		r.retried(m, outcome)
	case m.up && outcome.Connected():
		r.passed(m)
	case m.up:
		r.suspect(m, outcome)
	case outcome.Connected(): // as a portal would, so it is left to the next crawl
		m.accepts = true
		r.rest(m)
	default:
		r.fail(m)
	}
}

// suspect has a live node's failure audited.
func (r *Roster) suspect(m *member, outcome node.Outcome) {
	m.stage = audited
	r.audit.Add(audit.Failure{Addr: m.addr, Outcome: outcome, Span: audit.Span{From: m.dialled.UTC(), To: r.now.UTC()}}, m)
}

// retried takes the end of a second try.
func (r *Roster) retried(m *member, outcome node.Outcome) {
	c := m.retry
	m.stage, m.retry = audited, nil
	if outcome.Connected() {
		r.audit.Rechecked(c, node.Crawled, r.now.UTC())
		r.passed(m)
	} else if r.audit.Rechecked(c, outcome, r.now.UTC()) {
		r.suspect(m, outcome)
	}
}

// judge carries out the audit's verdict.
func (r *Roster) judge(c *audit.Case[*member], verdict audit.Verdict) {
	m := c.Item
	if verdict == audit.Recheck {
		m.retry = c
	}
	switch {
	case m.stage != audited: // it was taken off the roster
		r.withdraw(m)
	case !audit.IsFailure(c.Outcome): // this host could not dial, which only had the path checked
		r.rest(m)
	case verdict == audit.Recheck:
		r.enqueue(m)
	case verdict == audit.Stands && c.Confirmed():
		r.fail(m)
	default:
		r.rest(m)
	}
}

// passed ends a check that a live node answered.
func (r *Roster) passed(m *member) {
	m.lastUp = r.now
	r.path.Vouch(m.addr, r.now.UTC())
	r.rest(m)
}

// fail ends a check that the node did not answer. That counts unless it has answered since, or a gap fell within it.
func (r *Roster) fail(m *member) {
	if m.lastUp < m.began && r.watchedSince(r.zoneOf(m.addr), m.began) {
		m.lastDown, m.accepts = m.began, false
		if m.up {
			r.end(m, m.lastUp, m.lastDown, Left)
		}
	}
	r.rest(m)
}
