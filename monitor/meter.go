package monitor

import (
	"sync"
	"time"

	"github.com/netcrawl/netcrawl/monitor/roster"
)

// Meter lets other goroutines read how a monitor is doing. The zero value is ready.
type Meter struct {
	mu      sync.Mutex
	reading Reading
}

// Reading is a monitor at one moment. The counts are of this run.
type Reading struct {
	roster.Status
	Sent
	Updated            time.Time
	Ups, Downs, Rounds int
	GapTime            time.Duration // of the gaps that have ended
	LastRound          roster.Round  // that finished
}

// Read returns the latest reading.
func (m *Meter) Read() Reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.reading
}

func (m *Meter) update(changes []roster.Change, status roster.Status, sent Sent) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := &m.reading
	r.Status, r.Sent, r.Updated = status, sent, time.Now()
	for _, change := range changes {
		switch c := change.(type) {
		case roster.Up:
			r.Ups++
		case roster.Down:
			if c.EndedBy != roster.Excluded {
				r.Downs++
			}
		case roster.Gap:
			r.GapTime += max(c.End, c.Start).Sub(c.Start)
		case roster.Round:
			r.Rounds++
			if c.Result == roster.Finished {
				r.LastRound = c
			}
		}
	}
}

// stuckAfter is how long a monitor may go without a turn and still be healthy.
const stuckAfter = 10 * time.Second

// Trouble says why the monitor is not watching, or is "".
func (r Reading) Trouble() string {
	switch {
	case r.Updated.IsZero():
		return "starting"
	case time.Since(r.Updated) > stuckAfter:
		return "held up by the disk, or by the reader of the events"
	case r.Blind:
		return "in a gap: the network is out of reach, or the nodes are having their rest after a restart"
	case r.Behind:
		return "behind: the way out of this host takes fewer checks than are due"
	}
	return ""
}
