package main

import (
	"slices"

	"github.com/netcrawl/netcrawl/bench"
)

// An experiment is a plan, and the targets that its results decide.
type experiment struct {
	plan    bench.Plan
	targets func(*bench.Results) []target
}

// experiments returns them in the order of docs/performance.md. The rivals of
// the reactor are the floor, and perhaps another release.
func experiments(floor string, other []bench.Contender, nats string) []experiment {
	reactor := bench.Engine("reactor")
	exactFloor := bench.Contender{Name: "floor", Program: floor, Baseline: true, Check: exactly}
	roughFloor := exactFloor
	roughFloor.Check = nearly
	onInstant := append([]bench.Contender{exactFloor, reactor}, other...)
	onRealistic := append([]bench.Contender{roughFloor, reactor}, other...)
	udp := bench.Crawler("udp", "--summary", "--udp")

	list := []experiment{
		{
			plan("waiting", 3,
				delayed(instant(80_000, 15_000, exactFloor, reactor, bench.Engine("goroutine"), bench.Engine("thread"))),
				instant(80_000, 100, reactor, bench.Engine("goroutine"))),
			waitingTargets,
		},
		{plan("instant", 3, instant(40_000, 1000, onInstant...), instant(40_000, 15_000, onInstant...)), againstRivals(1.05)},
		{plan("realistic", 3, realistic(5000, 1000, "1.5s", onRealistic...), realistic(45_000, 15_000, "1.5s", onRealistic...)), againstRivals(1.1)},
		{plan("udp", 3, lossy(instant(80_000, 1000, reactor, udp), "0"), lossy(instant(80_000, 1000, reactor, udp), "0.1")), udpTargets},
		{plan("stored", 3, instant(40_000, 1000, reactor, bench.Crawler("stored", "--summary", "--db", "crawl.db"))), storedTargets},
		{plan("million", 3, instant(1_000_000, 10_000, reactor)), millionTargets},
	}
	if nats == "" {
		return list
	}
	one, four := coordinator("1 worker", 1, nats), coordinator("4 workers", 4, nats)
	noTargets := func(*bench.Results) []target { return nil }
	return append(list, experiment{plan("cluster", 1, realistic(30_000, 250, "1s", one, four), instant(100_000, 250, four)), noTargets})
}

func plan(name string, repeats int, scenarios ...bench.Scenario) bench.Plan {
	return bench.Plan{Name: name, Repeats: repeats, Scenarios: scenarios}
}

func instant(nodes, sockets int, contenders ...bench.Contender) bench.Scenario {
	return bench.Scenario{Name: "instant", Profile: "instant", Nodes: nodes, Sockets: sockets, Timeout: "30s", Contenders: contenders}
}

func realistic(nodes, sockets int, timeout string, contenders ...bench.Contender) bench.Scenario {
	return bench.Scenario{
		Name: "realistic", Profile: "realistic", Simulator: []string{"--max-delay", "500ms"},
		Nodes: nodes, Sockets: sockets, Timeout: timeout, Contenders: contenders,
	}
}

func delayed(s bench.Scenario) bench.Scenario {
	s.Name, s.Simulator = "delayed", []string{"--delay", "1s"}
	return s
}

func lossy(s bench.Scenario, share string) bench.Scenario {
	s.Name, s.Simulator, s.Timeout = "loss of "+share, []string{"--udp-loss", share}, "2s"
	return s
}

// coordinator is a crawl whose workers each have the scenario's sockets.
func coordinator(name string, workers int, nats string) bench.Contender {
	c := bench.Crawler(name, "--summary", "--nats", nats)
	c.Workers = slices.Repeat([][]string{{"worker", "--allow", "loopback", "--nats", nats}}, workers)
	return c
}

func exactly(found, truth bench.Counts) bool { return found == truth }

// nearly allows for the realistic profile's nodes that name their neighbours
// only in pongs, for which the floor does not ask.
func nearly(found, truth bench.Counts) bool {
	return found.Discovered <= truth.Discovered && 100*found.Discovered >= 99*truth.Discovered
}
