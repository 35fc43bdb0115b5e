package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
)

func TestWhatIsMissingAndWhatIsExtraBothDiffer(t *testing.T) {
	found, _, err := readOverlay(strings.NewReader(`{"run": {}}
{"addr":"127.0.0.1:1","role":"ultrapeer","peers":["127.0.0.2:1","127.0.0.9:1"],"leaves":["127.0.0.8:1"]}
{"addr":"127.0.0.2:1","status":"crawled","role":"ultrapeer","peers":["127.0.0.1:1"]}
{"addr":"127.0.0.8:1","role":"leaf","peers":["127.0.0.1:1"]}
{"addr":"127.0.0.9:1"}
{"summary": {}}`))
	if err != nil {
		t.Fatal(err)
	}
	a, b, c, d := ip{127, 0, 0, 1}, ip{127, 0, 0, 2}, ip{127, 0, 0, 3}, ip{127, 0, 0, 4}
	truth := trueOverlay{
		overlay: overlay{map[ip]bool{a: true, b: true, c: true, d: true}, map[link]bool{{a, b}: true, {c, d}: true}},
		visible: map[link]bool{{a, b}: true},
		nodesUp: 5,
	}
	want := map[Metric]float64{
		nodesUp: 5, trueUltrapeers: 4, trueLinks: 2, ultrapeersDiffer: 0.75, linksDiffer: 1, hiddenLinks: 0.5, visibleLinksDiffer: 1,
	}
	if got := truth.compare(found); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACrawlOfAnInstantIsExactUntilTheNetworkMovesOn(t *testing.T) {
	s := mustPlan(t, Options{Preset: snapshot, Nodes: 10_000}, 100).Scenarios[0]
	network, err := sim.Start(sim.Config{Profile: sim.Realistic, Nodes: s.Nodes, Seed: snapshotSeed, Churn: s.churn})
	if err != nil {
		t.Fatal(err)
	}
	defer network.Close()
	instant := network.Started().Add(time.Hour)
	seenAt := func(seen time.Time) io.Reader {
		var lines bytes.Buffer
		for r := range network.TruthAt(instant, false) {
			peers, _ := json.Marshal(r.Peers)
			fmt.Fprintf(&lines, `{"addr":"%v","status":"%v","role":"%v","peers":%s,"seen":"%s"}`+"\n", r.Addr, r.Outcome.Status(), r.Role, peers, seen.Format(time.RFC3339Nano))
		}
		return &lines
	}

	then, err := s.accuracy(seenAt(instant), network.Started())
	if err != nil || then[ultrapeersDiffer] != 0 || then[visibleLinksDiffer] != 0 || then[linksDiffer] != then[hiddenLinks] || then[hiddenLinks] < 0.05 {
		t.Errorf("at that instant: %v, %v", then, err)
	}
	// About 1% leave in a minute, and as many come.
	later, err := s.accuracy(seenAt(instant.Add(5*time.Minute)), network.Started())
	if err != nil || later[ultrapeersDiffer] < 0.06 || later[ultrapeersDiffer] > 0.14 || later[visibleLinksDiffer] < later[ultrapeersDiffer] {
		t.Errorf("five minutes later: %v, %v", later, err)
	}
}
