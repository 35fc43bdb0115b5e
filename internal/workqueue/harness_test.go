package workqueue

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/internal/logtest"
)

// patience only keeps a failing test from hanging.
const patience = time.Minute

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

// startServer runs a real server on loopback, with settings as an operator writes them.
func startServer(t *testing.T, settings string) *server.Server {
	t.Helper()
	options, err := server.ProcessConfigFile(writeFile(t, []byte("listen: \"127.0.0.1:-1\"\n"+settings)))
	check(t, err)
	options.StoreDir = t.TempDir()
	options.NoSigs = true
	s, err := server.NewServer(options)
	check(t, err)
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(patience) {
		t.Fatal("the NATS server did not start")
	}
	return s
}

// account returns the settings of a server whose clients are all in one account, with these JetStream limits.
func account(limits string) string {
	return fmt.Sprintf("accounts { A { jetstream { %s }, users [{user: u, password: p}] } }\nno_auth_user: u\n", limits)
}

// client is a connection, and what it has logged at the usual level.
type client struct {
	*Conn
	logged *logtest.Log
}

func dial(t *testing.T, flags Server) client {
	t.Helper()
	logged := new(logtest.Log)
	conn, err := flags.Connect(t.Context(), zerolog.New(logged).Level(zerolog.InfoLevel))
	check(t, err)
	t.Cleanup(conn.Close)
	return client{conn, logged}
}

func expectRefusal(t *testing.T, flags Server, want string) string {
	t.Helper()
	conn, err := flags.Connect(t.Context(), zerolog.Nop())
	if err == nil {
		conn.Close()
		t.Fatalf("connected, and wanted %q", want)
	}
	if !strings.Contains(err.Error(), want) {
		t.Errorf("got %q, want %q", err, want)
	}
	return err.Error()
}

// echo is a handler whose result for each job is the job and the digest of the plan.
type echo struct {
	plan    string
	session *Session
}

type echoed struct {
	Job  int
	Plan string
}

func (echo) Kind() Kind    { return "echo" }
func (echo) Capacity() int { return 500 }

func (e echo) Join(plan json.RawMessage, session *Session) (Service, error) {
	return echo{digest(plan), session}, nil
}

func (e echo) Run(ctx context.Context) error {
	e.session.Take(ctx, e.Capacity, func(l *Lease) error {
		result := echoed{Plan: e.plan}
		if err := l.Decode(&result.Job); err != nil {
			return err
		}
		e.session.Report(result, l)
		return nil
	})
	return nil
}

func (c client) work(t *testing.T) {
	var running sync.WaitGroup
	running.Go(func() { c.Work(t.Context(), "w", echo{}) })
	t.Cleanup(running.Wait)
}

func (c client) open(t *testing.T, plan string) *Stream {
	t.Helper()
	stream, err := c.OpenStream(t.Context(), StreamName("T"), 1, echo{}.Kind(), plan)
	check(t, err)
	check(t, stream.Start(t.Context()))
	t.Cleanup(stream.Leave)
	return stream
}

// expectWork takes a stream through its whole life, which must give no warning.
func expectWork(t *testing.T, coordinatorFlags, workerFlags Server, plan string) {
	t.Helper()
	const jobs = 120
	coordinator := dial(t, coordinatorFlags)
	coordinator.open(t, plan).Leave()
	stream := coordinator.open(t, plan) // as a resumed run does
	check(t, stream.Leftovers(t.Context(), nil, nil))
	worker := dial(t, workerFlags)
	worker.work(t)
	for job := range jobs {
		stream.Post(job)
	}
	wantPlan := digest(encode(plan))
	for done := map[int]bool{}; len(done) < jobs; {
		select {
		case d := <-stream.Results():
			var result echoed
			check(t, json.Unmarshal(d.Data, &result))
			if result.Plan != wantPlan {
				t.Fatal("the worker has another plan")
			}
			done[result.Job] = true
			d.Ack()
		case <-time.After(patience):
			t.Fatalf("%d jobs were done\n%s%s", len(done), coordinator.logged, worker.logged)
		}
	}
	stream.Close()
	worker.logged.Await(t, "left a crawl", 1)
	for line := range strings.Lines(coordinator.logged.String() + worker.logged.String()) {
		if !strings.Contains(line, `"level":"info"`) && !strings.Contains(line, "no worker is at work") { // as on a slow machine
			t.Errorf("logged %s", line)
		}
	}
}
