package report

import "strings"

// simulatedMark ends the agent of every node that netcrawl simulates. An agent comes with
// each kind of answer and is in every file, so the mark needs no way of its own.
const simulatedMark = "simulated)"

// Simulated reports whether the nodes were not real: the crawl was told so, or most of those that named an agent said so.
func (c *Crawl) Simulated() bool {
	marked, named := 0, 0
	for i := range c.rows.Len() {
		agent := c.agents.names[c.rows.At(i).agent]
		if agent != "" {
			named++
		}
		if strings.HasSuffix(agent, simulatedMark) {
			marked++
		}
	}
	return c.Run.Origin.Settings.Simulated || marked > named/2
}
