package report

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"net/netip"
	"strings"
	"testing"
	"unicode"

	"github.com/netcrawl/netcrawl/report/stats"
)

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
