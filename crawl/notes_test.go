package crawl_test

import (
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/crawl"
)

func TestNotesSayWhichLinksCouldNotBeKnown(t *testing.T) {
	const noLists, noIPv6 = "No node sent a list", "leave out IPv6 neighbours"
	for _, test := range []struct {
		lists, udp bool
		maxNodes   int
		want       string
	}{{false, false, 0, noLists}, {false, false, 1, noLists}, {true, false, 0, ""}, {true, false, 1, ""}, {true, true, 0, noIPv6}} {
		o := newOverlay(t, func(c call) {
			if test.lists {
				c.list(c.addr(1))
			} else {
				c.send(acceptance + "User-Agent: Small/2.1\r\nX-Ultrapeer: True\r\n\r\n")
			}
		})
		config := testConfig(crawl.Reactor{})
		config.UDP, config.MaxNodes = test.udp, test.maxNodes
		notes := strings.Join(crawlFrom(t, config, o.addr(0)).Summary.Notes, " ")
		for _, note := range []string{noLists, noIPv6} {
			if strings.Contains(notes, note) != (note == test.want) {
				t.Errorf("%+v: got notes %q", test, notes)
			}
		}
	}
}
