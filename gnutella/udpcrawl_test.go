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

// askedForAgents returns a full visit to an ultrapeer that has just answered the handshake.
func askedForAgents(t *testing.T) *visit {
	t.Helper()
	v := New("test/1", engine.Settings{Full: true}).begin(netip.MustParseAddrPort(self))
	v.take(capture(t, "gtkg-crawl-ultra.bin"))
	if e := v.exchange(); e.Route != node.Datagram || e.Patience > agentsWait {
		t.Fatalf("the handshake is followed by %+v", e)
	}
	return v
}

func TestAnAnswerNamesAFirewalledLeaf(t *testing.T) {
	datagram := capture(t, "gtkg-udp-crawl-firewalled-leaf.bin")
	var want []node.LeafAgent
	for _, leaf := range addrs("198.51.100.21:6346", "198.51.100.23:6346", "198.51.100.26:6346") {
		want = append(want, node.LeafAgent{Addr: leaf, Agent: gtkg})
	}
	first := New("test/1", engine.Settings{Full: true, UDP: true}).begin(netip.MustParseAddrPort(self))
	for transport, v := range map[string]*visit{"udp": first, "tcp": askedForAgents(t)} {
		copy(v.id[:], datagram)
		if !v.take(datagram) || v.step != browse || !slices.Equal(v.result.LeafAgents, want) {
			t.Errorf("%s: step %d, %+v", transport, v.step, v.result)
		}
	}
}

func TestSilenceAboutAgentsIsNoFailure(t *testing.T) {
	v := askedForAgents(t)
	v.Fail(os.ErrDeadlineExceeded, false)
	if r := v.Result(); v.step != browse || r.Outcome != node.Crawled || r.Err != nil || len(r.Leaves) == 0 {
		t.Errorf("step %d, %+v", v.step, r)
	}
}

func TestLeafAgentsAreBoundedAndMustMatchTheEntries(t *testing.T) {
	const entry = "\x0a\x00\x00\x01\xca\x18"
	for list, want := range map[string]string{
		"peer;leaf;own":       "leaf",
		"peer;!leaf\xff;own":  "leaf\uFFFD",
		"peer;;own":           "",
		"peer;own":            "",
		"peer;leaf;extra;own": "",
		"peer;" + strings.Repeat("a", 999) + ";own": strings.Repeat("a", maxAgent),
	} {
		a, got := crawlerAnswer{peers: []byte(entry), leaves: []byte(entry), entrySize: len(entry)}, ""
		new(scratch).readAgents([]byte(list), &a)
		for _, leaf := range a.leafAgents {
			got += leaf.Agent
		}
		if got != want || a.agent != "own" {
			t.Errorf("%.30q gives %q, and %q as the sender's", list, got, a.agent)
		}
	}
}

func TestCutAgentUndoesTheEscapes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	escape := strings.NewReplacer(`\`, `\\`, `;`, `\;`)
	for range 2000 {
		var list []string
		var want, got []string
		for range 1 + random.IntN(3) {
			var agent []byte
			for range random.IntN(5) {
				agent = append(agent, `a;\`[random.IntN(3)])
			}
			list = append(list, escape.Replace(string(agent)))
			want = append(want, string(agent))
		}
		for rest, more := []byte(strings.Join(list, ";")), true; more; {
			var agent []byte
			agent, rest, more = cutAgent(rest)
			got = append(got, string(agent))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", list, got, want)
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
