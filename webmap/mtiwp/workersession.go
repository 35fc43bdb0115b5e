package mtiwp

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/webmap"
)

// window bounds the Summary bytes sent and not yet acknowledged. Priority in
// our own queue is not enough: a Pong would still wait behind whatever the
// kernel and the network had buffered.
const window = 8 << 10

// task is a job on a channel. It arrives, runs, and is sent back.
type task struct {
	channel   channel
	job       webmap.Job
	size      int // of the Index payloads so far
	denied    []frontier.Range
	denySize  int                // of the payloads that held them, which size leaves out
	stop      context.CancelFunc // nil until it runs
	cancelled bool

	// These two are the job's goroutine's until it sends the task on done.
	parts [][]byte
	err   error
}

// workerSession is a worker's side of one connection.
type workerSession struct {
	conn    *conn
	config  WorkerConfig
	event   Event
	obeying bool // a job has begun, so the denied ranges are settled

	tasks   map[channel]*task
	running sync.WaitGroup
	done    chan *task

	outbox   []*task // with summaries to send, oldest first
	unacked  []int   // the sizes of the Summary packets in flight, oldest first
	inFlight int     // their sum
}

func newWorkerSession(stream net.Conn, config WorkerConfig) *workerSession {
	return &workerSession{
		conn: newConn(stream, roleServer), config: config, event: Event{Peer: stream.RemoteAddr().String()},
		tasks: map[channel]*task{}, done: make(chan *task, MaxJobs),
	}
}

func (s *workerSession) run(ctx context.Context) Event {
	jobs, stop := context.WithCancel(ctx)
	err := s.work(jobs)
	stop()
	if isOutage(err) || errors.Is(err, ctx.Err()) {
		s.conn.leave(nil)
	} else {
		s.conn.fail(err)
	}
	s.running.Wait()
	s.event.Err, s.event.Jobs = err, len(s.tasks)
	return s.event
}

func (s *workerSession) work(ctx context.Context) error {
	s.conn.send(initChannel, methodHello, nil)
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case p, ok := <-s.conn.in:
			if !ok {
				return s.conn.err
			}
			if err := s.receive(ctx, p); err != nil {
				return err
			}
		case t := <-s.done:
			if isOutage(t.err) {
				return t.err
			}
			s.finish(t)
		}
		s.flush()
	}
	return ctx.Err()
}

func (s *workerSession) receive(ctx context.Context, p packet) error {
	provisioned := s.conn.self != id{}
	switch {
	case p.sender != id{}:
		return violation(codeBadSender, "the server's ID is all zeros, not %v", p.sender)
	case p.method == methodHello, p.method == methodChannelEnd:
	case p.method == methodGoodbye:
		if g, err := decode[goodbye](p); err == nil && g.Finished {
			return errFinished
		}
		return errGoodbye
	case p.method == methodError && p.channel == initChannel:
		return reported(p)
	case p.method == methodProvision && !provisioned:
		return s.provision(id(p.payload))
	case !provisioned:
		return unexpected(p)
	case p.method == methodPing:
		s.conn.send(heartbeatChannel, methodPong, nil)
	case p.method == methodIndex:
		return s.index(ctx, p)
	case p.method == methodCancel, p.method == methodError:
		s.cancel(p)
	case p.method == methodACK && len(s.unacked) > 0:
		s.inFlight -= s.unacked[0]
		s.unacked = s.unacked[1:]
	default:
		return unexpected(p)
	}
	return nil
}

func (s *workerSession) provision(self id) error {
	if self == (id{}) {
		return violation(codeBadPayload, "a worker's ID may not be all zeros")
	}
	s.conn.self, s.event.Worker = self, self.String()
	s.event.tell(s.config.Notify)
	return nil
}

func (s *workerSession) index(ctx context.Context, p packet) error {
	t := s.tasks[p.channel]
	switch {
	case t == nil && len(s.tasks) >= s.config.Jobs:
		s.conn.send(p.channel, methodError, encode(violation(codeFull, "this worker holds %d jobs", s.config.Jobs)))
		return nil
	case t == nil:
		t = &task{channel: p.channel}
		s.tasks[p.channel] = t
	case t.stop != nil:
		return unexpected(p)
	}
	part, err := decode[indexPart](p)
	if err != nil {
		return err
	}
	if len(part.Deny) > 0 && len(part.Start) == 0 {
		t.denySize += len(p.payload)
	} else {
		t.size += len(p.payload)
	}
	if t.size > maxJobSize || t.denySize > maxDenySize {
		return violation(codeTooLarge, "the job on %v exceeds %d bytes, or its denied ranges %d", p.channel, maxJobSize, maxDenySize)
	}
	if part.Domain == "" || len(part.Domain) > maxDomain {
		return violation(codeBadPayload, "the job on %v needs a domain of 1 to %d bytes", p.channel, maxDomain)
	}
	part.Start = append(t.job.Start, part.Start...)
	t.job, t.denied = part.Job, append(t.denied, part.Deny...)
	s.conn.send(p.channel, methodACK, nil)
	if !part.More {
		s.start(ctx, t)
	}
	return nil
}

func (s *workerSession) start(ctx context.Context, t *task) {
	if !s.obeying && s.config.Obey != nil {
		s.config.Obey(t.denied)
	}
	s.obeying = true
	ctx, t.stop = context.WithCancel(ctx)
	s.running.Go(func() {
		defer t.stop()
		var summary webmap.Summary
		summary, t.err = s.config.Index(ctx, t.job)
		if t.err == nil {
			summary.Domain = t.job.Domain
			t.parts = summaryParts(summary)
		}
		s.done <- t
	})
}

// cancel stops a job. One that is running keeps its channel until it has
// stopped, so that no two workers are ever on one domain.
func (s *workerSession) cancel(p packet) {
	t := s.tasks[p.channel]
	if t == nil || t.cancelled {
		return // our Channel End crossed the Cancel, and answers it
	}
	t.cancelled = true
	if p.method == methodCancel {
		s.conn.send(t.channel, methodACK, nil)
	}
	switch i := slices.Index(s.outbox, t); {
	case i >= 0:
		s.outbox = slices.Delete(s.outbox, i, i+1)
		s.end(t, methodChannelEnd, nil)
	case t.stop == nil:
		s.end(t, methodChannelEnd, nil)
	default:
		t.stop()
	}
}

func (s *workerSession) finish(t *task) {
	switch {
	case t.cancelled:
		s.end(t, methodChannelEnd, nil)
	case t.err != nil:
		s.end(t, methodError, encode(violation(codeFailed, "%v", t.err)))
	default:
		s.outbox = append(s.outbox, t)
	}
}

// flush sends as much as the window allows. A part larger than it goes alone.
func (s *workerSession) flush() {
	for len(s.outbox) > 0 {
		t := s.outbox[0]
		part := t.parts[0]
		if s.inFlight > 0 && s.inFlight+len(part) > window {
			return
		}
		s.conn.send(t.channel, methodSummary, part)
		s.unacked = append(s.unacked, len(part))
		s.inFlight += len(part)
		t.parts = t.parts[1:]
		if len(t.parts) == 0 {
			s.outbox = slices.Delete(s.outbox, 0, 1)
			s.end(t, methodChannelEnd, nil)
		}
	}
}

func (s *workerSession) end(t *task, m method, payload []byte) {
	delete(s.tasks, t.channel)
	s.conn.send(t.channel, m, payload)
}
