package workqueue

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Session is a worker's end of a stream: it leases jobs, and reports results.
type Session struct {
	*worker
	stream   string
	room     int // the stream's, in bytes
	consumer jetstream.Consumer
	outbox   *outbox

	mu     sync.Mutex
	leases map[*Lease]struct{}
}

// Lease is a job that is not yet acknowledged.
type Lease struct {
	msg     jetstream.Msg
	renewed time.Time
}

// Decode reads the job.
func (l *Lease) Decode(job any) error { return json.Unmarshal(l.msg.Data(), job) }

// run keeps the leases alive while the service runs. Afterwards it publishes what
// results there are, and gives the other jobs back.
func (s *Session) run(ctx context.Context, service Service) error {
	background, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.outbox.run(background) })
	running.Go(func() {
		for background.Err() == nil {
			s.announce(service.Capacity())
			s.renew()
			pause(background, heartbeat)
		}
	})
	err := service.Run(ctx)
	ended := errors.Is(context.Cause(ctx), errStreamGone)
	for deadline := time.Now().Add(requestTimeout); !ended && s.outbox.backlog() > 0 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	stop()
	running.Wait()
	if !ended && s.outbox.backlog() > 0 {
		s.conn.log.Warn().Msg("the NATS server did not store our last results; other workers will do those jobs again")
	}
	for l := range s.leases {
		s.conn.trouble.report("giving a job back", l.msg.Nak())
	}
	return err
}

func (s *Session) announce(holds int) {
	here := newMessage(presence.of(s.stream), encode(announcement{s.id, s.name, holds}))
	s.conn.trouble.report("announcing this worker", s.conn.nats.PublishMsg(here))
}

// renew leaves time for two more tries before a lease would run out.
func (s *Session) renew() {
	now := time.Now()
	var due []*Lease
	s.mu.Lock()
	for l := range s.leases {
		if now.Sub(l.renewed) > ackWait/4 {
			l.renewed = now
			due = append(due, l)
		}
	}
	s.mu.Unlock()
	for _, l := range due {
		err := l.msg.InProgress()
		if !errors.Is(err, jetstream.ErrMsgAlreadyAckd) { // it may have been released meanwhile
			s.conn.trouble.report("renewing a lease", err)
		}
	}
}

// Take leases jobs until ctx ends. One that got cannot read is dropped for good.
func (s *Session) Take(ctx context.Context, room func() int, got func(*Lease) error) {
	s.conn.fetch(ctx, "taking jobs", s.consumer, room, func(msg jetstream.Msg) {
		l := &Lease{msg, time.Now()}
		s.mu.Lock()
		s.leases[l] = struct{}{}
		s.mu.Unlock()
		if err := got(l); err != nil {
			s.conn.log.Warn().Err(err).Msg("dropped a job that makes no sense")
			s.release(l)
		}
	})
}

// Backlog returns the bytes of results that the server has not yet stored.
func (s *Session) Backlog() int { return s.outbox.backlog() }

// Held counts the leases.
func (s *Session) Held() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.leases)
}

// Report publishes a result as JSON, and once it is stored acknowledges the jobs that it completes.
func (s *Session) Report(result any, completed ...*Lease) {
	parts := split(results.of(s.stream), s.name, encode(result), min(int(s.conn.nats.MaxPayload()), s.room/partsInRoom))
	for _, part := range parts[:len(parts)-1] {
		s.outbox.add(part, nil)
	}
	s.outbox.add(parts[len(parts)-1], func() {
		for _, l := range completed {
			s.release(l)
		}
	})
}

func (s *Session) release(l *Lease) {
	s.conn.trouble.report("acknowledging a job", l.msg.Ack()) // if this is lost, the job is done again
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.leases, l)
}
