package mtiwp

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"time"

	"github.com/netcrawl/netcrawl/webmap"
)

const (
	// grace is what a lease gets beyond its job's time.
	grace = 30 * time.Second
	// untimed stands in for the time of a job that gives none.
	untimed = time.Hour
	// byteTime extends a lease as its summary arrives, for the sake of slow links.
	byteTime = time.Second / window
)

var errStopping = errors.New("the server is stopping")

// lease is a job on a channel.
type lease struct {
	job       webmap.Job
	deadline  time.Time
	cancelled bool
	unsent    [][]byte // Index parts
	summary   webmap.Summary
	size      int  // of the Summary payloads so far
	whole     bool // the last of them has come
}

// serverSession is the server's side of one connection.
type serverSession struct {
	conn   *conn
	worker id
	source supply

	pinged   bool
	told     bool // the worker has accepted a job, and with it the denied ranges
	leases   map[channel]*lease
	offer    *lease // not yet accepted; there is one at a time
	buffered int    // the sum of the leases' sizes

	room    int // how many jobs the worker is thought to hold
	refused time.Time

	// The source is called from other goroutines, so that a slow disk delays
	// new jobs and never the heartbeat.
	settling int
	settled  chan struct{}
}

func newServerSession(stream net.Conn, worker id, source supply) *serverSession {
	return &serverSession{
		conn: newConn(stream, roleWorker), worker: worker, source: source,
		leases: map[channel]*lease{}, room: MaxJobs, settled: make(chan struct{}, MaxJobs),
	}
}

func (s *serverSession) run(ctx context.Context, notify func(Event)) {
	event := Event{Peer: s.conn.stream.RemoteAddr().String()}
	err := s.greet(ctx)
	if err == nil {
		event.Worker = s.worker.String()
		event.tell(notify)
		err = s.serve(ctx)
	}
	switch {
	case !errors.Is(err, errStopping):
		s.conn.fail(err)
	case finished(ctx):
		err = errFinished
		s.conn.leave(encode(goodbye{Finished: true}))
	default:
		s.conn.leave(nil)
	}
	// Only now, when the worker has had time to stop, may others have its domains.
	event.Err, event.Jobs = err, len(s.leases)
	for _, l := range s.leases {
		// No job is to blame for a worker that left of its own accord.
		if !errors.Is(err, errGoodbye) || l.cancelled || !s.source.keep(l.job) {
			s.source.Return(l.job)
		}
	}
	for range s.settling {
		<-s.settled
	}
	event.tell(notify)
}

func (s *serverSession) greet(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return errStopping
	case p, ok := <-s.conn.in:
		switch {
		case !ok:
			return s.conn.err
		case p.method == methodError:
			return reported(p)
		case p.method == methodGoodbye:
			return errGoodbye
		case p.method != methodHello:
			return violation(codeUnexpected, "a connection opens with Hello, not %v", p.method)
		case p.sender != id{}:
			return violation(codeBadSender, "Hello carries the ID of all zeros, not %v", p.sender)
		}
	}
	s.conn.send(initChannel, methodProvision, s.worker[:])
	return nil
}

func (s *serverSession) serve(ctx context.Context) (err error) {
	// Not a ticker: after a stall, its next tick could leave a Pong no time.
	beat := time.NewTimer(heartbeat)
	defer beat.Stop()
	for err == nil {
		var fresh, refused <-chan webmap.Job
		if s.offer == nil && len(s.leases) < s.room && len(s.leases)+s.settling < MaxJobs {
			select {
			case job := <-s.source.refused:
				s.open(job)
			default:
				fresh, refused = s.source.fresh, s.source.refused
			}
		}
		select {
		case <-ctx.Done():
			return errStopping
		case p, ok := <-s.conn.in:
			if !ok {
				return s.conn.err
			}
			err = s.receive(p)
		case job := <-refused:
			s.open(job)
		case job := <-fresh:
			s.open(job)
		case <-s.settled:
			s.settling--
		case <-beat.C:
			err = s.beat()
			beat.Reset(heartbeat)
		}
	}
	return err
}

func (s *serverSession) beat() error {
	if s.pinged {
		return violation(codeTimeout, "the worker sent no Pong within %v", heartbeat)
	}
	s.pinged = true
	s.conn.send(heartbeatChannel, methodPing, nil)
	if len(s.leases) == 0 {
		s.room = MaxJobs // no job's end will come to lift a refusal
	}
	now := time.Now()
	for ch, l := range s.leases {
		switch {
		case now.Before(l.deadline):
		case l.cancelled:
			return violation(codeTimeout, "the worker did not end %v within %v of Cancel", ch, silence)
		default:
			l.cancelled = true
			l.deadline = now.Add(silence)
			l.unsent = nil
			s.conn.send(ch, methodCancel, nil)
		}
	}
	return nil
}

func (s *serverSession) open(job webmap.Job) {
	ch := firstServerChannel + rand.N(channel(MaxJobs))
	for s.leases[ch] != nil {
		ch++
		if ch > lastChannel {
			ch = firstServerChannel
		}
	}
	allowed := time.Duration(job.TimeMS) * time.Millisecond
	if allowed <= 0 {
		allowed = untimed
	}
	parts := jobParts(job)
	if !s.told {
		denials := denyParts(job, s.source.denied)
		parts = append(denials, parts...)
		allowed += time.Duration(len(denials)*partSize) * byteTime
	}
	s.offer = &lease{job: job, deadline: time.Now().Add(allowed + grace), unsent: parts[1:]}
	s.leases[ch] = s.offer
	s.conn.send(ch, methodIndex, parts[0])
}

func (s *serverSession) receive(p packet) error {
	l := s.leases[p.channel]
	switch {
	case p.sender != s.worker:
		return violation(codeBadSender, "this connection's ID is %v, not %v", s.worker, p.sender)
	case p.method == methodPong:
		s.pinged = false
	case p.method == methodGoodbye:
		return errGoodbye
	case p.method == methodError && p.channel == initChannel:
		return reported(p)
	case p.method == methodError, p.method == methodChannelEnd:
		if l != nil {
			s.end(p, l)
		}
	case p.method == methodHello:
		return unexpected(p)
	case l == nil:
		return violation(codeBadChannel, "%v came on %v, which is not open", p.method, p.channel)
	case p.method == methodSummary && l != s.offer && !l.whole:
		return s.collect(p, l)
	case p.method == methodACK && len(l.unsent) > 0:
		s.conn.send(p.channel, methodIndex, l.unsent[0])
		l.unsent = l.unsent[1:]
	case p.method == methodACK && l == s.offer:
		s.offer = nil
		s.told = s.told || !l.cancelled
	case p.method == methodACK && l.cancelled:
	default:
		return unexpected(p)
	}
	return nil
}

func (s *serverSession) collect(p packet, l *lease) error {
	l.size += len(p.payload)
	s.buffered += len(p.payload)
	if s.buffered > maxSummarySize {
		return violation(codeTooLarge, "unfinished summaries exceed %d bytes", maxSummarySize)
	}
	part, err := decode[summaryPart](p)
	if err != nil {
		return err
	}
	if part.Domain != l.job.Domain {
		return violation(codeBadPayload, "%v is for %q, not %q", p.channel, l.job.Domain, part.Domain)
	}
	part.Links = append(l.summary.Links, part.Links...)
	l.summary, l.whole = part.Summary, !part.More
	if !l.cancelled {
		l.deadline = l.deadline.Add(time.Duration(len(p.payload)) * byteTime)
	}
	s.conn.send(p.channel, methodACK, nil)
	return nil
}

// end frees a channel and settles its lease. A job given back shows how many
// the worker holds; that is tested again at most once a heartbeat, or every job
// would be followed by a refusal.
func (s *serverSession) end(p packet, l *lease) {
	complete := p.method == methodChannelEnd && l.whole
	delete(s.leases, p.channel)
	s.buffered -= l.size
	if l == s.offer {
		s.offer = nil
	}
	switch {
	case !complete && !l.cancelled:
		s.room = len(s.leases)
		s.refused = time.Now()
	case time.Since(s.refused) >= heartbeat:
		s.room = MaxJobs
	}
	if p.method == methodError {
		if e, err := decode[protocolError](p); err == nil && e.Code == codeFull && s.source.keep(l.job) {
			return
		}
	}
	s.settling++
	go func() {
		if complete {
			s.source.Complete(l.summary)
		} else {
			s.source.Return(l.job)
		}
		s.settled <- struct{}{}
	}()
}
