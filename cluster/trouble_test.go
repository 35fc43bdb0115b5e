package cluster_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/cluster"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/logtest"
	"github.com/netcrawl/netcrawl/internal/workqueue"
	"github.com/netcrawl/netcrawl/node"
)

// flakyWorker runs in the test's process, and has no route to the nodes while broken is set.
type flakyWorker struct {
	broken atomic.Bool
	log    logtest.Log
}

func (b *broker) flakyWorker(t *testing.T, name string, broken bool) *flakyWorker {
	t.Helper()
	f := new(flakyWorker)
	f.broken.Store(broken)
	log := zerolog.New(&f.log).Level(zerolog.InfoLevel)
	flags := workqueue.Server{URL: b.ClientURL()}
	conn, err := flags.Connect(t.Context(), log)
	if err != nil {
		t.Fatal(err)
	}
	w := &cluster.Worker{Name: name, Agent: "test", Sockets: 50, Rate: engine.NewRate(frontier.Limit{}), Policy: frontier.NewPolicy(), Log: log}
	w.Policy.Allow(frontier.Range{Kind: frontier.Loopback})
	w.Unroute(f.broken.Load)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { conn.Work(ctx, name, w) })
	t.Cleanup(func() {
		stop()
		running.Wait()
		conn.Close()
	})
	return f
}

type outcome struct {
	Nodes   []struct{ Status, Reason, Transport string }
	Summary struct {
		Outages []node.Outage
		Audit   node.Audit
	}
}

// outcomeOf waits for a crawl that should end with the given exit code.
func outcomeOf(t *testing.T, crawl *process, exitCode int) (o outcome) {
	t.Helper()
	err := crawl.wait()
	if crawl.ProcessState.ExitCode() != exitCode {
		t.Fatalf("the crawl ended with %v, want exit code %d", err, exitCode)
	}
	if err := json.Unmarshal(crawl.stdout.Bytes(), &o); err != nil {
		t.Fatal(err)
	}
	return o
}

func (o outcome) expectOutage(t *testing.T, worker string, cause node.Cause) {
	t.Helper()
	if !slices.ContainsFunc(o.Summary.Outages, func(o node.Outage) bool { return o.Worker == worker && o.Cause == cause && o.Seconds > 0 }) {
		t.Errorf("the outages are %+v, want one of %q that is %s", o.Summary.Outages, worker, cause)
	}
}

func expectNoRepeats(t *testing.T, network *sim.Network) {
	t.Helper()
	if repeats := network.Stats().Repeats; repeats != 0 {
		t.Errorf("%d nodes were contacted again", repeats)
	}
}

func TestWorkersAuditsAddUp(t *testing.T) {
	t.Parallel()
	b, network := startBroker(t, nil), simulate(t, sim.Config{Profile: sim.Realistic, Nodes: 600, MaxDelay: 100 * time.Millisecond})
	b.worker(t, "a", "--sockets", "100")
	b.worker(t, "b", "--sockets", "100")
	crawl := b.crawl(t, "--timeout", "2s", network.Bootstrap().String())

	expectTruth(t, crawl, network, false)
	failures := 0
	for r := range network.Truth(false) {
		if audit.IsFailure(r.Outcome) {
			failures++
		}
	}
	got := outcomeOf(t, crawl, 0).Summary.Audit
	if got.Failures-got.Overturned > failures || got.Failures < failures || got.Rechecked == 0 || got.Rechecked > got.Failures {
		t.Errorf("the audit of %d failures is %+v", failures, got)
	}
}

func TestWorkerWithNoRouteMarksNoNode(t *testing.T) {
	t.Parallel()
	b, network := startBroker(t, nil), slowNetwork(t)
	lost := b.flakyWorker(t, "lost", true)
	b.worker(t, "sound", "--sockets", "60").await(t, "waiting for crawls")
	crawl := b.crawl(t, network.Bootstrap().String())

	if byWorker := expectTruth(t, crawl, network, false); byWorker["lost"] > 0 {
		t.Errorf("the work was shared as %v", byWorker)
	}
	expectNoRepeats(t, network)
	outcomeOf(t, crawl, 0).expectOutage(t, "lost", node.CutOff)
	crawl.await(t, `worker "lost" is in an outage`)
	lost.log.Await(t, "an outage", 1)
}

func TestWorkerTakesWorkAgainOnceItHasARoute(t *testing.T) {
	t.Parallel()
	b, network := startBroker(t, nil), simulate(t, sim.Config{Nodes: 400, Delay: 50 * time.Millisecond})
	worker := b.flakyWorker(t, "only", false)
	crawl := b.crawl(t, "--full", network.Bootstrap().String())
	until(t, func() bool { return network.Stats().Browses > 100 })
	worker.broken.Store(true)
	crawl.await(t, `worker "only" is in an outage`)
	worker.broken.Store(false)

	expectTruth(t, crawl, network, true)
	crawl.await(t, `worker "only" can reach the network again`)
}

func TestWorkerThatIsCutOffForGoodHandsOverEvenItsGreetedNodes(t *testing.T) {
	t.Parallel()
	const nodes = 400
	b, network := startBroker(t, nil), simulate(t, sim.Config{Nodes: nodes, Delay: 50 * time.Millisecond})
	worker := b.flakyWorker(t, "lost", false)
	crawl := b.crawl(t, "--full", network.Bootstrap().String())
	until(t, func() bool { return network.Stats().Browses > 100 })
	worker.broken.Store(true)
	b.worker(t, "late")

	expectTruth(t, crawl, network, true)
	if handshakes := network.Stats().Handshakes; handshakes != nodes {
		t.Errorf("%d handshakes with %d nodes", handshakes, nodes)
	}
}

func TestOutageOfEveryWorkerLeavesNodesUntriedAndResumeFinishes(t *testing.T) {
	t.Parallel()
	const nodes = 400
	b, network := startBroker(t, nil), simulate(t, sim.Config{Nodes: nodes, Delay: 50 * time.Millisecond})
	db := filepath.Join(t.TempDir(), "crawl.db")
	worker := b.flakyWorker(t, "only", false)
	expectUnfinished := func(crawl *process, words string) {
		t.Helper()
		for _, n := range outcomeOf(t, crawl, 1).Nodes {
			if n.Status != "crawled" && n.Status != "untried" {
				t.Fatalf("a live node is %+v", n)
			}
		}
		crawl.await(t, words)
	}
	first := b.crawl(t, "--full", "--db", db, "--patience", "1s", network.Bootstrap().String())
	until(t, func() bool { return network.Stats().Browses > 100 })
	worker.broken.Store(true)
	expectUnfinished(first, "all of --patience")
	// This run begins in the outage, so only the stored nodes can show it.
	expectUnfinished(b.crawl(t, "--db", db, "--resume", "--patience", "5m", "--time", "5s"), "still out of reach at the end")

	worker.broken.Store(false)
	last := b.crawl(t, "--db", db, "--resume", "--time", "1m")
	expectTruth(t, last, network, true)
	outcomeOf(t, last, 0).expectOutage(t, "only", node.CutOff)
	if handshakes := network.Stats().Handshakes; handshakes != nodes {
		t.Errorf("%d handshakes with %d nodes", handshakes, nodes)
	}
}

func TestUnroutableBootstrapFailsOnceEveryWorkerHasTried(t *testing.T) {
	t.Parallel()
	b := startBroker(t, nil)
	b.flakyWorker(t, "a", true)
	b.flakyWorker(t, "b", true)
	got := outcomeOf(t, b.crawl(t, "127.0.0.1:1"), 1)
	if len(got.Nodes) != 1 || got.Nodes[0].Reason != "network_unreachable" {
		t.Errorf("got %+v", got)
	}
}

func TestNodesThatOneWorkerExcludesGoToAnother(t *testing.T) {
	t.Parallel()
	b, network := startBroker(t, nil), slowNetwork(t)
	b.worker(t, "strict", "--deny", "127.0.0.0/8").await(t, "waiting for crawls")
	b.worker(t, "willing", "--sockets", "100").await(t, "waiting for crawls")
	crawl := b.crawl(t, network.Bootstrap().String())

	if byWorker := expectTruth(t, crawl, network, false); byWorker["strict"] > 0 {
		t.Errorf("the work was shared as %v", byWorker)
	}
	expectNoRepeats(t, network)
	crawl.await(t, `worker "strict" excludes`)
}

func TestNodeThatEveryWorkerExcludesIsExcluded(t *testing.T) {
	t.Parallel()
	b := startBroker(t, nil)
	for _, name := range []string{"a", "b", "c"} {
		b.worker(t, name, "--deny", "127.0.0.0/8").await(t, "waiting for crawls")
	}
	crawl := b.crawl(t, "127.0.0.1:1")
	got := outcomeOf(t, crawl, 1)
	if len(got.Nodes) != 1 || got.Nodes[0].Reason != "excluded" || strings.Count(crawl.stderr.String(), "which this crawl allows") != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestStalledWorkerOrCoordinatorBlamesNoNode(t *testing.T) {
	t.Parallel()
	b, network := startBroker(t, nil), slowNetwork(t)
	worker := b.worker(t, "a", "--sockets", "100")
	crawl := b.crawl(t, "--timeout", "2s", network.Bootstrap().String())
	underWay(t, network)
	for _, p := range []*process{worker, crawl} {
		_ = p.Process.Signal(syscall.SIGSTOP)
		time.Sleep(2500 * time.Millisecond) // the fault
		_ = p.Process.Signal(syscall.SIGCONT)
	}

	expectTruth(t, crawl, network, false)
	got := outcomeOf(t, crawl, 0)
	got.expectOutage(t, "a", node.Stalled)
	got.expectOutage(t, "", node.Stalled)
}
