package report

import (
	"iter"
	"strings"
)

// simulatedMark ends the agent of every node that netcrawl simulates. An agent comes with
// each kind of answer and is in every file, so the mark needs no way of its own.
const simulatedMark = "simulated)"

// Simulated reports whether the nodes were not real: the crawl was told so, or their agents say so.
func (c *Crawl) Simulated() bool {
	return c.Run.Origin.Settings.Simulated || MostlySimulated(func(yield func(string, int) bool) {
		for i := range c.rows.Len() {
			if !yield(c.agents.names[c.rows.At(i).agent], 1) {
				return
			}
		}
	})
}

// MostlySimulated reports whether most of the nodes that named an agent said that they are simulated.
// It takes each agent with a count of its nodes.
func MostlySimulated(agents iter.Seq2[string, int]) bool {
	marked, named := 0, 0
	for agent, nodes := range agents {
		if agent != "" {
			named += nodes
		}
		if strings.HasSuffix(agent, simulatedMark) {
			marked += nodes
		}
	}
	return marked > named/2
}
