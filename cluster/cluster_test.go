package cluster_test

import (
	"crypto/tls"
	"encoding/pem"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/webmap/simweb"
)

func (b *broker) crawl(t *testing.T, flags ...string) *process {
	t.Helper()
	return start(t, nil, append([]string{"crawl", "--nats", b.ClientURL(), "--format", "json"}, flags...)...)
}

// slowNetwork takes a few seconds to crawl with 100 sockets.
func slowNetwork(t *testing.T) *sim.Network {
	t.Helper()
	return simulate(t, sim.Config{Nodes: 2000, Delay: 100 * time.Millisecond})
}

func underWay(t *testing.T, network *sim.Network) {
	t.Helper()
	until(t, func() bool { return network.Stats().Handshakes > 700 })
}

func TestThreeWorkersServeTwoCrawlsAsOneProcessWould(t *testing.T) {
	t.Parallel()
	b := startBroker(t, func(o *server.Options) { o.MaxPayload = 16 << 10 }) // less than most file lists
	for _, name := range []string{"a", "b", "c"} {
		b.worker(t, name, "--sockets", "150").await(t, "waiting for crawls")
	}
	full := simulate(t, sim.Config{Profile: sim.Realistic, Nodes: 800, MaxDelay: 200 * time.Millisecond})
	quick := simulate(t, sim.Config{Nodes: 3000, Seed: 2})
	fullCrawl := b.crawl(t, "--full", "--timeout", "5s", "--connect-timeout", "1s", full.Bootstrap().String())
	quickCrawl := b.crawl(t, "--udp", quick.Bootstrap().String())

	if byWorker := expectTruth(t, fullCrawl, full, true); len(byWorker) != 3 {
		t.Errorf("the work was shared as %v", byWorker)
	}
	expectTruth(t, quickCrawl, quick, false)
	expectNoRepeats(t, quick)
	if repeats, audited := full.Stats().Repeats, outcomeOf(t, fullCrawl, 0).Summary.Audit.Rechecked; repeats > audited {
		t.Errorf("%d nodes were contacted again, and only %d for the audit", repeats, audited)
	}
	b.expectNoStream(t)
}

func TestAWorkerTakesItsNetworkFromThePlan(t *testing.T) {
	t.Parallel()
	b, network := startBroker(t, nil), simulate(t, sim.Config{Gnutella2: true, Nodes: 300})
	b.worker(t, "a", "--sockets", "100")
	expectTruth(t, b.crawl(t, "--network", "gnutella2", "--full", network.Bootstrap().String()), network, true)
}

func TestOnlyALostWorkersBatchesRepeat(t *testing.T) {
	t.Parallel()
	const sockets, held = 30, 5 * 30
	b, network := startBroker(t, nil), slowNetwork(t)
	killed, leaving := b.worker(t, "killed", "--sockets", "30"), b.worker(t, "leaving", "--sockets", "30")
	crawl := b.crawl(t, network.Bootstrap().String())
	underWay(t, network)
	killed.kill()
	_ = leaving.Process.Signal(os.Interrupt)
	b.worker(t, "late", "--sockets", "200")

	byWorker := expectTruth(t, crawl, network, false)
	if repeats := network.Stats().Repeats; len(byWorker) != 3 || repeats == 0 || repeats > 2*held || leaving.wait() != nil {
		t.Errorf("%d repeats from two workers of %d sockets; the work was shared as %v", repeats, sockets, byWorker)
	}
}

func TestCrawlOutlivesARestartOfTheServer(t *testing.T) {
	t.Parallel()
	b, network := startBroker(t, nil), slowNetwork(t)
	b.worker(t, "a", "--sockets", "100")
	crawl := b.crawl(t, network.Bootstrap().String())
	underWay(t, network)
	b.stop()
	crawl.await(t, "lost the NATS server")
	b.start(t)
	expectTruth(t, crawl, network, false)
	b.expectNoStream(t)
}

func TestKilledCoordinatorResumesWithoutVisitingAnyNodeAgain(t *testing.T) {
	t.Parallel()
	b, network, db := startBroker(t, nil), slowNetwork(t), filepath.Join(t.TempDir(), "crawl.db")
	b.worker(t, "a", "--sockets", "100")
	first := b.crawl(t, "--db", db, network.Bootstrap().String())
	underWay(t, network)
	first.kill()
	atKill := network.Stats().Handshakes
	until(t, func() bool { return network.Stats().Handshakes > atKill+100 }) // results that nobody awaits

	expectTruth(t, b.crawl(t, "--db", db, "--resume"), network, false)
	if repeats := network.Stats().Repeats; repeats != 0 {
		t.Errorf("%d nodes were contacted again", repeats)
	}
	b.expectNoStream(t)
}

func TestTimeLimitLeavesNoStreamAndStopsTheWorkers(t *testing.T) {
	t.Parallel()
	b, network := startBroker(t, nil), slowNetwork(t)
	worker := b.worker(t, "a", "--sockets", "5")
	worker.await(t, "waiting for crawls")
	var output struct{ Summary struct{ Ended string } }
	if b.crawl(t, "--time", "3s", network.Bootstrap().String()).decode(t, &output); output.Summary.Ended != "time_limit" {
		t.Errorf("ended as %q", output.Summary.Ended)
	}
	b.expectNoStream(t)
	worker.await(t, "left a crawl")
}

func TestUserIsToldWhatIsMissing(t *testing.T) {
	t.Parallel()
	b, network := startBroker(t, func(o *server.Options) { o.Username, o.Password = "ann", "secret" }), slowNetwork(t)
	withLogin := strings.Replace(b.ClientURL(), "//", "//ann:secret@", 1)
	noJetStream := startBroker(t, func(o *server.Options) { o.JetStream = false })
	stopped := startBroker(t, nil)
	stoppedURL := stopped.ClientURL()
	stopped.stop()
	for url, want := range map[string]string{
		stoppedURL:              "start one with: nats-server -js",
		noJetStream.ClientURL(): "start it with: nats-server -js",
		b.ClientURL():           "credentials",
	} {
		if p := start(t, nil, "worker", "--nats", url); p.wait() == nil || !strings.Contains(p.stderr.String(), want) {
			t.Errorf("got %q, want %q", &p.stderr, want)
		}
	}

	crawl := start(t, nil, "crawl", "--nats", withLogin, network.Bootstrap().String())
	crawl.await(t, "start one with: netcrawl worker --nats "+b.ClientURL())
	start(t, []string{"NATS_PASSWORD=secret"}, "worker", "--nats", b.ClientURL(), "--user", "ann", "--name", "careful")
	crawl.await(t, `worker "careful" excludes `+network.Bootstrap().String())
	if crawl.wait() == nil || strings.Contains(crawl.stderr.String(), "secret") || network.Stats().Handshakes != 0 {
		t.Error("the crawl succeeded, showed its password, or dialled loopback from a worker that does not allow it")
	}
}

func TestWebMapUsesTheSameWorkers(t *testing.T) {
	t.Parallel()
	web, err := simweb.Start(simweb.Config{Domains: 200, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer web.Close()
	b := startBroker(t, nil)
	proxies := []string{"HTTP_PROXY=http://" + web.Addr().String(), "HTTPS_PROXY=http://" + web.Addr().String()}
	for range 2 {
		start(t, proxies, "worker", "--nats", b.ClientURL(), "--jobs", "8")
	}
	var output struct {
		Links []struct {
			From, To string
			Count    int
		}
	}
	start(t, proxies, "web", "map", "--nats", b.ClientURL(), "--db", filepath.Join(t.TempDir(), "web.db"),
		"--delay", "0s", "--format", "json", web.Start()).decode(t, &output)
	got, want := map[[2]string]int{}, map[[2]string]int{}
	for _, link := range output.Links {
		got[[2]string{link.From, link.To}] = link.Count
	}
	for summary := range web.Truth() {
		for _, link := range summary.Links {
			want[[2]string{summary.Domain, link.Domain}] = link.Count
		}
	}
	if len(want) == 0 || !maps.Equal(got, want) {
		t.Errorf("found %d links, and not the true %d", len(got), len(want))
	}
	b.expectNoStream(t)
}

func TestStoppedWorkerHandsBackTheListsThatItCutShort(t *testing.T) {
	t.Parallel()
	b, network := startBroker(t, nil), simulate(t, sim.Config{Nodes: 400, Delay: 100 * time.Millisecond})
	leaving := b.worker(t, "leaving", "--sockets", "40")
	crawl := b.crawl(t, "--full", network.Bootstrap().String())
	until(t, func() bool { return network.Stats().Browses > 100 })
	_ = leaving.Process.Signal(os.Interrupt)
	b.worker(t, "late")
	if expectTruth(t, crawl, network, true); strings.Contains(crawl.stdout.String(), "interrupted") {
		t.Error("a file list was lost")
	}
}

func TestSlowWorkerKeepsItsRateAndHoardsNothing(t *testing.T) {
	t.Parallel()
	b, network := startBroker(t, nil), simulate(t, sim.Config{Nodes: 600, Delay: 50 * time.Millisecond})
	b.worker(t, "slow", "--rate", "5").await(t, "waiting for crawls")
	b.worker(t, "fast", "--sockets", "50").await(t, "waiting for crawls")
	start := time.Now()
	slow := expectTruth(t, b.crawl(t, network.Bootstrap().String()), network, false)["slow"]
	if float64(slow) > 1+5*time.Since(start).Seconds() || slow > 100 {
		t.Errorf("the slow worker visited %d nodes in %v", slow, time.Since(start))
	}
}

func TestLostJobsEndTheCrawlWithAnError(t *testing.T) {
	t.Parallel()
	b, network := startBroker(t, nil), slowNetwork(t)
	crawl := b.crawl(t, network.Bootstrap().String())
	crawl.await(t, "no worker is at work")
	conn, err := nats.Connect(b.ClientURL())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.Request("$JS.API.STREAM.PURGE."+regexp.MustCompile(`NETCRAWL_\w+`).FindString(crawl.stderr.String()), nil, time.Minute); err != nil {
		t.Fatal(err)
	}
	if crawl.wait() == nil || !strings.Contains(crawl.stderr.String(), "1 result never came") {
		t.Errorf("got %s", &crawl.stderr)
	}
}

func TestTLSIsCheckedAgainstTheGivenAuthority(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	donor.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	b := startBroker(t, func(o *server.Options) {
		o.TLSConfig, o.TLSTimeout = &tls.Config{Certificates: donor.TLS.Certificates}, 30
	})
	b.worker(t, "trusting", "--tls-ca", authority).await(t, "waiting for crawls")
	if p := b.worker(t, "wary"); p.wait() == nil || !strings.Contains(p.stderr.String(), "certificate") {
		t.Errorf("got %s", &p.stderr)
	}
}

// The timeout is so long that a worker which waits it out never comes to most nodes.
func TestAWorkerSetsSilentNodesAside(t *testing.T) {
	t.Parallel()
	b := startBroker(t, nil)
	network := simulate(t, sim.Config{Profile: sim.Realistic, Nodes: 150, MaxDelay: 10 * time.Millisecond})
	live := 0
	for want := range network.Truth(false) {
		if want.Outcome.Connected() {
			live++
		}
	}
	b.worker(t, "a", "--sockets", "25")
	crawl := b.crawl(t, "--timeout", "1h", network.Bootstrap().String())
	until(t, func() bool { return network.Stats().Handshakes >= live })
	if err := crawl.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	for _, n := range outcomeOf(t, crawl, 0).Nodes {
		if n.Status == "connect_timeout" {
			t.Fatalf("a node is %+v", n)
		}
	}
}
