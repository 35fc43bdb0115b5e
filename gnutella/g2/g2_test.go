package g2

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/node"
)

const (
	quazaa = "Quazaa/0.1 Git:850a70bd"
	g2cd   = "Go2CDaemon 0.0.00.11"
)

func capture(t testing.TB, name string) []byte {
	t.Helper()
	b, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func host(n byte) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 77, 0, n}), 6346)
}

func hosts(ns ...byte) (addrs []netip.AddrPort) {
	for _, n := range ns {
		addrs = append(addrs, host(n))
	}
	return addrs
}

func sorted(lists ...[]netip.AddrPort) []netip.AddrPort {
	return slices.SortedFunc(slices.Values(slices.Concat(lists...)), netip.AddrPort.Compare)
}

// answer gives a new visit the datagrams, and returns its result and what it acknowledged.
func answer(addr netip.AddrPort, datagrams ...[]byte) (r *node.Result, acks [][]byte) {
	v := New("test", engine.Settings{}).Visit(addr, "")
	v.Next(time.Minute)
	for _, d := range datagrams {
		ack, ended := v.Receive(d)
		if ack != nil {
			acks = append(acks, ack)
		}
		if ended {
			break
		}
	}
	return v.Result(), acks
}

func TestShortCapturesDecode(t *testing.T) {
	for name, want := range map[string]node.Result{
		"quazaa-hub":   {Addr: host(21), Role: node.Ultrapeer, Agent: quazaa, Peers: hosts(22), Leaves: hosts(31, 33)},
		"quazaa-leaf":  {Addr: host(33), Role: node.Leaf, Agent: quazaa, Peers: hosts(21, 22)},
		"g2cd-default": {Addr: host(12), Role: node.Ultrapeer, Agent: g2cd},
	} {
		got, acks := answer(want.Addr, capture(t, name+".1.bin"))
		got.Peers, got.Leaves = sorted(got.Peers), sorted(got.Leaves)
		want.Outcome, want.Transport = node.Crawled, node.UDP
		if fmt.Sprint(*got) != fmt.Sprint(want) { // so no nickname or position is anywhere in it
			t.Errorf("%s:\ngot  %+v\nwant %+v", name, *got, want)
		}
		if wantAck := want.Agent == quazaa; wantAck != (string(slices.Concat(acks...)) == "GND\x00\x00\x00\x01\x00") {
			t.Errorf("%s was acknowledged with %q", name, acks)
		}
	}
}

func TestLongCapturesDecodeInEitherOrder(t *testing.T) {
	for name, want := range map[string]node.Result{"quazaa-hub-150": {Addr: host(22), Agent: quazaa}, "g2cd-hub-150": {Addr: host(11), Agent: g2cd}} {
		var truth []netip.AddrPort
		if err := json.Unmarshal(capture(t, name+".truth.json"), &truth); err != nil {
			t.Fatal(err)
		}
		ack, first, second := capture(t, name+".1.bin"), capture(t, name+".2.bin"), capture(t, name+".3.bin")
		for _, order := range [][][]byte{{ack, first, second}, {second, second, ack, first}} {
			got, _ := answer(want.Addr, order...)
			if got.Agent != want.Agent || got.Role != node.Ultrapeer || !slices.Equal(sorted(got.Peers, got.Leaves), sorted(truth)) {
				t.Errorf("%s: got %+v", name, got)
			}
		}
	}
}

func TestOurPacketsAreTheCapturedOnesWithoutNamesAndPositions(t *testing.T) {
	want := strings.NewReplacer("\x20RNAME\x18RGPS", "", "\x16", "\x0b").Replace(string(capture(t, "g2cd-hub-150.request.bin")[headerSize:]))
	if crawlRequest != want {
		t.Errorf("the request is %q, want %q", crawlRequest, want)
	}
	check := Check{[2]byte{0x9d, 0x28}}
	if got := check.Append(nil); !bytes.Equal(got, capture(t, "g2cd-ping.request.bin")) {
		t.Errorf("the ping is %q", got)
	}
	for name, isPong := range map[string]bool{"g2cd-ping.1.bin": true, "quazaa-ping.1.bin": true, "g2cd-ping.request.bin": false, "g2cd-hub-150.1.bin": false} {
		if check.AnsweredBy(capture(t, name)) != isPong {
			t.Errorf("%s is misjudged", name)
		}
	}
}

// play makes a visit in which each question gets byUDP, and the handshake byTCP; nil is for silence and a refused connect.
func play(p node.Protocol, byUDP, byTCP []byte) (r *node.Result, asked int, lastWords string) {
	v := p.Visit(host(1), "")
	for e, more := v.Next(time.Minute); more; e, more = v.Next(time.Minute) {
		switch {
		case e.Route == node.Datagram:
			asked++
			if _, ended := v.Receive(byUDP); !ended {
				v.Fail(os.ErrDeadlineExceeded, byUDP != nil)
			}
		case byTCP == nil:
			v.Fail(syscall.ECONNREFUSED, false)
		default:
			reply, _ := v.Receive(byTCP)
			lastWords = string(reply)
		}
	}
	return v.Result(), asked, lastWords
}

func TestANodeThatGivesNoAnswerIsJudgedByItsHandshake(t *testing.T) {
	ack, half := capture(t, "g2cd-hub-150.1.bin"), capture(t, "g2cd-hub-150.2.bin")
	for name, c := range map[string]struct {
		byUDP, byTCP []byte
		want         node.Result
		asked        int
	}{
		"dead":         {nil, nil, node.Result{Outcome: node.Refused}, firstAsks},
		"only acks":    {ack, nil, node.Result{Outcome: node.RateLimited}, maxAsks},
		"half answers": {half, nil, node.Result{Outcome: node.Timeout}, maxAsks},
		"g2cd":         {ack, capture(t, "g2cd-tcp.bin"), node.Result{Outcome: node.RateLimited, Role: node.Ultrapeer, Agent: g2cd}, maxAsks},
		"Quazaa":       {nil, capture(t, "quazaa-tcp.bin"), node.Result{Outcome: node.Crawled, Role: node.Ultrapeer, Agent: quazaa}, maxAsks},
		"a leaf":       {nil, capture(t, "quazaa-tcp-leaf-refuses.bin"), node.Result{Outcome: node.Busy, Agent: quazaa, Hints: hosts(21, 22)}, maxAsks},
		"Gnutella":     {nil, []byte("GNUTELLA/0.6 200 OK\r\nX-Try-Ultrapeers: 10.0.0.1:1\r\n\r\n"), node.Result{Outcome: node.OtherNetwork}, firstAsks},
	} {
		got, asked, lastWords := play(New("test", engine.Settings{}), c.byUDP, c.byTCP)
		if got.Outcome != c.want.Outcome || got.Role != c.want.Role || got.Agent != c.want.Agent || !slices.Equal(got.Hints, c.want.Hints) || asked != c.asked {
			t.Errorf("%s: after %d questions, got %+v", name, asked, got)
		}
		if (got.Code == 200) != (lastWords == decline) {
			t.Errorf("%s: after a %d we said %q", name, got.Code, lastWords)
		}
	}
}

func TestWhatAGnutellaCrawlerIsToldDecodes(t *testing.T) {
	for name, want := range map[string]node.Outcome{"quazaa-tcp-gnutella1.bin": node.OtherNetwork, "g2cd-tcp-gnutella1.bin": node.Rejected} {
		if got, _, _ := play(gnutella.New("test", engine.Settings{}), nil, capture(t, name)); got.Outcome != want || len(got.Hints) > 0 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAVisitThatIsCutAtAnyQuestionIsInterrupted(t *testing.T) {
	for cutAt := range maxAsks + 1 {
		v := New("test", engine.Settings{}).Visit(host(1), "")
		for range cutAt {
			if e, _ := v.Next(time.Minute); e.Route == node.Datagram {
				v.Fail(os.ErrDeadlineExceeded, false)
			} else {
				v.Receive(capture(t, "quazaa-tcp.bin"))
			}
		}
		v.Next(time.Minute)
		v.Fail(context.Canceled, false)
		if _, more := v.Next(time.Minute); more || v.Result().Outcome != node.Interrupted {
			t.Errorf("cut at exchange %d: got %+v", cutAt, v.Result())
		}
	}
}

func compound(name string, body []byte) []byte {
	n := len(body)
	return slices.Concat([]byte{3<<6 | byte(len(name)-1)<<3 | hasChildren, byte(n), byte(n >> 8), byte(n >> 16)}, []byte(name), body)
}

func split(message []byte, flags byte, size int) (datagrams [][]byte) {
	if flags&deflated != 0 {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, _ = w.Write(message)
		w.Close()
		message = packed.Bytes()
	}
	parts := slices.Collect(slices.Chunk(message, size))
	for i, part := range parts {
		datagrams = append(datagrams, datagram{flags: flags, part: byte(i + 1), parts: byte(len(parts)), data: part}.append(nil))
	}
	return datagrams
}

func TestAnyListSurvivesAnySplitAndOrder(t *testing.T) {
	for seed := range uint64(50) {
		dice := rand.New(rand.NewPCG(seed, 0))
		var body []byte
		var want []netip.AddrPort
		for i := range dice.IntN(node.MaxListed + 100) {
			ip := [4]byte{10, byte(dice.Uint32()), byte(i >> 8), byte(i)}
			body = append(body, compound("NL", slices.Concat([]byte("\x48\x06NA"), ip[:], []byte{1, 2}))...)
			want = append(want, netip.AddrPortFrom(netip.AddrFrom4(ip), 0x201))
		}
		parts := split(compound("CRAWLA", body), wantsAck|byte(seed&deflated), 100+dice.IntN(400))
		dice.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		got, acks := answer(host(1), parts...)
		if !slices.Equal(got.Leaves, want[:min(len(want), node.MaxListed)]) || len(acks) != len(parts) {
			t.Errorf("seed %d: %d of %d leaves, and %d of %d parts acknowledged", seed, len(got.Leaves), len(want), len(acks), len(parts))
		}
	}
}

func TestAnAnswerThatIsOverBudgetOrDamagedIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		parts [][]byte
		want  node.Outcome
	}{
		"joined":      {split(compound("CRAWLA", make([]byte, maxJoined)), 0, 500), node.TooLarge},
		"inflated":    {split(compound("CRAWLA", make([]byte, maxInflated)), deflated, 500), node.TooLarge},
		"a cut child": {split(compound("CRAWLA", []byte("\x48\x06NA")), 0, 500), node.Malformed},
		"cut zlib":    {[][]byte{capture(t, "quazaa-hub.1.bin")[:100]}, node.Malformed},
	} {
		if got, _ := answer(host(1), c.parts...); got.Outcome != c.want {
			t.Errorf("%s: got %v", name, got.Outcome)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	for _, name := range []string{"quazaa-hub.1.bin", "g2cd-default.1.bin", "g2cd-ping.1.bin", "g2cd-hub-150.2.bin"} {
		f.Add(capture(f, name), capture(f, "g2cd-hub-150.3.bin"))
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		Check{}.AnsweredBy(first)
		got, _ := answer(host(21), first, second)
		listed := sorted(got.Peers, got.Leaves, hosts(21))
		unusable := slices.ContainsFunc(listed, func(addr netip.AddrPort) bool { return !node.IsAddr(addr) })
		if n := len(listed); unusable || len(slices.Compact(listed)) < n || strings.ToValidUTF8(got.Agent, "") != got.Agent {
			t.Errorf("got %+v", got)
		}
	})
}
