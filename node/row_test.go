package node

import (
	"encoding/json"
	"errors"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func upTo[T ~uint8](t *rapid.T, last T, label string) T {
	return T(rapid.Uint8Max(uint8(last)).Draw(t, label))
}

// sent returns what becomes of a row between two machines.
func sent[T any](t *rapid.T, row T) (got *T) {
	encoded, err := json.Marshal(row)
	if err := errors.Join(err, json.Unmarshal(encoded, &got)); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestAnyResultSurvivesItsRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		headers, err := parseHeaders(rapid.SampledFrom([]string{"", `{"A":"b"}`, `{"A":"","X-Try":"<\"é\">"}`}).Draw(t, "headers"))
		want := Result{
			Outcome: upTo(t, Crawled, "outcome"), Role: upTo(t, Ultrapeer, "role"), Transport: upTo(t, UDP, "transport"),
			Code: rapid.Uint16().Draw(t, "code"), LiveSince: UnixTime(rapid.Uint32().Draw(t, "since")),
			Agent: rapid.String().Draw(t, "agent"), Worker: rapid.String().Draw(t, "worker"),
			Elapsed:    time.Duration(rapid.Uint32().Draw(t, "took")) * time.Microsecond,
			Remarks:    NewRemarks(rapid.String().Draw(t, "detail"), headers),
			Checkpoint: Checkpoint(rapid.String().Draw(t, "checkpoint")),
		}
		got, rowErr := sent(t, want.Row()).Result()
		if err := errors.Join(err, rowErr); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
		}
	})
}

func TestAnyShareSurvivesItsRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := &Share{Outcome: upTo(t, BrowseInterrupted, "outcome"), Code: rapid.Uint16().Draw(t, "code")}
		if rapid.Bool().Draw(t, "ponged") {
			want.PongCount, want.HasPongCount = rapid.Uint32().Draw(t, "count"), true
		}
		if got, err := sent(t, want.Row()).Share(nil); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
		}
	})
}

func FuzzRow(f *testing.F) {
	f.Add(`{"status":"crawled","role":"leaf","transport":"tcp","took_us":12,"headers":"{\"A\":\"b\"}"}`)
	f.Add(`{"status":"untried","reason":"interrupted","checkpoint":"x","took_us":-1}`)
	f.Add(`{"status":"crawled","took_us":9300000000000000}`)
	f.Fuzz(func(t *testing.T, encoded string) {
		var row Row
		if json.Unmarshal([]byte(encoded), &row) != nil {
			return
		}
		first, err := row.Result()
		if err != nil {
			return
		}
		row = first.Row()
		if second, err := row.Result(); err != nil || first.Elapsed < 0 || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v became %+v: %v", first, second, err)
		}
	})
}

func TestAddPeerTakesOnlyUsableNewAddresses(t *testing.T) {
	r := Result{Addr: netip.MustParseAddrPort("10.0.0.1:1")}
	r.AddPeer(netip.AddrPort{})
	for _, addr := range []string{"10.0.0.1:1", "10.0.0.2:0", "[fe80::1%eth0]:1", "[::ffff:10.0.0.2]:2", "10.0.0.2:2"} {
		r.AddPeer(netip.MustParseAddrPort(addr))
	}
	if len(r.Peers) != 1 || r.Peers[0].String() != "10.0.0.2:2" {
		t.Errorf("got %v", r.Peers)
	}
	for port := range uint16(2 * MaxListed) {
		r.AddPeer(netip.AddrPortFrom(netip.IPv6Loopback(), port))
	}
	if len(r.Peers) != MaxListed {
		t.Errorf("got %d peers", len(r.Peers))
	}
}
