package gnutella

import (
	"bytes"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/node"
)

// Gnutella2Type names that network in the handshake, which the two share.
const Gnutella2Type = "application/x-gnutella2"

// ForGnutella2 returns a protocol whose visits make one exchange of a Gnutella2 visit each.
// A new one reads the reply to that network's handshake, and one from a [BrowseCheckpoint] browses.
func ForGnutella2(agent string, settings engine.Settings) *Protocol {
	p := New(agent, engine.Settings{Contact: settings.Contact, KeepHeaders: settings.KeepHeaders, SkipPings: true})
	p.scratches.New = func() any { return &scratch{gnutella2: true} }
	return p
}

// BrowseCheckpoint returns where a visit goes on to the files of the node that gave r, if it is welcome to.
func BrowseCheckpoint(r *node.Result) (at node.Checkpoint, welcome bool) {
	if !mayBrowse(r) {
		return "", false
	}
	return browseCheckpoint(r.Outcome), true
}

// listsHints reports whether a header gives other nodes of the network that was asked for.
func (s *scratch) listsHints(name []byte) bool {
	if s.gnutella2 {
		return equalFold(name, "X-Try-Hubs")
	}
	return equalFold(name, "X-Try-Ultrapeers") || equalFold(name, "X-Try")
}

// namesOtherNetwork reports whether a reply shows that the node does not serve the network that was asked for.
func (s *scratch) namesOtherNetwork(code uint16, text, contentType []byte) bool {
	isGnutella2 := bytes.EqualFold(contentType, []byte(Gnutella2Type))
	switch {
	case equalFold(trim(text), "Wrong Protocol"): // Shareaza, with that network off
		return true
	case s.gnutella2:
		return judge(code, text) == node.Crawled && !isGnutella2
	}
	return isGnutella2
}
