package report

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/stats"
)

// timed returns a crawl of 10,000 visits in 100 s, each of which times out with the given chance.
func timed(chance func(second int) (node.Role, float64)) *Crawl {
	index, random := node.NewIndex(), rand.New(rand.NewPCG(1, 1))
	c := New(index, Options{})
	for i := range 10_000 {
		id := index.Add(netip.AddrPortFrom(netip.IPv6Loopback(), uint16(i)))
		role, p := chance(i / 100)
		result := node.Result{Outcome: node.Crawled}
		if random.Float64() < p {
			result.Outcome = node.ConnectTimeout
		}
		c.Heard(Hearsay{ID: id, Role: role})
		c.Visited(Visit{ID: id, Result: &result, Start: time.Duration(i) * 10 * time.Millisecond})
	}
	return c
}

func TestSurgeOfTimeoutsIsNoted(t *testing.T) {
	between := func(from, to int, role node.Role, inside, outside float64) func(int) (node.Role, float64) {
		return func(second int) (node.Role, float64) {
			if from <= second && second < to {
				return role, inside
			}
			return node.Ultrapeer, outside
		}
	}
	for name, c := range map[string]struct {
		chance func(int) (node.Role, float64)
		want   string
	}{
		"lasting":             {between(60, 100, node.Ultrapeer, 1, 0), "from 0% to 100% of visits, 60.0 s into"},
		"passing":             {between(30, 35, node.Ultrapeer, 1, 0.3), "to 100% of visits, 30.0 s into"},
		"steady":              {between(0, 0, node.Ultrapeer, 0, 0.5), ""},
		"easing":              {between(0, 50, node.Ultrapeer, 0.9, 0.1), ""},
		"leaves dialled last": {between(20, 100, node.Leaf, 0.8, 0.1), ""},
	} {
		if got := strings.Join(timed(c.chance).Notes(), ""); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestRedialsAfterAResumeAreNoSurge(t *testing.T) {
	c := timed(func(int) (node.Role, float64) { return node.Ultrapeer, 0.3 })
	for id := range node.ID(5000) {
		if r := c.row(id); id > 3000 && r.outcome == node.ConnectTimeout {
			r.started = 50_000
		}
	}
	if notes := c.Notes(); len(notes) > 0 {
		t.Errorf("got %q", notes)
	}
}

func TestHostilePlacesAndAgentsAreInertInEveryFormat(t *testing.T) {
	const hostile = "=1\x1b[2J\r\u009b\"]]></script><script>alert(1)</script>\\"
	results := sample()
	results[0].Agent, results[0].Worker = hostile, hostile
	results[0].Share.Files[0].Name, results[1].Share.Files[0].Name = hostile, hostile
	c := record(Options{Full: true, FileNames: true, Topology: true}, results)
	c.Locate(func(netip.Addr) stats.Place {
		return stats.Place{Country: hostile, ASN: 64496, ASName: hostile, Hostname: hostile}
	})
	for _, format := range []Format{Text, JSON, CSV, HTML, GraphML, GEXF, DOT, Edges} {
		var b strings.Builder
		if err := c.Write(&b, format); err != nil {
			t.Fatal(err)
		}
		got := b.String()
		if strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("%s holds a control character", format)
		}
		if !strings.Contains(got, "127.0.0.10:6346") || format != Edges && !strings.Contains(got, "64496") {
			t.Errorf("%s lacks a node or its place", format)
		}
		if format == HTML && strings.Contains(got, "<script>alert") || format == CSV && strings.Contains(got, `,"=1`) || format == JSON && !json.Valid([]byte(got)) {
			t.Errorf("%s lets the text out", format)
		}
		for d := xml.NewDecoder(strings.NewReader(got)); format == GraphML || format == GEXF; {
			if _, err := d.Token(); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%s: %v", format, err)
			}
		}
	}
}
