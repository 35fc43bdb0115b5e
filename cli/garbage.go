package cli

import (
	"os"
	"runtime/debug"
)

// The percentages by which the heap may outgrow what is live.
const (
	// File lists turn over so fast that Go's 100 would always be reached. And the
	// reactor leaves little garbage but outgrown tables, which are large. Other minimal
	// crawls keep Go's 100: stacks are dear to scan, and SQLite and NATS allocate for each node.
	crawlGarbage = 25
	// A report drops arrays as long as the graph. They hold no pointers, so collecting costs little.
	reportGarbage = 10
)

// collectGarbageAt sets that percentage, unless the user has.
func collectGarbageAt(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
