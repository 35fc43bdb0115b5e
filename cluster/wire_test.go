package cluster

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/internal/workqueue"
	"github.com/netcrawl/netcrawl/node"
)

func TestResultsSurviveTheWire(t *testing.T) {
	network, err := sim.Start(sim.Config{Profile: sim.Realistic, Nodes: 500})
	if err != nil {
		t.Fatal(err)
	}
	network.Close()
	reader, seen := findingReader{}, 0
	for want := range network.Truth(true) {
		want.Worker, want.Hints = "w", append(slices.Clone(want.Hints), netip.MustParseAddrPort("[2001:db8::1]:1"))
		want.Remarks = node.NewRemarks(want.Remarks.Get().Detail, "Z:1\nA:<\x1b\n")
		if seen%2 == 0 {
			want.Outcome, want.Checkpoint = node.Interrupted, "browse"
		}
		encoded, _ := json.Marshal(nodeResults{Nodes: []finding{newFinding(&want, caveats{})}})
		message, _ := readResults(encoded)
		err := reader.each("w", message.Nodes, func(got *node.Result, c caveats) {
			seen++
			for _, r := range []*node.Result{got, &want} {
				r.Peers, r.Leaves = append([]netip.AddrPort{}, r.Peers...), append([]netip.AddrPort{}, r.Leaves...)
				if r.Share != nil {
					r.Share.Files = append([]node.File{}, r.Share.Files...)
				}
			}
			if c != (caveats{}) || !reflect.DeepEqual(*got, want) {
				t.Fatalf("got %+v\nwant %+v", got, want)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if seen < 400 {
		t.Errorf("%d results arrived", seen)
	}
}

func TestListThatEscapingWouldBloatIsCutToFit(t *testing.T) {
	file := node.File{Name: strings.Repeat("\x01", 1000), Size: maxFileSize, SHA1: node.SHA1{1}}
	f := newFinding(&node.Result{Share: &node.Share{Files: slices.Repeat([]node.File{file}, 60_000)}}, caveats{})
	one, _ := json.Marshal(file)
	if size := (len(one) + 1) * len(f.Files.List); size > workqueue.MaxResult-6<<20 || f.Files.Reason != "too_large" {
		t.Errorf("%d bytes, as %s (%s)", size, f.Files.Status, f.Files.Reason)
	}
}

// sample pins the keys of a result.
const sample = `{"nodes":[{"addr":"127.0.0.1:1","status":"crawled","code":593,"agent":"a","role":"leaf","transport":"tcp","took_us":5,` +
	`"peers":"Bn8AAAICAA==","files":{"status":"partial","reason":"cut","pong_count":2,"list":[{"name":"n","size":3}]}}]}`

func TestResultCountsOnceAndIsKeptUntilStored(t *testing.T) {
	co, work := coordinatorOfOneNode()
	for _, worker := range []string{"first", "second"} {
		co.receive(workqueue.Delivery{Worker: worker, Data: []byte(sample), Acks: []func() error{func() error { t.Error("acknowledged too soon"); return nil }}})
		co.acknowledge()
	}
	if got := work.finished; len(got) != 1 || got[0].Worker != "first" || got[0].Peers[0].String() != "127.0.0.2:2" || got[0].Share.Outcome != node.ListCut {
		t.Errorf("got %+v", got)
	}
}

func TestAuditAndOutagesCountOnceInAnyOrderOfRepeatedMessages(t *testing.T) {
	const outage = `{"start":"2026-01-01T00:00:0%dZ","seconds":%d,"cause":"%s"}`
	span := func(start, seconds int) string { return fmt.Sprintf(outage, start, seconds, node.CutOff) }
	nodes, _ := json.Marshal([]finding{newFinding(&node.Result{Addr: someNode(), Outcome: node.Refused}, caveats{Rechecked: true})})
	failure := `"nodes":` + string(nodes)
	messages := []string{
		`{"session":"a","doubtful":1,"path":{"serial":1,"outages":[` + span(2, 1) + `,` + span(5, 1) + `],"cut_off":true}}`,
		`{"session":"a","path":{"serial":2,"outages":[` + span(1, 6) + `]}}`,
		`{"session":"a","doubtful":3,` + failure + `}`,
		`{"session":"b","doubtful":2,` + failure + `,"path":{"serial":1,"outages":[` + span(9, 2) + `]}}`,
	}
	dice := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		co, _ := coordinatorOfOneNode()
		for _, i := range dice.Perm(2 * len(messages)) {
			co.receive(workqueue.Delivery{Worker: "w", Data: []byte(messages[i/2])})
		}
		got := co.trouble
		if got.Audit != (node.Audit{Failures: 1, Rechecked: 1, Standing: 1, Doubtful: 5}) ||
			len(got.Outages) != 2 || got.Outages[0].Seconds != 6 || got.of("w").cutOff {
			t.Fatalf("got %+v", got.Trouble)
		}
	}
}

func FuzzFindings(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		reader := findingReader{}
		message, _ := readResults(data)
		_ = reader.each("", message.Nodes, func(r *node.Result, _ caveats) {
			all := slices.Concat(r.Peers, r.Leaves, r.Hints, []netip.AddrPort{r.Addr})
			if len(all) > node.MaxListed+1 || slices.ContainsFunc(all, func(a netip.AddrPort) bool { return !node.IsAddr(a) }) {
				t.Errorf("got %+v", r)
			}
		})
	})
}
