package sim

import "sync/atomic"

// Stats counts what the nodes have been asked. A datagram that is lost on its
// way in, or sent to a node that would not answer it, is not counted.
type Stats struct {
	Handshakes, Browses, Pings, UDPCrawls int

	Repeats        int // second or later handshakes or browses to one node that gives a valid reply
	Resets         int // connections that a client reset while the node waited for it
	Open, PeakOpen int // accepted sockets

	Refusals int // queries that [Config.Limits] did not allow
	Bans     int // those of them that started a ban
}

// counters are written by the serving goroutine alone.
type counters struct {
	handshakes, browses, pings, udpCrawls atomic.Int64
	repeats, resets, open, peakOpen       atomic.Int64
}

// Stats returns the counts so far.
func (n *Network) Stats() Stats {
	c := &n.server.counters
	stats := Stats{
		Handshakes: int(c.handshakes.Load()),
		Browses:    int(c.browses.Load()),
		Pings:      int(c.pings.Load()),
		UDPCrawls:  int(c.udpCrawls.Load()),
		Repeats:    int(c.repeats.Load()),
		Resets:     int(c.resets.Load()),
		Open:       int(c.open.Load()),
		PeakOpen:   int(c.peakOpen.Load()),
	}
	if n.world.limits != nil {
		stats.Refusals, stats.Bans = n.world.limits.Counts()
	}
	return stats
}
