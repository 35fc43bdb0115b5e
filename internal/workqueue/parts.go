package workqueue

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// MaxResult bounds a result in bytes.
	MaxResult = 256 << 20
	// headerRoom is what a message's headers may take of the server's limit.
	headerRoom = 512
	// orphanAge is when parts are given up, their worker having died among them.
	orphanAge     = 5 * time.Minute
	maxWorkerName = 64
)

// partSize returns how many bytes of data fit in one message.
func partSize(maxPayload int) int { return max(maxPayload-headerRoom, 1) }

// split cuts a result into messages that the server takes.
func split(subject, worker string, data []byte, maxPayload int) []*nats.Msg {
	var messages []*nats.Msg
	id, parts := rand.Text(), slices.Collect(slices.Chunk(data, partSize(maxPayload)))
	for i, part := range parts {
		msg := newMessage(subject, part)
		msg.Header.Set(workerKey, worker)
		if len(parts) > 1 {
			msg.Header.Set(partKey, fmt.Sprint(id, " ", i, " ", len(parts)))
		}
		messages = append(messages, msg)
	}
	return messages
}

// Delivery is a whole result.
type Delivery struct {
	Worker string
	Data   []byte
	Acks   []func() error // one for each message that carried it
}

// Ack removes the result from the stream. If that fails it comes again, and is ignored.
func (d Delivery) Ack() {
	for _, ack := range d.Acks {
		_ = ack() // which logs its own failure
	}
}

// joiner undoes split, whatever the order and the repeats.
type joiner map[string]*unfinished

type unfinished struct {
	Delivery
	parts map[int][]byte
	size  int
	freed int       // of size, the bytes that are no longer in the stream
	since time.Time // its latest new part
}

// add returns a delivery once its last part has come. With an error, the
// delivery is only good for acknowledging.
func (j joiner) add(now time.Time, header nats.Header, data []byte, ack func() error) (_ Delivery, whole bool, _ error) {
	d := Delivery{Worker: fmt.Sprintf("%.*s", maxWorkerName, header.Get(workerKey)), Data: data, Acks: []func() error{ack}}
	if err := checkVersion(header.Get(versionKey)); err != nil {
		return d, false, err
	}
	if d.Worker == "" {
		return d, false, errors.New("a result names no worker")
	}
	if header.Get(partKey) == "" {
		return d, true, nil
	}
	var (
		id           string
		index, count int
	)
	if _, err := fmt.Sscan(header.Get(partKey), &id, &index, &count); err != nil || index < 0 || index >= count {
		return d, false, fmt.Errorf("a result is labelled as part %.60q", header.Get(partKey))
	}
	u := j[id]
	if u == nil {
		u = &unfinished{Delivery: Delivery{Worker: d.Worker}, parts: map[int][]byte{}}
		j[id] = u
	}
	if _, repeat := u.parts[index]; !repeat {
		u.parts[index] = data
		u.size += len(data)
		u.since = now
	}
	u.Acks = append(u.Acks, ack)
	if u.size <= MaxResult && len(u.parts) < count {
		return Delivery{}, false, nil
	}
	delete(j, id)
	if u.size > MaxResult {
		return u.Delivery, false, fmt.Errorf("a result is over %d bytes", MaxResult)
	}
	u.Data = make([]byte, 0, u.size)
	for _, i := range slices.Sorted(maps.Keys(u.parts)) {
		u.Data = append(u.Data, u.parts[i]...)
	}
	return u.Delivery, true, nil
}

// relieve gives up orphans, and takes the other waiting parts out of the stream if they
// hold more than most bytes of it. A result larger than the stream could not arrive otherwise.
func (j joiner) relieve(now time.Time, most int) {
	held := 0
	for id, u := range j {
		held += u.size - u.freed
		if orphan := now.Sub(u.since) > orphanAge; orphan {
			u.Ack()
			delete(j, id)
		}
	}
	if held <= most {
		return
	}
	for _, u := range j {
		u.Ack()
		u.Acks = nil
		u.freed = u.size
	}
}
