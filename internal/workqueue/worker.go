package workqueue

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
)

// Handler does one kind of work for a worker.
type Handler interface {
	Kind() Kind
	// Join returns what will work on a stream, or an error if it does not understand the plan.
	Join(plan json.RawMessage, session *Session) (Service, error)
}

// Service works on one stream.
type Service interface {
	// Capacity is the most addresses or domains that it holds at once.
	Capacity() int
	// Run takes jobs and reports results until ctx ends.
	Run(ctx context.Context) error
}

// CheckName tells whether name can travel as a worker's name.
func CheckName(name string) error {
	if name == "" || len(name) > maxWorkerName || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("%q is no worker's name; use up to %d ASCII characters, without spaces", name, maxWorkerName)
	}
	return nil
}

type worker struct {
	conn     *Conn
	id, name string
	handlers []Handler
}

var errStreamGone = errors.New("the crawl has ended")

// Work gives each stream on the server to the handler of its kind, as streams
// come and go, until ctx ends.
func (c *Conn) Work(ctx context.Context, name string, handlers ...Handler) {
	w := &worker{conn: c, id: rand.Text(), name: name, handlers: handlers}
	// A stream that is made again, or whose plan changes, is a new one to us.
	type key struct {
		name, digest string
		created      int64
	}
	var running sync.WaitGroup
	defer running.Wait()
	serving := map[key]context.CancelCauseFunc{}
	for ctx.Err() == nil {
		found := map[key]bool{}
		streams := c.js.ListStreams(ctx, jetstream.WithStreamListSubject(jobs.of("*")))
		for info := range streams.Info() {
			k := key{info.Config.Name, info.Config.Metadata[digestKey], info.Created.UnixNano()}
			found[k] = true
			if serving[k] == nil {
				ctx, cancel := context.WithCancelCause(ctx)
				serving[k] = cancel
				running.Go(func() { w.serve(ctx, info.Config) })
			}
		}
		c.trouble.report("looking for crawls", c.explain(streams.Err()))
		for k, cancel := range serving {
			if !found[k] && streams.Err() == nil {
				cancel(errStreamGone)
				delete(serving, k)
			}
		}
		pause(ctx, heartbeat)
	}
}

// serve works on one stream until ctx ends.
func (w *worker) serve(ctx context.Context, stream jetstream.StreamConfig) {
	log := w.conn.log.With().Str("stream", stream.Name).Logger()
	s := &Session{worker: w, stream: stream.Name, room: w.conn.room(stream), outbox: newOutbox(w.conn), leases: map[*Lease]struct{}{}}
	if err := checkVersion(stream.Metadata[versionKey]); err != nil {
		log.Warn().Msgf("passing over a crawl: %v", err)
		for pause(ctx, quietFor) {
			s.announce(0) // so that its coordinator can tell its user too
		}
		return
	}
	var plan []byte
	told := w.conn.trouble.retry(ctx, "asking the coordinator of "+stream.Name+" for its settings", func() (err error) {
		plan, err = w.conn.requestPlan(ctx, stream.Name, stream.Metadata[digestKey])
		return err
	})
	if !told {
		return
	}
	service, err := w.join(plan, s)
	if err != nil {
		log.Warn().Err(err).Msg("passing over a crawl whose settings this netcrawl does not understand")
		return
	}
	// The consumer is made just after its stream.
	found := w.conn.trouble.retry(ctx, "joining a crawl", func() (err error) {
		s.consumer, err = w.conn.js.Consumer(ctx, stream.Name, jobsConsumer)
		return w.conn.explain(err)
	})
	if !found {
		return
	}
	log.Info().Msg("joined a crawl")
	defer log.Info().Msg("left a crawl")
	if err := s.run(ctx, service); err != nil {
		log.Error().Err(err).Msg("cannot work on this crawl")
	}
}

// join gives a stream's plan to the handler of its kind.
func (w *worker) join(encoded []byte, s *Session) (Service, error) {
	var plans map[Kind]json.RawMessage
	if err := json.Unmarshal(encoded, &plans); err != nil {
		return nil, err
	}
	for _, handler := range w.handlers {
		if plan, ok := plans[handler.Kind()]; ok {
			return handler.Join(plan, s)
		}
	}
	return nil, errors.New("the kind of work is unknown")
}
