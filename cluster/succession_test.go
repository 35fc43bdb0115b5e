package cluster_test

import (
	"net/netip"
	"path/filepath"
	"testing"
)

// A worker takes a moment to see that a stream has gone. If another of the same name
// came in that moment, it would do the new jobs by the old settings, and then drop them.
func TestNoRunMakesAStreamThatAnotherDeleted(t *testing.T) {
	t.Parallel()
	const streamName = `the work is in the stream (\w+)`
	for name, job := range map[string]struct {
		first, next []string
		takesOver   bool // the stream of a killed run
	}{
		"crawl":   {[]string{"crawl", "127.0.0.1:1"}, []string{"crawl", "--resume"}, true},
		"web map": {[]string{"web", "map", "http://127.0.0.1:1/"}, []string{"web", "map"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := startBroker(t, nil)
			db := filepath.Join(t.TempDir(), "file.db")
			run := func(args []string, limit string) (*process, string) {
				p := start(t, nil, append(args, "--nats", b.ClientURL(), "--db", db, "--time", limit)...)
				return p, p.stderr.Await(t, streamName, 1)[1]
			}

			killed, left := run(job.first, "1m")
			killed.await(t, "no worker is at work")
			killed.kill()
			second, secondStream := run(job.next, "1s")
			_ = second.wait() // with no worker, it finds nothing
			third, thirdStream := run(job.next, "1s")
			_ = third.wait()

			if (secondStream == left) != job.takesOver || thirdStream == secondStream || thirdStream == left {
				t.Errorf("the streams were %s, %s and %s", left, secondStream, thirdStream)
			}
			b.expectNoStream(t)
		})
	}
}

func TestResumeOnTheWrongServerKeepsAKilledCrawlsStream(t *testing.T) {
	t.Parallel()
	right, wrong := startBroker(t, nil), startBroker(t, nil)
	db := filepath.Join(t.TempDir(), "crawl.db")
	killed := right.crawl(t, "--db", db, "127.0.0.1:1")
	killed.await(t, "no worker is at work")
	killed.kill()

	for _, b := range []*broker{wrong, right} {
		_ = b.crawl(t, "--db", db, "--resume", "--time", "1s").wait() // with no worker, it finds nothing
	}
	right.expectNoStream(t)
}

func TestADenialCoversTheJobsThatAKilledRunLeft(t *testing.T) {
	t.Parallel()
	b, network := startBroker(t, nil), slowNetwork(t)
	db := filepath.Join(t.TempDir(), "crawl.db")
	killed := b.crawl(t, "--db", db, network.Bootstrap().String())
	killed.await(t, "no worker is at work")
	killed.kill()

	other := slowNetwork(t).Bootstrap()
	other = netip.AddrPortFrom(other.Addr().Next(), other.Port())
	resumed := b.crawl(t, "--db", db, "--resume", "--deny", network.Bootstrap().Addr().String(), other.String())
	resumed.await(t, "no worker is at work")
	b.worker(t, "late")
	if err := resumed.wait(); err != nil || network.Stats().Handshakes > 0 {
		t.Errorf("the crawl ended with %v, and the denied node saw %+v", err, network.Stats())
	}
}
