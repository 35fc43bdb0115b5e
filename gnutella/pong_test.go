package gnutella

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/node"
)

// describeStream returns a line for each message that follows a handshake.
func describeStream(t *testing.T, data []byte) (lines []string) {
	t.Helper()
	end := replyEnd(data, 0)
	var r io.Reader = bytes.NewReader(data[end:])
	if new(scratch).parseReply(data, end, new(node.Result), false).deflate {
		var err error
		if r, err = zlib.NewReader(r); err != nil {
			t.Fatal(err)
		}
	}
	messages := messageReader{r: r, left: maxPongStream}
	for m, err := messages.next(); err == nil; m, err = messages.next() {
		line := fmt.Sprintf("type %x", m.kind)
		if p, ok := parsePong(m); ok {
			line = fmt.Sprintf("pong %x %v %d", m.id[0], p.addr, p.files)
		} else if m.kind == typeQueryHit {
			files, _ := appendHits(nil, m.payload)
			line = fmt.Sprintf("hit %x %s", m.id[0], listing(files))
		} else if m.kind == typeBye {
			line = fmt.Sprintf("bye %d %s", binary.LittleEndian.Uint16(m.payload), m.payload[2:])
		}
		lines = append(lines, line)
	}
	return lines
}

func TestCapturedStreamsGiveTheirPongsAsHints(t *testing.T) {
	for name, c := range map[string]struct {
		addr            string
		hints, messages []string
	}{
		"gtkg-stream-ultra-deflate": {u1, []string{u3, u2}, []string{"pong 11 " + u1 + " 6", "pong 0 " + u3, "pong 22 " + u3 + " 23", "pong 22 " + u2 + " 3"}},
		"gtkg-stream-leaf-deflate":  {l1, nil, []string{"type 30", "pong 11 " + l1 + " 152"}},
		"gtkg-stream-bye":           {u2, nil, []string{"bye 201 User manual removal"}},
		"lime-stream-ultra-plain":   {u3, []string{u1, u2}, []string{"pong 72 " + u3 + " 23", "hit 74 [track 008.txt\t3639]"}},
		"lime-stream-leaf-deflate":  {l3, []string{u1, u2, u3}, []string{"type 0", "pong 11 " + l3 + " 5"}},
	} {
		t.Run(name, func(t *testing.T) {
			data := capture(t, name+".bin")
			lines := describeStream(t, data)
			for _, want := range c.messages {
				if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, want) }) {
					t.Errorf("no %q among %q", want, lines)
				}
			}
			for _, trailing := range []string{"", "\xff\xffjunk"} {
				for how, pieces := range deliveries(append(data, trailing...)) {
					v := greeted(c.addr, pieces...)
					if got := v.Result(); v.step != done || got.Outcome != node.Crawled || got.Peers != nil || !slices.Equal(got.Hints, addrs(c.hints...)) {
						t.Fatalf("%s: %+v among %q", how, got, lines)
					}
				}
			}
		})
	}
}

func TestListenTakesEachNewAddressUntilBye(t *testing.T) {
	var id messageID
	stream := slices.Concat(
		pongMessage(id, self, 0, nil),
		pongMessage(id, u1, 0, nil),
		appendMessage(nil, id, 0x31, 1, make([]byte, 40)),
		appendMessage(nil, id, typePong, 1, make([]byte, pongSize-1)),
		pongMessage(id, "10.0.0.1:0", 0, nil),
		pongMessage(id, "127.0.0.0:1", 0, nil),
		pongMessage(id, "127.0.0.0:6350", 0, ggepBlock(0, "6", addrs(l2)[0].Addr().AsSlice())),
		pongMessage(id, u2, 0, ggepBlock(ggepDeflate, "IPP", append(packed(self, u2, u3), 1, 2))),
		farewell(),
		pongMessage(id, l1, 0, nil),
	)
	for encoding, body := range map[string][]byte{"identity": stream, "Deflate": deflated(stream)} {
		for how, pieces := range deliveries(fmt.Appendf(nil, "%sX-Try: %s\r\nContent-Encoding: %s\r\n\r\n%s", okLine, u1, encoding, body)) {
			if got := greeted(self, pieces...).Result().Hints; !slices.Equal(got, addrs(u1, l2, u2, u3)) {
				t.Fatalf("%s, %s: %v", encoding, how, got)
			}
		}
	}
}

func TestListenEndsAtItsLimits(t *testing.T) {
	var many []byte
	for _, addr := range manyAddrs(3000) {
		many = append(many, pongMessage(messageID{}, addr, 0, nil)...)
	}
	for hints, pattern := range map[int][]byte{maxAddresses: many, 1: pongMessage(messageID{}, u1, 0, nil)} {
		var res node.Result
		stream := &endless{pattern: pattern}
		if collectPongs(unlimited(stream), false, &res); len(res.Hints) != hints || stream.read > maxPongStream+headerSize {
			t.Errorf("%d hints after %d bytes, want %d", len(res.Hints), stream.read, hints)
		}
	}
}

func TestCapturedPongsGiveTheCountOnlyWhenWhole(t *testing.T) {
	for name, want := range map[string]struct {
		addr  string
		files uint32
	}{
		"gtkg-udp-pong-ultra": {u1, 6}, "gtkg-udp-pong-browse-off": {u2, 3}, "gtkg-udp-pong-leaf": {l1, 152},
		"lime-udp-pong-ultra": {u3, 23}, "lime-udp-pong-leaf": {l3, 5},
	} {
		data := capture(t, name+".bin")
		if p, ok := parsePongDatagram(data, messageID(data)); !ok || p.addr.String() != want.addr {
			t.Errorf("%s is from %v", name, p.addr)
		}
		for _, trailing := range []string{"", "junk"} {
			v := browsed(bytes.NewReader(capture(t, "gtkg-browse-403-disabled.bin")))
			if v.take(data) {
				t.Errorf("%s answers another ping, but was taken", name)
			}
			answer := slices.Concat(v.request()[:16], data[16:], []byte(trailing))
			for i := range data {
				if v.take(answer[:i]) {
					t.Fatalf("%s was taken when cut at %d", name, i)
				}
			}
			ended := v.take(answer)
			if got := v.Result().Share; !ended || got.Outcome != node.BrowseDisabled || !got.HasPongCount || got.PongCount != want.files {
				t.Errorf("%s: %+v", name, got)
			}
		}
	}
}

func TestHostCacheQueryAsksForUltrapeersOfBothFamilies(t *testing.T) {
	m, _ := parseDatagram(NewHostCacheQuery().Request())
	if scp, rest, ok := scanGGEP(m.payload, "SCP"); !ok || m.kind != typePing || len(rest) > 0 || !bytes.Equal(scp.decode(1), []byte{5}) {
		t.Errorf("request is %+v", m)
	}
}

func TestHostCacheQueryReadsOnlyItsOwnAnswer(t *testing.T) {
	q := NewHostCacheQuery()
	for _, flags := range []byte{0, ggepCOBS, ggepDeflate} {
		answer := pongMessage(messageID(q.Request()), self, 0, ggepBlock(flags, "IPP", packed(u1, "10.0.0.1:0", u2, u1)))
		if got, ok := q.Hosts(answer); !ok || !slices.Equal(got, addrs(u1, u2)) {
			t.Errorf("flags %#x: %v, %v", flags, got, ok)
		}
		if _, ok := NewHostCacheQuery().Hosts(answer); ok {
			t.Error("another query took the answer")
		}
	}
	if got, ok := q.Hosts(pongMessage(q.id, self, 0, nil)); !ok || got != nil {
		t.Errorf("an empty cache gave %v, %v", got, ok)
	}
	if _, ok := q.Hosts(q.Request()); ok {
		t.Error("an echo of the query was taken for its answer")
	}
}

func FuzzPongs(f *testing.F) {
	seed(f, "*-udp-pong-*.bin")
	seed(f, "*-uhc-*.bin")
	f.Add(pongMessage(messageID{}, u1, 0, ggepBlock(0, "IPP", packed(u2, self))))
	f.Fuzz(func(t *testing.T, data []byte) {
		res := node.Result{Addr: netip.MustParseAddrPort(self)}
		collectPongs(unlimited(strings.NewReader(string(data))), false, &res)
		checkUsable(t, res.Hints, res.Addr)

		var q HostCacheQuery
		copy(q.id[:], data)
		hosts, _ := q.Hosts(data)
		checkUsable(t, hosts, netip.AddrPort{})
	})
}
