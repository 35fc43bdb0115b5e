package gnutella

import (
	"bytes"
	"encoding/hex"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/netcrawl/netcrawl/node"
)

const dualFour, dualSix = "203.0.113.11:6346", "[2001:db8:a::11]:6346"

func TestCapturedDualStackRepliesAreOneServent(t *testing.T) {
	index := node.NewIndex()
	number := func(addrs ...netip.AddrPort) (ids []node.ID) {
		for _, addr := range addrs {
			id, known := index.Lookup(addr)
			if !known {
				id = index.Add(addr)
			}
			ids = append(ids, id)
		}
		return ids
	}
	servents := NewServents(index)
	for file, addr := range map[string]string{"v4": dualFour, "v6": dualSix} {
		r := greeted(addr, capture(t, "gtkg-crawl-dual-over-"+file+".bin")).Result()
		if r.Outcome != node.Crawled || r.Agent != gtkg || r.LiveSince.String() != "2024-05-10T11:48:56Z" ||
			!slices.Equal(r.Peers, addrs("203.0.113.13:6346", "203.0.113.12:6347", "203.0.113.31:6348")) ||
			!slices.Equal(r.Leaves, addrs("203.0.113.21:6346", l2, "203.0.113.32:6349")) {
			t.Errorf("%s: got %+v", file, r)
		}
		servents.Match(number(r.Addr)[0], r, number(r.Peers...), number(r.Leaves...))
	}
	servents.Settle()
	if ids := number(addrs(dualFour, dualSix)...); servents.Main(ids[1]) != ids[0] {
		t.Error("the two addresses are not twins")
	}
}

func TestCapturedDualStackPongsNameBothAddresses(t *testing.T) {
	for _, file := range []string{"v4", "v6"} {
		datagram := capture(t, "gtkg-udp-pong-dual-over-"+file+".bin")
		p, ok := parsePongDatagram(datagram, messageID(datagram))
		if !ok || p.addr.String() != dualFour || p.files != 19 {
			t.Errorf("%s: got %+v", file, p)
		}
		for id, want := range map[string]string{
			"6": string(addrs(dualSix)[0].Addr().AsSlice()), "VC": "GTKG\x83", "UP": "\x02\xff\x2f", "DU": string(rune(46)), "TLS": "",
		} {
			if got, _, _ := scanGGEP(p.extension, id); got.flags == 0 || string(got.decode(16)) != want {
				t.Errorf("%s: %s is %+v", file, id, got)
			}
		}
	}
}

func TestCapturedDualStackBrowsesListTheSameFile(t *testing.T) {
	const guid = "afd03102d40ec8b9cd5d97f209cb4458"
	for _, file := range []string{"v4", "v6"} {
		reply := capture(t, "gtkg-browse-dual-over-"+file+".bin")
		share := browsed(bytes.NewReader(reply)).Result().Share
		if share.Outcome != node.ListWhole || !slices.Equal(listing(share.Files), []string{"common-l4.mp3\t4096"}) {
			t.Errorf("%s: got %+v", file, share)
		}
		if !bytes.Contains(reply, []byte("X-GUID: "+guid)) || hex.EncodeToString(reply[len(reply)-hitTailSize:]) != guid {
			t.Errorf("%s has another servent ID", file)
		}
	}
}

func TestCapturedAnswerWithMinutesGivesAgentAndNeighbours(t *testing.T) {
	datagram := capture(t, "gtkg-udp-crawl-minutes.bin")
	got, ok := answer(asking(), u2, datagram)
	if !ok || got.Agent != gtkg || got.LiveSince != 0 || !slices.Equal(got.Peers, addrs("203.0.113.13:6346", dualFour, "203.0.113.31:6348")) ||
		!slices.Equal(got.Leaves, addrs("203.0.113.24:7000", "203.0.113.23:6346", "203.0.113.21:6346", "203.0.113.32:6349")) {
		t.Errorf("got %+v", got)
	}
	const counts, entry, entries = headerSize + len(crawlerPong) + 3, 8, 7
	agents, _ := new(inflater).inflate(datagram[counts+entries*entry:])
	if n := 1 + bytes.Count(agents, []byte(";")) - bytes.Count(agents, []byte(`\;`)); n != 8 {
		t.Errorf("%d agents in %q", n, agents)
	}
}

// identified returns a full visit to ::25 that has had the captured reply and pong.
func identified(t *testing.T, p *Protocol) *visit {
	t.Helper()
	v := p.begin(netip.MustParseAddrPort("[2001:db8:b::25]:6346"))
	v.take(capture(t, "same-second-l5-over-v6.bin"))
	pong := slices.Clone(capture(t, "same-second-pong-l5-over-v6.bin"))
	copy(pong, v.request()[:len(messageID{})])
	if !v.take(pong) || v.step != browse {
		t.Fatalf("at step %d after the pong", v.step)
	}
	return v
}

func TestCapturedLookAlikesStayTwoServentsWithTheirOwnFiles(t *testing.T) {
	all := addrs("198.51.100.24:6346", "[2001:db8:b::24]:6346", "198.51.100.25:6346", "[2001:db8:b::25]:6346")
	results := []*node.Result{3: identified(t, newProtocol(true)).Result()}
	for i, name := range []string{"l4-over-v4", "l4-over-v6", "l5-over-v4"} { // ::24 gives no pong
		results[i] = greeted(all[i].String(), capture(t, "same-second-"+name+".bin")).Result()
	}
	for seed := range uint64(100) {
		index := node.NewIndex()
		for _, addr := range all {
			index.Add(addr)
		}
		s := NewServents(index)
		var files [2]int
		for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(all)) {
			s.Match(node.ID(i), results[i], []node.ID{4, 5}, nil)
			if s.ClaimFiles(node.ID(i)) {
				list := capture(t, "same-second-browse-"+[]string{"l4-over-v4", "l5-over-v6"}[i/2]+".bin")
				files[i/2] += len(browsed(bytes.NewReader(list)).Result().Share.Files)
			}
		}
		if s.Settle(); s.Len() != 2 || s.Main(1) != 0 || s.Main(3) != 2 || files != [2]int{4, 26} {
			t.Fatalf("seed %d: %d servents, with %v files", seed, s.Len(), files)
		}
	}
}

func TestOnePingGivesTheOtherAddressAndTheFileCount(t *testing.T) {
	p := newProtocol(true)
	first := identified(t, p)
	if got := first.Result().Remarks.Get().PongAddr.String(); got != "198.51.100.25:6346" {
		t.Errorf("the pong names %s", got)
	}
	for _, v := range []*visit{p.Visit(first.result.Addr, first.exchange().Checkpoint).(*visit), first} {
		v.read(bytes.NewReader(capture(t, "gtkg-browse-403-disabled.bin")))
		if share := v.Result().Share; v.step != done || share.PongCount != 26 {
			t.Errorf("at step %d with %+v", v.step, share)
		}
	}
	if v := greeted("198.51.100.24:6346", capture(t, "same-second-l4-over-v4.bin")); v.step != done {
		t.Error("an IPv4 node is pinged")
	}
}
