package monitor

import (
	"time"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/monitor/trends"
)

// tell logs the changes, and writes them as events.
func (m *monitor) tell(changes []roster.Change, _ roster.Time) error {
	for _, change := range changes {
		m.log(change)
	}
	if m.Events == nil {
		return nil
	}
	return trends.WriteEvents(m.Events, changes, m.Summary)
}

func (m *monitor) log(change roster.Change) {
	log := &m.Crawl.Log
	switch c := change.(type) {
	case roster.Up:
		log.Debug().Stringer("addr", c.Addr).Msg("up")
	case roster.Down:
		log.Debug().Stringer("addr", c.Addr).Str("ended_by", string(c.EndedBy)).Msg("down")
	case roster.Round:
		event := log.Info()
		if c.Result != roster.Interrupted && (c.Result != roster.Finished || c.Answered == 0) {
			event = log.Warn()
		}
		took := "took"
		if c.Result == roster.Overdue {
			took = "was cut short, since the next is due, after"
		}
		event.Str("result", string(c.Result)).Msgf("a crawl %s %v: %s discovered, %s answered",
			took, c.Ended.Sub(c.Started).Round(100*time.Millisecond), text.Count(c.Discovered), text.Count(c.Answered))
	case roster.Gap:
		switch {
		case c.End != 0:
			log.Warn().Str("cause", string(c.Cause)).Msgf("a gap of %v has ended; it counts for no node", c.End.Sub(c.Start).Round(100*time.Millisecond))
		case c.Cause == roster.CutOff:
			log.Warn().Msgf("a gap: the way to %s is failing, and no node is blamed", c.Zone)
		}
	}
}
