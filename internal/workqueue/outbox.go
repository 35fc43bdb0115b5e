package workqueue

import (
	"context"
	"crypto/rand"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// inFlight bounds the messages that await the server's confirmation, and so their bytes too.
const inFlight = 256

// outbox publishes messages to a stream, and tries again until the server has
// stored each. Adding never blocks: its users bound what they add.
type outbox struct {
	conn *Conn
	id   string
	wake chan struct{}

	mu       sync.Mutex
	messages []message // the first may be on their way
	bytes    int
	serial   int
}

type message struct {
	msg    *nats.Msg
	stored func() // optional; called once it and all before it are stored
}

func newOutbox(conn *Conn) *outbox {
	return &outbox{conn: conn, id: rand.Text()[:12], wake: make(chan struct{}, 1)}
}

func (o *outbox) add(msg *nats.Msg, stored func()) {
	o.mu.Lock()
	o.serial++
	msg.Header.Set(jetstream.MsgIDHeader, o.id+strconv.Itoa(o.serial)) // so that the server drops a repeat
	o.messages = append(o.messages, message{msg, stored})
	o.bytes += len(msg.Data)
	o.mu.Unlock()
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// backlog returns the bytes that are not yet stored.
func (o *outbox) backlog() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.bytes
}

// run publishes until ctx ends.
func (o *outbox) run(ctx context.Context) {
	for {
		o.mu.Lock()
		group := o.messages[:min(len(o.messages), inFlight)]
		o.mu.Unlock()
		if len(group) == 0 {
			select {
			case <-o.wake:
				continue
			case <-ctx.Done():
				return
			}
		}
		if !o.publish(ctx, group) {
			return
		}
		size := 0
		for _, m := range group {
			size += len(m.msg.Data)
			if m.stored != nil {
				m.stored()
			}
		}
		o.mu.Lock()
		clear(o.messages[:len(group)])
		o.messages = o.messages[len(group):]
		o.bytes -= size
		o.mu.Unlock()
	}
}

// publish reports false if ctx ended before all the messages were stored.
func (o *outbox) publish(ctx context.Context, messages []message) bool {
	return o.conn.trouble.retry(ctx, "the server is not storing our messages; still trying", func() (err error) {
		messages, err = o.publishOnce(ctx, messages)
		return err
	})
}

// publishOnce returns the messages that were not stored, and the error of one of them.
func (o *outbox) publishOnce(ctx context.Context, messages []message) (failed []message, cause error) {
	futures := make([]jetstream.PubAckFuture, len(messages))
	for i, m := range messages {
		// A copy, since publishing sets its reply subject.
		future, err := o.conn.js.PublishMsgAsync(&nats.Msg{Subject: m.msg.Subject, Header: m.msg.Header, Data: m.msg.Data})
		if err != nil {
			failed = append(failed, m)
			cause = err
			continue
		}
		futures[i] = future
	}
	for i, future := range futures {
		if future == nil {
			continue
		}
		select {
		case <-future.Ok():
		case cause = <-future.Err():
			failed = append(failed, messages[i])
		case <-ctx.Done():
			return messages, ctx.Err()
		}
	}
	return failed, cause
}
