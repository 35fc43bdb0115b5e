package workqueue

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

func TestQueueWorksWithinAnOperatorsLimits(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{
		"none":                     "jetstream {}",
		"small pulls":              "jetstream { limits { max_request_batch: 10 } }",
		"few pending":              "jetstream { limits { max_ack_pending: 10 } }",
		"a short duplicate window": `jetstream { limits { duplicate_window: "5s" } }`,
		"a size":                   "jetstream {}\n" + account("max_bytes_required: true"),
		"a size in a small quota":  "jetstream {}\n" + account("max_bytes_required: true, max_file: 10MB"),
		"a size with a cap":        "jetstream {}\n" + account("max_bytes_required: true, disk_max_stream_bytes: 2MB"),
		"a size on a small disk":   `jetstream { max_file_store: 20MB, limits { duplicate_window: "5s" } }` + "\n" + account("max_bytes_required: true"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flags := Server{URL: startServer(t, settings).ClientURL()}
			expectWork(t, flags, flags, "")
		})
	}
}

func TestRefusedStreamIsBlamedOnReplicasOnlyIfThereAreAny(t *testing.T) {
	t.Parallel()
	c := dial(t, Server{URL: startServer(t, "jetstream {}\n"+account("max_bytes_required: true, max_file: 1KB")).ClientURL()})
	_, err := c.OpenStream(t.Context(), StreamName("T"), 1, "echo", "")
	if err == nil || !strings.Contains(err.Error(), "insufficient storage") || strings.Contains(err.Error(), "--replicas") {
		t.Errorf("one replica: %v", err)
	}
	_, err = c.OpenStream(t.Context(), StreamName("T"), 3, "echo", "")
	if err == nil || !strings.Contains(err.Error(), "--replicas 3") {
		t.Errorf("three replicas: %v", err)
	}
}

func TestFullStreamIsReportedAndDropsNothing(t *testing.T) {
	t.Parallel()
	c := dial(t, Server{URL: startServer(t, "jetstream {}\n"+account("max_bytes_required: true, disk_max_stream_bytes: 1MB")).ClientURL()})
	stream := c.open(t, "")
	for range 2 {
		stream.Post(strings.Repeat("x", 600<<10))
	}
	c.logged.Await(t, "not storing our messages.*maximum bytes", 1)
	_, err := stream.remote.GetMsg(t.Context(), 1)
	check(t, err)
}

// Jobs leave a stream only once their results are in it, so they must never fill it.
func TestJobsLeaveRoomForTheirResults(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{
		"a small stream": "jetstream {}\n" + account("max_bytes_required: true, disk_max_stream_bytes: 1MB"),
		"a small quota":  "jetstream {}\n" + account("max_file: 1MB"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const jobs = 4000
			job := json.RawMessage(strings.Repeat("1", 300))
			c := dial(t, Server{URL: startServer(t, settings).ClientURL()})
			stream := c.open(t, "")
			window := stream.Window(jobs)
			for range window {
				stream.Post(job)
			}
			for deadline := time.Now().Add(patience); stream.outbox.backlog() > 0; time.Sleep(time.Millisecond) {
				if time.Now().After(deadline) || strings.Contains(c.logged.String(), "not storing") {
					t.Fatalf("%d jobs do not fit\n%s", window, c.logged)
				}
			}
			_, err := c.js.Publish(t.Context(), results.of(stream.name), make([]byte, 300<<10))
			check(t, err)
			c.logged.Await(t, "has room for only", 1)
		})
	}
}

func TestStreamThatCannotBeUsedIsKeptOnlyIfItHoldsSomething(t *testing.T) {
	t.Parallel()
	c := dial(t, Server{URL: startServer(t, "jetstream {}").ClientURL()})
	for name, kept := range map[string]bool{StreamName("EMPTY"): false, StreamName("FULL"): true} {
		remote, err := c.createStream(t.Context(), name, 1, "")
		check(t, err)
		_, err = remote.CreateConsumer(t.Context(), consumerConfig("rival", jobs.of(name))) // a work queue allows one
		check(t, err)
		if kept {
			_, err = c.js.Publish(t.Context(), results.of(name), nil)
			check(t, err)
		}
		_, openErr := c.OpenStream(t.Context(), name, 1, "echo", "")
		_, err = c.js.Stream(t.Context(), name)
		if openErr == nil || (err == nil) != kept {
			t.Errorf("%s: opening gave %v, and looking for it afterwards %v", name, openErr, err)
		}
	}
}

func TestPullErrorIsLogged(t *testing.T) {
	t.Parallel()
	c := dial(t, Server{URL: startServer(t, "jetstream {}").ClientURL()})
	stream := c.open(t, "")
	config := consumerConfig(jobsConsumer, jobs.of(stream.name))
	config.MaxRequestExpires = heartbeat / 10
	_, err := stream.remote.UpdateConsumer(t.Context(), config)
	check(t, err)
	c.work(t)
	c.logged.Await(t, "taking jobs.*MaxRequestExpires", 1)
}

func TestPlanOfAnySizeReachesTheWorkerWhole(t *testing.T) {
	t.Parallel()
	for settings, size := range map[string]int{"": 3 << 20, "max_payload: 8KB": 20 << 10} {
		flags := Server{URL: startServer(t, "jetstream {}\n"+settings).ClientURL()}
		expectWork(t, flags, flags, strings.Repeat("x", size))
	}
}

func TestResultsLargerThanTheStreamArrive(t *testing.T) {
	t.Parallel()
	for _, limits := range []string{"max_bytes_required: true, disk_max_stream_bytes: 1MB", "max_file: 1MB"} {
		c := dial(t, Server{URL: startServer(t, "jetstream {}\n"+account(limits)).ClientURL()})
		stream := c.open(t, "")
		large := strings.Repeat("x", 2<<20)
		const workers = 2
		for range workers {
			s := &Session{worker: &worker{conn: c.Conn, name: "w"}, stream: stream.name, room: stream.room, outbox: newOutbox(c.Conn)}
			s.Report(large)
			go s.outbox.run(t.Context())
		}
		for range workers {
			select {
			case d := <-stream.Results():
				if string(d.Data) != string(encode(large)) {
					t.Errorf("%s: %d bytes came", limits, len(d.Data))
				}
				d.Ack()
			case <-time.After(patience):
				t.Fatalf("%s: no result came\n%s", limits, c.logged)
			}
		}
	}
}

func TestWorkerDoesNotJoinWithPartOfAPlan(t *testing.T) {
	t.Parallel()
	c := dial(t, Server{URL: startServer(t, "jetstream {}").ClientURL()})
	stream, err := c.OpenStream(t.Context(), StreamName("T"), 1, "echo", "xx")
	check(t, err)
	stream.plan = encode(map[Kind]string{"echo": "x"})
	check(t, stream.Start(t.Context()))
	defer stream.Leave()
	c.work(t)
	c.logged.Await(t, "are not the plan", 1)
	if strings.Contains(c.logged.String(), "joined") {
		t.Errorf("logged %s", c.logged)
	}
}

// leaveForeignStream makes a stream with one job, as a killed run of the wire's first version left it.
func (c client) leaveForeignStream(t *testing.T) {
	t.Helper()
	name := StreamName("T")
	_, err := c.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: name, Subjects: []string{jobs.of(name)}, Metadata: map[string]string{versionKey: "1"}})
	check(t, err)
	_, err = c.js.Publish(t.Context(), jobs.of(name), []byte("{}"))
	check(t, err)
}

func TestWorkerPassesOverAnotherVersion(t *testing.T) {
	t.Parallel()
	c := dial(t, Server{URL: startServer(t, "jetstream {}").ClientURL()})
	c.leaveForeignStream(t)
	c.work(t)
	c.logged.Await(t, "passing over a crawl.*same release", 1)
}

func TestCoordinatorRefusesAnotherVersion(t *testing.T) {
	t.Parallel()
	c := dial(t, Server{URL: startServer(t, "jetstream {}").ClientURL()})
	stream := c.open(t, "")
	here := newMessage(presence.of(stream.name), encode(announcement{"id", "other", 100}))
	here.Header.Set(versionKey, "99")
	check(t, c.nats.PublishMsg(here))
	c.logged.Await(t, "refusing a worker.*other.*same release", 1)
	if window := stream.Window(0); window != 0 {
		t.Errorf("the window is %d", window)
	}
}

func TestStreamOfAnotherVersionIsReplaced(t *testing.T) {
	t.Parallel()
	c := dial(t, Server{URL: startServer(t, "jetstream {}").ClientURL()})
	c.leaveForeignStream(t)
	check(t, c.open(t, "").Leftovers(t.Context(), func([]byte) { t.Error("its job was kept") }, nil))
}
