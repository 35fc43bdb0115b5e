package sim

import (
	"encoding/binary"
	"math"
)

// The vendor messages LIME/5 and LIME/6, version 1.
const (
	crawlerPing = "LIME\x05\x00\x01\x00"
	crawlerPong = "LIME\x06\x00\x01\x00"
)

const (
	flagMinutes  = 0x01
	flagLanguage = 0x02
	flagAgents   = 0x08
)

// crawlerQuery is the body of a crawler ping.
type crawlerQuery struct{ maxPeers, maxLeaves, flags byte }

// tiersByUDP returns the neighbours in node i's answer: none if it has more of a kind than one byte can count.
func (w *world) tiersByUDP(i id) (peers, leaves []id) {
	peers, leaves = w.tiers(i)
	peers, leaves = w.overIPv4(i, peers), w.overIPv4(i, leaves)
	if max(len(peers), len(leaves)) > math.MaxUint8 {
		return nil, nil
	}
	return peers, leaves
}

// appendCrawlerPong appends node i's answer, unless that would have no neighbours.
func (w *world) appendCrawlerPong(b []byte, ping guid, i id, q crawlerQuery, packer *agentPacker) []byte {
	peers, leaves := w.tiersByUDP(i)
	if len(peers)+len(leaves) == 0 {
		return b
	}
	peers, leaves = peers[:min(len(peers), int(q.maxPeers))], leaves[:min(len(leaves), int(q.maxLeaves))]
	own := w.agent(i)
	flags := q.flags & (flagMinutes | flagLanguage | flagAgents)
	if own.gtk() {
		flags &^= flagLanguage
	}

	b, start := beginMessage(b, ping, typeVendor, 0)
	b = append(append(b, crawlerPong...), byte(len(peers)), byte(len(leaves)), flags)
	agents := make([]agent, 0, 2*math.MaxUint8)
	for _, tier := range [...][]id{peers, leaves} {
		for _, neighbour := range tier {
			ip := ipOf(neighbour)
			b = binary.LittleEndian.AppendUint16(append(b, ip[:]...), w.port(neighbour))
			if flags&flagMinutes != 0 {
				b = binary.LittleEndian.AppendUint16(b, uint16(1+(i^neighbour)%600)) // the same from either end
			}
			if flags&flagLanguage != 0 {
				b = append(b, "en"...)
			}
			agents = append(agents, w.agent(neighbour))
		}
	}
	if flags&flagAgents != 0 {
		b = packer.appendAgents(b, agents, own)
	}
	return endMessage(b, start)
}
