package crawl_test

import (
	"bytes"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/node"
)

// pretence is an engine without sockets, which makes one visit at a time.
type pretence func(netip.AddrPort) node.Result

func (pretence) Traits() crawl.Traits { return crawl.Traits{Name: "pretence"} }

func (visit pretence) Run(ctx context.Context, queue crawl.Queue) error {
	for !queue.Drained() && ctx.Err() == nil {
		job, retry := queue.Next(time.Now())
		addr := job.Addr
		if !addr.IsValid() && retry.IsZero() {
			return errors.New("the crawl is stuck")
		}
		if !addr.IsValid() {
			time.Sleep(time.Until(retry))
			continue
		}
		result := visit(addr)
		result.Addr = addr
		queue.Finish(time.Now(), job, &result)
	}
	return nil
}

// pretend runs a crawl on a made-up clock, with visit in place of sockets.
func pretend(t *testing.T, config crawl.Config, visit func(addr netip.AddrPort, at time.Duration) node.Result) (got *output, took time.Duration) {
	t.Helper()
	inVirtualTime(t, func(t *testing.T) {
		start := time.Now()
		config.NoRest = true // its addresses are made up
		config.Engine = pretence(func(addr netip.AddrPort) node.Result { return visit(addr, time.Since(start)) })
		got = crawlFrom(t, config)
		took = time.Since(start)
	})
	return got, took
}

func seeds(addrs ...string) (all [][]netip.AddrPort) {
	for _, addr := range addrs {
		all = append(all, []netip.AddrPort{netip.MustParseAddrPort(addr)})
	}
	return all
}

func failure(errno syscall.Errno) node.Result {
	return node.Result{Outcome: node.Classify(errno, false), Err: errno}
}

func TestPassingShortageIsRetriedWithOneWarning(t *testing.T) {
	for _, errno := range []syscall.Errno{syscall.EADDRNOTAVAIL, syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS} {
		var log bytes.Buffer
		config := testConfig(crawl.Reactor{})
		config.Seeds, config.Log = seeds("127.0.0.1:1", "127.0.0.2:1", "127.0.0.3:1"), zerolog.New(&log).Level(zerolog.WarnLevel)
		tries := 0
		got, _ := pretend(t, config, func(_ netip.AddrPort, at time.Duration) node.Result {
			if tries++; at < time.Minute {
				return failure(errno)
			}
			return node.Result{Outcome: node.Crawled}
		})
		got.expect(t, "crawled", 3)
		if warnings := strings.Count(log.String(), "\n"); warnings != 1 || tries > 1000 || got.Summary.Limit != "local_shortage" {
			t.Errorf("%v: %d warnings, %d tries, limit %q", errno, warnings, tries, got.Summary.Limit)
		}
	}
}

func TestLastingShortageEndsAsLocalLimit(t *testing.T) {
	config := testConfig(crawl.Reactor{})
	config.Seeds = seeds("127.0.0.1:1", "127.0.0.2:1")
	got, took := pretend(t, config, func(netip.AddrPort, time.Duration) node.Result { return failure(syscall.EMFILE) })
	if got.Nodes[0].Reason != "local_limit" || got.Nodes[1].Reason != "local_limit" || took > 71*time.Second {
		t.Errorf("got %+v after %v", got.Nodes, took)
	}
}

func TestExcludedNodesAreListedWithTheFlagThatIncludesThem(t *testing.T) {
	config := testConfig(crawl.Reactor{})
	config.Seeds = seeds("127.0.0.1:1")
	got, _ := pretend(t, config, func(addr netip.AddrPort, _ time.Duration) node.Result {
		if !addr.Addr().IsLoopback() {
			t.Errorf("%v was handed out", addr)
		}
		return node.Result{Outcome: node.Crawled, Peers: slices.Concat(seeds("10.0.0.1:1", "10.0.0.2:1", "203.0.113.9:1")...)}
	})
	want := []string{
		"Excluded 1 node in special ranges; Rules.Allow=203.0.113.9/32 would include them.",
		"Excluded 2 nodes in private ranges; Rules.Allow=private would include them.",
	}
	if got.expect(t, "untried", 3); !slices.Equal(got.Summary.Notes, want) {
		t.Errorf("got notes %q", got.Summary.Notes)
	}
}

func TestDefaultRateSparesLoopback(t *testing.T) {
	for first, slowed := range map[byte]bool{127: false, 10: true} {
		var config crawl.Config
		for i := range 2 * crawl.DefaultRate {
			config.Seeds = append(config.Seeds, crawl.Seed{netip.AddrPortFrom(netip.AddrFrom4([4]byte{first, 0, byte(i >> 8), byte(i)}), 1)})
		}
		_, took := pretend(t, config, func(netip.AddrPort, time.Duration) node.Result { return node.Result{Outcome: node.Crawled} })
		if took > 2*time.Second || slowed != (took > 1900*time.Millisecond) || !slowed && took != 0 {
			t.Errorf("%d.0.0.0/8 took %v", first, took)
		}
	}
}

func TestDefaultPolicyStaysInTheSeedsKindOfNetwork(t *testing.T) {
	got, _ := pretend(t, crawl.Config{Seeds: seeds("[::ffff:10.0.0.1]:1")}, func(addr netip.AddrPort, _ time.Duration) node.Result {
		if !addr.Addr().IsPrivate() {
			t.Errorf("%v was handed out", addr)
		}
		return node.Result{Outcome: node.Crawled, Hints: slices.Concat(seeds("10.0.0.1:1", "192.168.0.1:1", "127.0.0.1:1", "169.254.0.1:1")...)}
	})
	got.expect(t, "crawled", 2)
	got.expect(t, "untried", 2)
}

func TestBadConfigIsRefusedBeforeAnyVisit(t *testing.T) {
	seed := seeds("127.0.0.1:1")
	for want, config := range map[string]crawl.Config{
		"Config.Seeds": {},
		"and a port":   {Seeds: []crawl.Seed{{{}}}},
		"Timeout":      {Seeds: seed, Timeout: -1},
		"NoLimit":      {Seeds: seed, Sockets: crawl.NoLimit},
	} {
		if record, err := crawl.Run(t.Context(), config); record != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a word of %s", err, want)
		}
	}
}
