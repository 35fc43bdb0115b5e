package workqueue

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// keepFor bounds how long a coordinator that never returns leaves messages behind.
	keepFor = 7 * 24 * time.Hour
	// repeatWindow is how long the server knows a message that is published again.
	repeatWindow = 30 * time.Second

	// Where an account wants each stream's size in advance, we ask for mostBytes, and settle for leastBytes.
	mostBytes  = 3 * MaxResult
	leastBytes = 1 << 20

	// roomEach is the bytes of a stream for each address or domain that is out: half
	// for its job, and half for results. A job leaves only once its results are in,
	// so a stream that is full of jobs would stay so.
	roomEach = 1 << 10
	// partsInRoom is how many parts of results fit a stream at least. Those that wait for the
	// rest of their result take no more room than one, so that the rest can come.
	partsInRoom = 8
	// leastOut lets a whole batch out, however small the room.
	leastOut = 16
)

// The server's codes for refusing a stream, of which the client library names none.
const (
	codeNoPeers          jetstream.ErrorCode = 10005 // no servers of a cluster have the room
	codeNoResources      jetstream.ErrorCode = 10023
	codeNoStorage        jetstream.ErrorCode = 10047
	codeInvalidConfig    jetstream.ErrorCode = 10052
	codeMaxBytesRequired jetstream.ErrorCode = 10113
	codeMaxBytesTooLarge jetstream.ErrorCode = 10122
)

// createStream makes or updates a stream, within the limits of the server and
// the account. A client cannot ask for all of those, so it learns them from refusals.
func (c *Conn) createStream(ctx context.Context, name string, replicas int, planDigest string) (jetstream.Stream, error) {
	config := jetstream.StreamConfig{
		Name:       name,
		Subjects:   []string{jobs.of(name), results.of(name)},
		Retention:  jetstream.WorkQueuePolicy,
		Storage:    jetstream.FileStorage,
		Discard:    jetstream.DiscardNew, // a full stream makes publishers wait, and loses nothing
		Replicas:   replicas,
		MaxAge:     keepFor,
		Duplicates: repeatWindow,
		Metadata:   map[string]string{versionKey: version, digestKey: planDigest},
	}
	stream, err := c.js.CreateOrUpdateStream(ctx, config)
	for err != nil && concede(&config, err) {
		stream, err = c.js.CreateOrUpdateStream(ctx, config)
	}
	switch {
	case err != nil && replicas > 1:
		return nil, fmt.Errorf("with --replicas %d: %w", replicas, c.explain(err))
	case err != nil:
		return nil, c.explain(err)
	case stream.CachedInfo().Config.Metadata[versionKey] == "": // an old hub, behind a leaf node
		c.DeleteStream(ctx, name)
		return nil, errors.New("the server dropped its metadata; " + needNewerServer)
	}
	if config.MaxBytes > 0 {
		c.log.Info().Msgf("the NATS account wants a size for each stream, and this one gets %d MiB", config.MaxBytes>>20)
	}
	return stream, nil
}

// room returns how many bytes a stream can hold, by its size and the account's.
func (c *Conn) room(config jetstream.StreamConfig) int {
	replicas := int64(max(config.Replicas, 1))
	tier := c.account.Tiers[fmt.Sprint("R", replicas)]
	most := int64(math.MaxInt32)
	for _, room := range []int64{config.MaxBytes, c.account.Limits.MaxStore / replicas, tier.Limits.MaxStore / replicas} {
		if room > 0 {
			most = min(most, room)
		}
	}
	return int(most)
}

// concede changes config to meet a refusal, and reports false if it cannot.
func concede(config *jetstream.StreamConfig, err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return false
	}
	switch refusal.ErrorCode {
	case codeInvalidConfig:
		if config.Duplicates > 0 {
			config.Duplicates = 0 // the server's own window
			return true
		}
	case codeMaxBytesRequired:
		if config.MaxBytes == 0 {
			config.MaxBytes = mostBytes
			return true
		}
	case codeMaxBytesTooLarge, codeNoStorage, codeNoResources, codeNoPeers:
		if config.MaxBytes > leastBytes {
			config.MaxBytes = max(config.MaxBytes/2, leastBytes)
			return true
		}
	}
	return false
}

// consumerConfig describes the consumer of one of a stream's topics.
func consumerConfig(name, subject string) jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{Durable: name, FilterSubject: subject, AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait, MaxAckPending: -1}
}
