package monitor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
)

// A vendor is a stranger's text, so only the commonest get a label, and a short one.
const (
	labelledVendors = 20
	labelRunes      = 40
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
	r.MustRegister(serventCollector(meter))
	return r
}

func serventCollector(meter *Meter) prometheus.CollectorFunc {
	up := prometheus.NewDesc("netcrawl_monitor_servents_up", "Servents in a session.", []string{"role", "vendor"}, nil)
	present := prometheus.NewDesc("netcrawl_monitor_servents_present",
		"Servents that answered the last finished crawl, or were listed as a neighbour in it.", []string{"role"}, nil)
	label := func(role node.Role) string { return cmp.Or(role.String(), "unknown") }
	return func(metrics chan<- prometheus.Metric) {
		r := meter.Read()
		for kind, n := range fewKinds(r.Kinds) {
			metrics <- prometheus.MustNewConstMetric(up, prometheus.GaugeValue, float64(n), label(kind.Role), kind.Vendor)
		}
		for role, n := range r.LastRound.Present {
			metrics <- prometheus.MustNewConstMetric(present, prometheus.GaugeValue, float64(n), label(node.Role(role)))
		}
	}
}

// fewKinds makes labels of the commonest vendors, and counts the rest as "other".
func fewKinds(kinds map[roster.Kind]int) map[roster.Kind]int {
	totals := map[string]int{}
	for kind, n := range kinds {
		totals[kind.Vendor] += n
	}
	delete(totals, "")
	vendors := slices.SortedFunc(maps.Keys(totals), func(a, b string) int { return cmp.Or(totals[b]-totals[a], cmp.Compare(a, b)) })
	vendors = vendors[:min(len(vendors), labelledVendors)]
	few := map[roster.Kind]int{}
	for kind, n := range kinds {
		label := "other"
		if slices.Contains(vendors, kind.Vendor) {
			label = fmt.Sprintf("%.*s", labelRunes, text.Terminal(kind.Vendor))
		}
		few[roster.Kind{Role: kind.Role, Vendor: label}] += n
	}
	return few
}
