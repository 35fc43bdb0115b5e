package advice

import (
	"fmt"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// wait names how long gtk-gnutella wants between two crawls.
func (f *Facts) wait() string {
	if f.settings().Gnutella2() {
		return "Wait 3 minutes: a g2cd hub answers only one crawl in that time, whoever asks"
	}
	if !f.settings().Gnutella() {
		return "Wait before the next crawl"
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
		if share.Outcome.Status() == node.ShareRefused && !share.HasPongCount && !f.settings().SkipPings {
			uncounted++
		}
	}
	if !f.settings().Simulated { // whose nodes refuse by lot
		note(f.Record.Counts()[node.RateLimited], "%s refused to be crawled so often. "+f.wait()+".")
		note(tooOften, "%s refused to be browsed so often. "+
			"Wait an hour between full crawls: gtk-gnutella refuses a second browse before that, and bans a third for 3 hours.")
	}
	note(disabled, "Browsing is off at %s, as it is by default in gtk-gnutella; waiting does not change that.")
	note(uncounted, "No pong gave the file count of %s that refused the browse. "+
		"UDP may be blocked; or gtk-gnutella had its one ping a minute from this IP, which a uhc: query uses up too.")
	if !f.settings().Gnutella() || f.Record.Counts()[node.Crawled] == 0 {
		return notes
	}
	if !f.anyListed() {
		notes = append(notes, "No node sent a list of its neighbours, so the links are unknown.")
	} else if f.settings().UDP {
		notes = append(notes, "Answers by Config.UDP leave out IPv6 neighbours and start times, so IPv6 addresses may be missing, "+
			"and a servent with both kinds may count twice.")
	}
	return notes
}

// datagramNotes tells if many of a Gnutella2 crawl's nodes gave no links. A few do that on any path.
func (f *Facts) datagramNotes() []string {
	const usualShare = 0.2
	crawled, byTCP := f.Record.Counts()[node.Crawled], 0
	for id := range node.ID(f.Record.Index().Len()) {
		if f.Record.Outcome(id) == node.Crawled && f.Record.Transport(id) == node.TCP {
			byTCP++
		}
	}
	if text.Ratio(byTCP, crawled) <= usualShare {
		return nil
	}
	return []string{fmt.Sprintf("%s of %s answered only by TCP, which gives no links, so nodes may be missing. Check that UDP is not blocked.",
		text.Count(byTCP), text.Plural(crawled, "crawled node"))}
}

// anyListed reports whether some node was given as another's peer or leaf, or may have been and was ignored.
func (f *Facts) anyListed() bool {
	if f.Record.Run.Limit == node.LimitMaxNodes {
		return true
	}
	for id := range node.ID(f.Record.Index().Len()) {
		if f.Record.ListedAs(id) != node.RoleUnknown {
			return true
		}
	}
	return false
}
