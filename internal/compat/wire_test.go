package compat

import (
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// bothWays runs a test with each binary as the coordinator, and the other as its worker.
func bothWays(t *testing.T, test func(l *lab, coordinator, worker string)) {
	t.Run("the release works", func(t *testing.T) {
		l := newLab(t)
		test(l, l.current, l.release)
	})
	t.Run("the release coordinates", func(t *testing.T) {
		l := newLab(t)
		test(l, l.release, l.current)
	})
}

// serveNATS starts a server, and returns its URL.
func (l *lab) serveNATS() string {
	l.Helper()
	broker, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: l.TempDir(), NoSigs: true})
	l.check(err)
	broker.Start()
	l.Cleanup(func() {
		broker.Shutdown()
		broker.WaitForShutdown()
	})
	if !broker.ReadyForConnections(time.Minute) {
		l.Fatal("the NATS server did not start")
	}
	return broker.ClientURL()
}

func (l *lab) startWorker(binary, url string) *process {
	l.Helper()
	return l.start(binary, "worker", "--nats", url, "--allow", "loopback")
}

func TestBothEndsTellOfAnotherVersion(t *testing.T) {
	bothWays(t, func(l *lab, coordinator, worker string) {
		url := l.serveNATS()
		crawl := l.start(coordinator, "crawl", "--nats", url, l.serveNetwork())
		l.startWorker(worker, url).await("passing over a crawl.*version")
		crawl.await("another release|announcement of version")
	})
}

func TestCrawlResumesOverTheStreamThatTheReleaseLeft(t *testing.T) {
	l := newLab(t)
	url := l.serveNATS()
	crawl := []string{"crawl", "--nats", url, "--db", "crawl.db", "--format", "json"}
	l.startWorker(l.release, url) // and it is never upgraded
	killed := l.start(l.release, append(crawl, "--rate", "10", "--verbose", l.serveNetwork())...)
	for !l.hasStoredAVisit() {
		killed.await("visited")
	}
	l.check(killed.Process.Kill())
	_ = killed.wait()

	l.startWorker(l.current, url)
	resumed := l.start(l.current, append(crawl, "--resume", "--rate", "0")...)
	resumed.await("another release of netcrawl left the stream")
	l.wantNetwork(resumed)
}

func TestWebMapOverMTIWP(t *testing.T) {
	bothWays(t, func(l *lab, coordinator, worker string) {
		web := l.serveWeb()
		mapper := l.startMap(coordinator, "serve", "--listen", "127.0.0.1:0", web.Start())
		addr := mapper.await(`web work (\S+)$`)[1]
		l.check(l.start(worker, "web", "work", addr).wait())
		l.wantWeb(mapper, web)
	})
}
