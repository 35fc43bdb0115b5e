package workqueue

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// fetch passes on a consumer's messages until ctx ends, asking each time for as
// many as there is room for. It outlasts errors: the server may be restarting.
func (c *Conn) fetch(ctx context.Context, activity string, consumer jetstream.Consumer, room func() int, got func(jetstream.Msg)) {
	for ctx.Err() == nil {
		n := room()
		if n <= 0 {
			pause(ctx, 2*time.Millisecond)
			continue
		}
		err := pull(consumer, n, got)
		if err == nil {
			continue
		}
		// Asking also renews what we know of the consumer's limits.
		_, infoErr := consumer.Info(ctx)
		if ctx.Err() == nil && !errors.Is(infoErr, jetstream.ErrStreamNotFound) { // which is how every crawl ends
			c.trouble.report(activity, err)
		}
		pause(ctx, heartbeat/2)
	}
}

// pull makes one request, for n messages or as many as the server allows. It is
// always seen out, or what answers it would be lost until redelivery.
func pull(consumer jetstream.Consumer, n int, got func(jetstream.Msg)) error {
	if limit := consumer.CachedInfo().Config.MaxRequestBatch; limit > 0 {
		n = min(n, limit)
	}
	batch, err := consumer.Fetch(n, jetstream.FetchMaxWait(heartbeat))
	if err != nil {
		return err
	}
	for msg := range batch.Messages() {
		got(msg)
	}
	return batch.Error()
}
