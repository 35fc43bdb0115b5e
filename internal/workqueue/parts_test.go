package workqueue

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestPartsJoinInAnyOrderWithRepeats(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		data := make([]byte, 1+random.IntN(1000))
		for i := range data {
			data[i] = byte(random.Uint32())
		}
		messages := split("s", "w", data, headerRoom+1+random.IntN(400))
		random.Shuffle(len(messages), func(i, j int) { messages[i], messages[j] = messages[j], messages[i] })
		messages = slices.Concat(messages[:len(messages)/2], messages)
		j, acks := joiner{}, 0
		for i, msg := range messages {
			d, whole, err := j.add(time.Now(), msg.Header, msg.Data, func() error { acks++; return nil })
			if err != nil || whole != (i == len(messages)-1) || whole && (!bytes.Equal(d.Data, data) || d.Worker != "w") {
				t.Fatalf("message %d of %d: whole %v, %v", i, len(messages), whole, err)
			}
			d.Ack()
		}
		if acks != len(messages) || len(j) != 0 {
			t.Fatalf("%d of %d messages were acknowledged", acks, len(messages))
		}
	}
}

func TestOtherVersionIsRefused(t *testing.T) {
	msg := split("s", "w", []byte("{}"), 1<<20)[0]
	msg.Header.Set(versionKey, "2")
	if _, whole, err := (joiner{}).add(time.Now(), msg.Header, msg.Data, nil); whole || err == nil {
		t.Error("it was taken")
	}
}
