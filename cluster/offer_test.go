package cluster

import (
	"net/netip"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/node"
)

func someNode() netip.AddrPort { return netip.MustParseAddrPort("127.0.0.1:1") }

// countingWork is a crawl whose store commits nothing.
type countingWork struct {
	crawl.Queue
	finished []node.Result
}

func (w *countingWork) Finish(_ time.Time, _ engine.Job, r *node.Result) {
	w.finished = append(w.finished, *r)
}
func (*countingWork) Announce(time.Time, *node.Result, node.Checkpoint) bool { return true }
func (*countingWork) Marks() (current, safe uint64)                          { return 1, 0 }

func coordinatorOfOneNode() (*coordinator, *countingWork) {
	work := new(countingWork)
	co := newCoordinator(work, engine.Settings{Patience: time.Minute}, new(zerolog.Nop()))
	co.open(engine.Job{Addr: someNode()})
	return co, work
}

func TestWorkerThatKeepsExcludingANodeCannotBounceItForEver(t *testing.T) {
	co, work := coordinatorOfOneNode()
	start := time.Now()
	now := start
	for range 2 * maxOffers {
		co.take(now, &node.Result{Addr: someNode(), Outcome: node.Excluded, Worker: "strict"}, caveats{})
		for len(co.returned) > 0 {
			now = now.Add(lookEvery)
			co.review(now, []string{"strict", "idle"})
		}
	}
	if len(work.finished) != 1 || work.finished[0].Outcome != node.Excluded || now.Sub(start) < 5*time.Minute {
		t.Errorf("got %+v after %v", work.finished, now.Sub(start))
	}
}

func TestUnprovenFailureIsTriedAgainOnceThereIsAWitness(t *testing.T) {
	co, work := coordinatorOfOneNode()
	now := time.Now()
	co.take(now, &node.Result{Addr: someNode(), Outcome: node.ConnectTimeout, Worker: "a"}, caveats{Unproven: true})
	co.witnesses.add(now, &node.Result{Addr: netip.MustParseAddrPort("127.0.0.2:1"), Outcome: node.Crawled}, false)
	job := newJob(co.review(now, []string{"a"}), &co.witnesses)
	nodes, witnesses, err := job.read("a")
	if err != nil || len(work.finished) > 0 || len(witnesses) != 1 || nodes[0].repeat {
		t.Errorf("got %+v and %v, with %+v finished", job, err, work.finished)
	}
}

func TestResumedVisitWhoseHandshakeIsLostBeginsAgain(t *testing.T) {
	co, work := coordinatorOfOneNode()
	now := time.Now()
	co.take(now, &node.Result{Addr: someNode(), Outcome: node.Crawled, Share: new(node.Share), Worker: "a"}, caveats{})
	if again := co.review(now, []string{"a"}); len(again) != 1 || len(work.finished) > 0 {
		t.Errorf("%d are offered again, and %+v finished", len(again), work.finished)
	}
}

func TestRefusalOutlastsABrowseThatPassesBetweenWorkers(t *testing.T) {
	co, work := coordinatorOfOneNode()
	now := time.Now()
	const browse = "browse"
	refusal := &node.Result{Addr: someNode(), Outcome: node.Busy, Transport: node.TCP, Remarks: node.NewRemarks("Full", "")}
	co.take(now, refusal.CutAt(browse), caveats{Returned: true})
	co.take(now, (&node.Result{Addr: someNode()}).CutAt(browse), caveats{Returned: true})
	co.take(now, &node.Result{Addr: someNode(), Outcome: node.Busy, Share: new(node.Share)}, caveats{})
	if got := work.finished; len(got) != 1 || got[0].Outcome != node.Busy || got[0].Remarks.Detail != "Full" || got[0].Share.Outcome != node.ListWhole {
		t.Errorf("got %+v", got)
	}
}

func TestHandshakeOutlastsABrowseThatNeverEnds(t *testing.T) {
	now := time.Now()
	for name, end := range map[string]func(*coordinator){
		"the crawl ends": func(co *coordinator) { co.abandon(now) },
		"the batch is redelivered, too soon for the node": func(co *coordinator) {
			co.take(now, &node.Result{Addr: someNode(), Outcome: node.RateLimited, Worker: "b"}, caveats{})
		},
	} {
		co, work := coordinatorOfOneNode()
		peers := []netip.AddrPort{netip.MustParseAddrPort("127.0.0.2:1")}
		greeted := &node.Result{Addr: someNode(), Outcome: node.Crawled, Transport: node.TCP, Agent: "gtk", Peers: peers, Checkpoint: "browse"}
		co.take(now, greeted, caveats{Early: true})
		end(co)
		got := work.finished
		if len(got) != 1 || got[0].Outcome != node.Interrupted || got[0].Agent != "gtk" || len(got[0].Peers) != 1 || got[0].Checkpoint != "browse" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
