package crawl_test

import (
	"math/rand/v2"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/node"
)

func TestAdviceNamesTheWaitOfTheMode(t *testing.T) {
	browsed := func(outcome node.ShareOutcome, pong bool) node.Result {
		return node.Result{Outcome: node.Crawled, Share: &node.Share{Outcome: outcome, HasPongCount: pong}}
	}
	for _, c := range []struct {
		full      bool
		result    node.Result
		want, not string
	}{
		{false, node.Result{Outcome: node.RateLimited}, "crawled so often. Wait 5 minutes", "hour"},
		{true, node.Result{Outcome: node.RateLimited}, "crawled so often. Wait 5 minutes", "hour"},
		{true, browsed(node.BrowseRateLimited, true), "browsed so often. Wait an hour", "ping"},
		{true, browsed(node.BrowseDisabled, true), "Browsing is off at 1 node", "Wait"},
		{true, browsed(node.BrowseDisabled, false), "one ping a minute", "Wait"},
	} {
		config := testConfig(crawl.Reactor{})
		config.Seeds, config.Report.Full = seeds("127.0.0.1:1"), c.full
		got, _ := pretend(t, config, func(netip.AddrPort, time.Duration) node.Result { return c.result })
		if notes := strings.Join(got.Summary.Notes, " "); !strings.Contains(notes, c.want) || strings.Contains(notes, c.not) {
			t.Errorf("got %q, want %q", notes, c.want)
		}
	}
}

func TestFollowingTheHintIncludesEveryExcludedNodeAndNoPublicOne(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	var listed []netip.AddrPort
	for _, block := range []string{"192.0.0.0", "192.0.2.0", "203.0.113.0", "100.64.0.0", "100.127.0.0", "2001:db8::", "2001:db8:a::", "fe80::"} {
		for range 3 {
			ip := netip.MustParseAddr(block).AsSlice()
			ip[len(ip)-1] = byte(dice.IntN(256))
			addr, _ := netip.AddrFromSlice(ip)
			listed = append(listed, netip.AddrPortFrom(addr, uint16(1+len(listed))))
		}
	}
	config := testConfig(crawl.Reactor{})
	config.Seeds = seeds("127.0.0.1:1")
	got, _ := pretend(t, config, func(netip.AddrPort, time.Duration) node.Result {
		return node.Result{Outcome: node.Crawled, Peers: listed}
	})

	policy, flags := frontier.NewPolicy(), regexp.MustCompile(`Rules.Allow=(\S+)`).FindAllStringSubmatch(got.Summary.Notes[0], -1)
	for _, flag := range flags {
		policy.Allow(frontier.Range{Prefix: netip.MustParsePrefix(flag[1])})
	}
	for _, addr := range listed {
		if !policy.Allows(addr.Addr()) {
			t.Errorf("%v is not covered by %q", addr, got.Summary.Notes)
		}
	}
	if len(flags) != 6 || policy.Allows(netip.MustParseAddr("192.0.1.1")) {
		t.Errorf("got %q", got.Summary.Notes)
	}
}
