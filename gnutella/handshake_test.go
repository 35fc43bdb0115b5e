package gnutella

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"net/textproto"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/node"
)

func TestCapturedHandshakesReadTheSameHoweverTheyArrive(t *testing.T) {
	var standIns, tries []string
	for i := 190; i <= 249; i++ {
		standIns = append(standIns, fmt.Sprintf("203.0.113.%d:6346", i))
	}
	for i := 214; i >= 205; i-- {
		tries = append(tries, fmt.Sprintf("203.0.113.%d:7%d", i, i))
	}
	const started = 1715268409 // 2024-05-09 15:26:49
	const crawled, ultra, leaf = node.Crawled, node.Ultrapeer, node.Leaf
	for name, want := range map[string]node.Result{
		"gtkg-crawl-ultra":            {Outcome: crawled, Code: 200, Agent: gtkg, LiveSince: started + 1, Role: ultra, Peers: addrs(u2, u3), Leaves: addrs(l2, l1, l3)},
		"gtkg-crawl-ultra-small":      {Outcome: crawled, Code: 200, Agent: gtkg, LiveSince: started + 2, Role: ultra, Peers: addrs(u1, u3), Leaves: addrs(l1)},
		"gtkg-crawl-many-leaves":      {Outcome: crawled, Code: 200, Agent: gtkg, LiveSince: started + 2, Role: ultra, Peers: addrs(u1, u3), Leaves: addrs(append(standIns, l1, l3)...)},
		"gtkg-crawl-leaf":             {Outcome: crawled, Code: 200, Agent: gtkg, LiveSince: started, Role: leaf, Peers: addrs(u2, u1)},
		"gtkg-crawl-leaf-ipv6":        {Outcome: crawled, Code: 200, Agent: gtkg, LiveSince: started + 1, Role: leaf, Peers: addrs("[2001:db8:a::11]:6346")},
		"gtkg-crawl-403-too-frequent": {Outcome: node.RateLimited, Code: 403, Agent: gtkg, Remarks: detailed("Too frequent crawling")},
		"gtkg-crawl-429-banned":       {Outcome: node.RateLimited, Code: 429, Agent: gtkg, LiveSince: started + 2, Remarks: detailed("Banned for 5m 0s")},
		"gtkg-crawl-403-offline":      {Outcome: node.Rejected, Code: 403, Agent: gtkg, Remarks: detailed("Gnet connections currently disabled")},
		"lime-crawl-ultra":            {Outcome: crawled, Code: 593, Agent: lime, Role: ultra, Peers: addrs(u1, u2), Leaves: addrs(l3)},
		"lime-crawl-leaf":             {Outcome: crawled, Code: 593, Agent: lime, Role: leaf, Peers: addrs(u3, u1)},
		"lime-crawl-ephemeral-port":   {Outcome: crawled, Code: 593, Agent: lime, Role: ultra, Peers: addrs(u1, u2), Leaves: addrs(l3, "203.0.113.180:49753")},
		"gtkg-200-tls-upgrade-offer":  {Outcome: crawled, Code: 200, Agent: gtkg, LiveSince: started + 1, Role: ultra},
		"gtkg-204-shielded-leaf":      {Outcome: node.Rejected, Code: 204, Agent: gtkg, Role: leaf, Hints: addrs(tries...), Remarks: detailed("Shielded leaf node (2 peers max)")},
		"gtkg-503-x-try":              {Outcome: node.Busy, Code: 503, Agent: gtkg, Role: leaf, Hints: addrs(tries...), Remarks: detailed("Too many ultra connections (1 max)")},
		"gtkg-403-not-compressed":     {Outcome: node.Rejected, Code: 403, Agent: gtkg, Remarks: detailed("Gnet connection not compressed")},
		"lime-503-leaf":               {Outcome: node.Busy, Code: 503, Remarks: detailed("We're Leaves")},
		"lime-503-no-x-ultrapeer":     {Outcome: node.Busy, Code: 503, Hints: addrs(u1, u2), Remarks: detailed("No X-Ultrapeer")},
	} {
		t.Run(name, func(t *testing.T) {
			data := capture(t, name+".bin")
			checkReply(t, data, want)
			checkReply(t, append(data, "Peers: 10.0.0.1:1\r\n\r\n\xff"...), want)
		})
	}
}

// forgetFirstBytes drops the detail of another protocol's reply, which is only as much as had arrived.
func forgetFirstBytes(r *node.Result) {
	if r.Outcome == node.NotGnutella {
		r.Remarks = nil
	}
}

// checkReply compares the address lists as sets.
func checkReply(t *testing.T, data []byte, want node.Result) {
	t.Helper()
	want.Addr = netip.MustParseAddrPort(self)
	if want.Code != 0 {
		want.Transport = node.TCP
	}
	for how, pieces := range deliveries(data) {
		v := greeted(self, pieces...)
		got := *v.Result()
		forgetFirstBytes(&got)
		for _, list := range [][]netip.AddrPort{got.Peers, got.Leaves, got.Hints, want.Peers, want.Leaves, want.Hints} {
			slices.SortFunc(list, netip.AddrPort.Compare)
		}
		if v.step != done || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: step %d\n got %+v\nwant %+v", how, v.step, got, want)
		}
	}
}

func TestPeersAreFoundHoweverTheyAreWritten(t *testing.T) {
	const a, b = "10.0.0.1:1", "10.0.0.2:2"
	for name, headers := range map[string]string{
		"header case":       "pEERS: A,B\r\n",
		"bare LF":           "X: y\nPeers: A,B\n",
		"no space":          "Peers:A,B\r\n",
		"space before":      "Peers : A,B\r\n",
		"folded":            "Peers:\r\n A,\r\n\tB\r\n",
		"folded, no comma":  "Peers: A\n B\n",
		"repeated header":   "Peers: A\r\nX: y\r\nPeers: B\r\n",
		"stray commas":      "Peers: ,, A ,,B, \r\n",
		"bad addresses":     "Peers: x,A,1.2.3:4,256.0.0.1:1,1.2.3.4,1.2.3.4:65536,01.2.3.4:5,1.2.3.4:5x,h.test:1,[::1,::1:5,\xff,B\r\n",
		"zone":              "Peers: A,[fe80::1%eth0]:1,B\r\n",
		"IPv4-mapped":       "Peers: [::ffff:10.0.0.1]:1,B\r\n",
		"port 0":            "Peers: A,10.0.0.3:0,[::1]:0,10.0.0.3:,B\r\n",
		"repeats":           "Peers: A,B,A,[::ffff:a00:2]:2,10.0.0.1:01\r\nX-Try: B\r\n",
		"self":              "Peers: A," + self + ",[::ffff:192.0.2.1]:6346,B\r\n",
		"line with no name": "nonsense\r\n: 10.0.0.3:3\r\nPeers: A,B\r\n",
		"odd bytes":         "X: \x00\x1b\xff\r\x7f\r\nPeers: A,B\r\n",
		"folded look-alike": "X: y\r\n Peers: 10.0.0.3:3\r\nPeers: A,B\r\n",
		"Unicode fold":      "Peer\u017f: 10.0.0.3:3\r\nPeers: A,B\r\n",
		"Gnutella2 hubs":    "X-Try-Hubs: 10.0.0.3:3\r\nPeers: A,B\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			headers = strings.NewReplacer("A", a, "B", b).Replace(headers)
			for _, end := range []string{"\r\n", "\n"} {
				checkReply(t, []byte(okLine+headers+end), node.Result{Outcome: node.Crawled, Code: 200, Role: node.Leaf, Peers: addrs(a, b)})
			}
		})
	}
}

func TestStatusLineAndListsDecideTheOutcome(t *testing.T) {
	for reply, want := range map[string]node.Result{
		"GNUTELLA/0.6 200":                       {Outcome: node.Crawled, Code: 200},
		"gnutella/0.7  593 Hi":                   {Outcome: node.Crawled, Code: 593},
		"GNUTELLA/0.6 503 Full\r\nLeaves:":       {Outcome: node.Crawled, Code: 503, Role: node.Ultrapeer},
		"GNUTELLA/0.6 403 TOO FREQUENT crawling": {Outcome: node.RateLimited, Code: 403, Remarks: detailed("TOO FREQUENT crawling")},
		"GNUTELLA/0.6 550 Hostile":               {Outcome: node.Rejected, Code: 550, Remarks: detailed("Hostile")},
		"GNUTELLA/0.6 503 No\r\nX-Try: " + u1:    {Outcome: node.Busy, Code: 503, Hints: addrs(u1), Remarks: detailed("No")},
		"GNUTELLA OK":                            {Outcome: node.Malformed},
		"GNUTELLA CONNECT/0.6":                   {Outcome: node.Malformed},
		"GNUTELLA/0.6 2000 OK":                   {Outcome: node.Malformed},
		"GNUTELLA/0.6 2x0 OK":                    {Outcome: node.Malformed},
		"GNUTELLA/0.6 000":                       {Outcome: node.Malformed},
		"HTTP/1.1 200 OK":                        {Outcome: node.NotGnutella},
		"\x16\x03\x01":                           {Outcome: node.NotGnutella},
	} {
		if want.Outcome == node.Malformed {
			want.Remarks = detailed(reply)
		}
		t.Run(reply, func(t *testing.T) { checkReply(t, []byte(reply+"\r\n\r\n"), want) })
	}
}

func TestAnotherProtocolIsNamedAtItsFirstByte(t *testing.T) {
	if got := greeted(self, []byte("S")).Result().Outcome; got != node.NotGnutella {
		t.Errorf("got %v", got)
	}
}

func TestAgentIsValidTextOfBoundedLength(t *testing.T) {
	for value, want := range map[string]string{
		"a\x1b[2J\x00\rb":             "a\x1b[2J\x00\rb", // made inert where it is shown
		"caf\xe9/1":                   "caf\uFFFD/1",
		"one\r\n\t two":               "one two",
		"first\r\nUser-Agent: second": "first",
		strings.Repeat("x", 5000):     strings.Repeat("x", maxAgent),
		strings.Repeat("日", 100):      strings.Repeat("日", maxAgent/3) + "\uFFFD",
	} {
		if got := greeted(self, []byte(okLine+"user-agent: "+value+"\r\n\r\n")).Result(); got.Agent != want || got.Outcome != node.Crawled {
			t.Errorf("%q gave %q, %v", value, got.Agent, got.Outcome)
		}
	}
}

func TestRememberedAgentsAreBounded(t *testing.T) {
	var s scratch
	for i := range 3 * maxAgents {
		if want := fmt.Sprint("agent/", i); s.agent([]byte(want)) != want || len(s.agents) > maxAgents {
			t.Fatalf("%s: wrong, or too many at %d", want, len(s.agents))
		}
	}
}

func TestAtMostAThousandAddressesAreTakenLinksFirst(t *testing.T) {
	all := manyAddrs(5000)
	got := greeted(self, fmt.Appendf(nil, "%sX-Try: %s\r\nLeaves: %s\r\nPeers: %s\r\n\r\n",
		okLine, u1, strings.Join(all, ","), strings.Join(all[:400], ","))).Result()
	if !slices.Equal(got.Peers, addrs(all[:400]...)) || !slices.Equal(got.Leaves, addrs(all[400:1000]...)) || got.Hints != nil {
		t.Errorf("%d peers, %d leaves, %d hints", len(got.Peers), len(got.Leaves), len(got.Hints))
	}
}

func TestReplyMayFillTheSizeLimitAndNoMore(t *testing.T) {
	for size, want := range map[int]node.Outcome{maxReply: node.Crawled, maxReply + 1: node.TooLarge} {
		data := []byte(okLine + strings.Repeat("x", size-len(okLine)-4) + "\r\n\r\nmore")
		for _, piece := range []int{1, 1000, len(data)} {
			if got := greeted(self, slices.Collect(slices.Chunk(data, piece))...).Result().Outcome; got != want {
				t.Errorf("%d bytes in pieces of %d: %v, want %v", size, piece, got, want)
			}
		}
	}
}

// checkAgainstTextproto reports whether the oracle could read the headers.
func checkAgainstTextproto(t *testing.T, headers string) bool {
	t.Helper()
	headers += "\r\n\r\n"
	want, err := textproto.NewReader(bufio.NewReader(strings.NewReader(headers))).ReadMIMEHeader()
	if err != nil || len(headers) > 4096 {
		return false
	}
	for name := range want {
		if strings.Contains(name, " ") { // textproto keeps "Peers " apart from "Peers"
			return false
		}
	}
	got := greeted(self, []byte(okLine+headers)).Result()
	seen := map[netip.AddrPort]bool{got.Addr: true}
	peers, leaves := slowAddrs(seen, want["Peers"]...), slowAddrs(seen, want["Leaves"]...)
	hints := slowAddrs(seen, append(want["X-Try"], want["X-Try-Ultrapeers"]...)...)
	slices.SortFunc(hints, netip.AddrPort.Compare)
	slices.SortFunc(got.Hints, netip.AddrPort.Compare)
	if !slices.Equal(got.Peers, peers) || !slices.Equal(got.Leaves, leaves) || !slices.Equal(got.Hints, hints) {
		t.Fatalf("%q\n got %v %v %v\nwant %v %v %v", headers, got.Peers, got.Leaves, got.Hints, peers, leaves, hints)
	}
	// The two differ in the spaces that an empty continuation line leaves.
	if agent := want.Get("User-Agent"); agent != "" && len(agent) < maxAgent/2 && utf8.ValidString(agent) &&
		!slices.Equal(strings.Fields(got.Agent), strings.Fields(agent)) {
		t.Fatalf("%q: agent %q, want %q", headers, got.Agent, agent)
	}
	return true
}

func TestHeadersReadAsTextprotoReadsThem(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pick := func(words ...string) string { return words[rng.IntN(len(words))] }
	for range 2000 {
		var headers strings.Builder
		for range 1 + rng.IntN(6) {
			headers.WriteString(pick("Peers", "PEERS", "leaves", "X-Try", "x-try-ultrapeers", "User-Agent", "Other") + pick(":", ": ", ":\t "))
			for range rng.IntN(6) {
				headers.WriteString(randomAddr(rng) + pick(",", ", ", ",,", " ", ",\r\n\t", "\n "))
			}
			headers.WriteString(pick("\r\n", "\n"))
		}
		if !checkAgainstTextproto(t, headers.String()) {
			t.Fatalf("textproto cannot read %q", headers.String())
		}
	}
}

func FuzzHeaders(f *testing.F) {
	f.Add("User-Agent: a\r\n b\r\nPeers: " + u1 + ",\n\t" + l2 + "\nleaves:" + l1 + "\r\nX-Try: " + u2)
	f.Fuzz(func(t *testing.T, headers string) { checkAgainstTextproto(t, headers) })
}

func FuzzGreeting(f *testing.F) {
	seed(f, "*-[cs245]*.bin")
	f.Fuzz(func(t *testing.T, data []byte) {
		got, trickled := greeted(self, data).Result(), greeted(self, slices.Collect(slices.Chunk(data, 1))...).Result()
		forgetFirstBytes(got)
		forgetFirstBytes(trickled)
		late := strings.EqualFold(got.Remarks.Get().Detail, "Wrong Protocol") // whose headers count only if they have come
		if !late && !reflect.DeepEqual(got, trickled) {
			t.Fatalf("whole %+v\nbyte by byte %+v", got, trickled)
		}
		kept := receive(New("test/1", engine.Settings{KeepHeaders: true}), string(data)).Result().Remarks.Get()
		if text := got.Agent + kept.Detail + string(kept.Headers); !utf8.ValidString(text) {
			t.Errorf("agent, detail and headers are %q", text)
		}
		checkUsable(t, slices.Concat(got.Peers, got.Leaves, got.Hints), got.Addr)
	})
}

func thirtyAddresses() []byte {
	all := manyAddrs(30)
	return fmt.Appendf(nil, "%sUser-Agent: %s\r\nPeers: %s\r\nLeaves: %s\r\n\r\n", okLine, gtkg, strings.Join(all[:10], ", "), strings.Join(all[10:], ", "))
}

// minimalVisit returns a function that makes one whole visit, as an engine would.
func minimalVisit(tb testing.TB, reply []byte) func() {
	tb.Helper()
	c, addr := newProtocol(false), netip.MustParseAddrPort(self)
	return func() {
		v := c.begin(addr)
		if !bytes.HasPrefix(v.request(), []byte("GNUTELLA")) || !v.take(reply) || v.step != done {
			tb.Fatal("the visit did not end")
		}
		v.Recycle()
	}
}

func TestMinimalVisitAllocatesNothing(t *testing.T) {
	replies := [][]byte{thirtyAddresses()}
	for _, name := range []string{"gtkg-crawl-ultra", "gtkg-crawl-many-leaves", "lime-crawl-ultra", "gtkg-503-x-try"} {
		replies = append(replies, capture(t, name+".bin"))
	}
	for _, reply := range replies {
		if n := testing.AllocsPerRun(100, minimalVisit(t, reply)); n != 0 {
			t.Errorf("%v allocations for %q", n, reply)
		}
	}
}

func TestAnEndlessReplyLeavesNoGarbage(t *testing.T) {
	c := newProtocol(false)
	headers := bytes.Repeat([]byte("X-Padding: more\r\n"), 1000)
	first := append([]byte(okLine), headers...)
	allocations := testing.AllocsPerRun(100, func() {
		v := c.begin(netip.AddrPort{})
		for ended := v.take(first); !ended; {
			ended = v.take(headers)
		}
		if v.Result().Outcome != node.TooLarge {
			t.Fatalf("it ended as %v", v.Result().Outcome)
		}
		v.Recycle()
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestWhatFollowsALongReplyOutlastsItsBuffer(t *testing.T) {
	c := newProtocol(false)
	const after = "the first messages"
	greeted := func(padding string, size, piece int) *visit {
		head := okLine + "User-Agent: " + padding + "\r\nX: "
		stream := head + strings.Repeat(padding, size-len(head)-4) + "\r\n\r\n" + after
		v := c.begin(netip.AddrPort{})
		v.take([]byte(stream[:piece]))
		v.take([]byte(stream[piece:]))
		return v
	}
	for _, size := range []int{engine.OwnReply, engine.OwnReply + 1, maxReply - len(after)/2, maxReply} {
		for _, piece := range []int{1, engine.OwnReply - 1, size - 1} {
			v := greeted("a", size, piece)
			greeted("b", size, piece)
			if v.step != listen || string(v.pending) != after || v.Result().Agent != "a" {
				t.Errorf("%d bytes, cut at %d: step %d, agent %q, then %.30q", size, piece, v.step, v.Result().Agent, v.pending)
			}
		}
	}
}

func BenchmarkHandshake(b *testing.B) {
	reply := thirtyAddresses()
	visit := minimalVisit(b, reply)
	b.SetBytes(int64(len(reply)))
	b.ReportAllocs()
	for b.Loop() {
		visit()
	}
}
