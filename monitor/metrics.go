package monitor

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

func registry(meter *Meter) *prometheus.Registry {
	r := prometheus.NewRegistry()
	r.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	options := func(name, help string) prometheus.Opts {
		return prometheus.Opts{Namespace: "netcrawl", Subsystem: "monitor", Name: name, Help: help}
	}
	gauge := func(name, help string, value func(Reading) float64) {
		r.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts(options(name, help)), func() float64 { return value(meter.Read()) }))
	}
	counter := func(name, help string, value func(Reading) float64) {
		r.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts(options(name, help)), func() float64 { return value(meter.Read()) }))
	}
	gauge("watching", "1, or 0 in a gap.", func(r Reading) float64 {
		if r.Trouble() != "" {
			return 0
		}
		return 1
	})
	gauge("nodes_up", "Nodes in a session.", func(r Reading) float64 { return float64(r.Live) })
	gauge("nodes_down", "Nodes that are down, and still checked.", func(r Reading) float64 { return float64(r.Down) })
	gauge("checks_waiting", "Connects that wait for a socket or for the rate limit.", func(r Reading) float64 { return float64(r.Waiting) })
	gauge("round_discovered", "Nodes heard of in the last finished crawl.", func(r Reading) float64 { return float64(r.LastRound.Discovered) })
	gauge("round_answered", "Nodes that answered it.", func(r Reading) float64 { return float64(r.LastRound.Answered) })
	gauge("round_timestamp_seconds", "When it ended; 0 before this run's first.", func(r Reading) float64 { return float64(r.LastRound.Ended) / 1e3 })
	counter("rounds_total", "Crawls that have ended.", func(r Reading) float64 { return float64(r.Rounds) })
	counter("sessions_started_total", "Sessions that have started.", func(r Reading) float64 { return float64(r.Ups) })
	counter("sessions_ended_total", "Sessions that have ended.", func(r Reading) float64 { return float64(r.Downs) })
	counter("pings_total", "Pings sent.", func(r Reading) float64 { return float64(r.Pings) })
	counter("connects_total", "Connects made by checks.", func(r Reading) float64 { return float64(r.Connects) })
	counter("gap_seconds_total", "The length of the gaps that have ended.", func(r Reading) float64 { return r.GapTime.Seconds() })
	return r
}
