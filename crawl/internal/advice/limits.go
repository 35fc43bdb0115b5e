package advice

import (
	"fmt"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// wait names how long gtk-gnutella wants between two crawls of this kind.
func (f *Facts) wait() string {
	if f.settings().Gnutella2() {
		return "Wait 3 minutes: a g2cd hub answers only one crawl in that time, whoever asks"
	}
	if !f.settings().Gnutella() {
		return "Wait before the next crawl"
	}
	if f.settings().Full {
		return "Wait an hour between full crawls: gtk-gnutella refuses a second browse before that, and bans a third for 3 hours"
	}
	return "Wait 5 minutes between crawls: gtk-gnutella refuses a second before that, and bans a third within a minute"
}

// otherNetwork tells how to crawl the network that shares this one's handshake.
func (f *Facts) otherNetwork() string {
	if f.settings().Gnutella() {
		return "crawl that with Config.Network=gnutella2"
	}
	return "crawl that with Config.Network=gnutella"
}

// serventNotes tells what the servents' own limits and settings kept from the run.
func (f *Facts) serventNotes() (notes []string) {
	note := func(n int, format string) {
		if n > 0 {
			notes = append(notes, fmt.Sprintf(format, text.Plural(n, "node")))
		}
	}
	var tooOften, disabled, uncounted int
	for share := range f.Record.Shares() {
		switch share.Outcome {
		case node.BrowseRateLimited:
			tooOften++
		case node.BrowseDisabled:
			disabled++
		}
		if share.Outcome.Status() == node.ShareRefused && !share.HasPongCount {
			uncounted++
		}
	}
	tooSoon := f.Record.Counts()[node.RateLimited]
	note(tooSoon, "%s refused to be crawled so often.")
	note(tooOften, "%s refused to be browsed so often.")
	if tooSoon+tooOften > 0 {
		notes = append(notes, f.wait()+".")
	}
	note(disabled, "Browsing is off at %s, as it is by default in gtk-gnutella; waiting does not change that.")
	note(uncounted, "No pong gave the file count of %s that refused the browse. "+
		"UDP may be blocked; or gtk-gnutella had its one ping a minute from this IP, which a uhc: query uses up too.")
	if f.settings().UDP && f.crawledOverIPv6() {
		notes = append(notes, "Answers by Config.UDP have no start time, so a servent with both an IPv4 and an IPv6 address may count twice.")
	}
	return notes
}

func (f *Facts) crawledOverIPv6() bool {
	index := f.Record.Index()
	for id := range node.ID(index.Len()) {
		if f.Record.Outcome(id) == node.Crawled && index.Addr(id).Addr().Is6() {
			return true
		}
	}
	return false
}
