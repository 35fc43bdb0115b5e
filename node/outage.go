package node

import "time"

// Outage is a time in which the crawl could learn nothing. No node is blamed for it.
type Outage struct {
	Start   time.Time `json:"start"`
	Seconds float64   `json:"seconds"`
	Cause   Cause     `json:"cause"`
	Worker  string    `json:"worker,omitempty"` // in a cluster, whose it was
}

// Cause tells what an outage was.
type Cause string

// The causes.
const (
	CutOff  Cause = "network" // this host could not reach the network
	Stalled Cause = "stalled" // the process did not run
)
