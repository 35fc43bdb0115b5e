package gnutella

import (
	"bytes"
	"compress/zlib"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/node"
)

func answer(addr string, datagram []byte, scratch *scratch) (*node.Result, bool) {
	v := NewCrawler("test", false).Visit(netip.MustParseAddrPort(addr))
	ok := v.Answered(datagram, scratch)
	return v.Result(), ok && v.Step() == Done
}

func TestCapturedAnswersGiveAgentAndNeighbours(t *testing.T) {
	var scratch scratch
	for _, c := range []struct {
		file, addr, agent string
		peers, leaves     []netip.AddrPort
	}{
		{"gtkg-udp-crawl-agents.bin", u1, gtkg, addrs(u2, u3), addrs(l1, l3)},
		{"lime-udp-crawl-agents.bin", u3, lime, addrs(u2, u1), addrs(l3)},
	} {
		datagram := capture(t, c.file)
		for cut := range datagram {
			damaged := slices.Concat(datagram[:19], []byte{byte(max(cut-headerSize, 0)), 0, 0, 0})
			if _, ok := answer(c.addr, append(damaged, datagram[headerSize:max(cut, headerSize)]...), &scratch); ok {
				t.Errorf("%s cut at %d was taken", c.file, cut)
			}
		}
		got, ok := answer(c.addr, datagram, &scratch)
		if !ok || got.Agent != c.agent || got.Outcome != node.Crawled || got.Transport != node.UDP || got.Role != node.Ultrapeer ||
			!slices.Equal(got.Peers, c.peers) || !slices.Equal(got.Leaves, c.leaves) {
			t.Errorf("%s: got %+v", c.file, got)
		}
	}
}

func TestAnswerThatLeavesSomethingOutIsLeftToTCP(t *testing.T) {
	pack := func(agents string) string {
		var b bytes.Buffer
		w := zlib.NewWriter(&b)
		_, _ = w.Write([]byte(agents))
		w.Close()
		return b.String()
	}
	pong := func(payload string) []byte {
		return appendMessage(nil, messageID{}, typeVendor, 1, []byte(crawlerPong+payload))
	}
	const entry = "\x0a\x00\x00\x01\xca\x18"
	if _, ok := answer(self, pong("\x01\x00\x08"+entry+pack("a;b")), new(scratch)); !ok {
		t.Fatal("a good answer was refused")
	}
	for name, datagram := range map[string][]byte{
		"gtkg, no agents":      capture(t, "gtkg-udp-crawl-plain.bin"),
		"lime, no agents":      capture(t, "lime-udp-crawl-plain.bin"),
		"no room for agents":   pong("\x01\x00\x08" + entry),
		"255 leaves or more":   pong("\x00\xff\x08" + strings.Repeat(entry, 255) + pack("a")),
		"only some neighbours": pong("\x01\x00\x0c" + entry + pack("a;b")),
		"a bomb":               pong("\x01\x00\x08" + entry + pack(strings.Repeat("a", 1<<20))),
	} {
		if got, ok := answer(self, datagram, new(scratch)); ok || got.Outcome != node.Queued {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestQuestionIsRecognisedOnlyByItsWholeID(t *testing.T) {
	q := NewQuestion(77)
	request := q.Append(nil)
	if got := string(request[16:]); got != "\x31\x01\x00\x0b\x00\x00\x00LIME\x05\x00\x01\x00\xff\xff\x08" {
		t.Errorf("the request ends in %q", got)
	}
	if _, _, ok := Answers(request); ok {
		t.Error("an echo is an answer")
	}
	got, serial, ok := Answers(append(request[:16], capture(t, "lime-udp-crawl-agents.bin")[16:]...))
	if !ok || got != q || serial != 77 || got == NewQuestion(77) {
		t.Errorf("got %v, %d, %v", got, serial, ok)
	}
}

func TestLastAgentUndoesTheEscapes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	escape := strings.NewReplacer(`\`, `\\`, `;`, `\;`)
	for range 2000 {
		var list []string
		var last string
		for range 1 + random.IntN(3) {
			last = ""
			for range random.IntN(5) {
				last += string(`a;\`[random.IntN(3)])
			}
			list = append(list, escape.Replace(last))
		}
		if got := string(lastAgent([]byte(strings.Join(list, ";")))); got != last {
			t.Fatalf("%q: got %q, want %q", list, got, last)
		}
	}
}

func FuzzAnswered(f *testing.F) {
	seed(f, "*-udp-crawl-*")
	var scratch scratch
	f.Fuzz(func(t *testing.T, datagram []byte) {
		got, ok := answer(self, datagram, &scratch)
		if _, _, claims := Answers(datagram); ok && (got.Outcome != node.Crawled || len(got.Peers)+len(got.Leaves) > 2*254) || claims && len(datagram) < headerSize {
			t.Errorf("got %+v", got)
		}
	})
}
