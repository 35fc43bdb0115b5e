package g2

import (
	"bytes"
	"io"
	"net/netip"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/netcrawl/netcrawl/node"
)

// crawlRequest is /CRAWLR, with the children that ask for leaves and for the agent.
// Two others would ask for users' nicknames and positions, which are none of our business.
const crawlRequest = "\x6c\x0bCRAWLR" + "\x20RLEAF" + "\x18REXT"

const maxAgent = 256

// reader is the working memory for reading one message. The zero value is ready for use.
type reader struct {
	source   bytes.Reader
	zlib     io.ReadCloser
	inflated bytes.Buffer
	seen     map[netip.AddrPort]bool
}

// root returns a message's packet, which is valid until the next call.
func (r *reader) root(message []byte, flags byte) (packet, error) {
	if flags&deflated != 0 {
		if err := r.inflate(message); err != nil {
			return packet{}, errMalformed
		}
		if message = r.inflated.Bytes(); len(message) > maxInflated {
			return packet{}, node.ErrTooLarge
		}
	}
	root, _, ok := cutPacket(message)
	if _, whole := root.payload(); !ok || !whole {
		return packet{}, errMalformed
	}
	return root, nil
}

// inflate stops one byte past maxInflated.
func (r *reader) inflate(message []byte) (err error) {
	r.source.Reset(message)
	r.inflated.Reset()
	if r.zlib == nil {
		r.zlib, err = zlib.NewReader(&r.source)
	} else {
		err = r.zlib.(zlib.Resetter).Reset(&r.source, nil)
	}
	if err == nil {
		_, err = r.inflated.ReadFrom(io.LimitReader(r.zlib, maxInflated+1))
	}
	return err
}

// result reads the /CRAWLA of the node at addr. What makes no sense in it is skipped.
func (r *reader) result(addr netip.AddrPort, answer packet) node.Result {
	result := node.Result{Addr: addr, Outcome: node.Crawled, Transport: node.UDP}
	if r.seen == nil {
		r.seen = map[netip.AddrPort]bool{}
	}
	clear(r.seen)
	add := func(list []netip.AddrPort, neighbour netip.AddrPort) []netip.AddrPort {
		if !node.IsAddr(neighbour) || neighbour == addr || r.seen[neighbour] || len(r.seen) == node.MaxListed {
			return list
		}
		r.seen[neighbour] = true
		return append(list, neighbour)
	}
	for child := range answer.children() {
		switch string(child.name) {
		case "SELF":
			result.Role, result.Agent = readSelf(child)
		case "NH":
			result.Peers = add(result.Peers, child.addr())
		case "NL":
			result.Leaves = add(result.Leaves, child.addr())
		}
	}
	return result
}

// readSelf gives the vendor's four letters for an agent that is not named.
func readSelf(self packet) (role node.Role, agent string) {
	var name []byte
	for child := range self.children() {
		switch string(child.name) {
		case "HUB":
			role = node.Ultrapeer
		case "LEAF":
			role = node.Leaf
		case "CV":
			name, _ = child.payload()
		case "V":
			if len(name) == 0 {
				name, _ = child.payload()
			}
		}
	}
	name, _, _ = bytes.Cut(name[:min(len(name), maxAgent)], []byte{0})
	return role, strings.ToValidUTF8(string(name), "\uFFFD")
}
