package workqueue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// quietFor is how long there may be no worker, or no success, before the user is told.
const quietFor = 2 * time.Second

// Stream is a coordinator's end of a stream: it posts jobs, and receives results.
type Stream struct {
	conn   *Conn
	name   string
	remote jetstream.Stream
	outbox *outbox
	plan   []byte

	room    int       // in bytes
	cramped sync.Once // warns when that is too little

	results chan Delivery // never closed
	gone    atomic.Bool   // the stream was deleted under us

	stop    context.CancelFunc
	running sync.WaitGroup

	mu         sync.Mutex
	workers    map[string]sighting // by ID
	hearing    hearing
	quietSince time.Time // the last result, or the last check for lost ones
}

type sighting struct {
	announcement
	at time.Time
}

// OpenStream makes the named stream, or takes it over as a killed run left it.
// Workers get the plan as JSON.
//
// The name must not be that of a deleted stream. A worker that has yet to notice
// the deletion would take the new jobs under the old plan, and then drop them.
func (c *Conn) OpenStream(ctx context.Context, name string, replicas int, kind Kind, plan any) (*Stream, error) {
	encoded := encode(map[Kind]any{kind: plan})
	if len(encoded) > MaxResult {
		return nil, fmt.Errorf("the settings take over %d MiB, too much to send to workers; give fewer ranges to --allow and --deny", MaxResult>>20)
	}
	c.discardForeign(ctx, name)
	remote, err := c.createStream(ctx, name, replicas, digest(encoded))
	if err != nil {
		return nil, fmt.Errorf("making the stream %s: %w", name, err)
	}
	if _, err := remote.CreateOrUpdateConsumer(ctx, consumerConfig(jobsConsumer, jobs.of(name))); err != nil {
		err = c.explain(err)
		if remote.CachedInfo().State.Msgs == 0 { // or else a killed run's results are in it
			c.DeleteStream(ctx, name)
		}
		return nil, fmt.Errorf("making the workers' consumer of %s: %w", name, err)
	}
	c.log.Info().Msgf("the work is in the stream %s", name)
	return &Stream{
		conn: c, name: name, remote: remote, plan: encoded, outbox: newOutbox(c), stop: func() {},
		results: make(chan Delivery, 16), workers: map[string]sighting{},
		room: c.room(remote.CachedInfo().Config),
	}, nil
}

// discardForeign deletes the named stream if a netcrawl of another version left it, since
// its messages cannot be read. It gives that version's workers the time to notice.
func (c *Conn) discardForeign(ctx context.Context, name string) {
	left, err := c.js.Stream(ctx, name)
	if err != nil || left.CachedInfo().Config.Metadata[versionKey] == version {
		return // if the server is at fault, making the stream fails too
	}
	c.log.Warn().Msgf("another release of netcrawl left the stream %s; the work that was in it is done again", name)
	c.DeleteStream(ctx, name)
	pause(ctx, quietFor)
}

// Lacks reports whether the server says that it has no stream of that name.
func (c *Conn) Lacks(ctx context.Context, name string) bool {
	_, err := c.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return true
	}
	c.trouble.report("checking the stream", c.explain(err))
	return false
}

// DeleteStream deletes the named stream if there is one, and warns if it cannot.
func (c *Conn) DeleteStream(ctx context.Context, name string) {
	if err := c.js.DeleteStream(ctx, name); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		c.log.Warn().Err(c.explain(err)).Msgf("could not delete the stream; remove it with: nats stream rm %s", name)
	}
}

// Leftovers shows the stream's jobs and then its results, and removes nothing.
// In that order none is missed, since a job goes only after its results came.
func (s *Stream) Leftovers(ctx context.Context, job func([]byte), result func(Delivery)) error {
	parts := joiner{}
	for _, t := range []topic{jobs, results} {
		for next := uint64(1); ; {
			msg, err := s.remote.GetMsg(ctx, next, jetstream.WithGetMsgSubject(t.of(s.name)))
			if errors.Is(err, jetstream.ErrMsgNotFound) {
				break
			} else if err != nil {
				return fmt.Errorf("reading the stream %s: %w", s.name, s.conn.explain(err))
			}
			next = msg.Sequence + 1
			if t == jobs {
				job(msg.Data)
			} else if d, whole, _ := parts.add(time.Now(), msg.Header, msg.Data, func() error { return nil }); whole { // a bad one is reported when it is delivered
				result(d)
			}
		}
	}
	return nil
}

// Start begins to publish, to receive, and to watch the workers.
func (s *Stream) Start(ctx context.Context) error {
	// A new consumer gets at once what a killed run had not acknowledged.
	if err := s.remote.DeleteConsumer(ctx, resultsConsumer); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return fmt.Errorf("replacing the coordinator's consumer of %s: %w", s.name, s.conn.explain(err))
	}
	consumer, err := s.remote.CreateConsumer(ctx, consumerConfig(resultsConsumer, results.of(s.name)))
	if err != nil {
		return fmt.Errorf("making the coordinator's consumer of %s: %w", s.name, s.conn.explain(err))
	}
	ctx, s.stop = context.WithCancel(ctx)
	if err := s.listen(ctx, presence, s.greet); err != nil {
		return err
	}
	if err := s.listen(ctx, planParts, s.servePlan); err != nil {
		return err
	}
	s.running.Go(func() { s.outbox.run(ctx) })
	s.running.Go(func() { s.receive(ctx, consumer) })
	s.running.Go(func() { s.watch(ctx) })
	return nil
}

// listen handles a topic that is outside the stream, until ctx ends.
func (s *Stream) listen(ctx context.Context, t topic, handle nats.MsgHandler) error {
	subscription, err := s.conn.nats.Subscribe(t.of(s.name), handle)
	if err != nil {
		return fmt.Errorf("subscribing to %s: %w", t.of(s.name), err)
	}
	s.running.Go(func() {
		<-ctx.Done()
		s.conn.trouble.report("unsubscribing", subscription.Unsubscribe())
	})
	return nil
}

func (s *Stream) receive(ctx context.Context, consumer jetstream.Consumer) {
	const atOnce = 48 // of a megabyte each, within the client's buffer
	parts := joiner{}
	s.conn.fetch(ctx, "taking results", consumer, func() int { return atOnce }, func(msg jetstream.Msg) {
		ack := func() error {
			err := msg.Ack()
			s.conn.trouble.report("acknowledging a result", err)
			return err
		}
		d, whole, err := parts.add(time.Now(), msg.Headers(), msg.Data(), ack)
		parts.relieve(time.Now(), s.room/partsInRoom)
		if err != nil {
			s.Reject(d, err)
		} else if whole {
			s.mu.Lock()
			s.quietSince = time.Now()
			s.mu.Unlock()
			select {
			case s.results <- d:
			case <-ctx.Done():
			}
		}
	})
}

// Results gives each result at least once. It stays in the stream until it is acknowledged.
func (s *Stream) Results() <-chan Delivery { return s.results }

// Reject drops a result that cannot be read, with a warning.
func (s *Stream) Reject(d Delivery, err error) {
	s.conn.log.Warn().Msgf("ignored a message from worker %q: %v", d.Worker, err)
	d.Ack()
}

// Post offers a job to the workers, as JSON. It never blocks.
func (s *Stream) Post(job any) { s.outbox.add(newMessage(jobs.of(s.name), encode(job)), nil) }

func (s *Stream) greet(msg *nats.Msg) {
	var h announcement
	if err := cmp.Or(checkVersion(msg.Header.Get(versionKey)), json.Unmarshal(msg.Data, &h)); err != nil {
		s.conn.trouble.report("refusing a worker", fmt.Errorf("%.*q: %w", maxWorkerName, h.Name, err))
		return
	}
	s.mu.Lock()
	_, known := s.workers[h.ID]
	s.workers[h.ID] = sighting{h, time.Now()}
	s.hearing.note(time.Now())
	s.mu.Unlock()
	if !known {
		s.conn.log.Info().Msgf("worker %.*q joined", maxWorkerName, h.Name)
	}
}

// Window returns how much may be out at once: what the workers can hold, and
// enough beside it that a new one finds work waiting, if the stream has the room.
func (s *Stream) Window(spare int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.workers {
		spare += min(max(w.Holds, 0), 1<<24)
	}
	mostOut := max(s.room/roomEach, leastOut)
	if spare > mostOut {
		s.cramped.Do(func() {
			s.conn.log.Warn().Msgf("the stream has room for only %s at once, fewer than the workers can take; more storage for the NATS account may speed the run",
				text.Plural(mostOut, "visit"))
		})
	}
	return min(spare, mostOut)
}

// watch tells the user when there are no workers, and notices a deleted stream.
func (s *Stream) watch(ctx context.Context) {
	lastSeen, warned := time.Now(), false
	for pause(ctx, time.Second) {
		now := time.Now()
		s.mu.Lock()
		for id, w := range s.workers {
			if w.at.After(lastSeen) {
				lastSeen, warned = w.at, false
			}
			// Its jobs count against the window until they are redelivered.
			if now.Sub(w.at) > 2*ackWait {
				delete(s.workers, id)
			}
		}
		s.mu.Unlock()
		if !warned && now.Sub(lastSeen) > quietFor && s.conn.nats.IsConnected() {
			warned = true
			s.conn.log.Warn().Msgf("no worker is at work (one of another release passes this work over); start one with: netcrawl worker %s", s.conn.flags())
		}
		// A server that has just restarted gets time to find its streams.
		if s.conn.Lacks(ctx, s.name) && pause(ctx, requestTimeout) && s.conn.Lacks(ctx, s.name) {
			s.gone.Store(true)
			return
		}
	}
}

// Check fails if awaited results can no longer come, because the stream is gone
// or empty: a message was unreadable, or the server lost it. It is cheap, since
// it asks the server only after quietFor without a result.
func (s *Stream) Check(ctx context.Context, awaited int) error {
	if s.gone.Load() {
		return fmt.Errorf("the stream %s is gone from the NATS server, which may have lost its store; with --db, another run carries on", s.name)
	}
	if awaited == 0 || s.outbox.backlog() > 0 || !s.endQuiet() {
		return nil
	}
	info, err := s.remote.Info(ctx)
	s.conn.trouble.report("checking the stream", s.conn.explain(err))
	if err != nil || info.State.Msgs > 0 {
		return nil
	}
	return fmt.Errorf("%s never came from the workers, and nothing is left in the stream; with --db, another run tries again", text.Plural(awaited, "result"))
}

// endQuiet reports whether quietFor has passed in silence, and if so starts the count again.
func (s *Stream) endQuiet() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.quietSince) < quietFor {
		return false
	}
	s.quietSince = time.Now()
	return true
}

// Leave keeps the stream, for another run.
func (s *Stream) Leave() {
	s.stop()
	s.running.Wait()
}

// Close deletes the stream, which tells the workers to stop.
func (s *Stream) Close() {
	s.Leave()
	s.conn.DeleteStream(context.Background(), s.name)
}
