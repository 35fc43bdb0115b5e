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
		want       string
	}{{false, false, noLists}, {true, false, ""}, {true, true, noIPv6}} {
		o := newOverlay(t, func(c call) {
			if test.lists {
				c.list(c.addr(1))
			} else {
				c.send(acceptance + "User-Agent: Small/2.1\r\nX-Ultrapeer: True\r\n\r\n")
			}
		})
		config := testConfig(crawl.Reactor{})
		config.UDP = test.udp
		notes := strings.Join(crawlFrom(t, config, o.addr(0)).Summary.Notes, " ")
		for _, note := range []string{noLists, noIPv6} {
			if strings.Contains(notes, note) != (note == test.want) {
				t.Errorf("%+v: got notes %q", test, notes)
			}
		}
	}
}
