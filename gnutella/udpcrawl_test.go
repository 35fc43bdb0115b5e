package gnutella

import (
	"bytes"
	"compress/zlib"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/node"
)

// answer gives the datagram to a visit that has asked for it, and reports whether that completed the visit.
func answer(p *Protocol, addr string, datagram []byte) (*node.Result, bool) {
	v := p.begin(netip.MustParseAddrPort(addr))
	copy(v.id[:], datagram)
	return v.Result(), v.take(datagram) && v.step == done
}

func asking() *Protocol { return New("test/1", engine.Settings{UDP: true}) }

func TestCapturedAnswersGiveAgentAndNeighbours(t *testing.T) {
	p := asking()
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
			if _, ok := answer(p, c.addr, append(damaged, datagram[headerSize:max(cut, headerSize)]...)); ok {
				t.Errorf("%s cut at %d was taken", c.file, cut)
			}
		}
		got, ok := answer(p, c.addr, datagram)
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
	if _, ok := answer(asking(), self, pong("\x01\x00\x08"+entry+pack("a;b"))); !ok {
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
		if got, ok := answer(asking(), self, datagram); ok || got.Outcome != node.Queued {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestQuestionIsRecognisedOnlyByItsWholeID(t *testing.T) {
	v := asking().begin(netip.MustParseAddrPort(u3))
	request := v.request()
	if got := string(request[16:]); got != "\x31\x01\x00\x0b\x00\x00\x00LIME\x05\x00\x01\x00\xff\xff\x08" {
		t.Errorf("the request ends in %q", got)
	}
	if v.take(request) {
		t.Error("an echo is an answer")
	}
	datagram := slices.Concat(request[:16], capture(t, "lime-udp-crawl-agents.bin")[16:])
	for i := range 16 {
		other := slices.Clone(datagram)
		if other[i]++; v.take(other) {
			t.Fatalf("byte %d of the ID is ignored", i)
		}
	}
	if asking().begin(netip.MustParseAddrPort(u3)).take(datagram) || !v.take(datagram) {
		t.Error("want the answer taken by its own visit alone")
	}
}

func TestANodeThatCannotAnswerByUDPIsGreeted(t *testing.T) {
	silent := asking().begin(netip.MustParseAddrPort(u3))
	silent.Fail(os.ErrDeadlineExceeded, true)
	for _, v := range []*visit{silent, asking().begin(netip.MustParseAddrPort(l2))} {
		if r := v.Result(); v.step != greet || r.Outcome != node.Queued {
			t.Errorf("step %d, %+v", v.step, r)
		}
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
	p := asking()
	f.Fuzz(func(t *testing.T, datagram []byte) {
		got, ok := answer(p, self, datagram)
		if ok && (got.Outcome != node.Crawled || len(got.Peers)+len(got.Leaves) > 2*254) {
			t.Errorf("got %+v", got)
		}
	})
}
