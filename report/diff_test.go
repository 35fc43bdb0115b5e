package report

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/node"
)

func diffOf(t *testing.T, before, after *Crawl, format Format) string {
	t.Helper()
	var b strings.Builder
	if err := before.WriteDiff(&b, after, format); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestDiffCountsNodesAndLinks(t *testing.T) {
	later := sample()
	later[0].Peers = []netip.AddrPort{later[1].Addr, later[4].Addr, netip.MustParseAddrPort("10.0.0.2:1")}
	later[1].Agent, later[2].Agent = "new\x1b", "" // an unknown agent has not changed
	later[5].Outcome = node.ConnectTimeout
	for format, want := range map[Format]string{
		Text: `Of the 6 nodes that answered before, 0 left; 0 came.

          BEFORE  AFTER  CAME  LEFT  DIFFER
answered       6      6     0     0    0.0%
nodes          8      8     1     1   22.2%
links          7      7     1     1   25.0%

Of the 7 nodes in both, 1 changed status and 1 changed agent.

left    10.0.0.1:1             untried
came    10.0.0.2:1             untried
status  127.0.0.4:1            connect_error -> connect_timeout
agent   127.0.0.10:6346        gtk-gnutella/1.2.3 -> new\x1b
`,
		CSV:  "127.0.0.10:6346,agent,crawled,crawled,gtk-gnutella/1.2.3,new\\x1b\n",
		JSON: `{"addr":"10.0.0.2:1","change":"came","after":{"status":"untried","reason":"excluded"}}`,
	} {
		got := diffOf(t, record(Options{}, sample()), record(Options{}, later), format)
		if !strings.Contains(got, want) || format == JSON && !json.Valid([]byte(got)) {
			t.Errorf("%s: got\n%s", format, got)
		}
	}
}

func TestANodeThatDiedHasLeftThoughItIsStillListed(t *testing.T) {
	later := sample()
	for _, i := range []int{2, 3} {
		later[i] = node.Result{Addr: later[i].Addr, Outcome: node.Refused}
	}
	later[5].Outcome, later[5].Transport = node.Busy, node.TCP
	options := Options{Summary: true, Topology: true}
	for format, want := range map[Format]string{
		Text: "Of the 6 nodes that answered before, 2 left; 1 came.\n\n",
		CSV:  "\nanswered,6,5,1,2,",
		JSON: "\"answered\": {\n    \"before\": 6,\n    \"after\": 5,\n    \"came\": 1,\n    \"left\": 2,",
	} {
		if got := diffOf(t, record(options, sample()), record(options, later), format); !strings.Contains(got, want) {
			t.Errorf("%s: got\n%s", format, got)
		}
	}
}

func TestDiffWarnsOfWhatHidNodesFromEitherCrawl(t *testing.T) {
	for outcome, want := range map[node.Outcome]string{
		node.RateLimited: " crawl met a rate limit at 1 node that answered the other, which is not churn. That may explain 2 of the 2 nodes that",
		node.Timeout:     " crawl connected to 1 node ",
		node.Queued:      " crawl did not try 1 node ",
		node.Refused:     "",
	} {
		results := sample()[:5] // the last two are listed by the second alone
		results[1] = node.Result{Addr: results[1].Addr, Outcome: outcome}
		whole, part := record(Options{}, sample()), record(Options{}, results)
		for which, got := range map[string][]string{"later": whole.DiffWarnings(part), "earlier": part.DiffWarnings(whole)} {
			if len(got) != min(len(want), 1) || want != "" && !strings.HasPrefix(got[0], "The "+which+want) {
				t.Errorf("%v in the %s: got %q", outcome, which, got)
			}
		}
	}
}

func TestADeadBootstrapNodeIsNotTakenForADeadNetwork(t *testing.T) {
	whole := record(Options{}, sample())
	none := record(Options{}, []node.Result{{Addr: sample()[0].Addr, Outcome: node.Refused}})
	none.Run.Ending = Finished
	for which, got := range map[string][]string{"later": whole.DiffWarnings(none), "earlier": none.DiffWarnings(whole)} {
		if len(got) != 1 || !strings.HasPrefix(got[0], "The "+which+" crawl failed, so what it lacks is not churn: no node was crawled") {
			t.Errorf("the %s failed: got %q", which, got)
		}
	}
}

func TestDiffWarnsOfOtherSettingsAndOfOutages(t *testing.T) {
	var sources []netip.Addr
	for i := range byte(5) {
		sources = append(sources, netip.AddrFrom4([4]byte{127, 0, 0, i}))
	}
	for want, change := range map[string]func(*Run){
		"only the later had Config.SkipLeaves.":                                     func(r *Run) { r.Origin.Settings.SkipLeaves = true },
		"only the earlier had Config.Timeout=1s; only the later had Config.Timeout": func(r *Run) { r.Origin.Settings.Timeout *= 2 },
		"only the later had Config.Source=":                                         func(r *Run) { r.Origin.Settings.Source[4] = netip.IPv6Loopback() },
		"Config.UDP":                                                                func(r *Run) { r.Origin.Resumed = []Origin{{Settings: engine.Settings{UDP: true}}} },
		`began at different nodes: a:1, and then \x1b.`:                             func(r *Run) { r.Origin.Bootstrap = []string{"\x1b"} },
		"later crawl had trouble of its own. The network was out":                   func(r *Run) { r.Outages = []node.Outage{{Seconds: 9, Cause: node.CutOff}} },
		"later crawl failed, so what it lacks is not churn: disk full.":             func(r *Run) { r.Failure = "disk full" },
		"later crawl did not finish":                                                func(r *Run) { r.Ending = TimeLimit },
		"0 left; 0 came.\n\n":                                                       func(r *Run) { r.Origin.Bootstrap = nil },
		"0 came.\n\n":                                                               func(r *Run) { slices.Reverse(r.Origin.Settings.Source) },
	} {
		before, after := record(Options{}, sample()), record(Options{}, sample())
		for _, c := range []*Crawl{before, after} {
			c.Run.Origin = Origin{Bootstrap: []string{"a:1"}, Settings: engine.Settings{Timeout: time.Second, Source: slices.Clone(sources)}}
		}
		change(&after.Run)
		if got := diffOf(t, before, after, Text); !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}
