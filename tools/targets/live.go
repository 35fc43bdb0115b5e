package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"github.com/netcrawl/netcrawl/bench"
	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/node"
)

const (
	liveNodes      = 5000
	nodesPerSocket = 10
	liveRepeats    = 3
)

// timeline is what a crawl streamed, and when.
type timeline struct {
	outcomes map[netip.AddrPort]node.Outcome
	live     []time.Duration // when each node that was crawled came
	took     time.Duration
}

// nearlyAllLive returns the seconds until 99% of the live nodes had come.
func (t timeline) nearlyAllLive() float64 {
	return t.live[int(math.Ceil(0.99*float64(len(t.live))))-1].Seconds()
}

// live times how soon the live nodes of a realistic network are reached when sockets are the limit.
// The crawls only wait, so they all run at once, each on a network of its own.
func (s *session) live(ctx context.Context) error {
	var ours, theirs [liveRepeats]timeline
	var errs [2 * liveRepeats]error
	var running sync.WaitGroup
	for i := range liveRepeats {
		network := sim.Config{Profile: sim.Realistic, Nodes: cmp.Or(s.nodes, liveNodes), Seed: uint64(i + 1)}
		running.Go(func() { ours[i], errs[2*i] = follow(ctx, s.netcrawl, network) })
		if s.against != "" {
			running.Go(func() { theirs[i], errs[2*i+1] = follow(ctx, s.against, network) })
		}
	}
	running.Wait()
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	series := func(runs [liveRepeats]timeline, figure func(timeline) float64) (values bench.Series) {
		for _, run := range runs {
			if run.took > 0 {
				values = append(values, figure(run))
			}
		}
		return values
	}
	whole := func(t timeline) float64 { return t.took.Seconds() }
	soon, late := series(ours, timeline.nearlyAllLive), series(theirs, timeline.nearlyAllLive)
	s.judge([]target{
		{name: "seconds to 99% of live nodes, reactor", figure: soon},
		{name: "seconds to 99% of live nodes, other", figure: late},
		{"other / reactor", late.Over(soon), atLeast(5)},
		{name: "seconds in all, reactor", figure: series(ours, whole)},
		{name: "seconds in all, other", figure: series(theirs, whole)},
		{"reactor / other", series(ours, whole).Over(series(theirs, whole)), atMost(1.15)},
	}, true)
	return nil
}

// follow has the program crawl a new network, with its default timeout. It must find the truth.
func follow(ctx context.Context, program string, config sim.Config) (timeline, error) {
	network, err := sim.Start(config)
	if err != nil {
		return timeline{}, err
	}
	defer network.Close()
	sockets := strconv.Itoa(max(config.Nodes/nodesPerSocket, 1))
	cmd := exec.CommandContext(ctx, program, "-q", "crawl", "--format", "jsonl", "--sockets", sockets, network.Bootstrap().String())
	cmd.Stderr = os.Stderr
	stream, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return timeline{}, err
	}
	t, err := readTimeline(stream)
	if err := cmp.Or(err, cmd.Wait()); err != nil {
		return t, fmt.Errorf("%s: %w", program, err)
	}
	for want := range network.Truth(false) {
		if got := t.outcomes[want.Addr]; got != want.Outcome {
			return t, fmt.Errorf("%s gave %v as %v, and not %v", program, want.Addr, got, want.Outcome)
		}
	}
	return t, nil
}

func readTimeline(stream io.Reader) (timeline, error) {
	t, start := timeline{outcomes: map[netip.AddrPort]node.Outcome{}}, time.Now()
	for lines := json.NewDecoder(stream); lines.More(); {
		var n struct {
			Addr           netip.AddrPort
			Status, Reason string
		}
		if err := lines.Decode(&n); err != nil {
			return t, err
		}
		t.took = time.Since(start)
		outcome, err := node.ParseOutcome(n.Status, n.Reason)
		if err != nil { // the summary
			continue
		}
		t.outcomes[n.Addr] = outcome
		if outcome == node.Crawled {
			t.live = append(t.live, t.took)
		}
	}
	if len(t.live) == 0 {
		return t, errors.New("no node was crawled")
	}
	return t, nil
}
