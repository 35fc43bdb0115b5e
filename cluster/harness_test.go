package cluster_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/cli"
	"github.com/netcrawl/netcrawl/internal/logtest"
)

// These tests kill netcrawl, so the test binary doubles as it.
const beNetcrawl = "NETCRAWL_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(beNetcrawl) != "" {
		ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt)
		os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	m.Run()
}

// broker is a real NATS server.
type broker struct {
	*server.Server
	options server.Options
}

func startBroker(t *testing.T, change func(*server.Options)) *broker {
	t.Helper()
	b := &broker{options: server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true}}
	if change != nil {
		change(&b.options)
	}
	b.start(t)
	b.options.Port = b.Addr().(*net.TCPAddr).Port
	t.Cleanup(b.stop)
	return b
}

func (b *broker) start(t *testing.T) {
	t.Helper()
	var err error
	if b.Server, err = server.NewServer(b.options.Clone()); err != nil {
		t.Fatal(err)
	}
	if b.Start(); !b.ReadyForConnections(time.Minute) {
		t.Fatal("the NATS server did not start")
	}
}

func (b *broker) stop() {
	b.Shutdown()
	b.WaitForShutdown()
}

func (b *broker) expectNoStream(t *testing.T) {
	t.Helper()
	if info, err := b.Jsz(nil); err != nil || info.Streams != 0 {
		t.Errorf("streams are left behind: %+v, %v", info, err)
	}
}

func (b *broker) worker(t *testing.T, name string, flags ...string) *process {
	t.Helper()
	return start(t, nil, append([]string{"worker", "--nats", b.ClientURL(), "--name", name, "--allow", "loopback"}, flags...)...)
}

type process struct {
	*exec.Cmd
	stdout bytes.Buffer
	stderr logtest.Log
	wait   func() error
}

func start(t *testing.T, env []string, args ...string) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	p := &process{Cmd: exec.CommandContext(ctx, os.Args[0], args...)}
	p.Env, p.Stdout, p.Stderr = append([]string{beNetcrawl + "=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1"}, env...), &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	p.wait = sync.OnceValue(p.Wait)
	t.Cleanup(func() {
		cancel()
		if _ = p.wait(); t.Failed() || strings.Contains(p.stderr.String(), "DATA RACE") {
			t.Errorf("%v said:\n%s", args, &p.stderr)
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.wait()
}

func (p *process) await(t *testing.T, words string) {
	t.Helper()
	p.stderr.Await(t, regexp.QuoteMeta(words), 1)
}

func (p *process) decode(t *testing.T, into any) {
	t.Helper()
	if err := p.wait(); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(p.stdout.Bytes(), into); err != nil {
		t.Fatal(err)
	}
}

// until polls the simulator's counters, which give no signal.
func until(t *testing.T, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain")
		}
	}
}

func simulate(t *testing.T, config sim.Config) *sim.Network {
	t.Helper()
	network, err := sim.Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { network.Close() })
	return network
}

// expectTruth checks a crawl's JSON node by node, and returns how many each worker visited.
func expectTruth(t *testing.T, crawl *process, network *sim.Network, full bool) (byWorker map[string]int) {
	t.Helper()
	type found struct {
		Addr, Agent, Status, Reason, Worker string
		AgentFrom                           string `json:"agent_from"`
		Peers, Leaves                       []string
		Files                               struct {
			Count          int
			Status, Reason string
		}
	}
	var output struct{ Nodes []found }
	crawl.decode(t, &output)
	nodes, byWorker := map[string]found{}, map[string]int{}
	for _, n := range output.Nodes {
		nodes[n.Addr] = n
		byWorker[n.Worker]++
	}
	named := map[netip.AddrPort]string{}
	for want := range network.Truth(true) {
		for _, leaf := range want.LeafAgents {
			named[leaf.Addr] = leaf.Agent
		}
	}
	for want := range network.Truth(full) {
		got := nodes[want.Addr.String()]
		delete(nodes, got.Addr)
		if got.AgentFrom != "" && want.Agent == "" {
			want.Agent = named[want.Addr]
		}
		if got.Agent != want.Agent || got.Status != want.Outcome.Status().String() || got.Reason != want.Outcome.Reason() || got.Worker == "" ||
			len(got.Peers) != len(want.Peers) || len(got.Leaves) != len(want.Leaves) || want.Share != nil && got.Files.Count != len(want.Share.Files) {
			t.Fatalf("%v is %v, and was found as %+v", want.Addr, want.Outcome, got)
		}
	}
	if len(nodes) > 0 {
		t.Errorf("%d nodes are invented", len(nodes))
	}
	return byWorker
}
