package trends

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/report/stats"
)

func TestTheOverlayIsFollowedOverTimeAndPlacesStayText(t *testing.T) {
	locate := func(netip.Addr) stats.Place { return stats.Place{Country: hostile, ASN: 64496, ASName: hostile} }
	for format, wanted := range map[report.Format][]string{
		report.Text: {"How long links last", "The stable core", "Countries", "AS64496"},
		report.HTML: {"How long links last", "The stable core", "Countries", "AS64496"},
		report.JSON: {`"link_survival":[{"seconds":`, `"core":{"snapshots":3,`, `"networks":[{"asn":64496,`},
	} {
		var out strings.Builder
		if err := Write(&out, "../history/testdata/v2.db", Options{Format: format, Summary: true, Locate: locate}); err != nil {
			t.Fatal(err)
		}
		for _, want := range wanted {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%s lacks %s", format, want)
			}
		}
		if strings.Contains(out.String(), "\x1b") || format == report.HTML && strings.Contains(out.String(), "<script>alert") {
			t.Errorf("%s has a country as markup", format)
		}
	}
}
