package faults

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
)

const (
	drop  = "ip netns exec $router nft add rule ip lab way "
	clean = "ip netns exec $router nft flush chain ip lab way"

	linkDown, linkUp          = "ip -n $crawler link set out down", "ip -n $crawler link set out up; " + addRoute
	removeAddress, addAddress = "ip -n $crawler addr flush dev out", "ip -n $crawler addr add 10.9.1.1/24 dev out; " + addRoute

	// A VPN's kill switch is a rule like this.
	reject = "ip netns exec $crawler nft 'add table ip wall; add chain ip wall out { type filter hook output priority 0; }; " +
		"add rule ip wall out oif out reject'"
	accept = "ip netns exec $crawler nft delete table ip wall"
)

func live(more ...string) []string {
	return append([]string{"--profile", "instant", "--nodes", "3000", "--delay", "50ms"}, more...)
}

func TestAnOutageCostsACrawlNoNode(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		cut, mend       string
		simulate, crawl []string
	}{
		"link down":       {linkDown, linkUp, live(), nil},
		"address removed": {removeAddress, addAddress, live(), nil},
		"source removed":  {removeAddress, addAddress, live(), []string{"--source", "10.9.1.1"}},
		"router drops":    {drop + "drop", clean, live(), nil},
		"router has no route": {
			"ip -n $router route replace unreachable 127.1.0.0/16", "ip -n $router route replace 127.1.0.0/16 via 10.9.2.1", live(), nil,
		},
		"firewall rejects": {reject, accept, live(), nil},
		"udp":              {drop + "drop", clean, live(), []string{"--udp"}},
		"goroutine":        {linkDown, linkUp, live(), []string{"--engine", "goroutine"}},
		"thread":           {drop + "drop", clean, live(), []string{"--engine", "thread"}},
		"file lists":       {drop + "drop", clean, live("--full"), []string{"--full"}},
		"realistic":        {linkDown, linkUp, []string{"--nodes", "3000", "--max-delay", "500ms", "--full"}, []string{"--full"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, c.simulate...)
			o := l.crawl(500, func() {
				l.shell(c.cut)
				time.Sleep(8 * time.Second)
				l.shell(c.mend)
			}, append(c.crawl, "--rate", "1000", l.bootstrap)...)
			if l.expectTruth(o); len(o.summary.Outages) == 0 {
				t.Error("the crawl lists no outage")
			}
			if name == "realistic" { // whose silent nodes may be asked again, and whose rate_limited ones may end untried
				return
			}
			if l.expectNoneAskedTwice(); o.exit != 0 {
				t.Error("the crawl failed")
			}
		})
	}
}

func TestACaptivePortalCostsACrawlNoNode(t *testing.T) {
	l := newLab(t, live()...)
	l.servePortal()
	o := l.crawl(500, func() {
		l.shell("ip netns exec $router nft 'add table ip portal; add chain ip portal in { type nat hook prerouting priority -100; }; " +
			"add rule ip portal in tcp flags & (syn | ack) == syn redirect to :80'")
		time.Sleep(4 * time.Second)
		l.shell("ip netns exec $router nft flush chain ip portal in")
	}, "--rate", "1000", l.bootstrap)
	if l.expectTruth(o); o.exit != 0 || len(o.summary.Outages) == 0 {
		t.Error("the crawl failed, or lists no outage")
	}
}

// Whether these cost any visit, and so show as outages, depends on the machine's speed.
func TestANarrowPathCostsACrawlNoNode(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		narrow          string
		simulate, crawl []string
		losesPongs      bool
	}{
		"router caps the rate":        {drop + "'tcp flags & (syn | ack) == syn limit rate over 200/second burst 50 packets drop'", live(), nil, false},
		"router caps the connections": {drop + "'ct state new ct count over 100 drop'", live(), nil, false},
		"big packets vanish": {
			"ip -n $nodes link set lo gso_max_segs 1; " + drop + "'meta length > 1400 drop'",
			live("--full", "--nodes", "300"),
			[]string{"--full"},
			false,
		},
		"our link is slow": {
			"tc -n $router qdisc add dev in root tbf rate 4mbit burst 16k latency 200ms",
			live("--full", "--nodes", "1000"),
			[]string{"--full", "--timeout", crawl.DefaultTimeout.String()},
			true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, c.simulate...)
			l.shell(c.narrow)
			l.losesPongs = c.losesPongs
			o := l.crawl(0, nil, append(c.crawl, l.bootstrap)...)
			if l.expectTruth(o); o.exit != 0 {
				t.Error("the crawl failed")
			}
		})
	}
}

func TestForbiddenIPv6HoldsUpNoOtherNode(t *testing.T) {
	l := newLab(t, live()...)
	l.forbidIPv6()
	sixes := []string{"[::1]:1", "[::1]:2", "[::1]:3"}
	o := l.crawl(0, nil, append([]string{"--time", "1m", l.bootstrap}, sixes...)...)
	found := len(o.nodes)
	o.nodes = slices.DeleteFunc(o.nodes, func(n node) bool { return strings.HasPrefix(n.Addr, "[") && n.Status == "untried" })
	if l.expectTruth(o); o.exit != 0 || found-len(o.nodes) != len(sixes) || o.summary.Seconds >= 60 {
		t.Error("the crawl failed, was held up, or blames an IPv6 node")
	}
}

func TestAnOutagePastThePatienceIsResumed(t *testing.T) {
	l := newLab(t, live("--full")...)
	o := l.crawl(500, func() { l.shell(linkDown) }, "--full", "--rate", "1000", "--patience", "5s", l.bootstrap)
	if l.expectTruth(o); o.exit != 1 {
		t.Error("the crawl does not own up")
	}
	l.shell(linkUp)
	o = l.crawl(0, nil, "--resume")
	if l.expectTruth(o); o.exit != 0 {
		t.Error("the resumed crawl failed")
	}
}
