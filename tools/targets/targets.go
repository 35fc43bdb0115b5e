package main

import (
	"fmt"
	"math"

	"github.com/netcrawl/netcrawl/bench"
)

// A target is a figure in each repeat, and the bound on its median.
type target struct {
	name   string
	figure bench.Series
	bound  bound
}

// A bound is a range of figures. One with no words holds nothing to account.
type bound struct {
	words     string
	low, high float64
}

func atMost(x float64) bound  { return bound{fmt.Sprint("at most ", x), math.Inf(-1), x} }
func atLeast(x float64) bound { return bound{fmt.Sprint("at least ", x), x, math.Inf(1)} }

func (b bound) holds(x float64) bool { return b.low <= x && x <= b.high }

func (b bound) verdict(figure bench.Spread) string {
	if b.words == "" {
		return ""
	}
	word := "MISSED"
	if b.holds(figure.Median) {
		word = "met"
	}
	if b.holds(figure.Min) != b.holds(figure.Max) {
		word += ", within the spread"
	}
	return word
}

func ratio(r *bench.Results, scenario int, m bench.Metric, a, b string) bench.Series {
	return r.Series(scenario, a, m).Over(r.Series(scenario, b, m))
}

func waitingTargets(r *bench.Results) []target {
	const delayed, undelayed = 0, 1
	return []target{
		{"CPU, reactor / floor", ratio(r, delayed, bench.CPUPerNode, "reactor", "floor"), atMost(1.05)},
		{"CPU, goroutine / reactor", ratio(r, delayed, bench.CPUPerNode, "goroutine", "reactor"), atLeast(2)},
		{"CPU, thread / reactor", ratio(r, delayed, bench.CPUPerNode, "thread", "reactor"), atLeast(2)},
		{"anonymous MB, reactor", r.Series(delayed, "reactor", bench.PeakAnonymous), atMost(16)},
		{name: "anonymous MB, floor", figure: r.Series(delayed, "floor", bench.PeakAnonymous)},
		{name: "anonymous MB, goroutine", figure: r.Series(delayed, "goroutine", bench.PeakAnonymous)},
		{name: "anonymous MB, thread", figure: r.Series(delayed, "thread", bench.PeakAnonymous)},
		{name: "bytes a waiting socket, reactor", figure: r.SocketMemory(undelayed, delayed, "reactor")},
		{name: "bytes a waiting socket, goroutine", figure: r.SocketMemory(undelayed, delayed, "goroutine")},
	}
}

// againstRivals bounds the reactor's CPU by so many times the floor's, which makes no second tries.
func againstRivals(times float64) func(*bench.Results) []target {
	return func(r *bench.Results) (list []target) {
		for i, sockets := range []string{"few", "many"} {
			list = append(list,
				target{"CPU, reactor / floor, " + sockets + " sockets", ratio(r, i, bench.CPUPerVisit, "reactor", "floor"), atMost(times)},
				target{name: "CPU, reactor / other, " + sockets + " sockets", figure: ratio(r, i, bench.CPUPerNode, "reactor", "other")})
		}
		return list
	}
}

func udpTargets(r *bench.Results) []target {
	return []target{
		{"CPU, UDP / TCP", ratio(r, 0, bench.CPUPerNode, "udp", "reactor"), atMost(0.25)},
		{name: "CPU, UDP / TCP, with loss", figure: ratio(r, 1, bench.CPUPerNode, "udp", "reactor")},
	}
}

func storedTargets(r *bench.Results) []target {
	return []target{{name: "nodes a second, stored / unstored", figure: ratio(r, 0, bench.DiscoveredRate, "stored", "reactor")}}
}

func millionTargets(r *bench.Results) []target {
	return []target{{"resident MB", r.Series(0, "reactor", bench.PeakMemory), atMost(150)}}
}

func monitorTargets(r *bench.MonitorResults) []target {
	return []target{
		{"cores at the default intervals", bench.Series{r.Cores}, atMost(0.1)},
		{"resident MB", bench.Series{r.PeakMB}, atMost(200)},
		{"growth of memory", bench.Series{r.Growth}, atMost(1.1)},
	}
}
