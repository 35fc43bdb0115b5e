package trends

import (
	"cmp"
	"time"

	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// maxChosenSteps is a year of hours.
const maxChosenSteps = 10_000

// Window is a part of a history, and the step of its timeline. What is zero is taken from the history.
type Window struct {
	From, To roster.Time
	Step     time.Duration
}

// in returns the part of the history that the window shows.
func (w Window) in(h *history.History) history.Span {
	return history.Span{From: max(w.From, h.Started()), To: min(cmp.Or(w.To, history.Latest), h.Seen())}
}

func (w Window) check(h *history.History) error {
	span := w.in(h)
	switch {
	case w == Window{}:
		return nil
	case w.To != 0 && w.From >= w.To:
		return misuse.Errorf("--from is not before --to; give the earlier time first")
	case span.From >= span.To:
		return misuse.Errorf("the history runs from %s to %s UTC, and the window is outside it; choose --from and --to within that", clock(h.Started()), clock(h.Seen()))
	case w.Step < 0, w.Step%time.Millisecond != 0:
		return misuse.Errorf("--step %v is no whole, positive number of milliseconds; write it as 1h", w.Step)
	case w.Step > 0 && span.Length()/w.Step >= maxChosenSteps:
		return misuse.Errorf("--step %v makes over %d steps; choose %v or more, or a shorter window",
			w.Step, maxChosenSteps, (span.Length()/maxChosenSteps + time.Second).Truncate(time.Second))
	}
	return nil
}

// sessions selects those that may lie in the window. One that began in it may be found only by the next whole crawl.
func (w Window) sessions(h *history.History) history.Selection {
	if w.From == 0 && w.To == 0 {
		return history.All()
	}
	span := w.in(h)
	found := history.Span{From: span.From - 1, To: history.Latest}
	for _, round := range h.Rounds {
		if round.Whole() && round.Started >= span.To {
			found.To = round.Ended
			break
		}
	}
	return history.During(found)
}
