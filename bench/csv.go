package bench

import (
	"encoding/csv"
	"io"
	"strconv"
)

// WriteCSV writes a line for each contender in each scenario, with the median
// and range of every figure. A figure that was not measured is empty.
func (r *Results) WriteCSV(w io.Writer) error {
	metrics := []Metric{
		DiscoveredRate, contactedRate, CPUPerNode, PeakMemory, PeakAnonymous, peakThreads, peakSockets,
		latencyP50, latencyP99, socketUse, contenderCPU, simulatorCPU, machineCPU, foreignCPU, overflows, crawlSeconds,
		nodesUp, trueUltrapeers, trueLinks, ultrapeersDiffer, visibleLinksDiffer, linksDiffer, hiddenLinks,
	}
	headings := []string{"scenario", "sockets", "nodes", "contender", "runs", "faulty_runs", "reached_sockets", "limit"}
	for _, m := range metrics {
		headings = append(headings, string(m), string(m)+"_min", string(m)+"_max")
	}
	lines := [][]string{headings}
	for _, g := range r.record.Groups {
		for _, row := range g.Rows {
			line := []string{
				g.Name, strconv.Itoa(g.Sockets), strconv.Itoa(g.Nodes), row.Name,
				strconv.Itoa(len(row.Runs)), strconv.Itoa(row.faults()), strconv.FormatBool(row.Reached), string(row.Limit),
			}
			for _, m := range metrics {
				line = append(line, row.csvCells(m)...)
			}
			lines = append(lines, line)
		}
	}
	return csv.NewWriter(w).WriteAll(lines)
}

func (r *row) csvCells(m Metric) []string {
	figure, ok := r.Figures[m]
	if !ok {
		return make([]string, 3)
	}
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', 4, 64) }
	return []string{number(figure.Median), number(figure.Min), number(figure.Max)}
}
