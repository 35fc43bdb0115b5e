// Package gnutella holds the wire formats that a crawler needs, the state machine
// of a visit to one node, and the matching of a servent's two addresses. It has no
// sockets and no clock: an engine drives it as a [node.Protocol].
package gnutella

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"sync"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/internal/version"
	"github.com/netcrawl/netcrawl/node"
)

// Name is that of the network.
const Name = "gnutella"

// Protocol is what the visits of one crawl share.
type Protocol struct {
	settings     engine.Settings
	agent        string
	handshake    []byte
	confirmation []byte // the handshake's third step, on which a node that has answered a crawler closes

	visits, scratches, longReplies sync.Pool
}

// New returns the protocol of a crawler that calls itself agent.
func New(agent string, settings engine.Settings) *Protocol {
	agent = version.WithContact(agent, settings.Contact)
	return &Protocol{
		settings: settings, agent: agent, handshake: handshakeRequest(agent), confirmation: []byte(thirdStep),
		visits:      sync.Pool{New: func() any { return new(visit) }},
		scratches:   sync.Pool{New: func() any { return new(scratch) }},
		longReplies: sync.Pool{New: func() any { return new(longReply) }},
	}
}

// Network implements node.Protocol.
func (*Protocol) Network() node.Network { return node.Network{Name: Name, Tiered: true} }

// Visit implements node.Protocol.
func (p *Protocol) Visit(addr netip.AddrPort, from node.Checkpoint) node.Visit {
	v := p.visits.Get().(*visit)
	v.protocol, v.result.Addr, v.step = p, addr, greet
	switch {
	case from == "" && p.settings.UDP && addr.Addr().Is4(): // an answer has room only for IPv4 neighbours
		v.step, v.id = ask, newMessageID()
	case from != "" && from != atGreet:
		v.resume(from)
	}
	return v
}

// A checkpoint is a step, and the words of the outcomes that came before it. Files keep these:
//
//	greet
//	browse,protocol_error,busy
//	browse,crawled,,19 (with the file count of a pong)
//	ping,crawled,,refused,disabled,403
const (
	atGreet         node.Checkpoint = "greet"
	atUsualBrowse   node.Checkpoint = "browse,crawled,"
	checkpointWords                 = 3
)

func browseCheckpoint(outcome node.Outcome) node.Checkpoint {
	if outcome == node.Crawled {
		return atUsualBrowse
	}
	return node.Checkpoint(fmt.Sprintf("browse,%v,%s", outcome.Status(), outcome.Reason()))
}

// pingCheckpoint gives none after a list of files, which is worth more than its pong.
func (v *visit) pingCheckpoint() node.Checkpoint {
	outcome, share := v.result.Outcome, v.result.Share.Row()
	if len(v.result.Share.Files) > 0 {
		return ""
	}
	return node.Checkpoint(fmt.Sprintf("ping,%v,%s,%s,%s,%d", outcome.Status(), outcome.Reason(), share.Status, share.Reason, share.Code))
}

// resume leaves the visit at its start if the checkpoint makes no sense.
func (v *visit) resume(from node.Checkpoint) {
	words := strings.Split(string(from), ",")
	if len(words) < checkpointWords {
		return
	}
	outcome, err := node.ParseOutcome(words[1], words[2])
	if err != nil || !outcome.Connected() {
		return
	}
	switch rest := words[checkpointWords:]; {
	case words[0] == "browse":
		v.result.Outcome, v.step = outcome, browse
		if len(rest) == 1 {
			count, err := strconv.ParseUint(rest[0], 10, 32)
			v.pongCount, v.ponged = uint32(count), err == nil
		}
	case words[0] == "ping" && len(rest) == 3:
		shared, sharedErr := node.ParseShareOutcome(rest[0], rest[1])
		code, codeErr := strconv.ParseUint(rest[2], 10, 16)
		if sharedErr == nil && codeErr == nil {
			v.result.Outcome, v.result.Share = outcome, &node.Share{Outcome: shared, Code: uint16(code)}
			v.step, v.id = ping, newMessageID()
		}
	}
}
