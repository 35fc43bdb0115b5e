package report

import (
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/render/page/browsertest"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/stats"
)

// telling returns a summary of a crawl that has an address in every place that can hold one.
func telling(host string) *Crawl {
	results := sample()
	results[0].Remarks = node.NewRemarks("try 192.0.2.9:6346", "")
	c := record(Options{Full: true, Summary: true, Topology: true}, results)
	ranges := []frontier.Range{{Kind: frontier.Public}, {Prefix: netip.MustParsePrefix(host + "/32")}}
	c.Begin(Origin{
		Started: time.Unix(1e9, 0), Bootstrap: []string{host + ":6346", "seed.test:6346"},
		Settings: engine.Settings{Source: []netip.Addr{netip.MustParseAddr(host)}, Allow: ranges, Deny: ranges[1:]},
	})
	c.Run.Failure = `bootstrap "seed.test:6346": lookup seed.test on [2001:db8::53]:53: no such host`
	c.Locate(func(netip.Addr) stats.Place { return stats.Place{Hostname: "home.test"} })
	return c
}

func TestASummaryNamesNoAddress(t *testing.T) {
	c := telling("192.0.2.1")
	outputs := map[string]string{"text": written(t, c, Text), "CSV": written(t, c, CSV)}
	c.Run.Notes = []string{"Excluded 1 node in special ranges; Rules.Allow=192.0.2.7/32 would include them."}
	outputs["page"], outputs["JSON"], outputs["JSON Lines"] = written(t, c, HTML), written(t, c, JSON), written(t, c, JSONL)
	for _, format := range []Format{Text, JSON, CSV} {
		var b strings.Builder
		if err := c.WriteDiff(&b, telling("192.0.2.2"), format); err != nil {
			t.Fatal(err)
		}
		outputs["diff as "+string(format)] = b.String()
	}
	address := regexp.MustCompile(`127\.0\.0\.|10\.0\.0\.|192\.0\.2\.|::1\]|2001:db8|(seed|home)\.test`)
	for name, output := range outputs {
		if found := address.FindAllString(output, 5); found != nil {
			t.Errorf("the %s holds %q", name, found)
		}
	}
	for _, want := range []string{"The overlay", "no such host", "Rules.Allow=public,1 range"} {
		if !strings.Contains(outputs["page"], want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestOnlyAddressesAreWithheld(t *testing.T) {
	for sentence, want := range map[string]string{
		"Lost 1.5 s from 2024-05-10 11:48:56 UTC. See Rules.Allow: it helps.": "Lost 1.5 s from 2024-05-10 11:48:56 UTC. See Rules.Allow: it helps.",
		`Get "http://cache.test/gwc?a=1": dial lab:80: refused`:               `Get "(withheld)": dial (withheld): refused`,
		"Try fe80::/10, 2001:db8:1:2:3:4:5:6 or 10.0.0.1.":                    "Try (withheld), (withheld) or (withheld).",
	} {
		if got := (Options{Summary: true}).withhold(sentence); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestInABrowserASummarysNodesOpenByNumber(t *testing.T) {
	b := browsertest.Open(t, written(t, telling("192.0.2.1"), HTML))
	b.Submit(".network input", "node 2")
	b.Expect(openNode, "node 2")
	b.ExpectNoProblems()
}
