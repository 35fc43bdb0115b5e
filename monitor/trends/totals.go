package trends

import (
	"bytes"
	"context"
	"encoding/gob"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

const (
	// totalsVersion must rise when a session would add something else to the totals. Stored ones are then made again.
	totalsVersion = 2
	// settling is how long after a session's end a gap around it may still be learnt, beside the time to notice.
	settling = 15 * time.Minute
)

// totals is all that a survey sums. Each session adds to it by itself, in whole numbers, so those that
// have ended can be summed once and stored, and the result is the same in any order. Fields are exported for gob.
type totals struct {
	Lengths  lifeTable
	Timeline timeline

	Nodes                [audit.Zones]int
	Live                 int
	Sessions, Measured   int
	Arrivals, Departures int
}

// storedTotals is the totals of some sessions that had ended by a time.
type storedTotals struct {
	Until  roster.Time
	Basis  basis
	Totals totals
}

// basis is what totals depend on beside their sessions. They hold only while it stays the same.
type basis struct {
	Version        int
	Swept          roster.Time
	Watched, Clear [audit.Zones]time.Duration // outside the gaps; and outside the doubtful times
}

// Tally adds the sessions that have ended to the file's running totals, so that a summary need not read them.
func Tally(ctx context.Context, file *history.File) error {
	return file.Tally(ctx, func(h *history.History) history.Tally { return newTally(h) })
}

// tally is a survey of the whole history that can be stored. It implements [history.Tally].
type tally struct {
	*survey
	until roster.Time
}

func newTally(h *history.History) *tally {
	s := newSurvey(h, Window{})
	return &tally{s, s.noticed.Add(-settling - s.noticing(h.Seen()))}
}

func (t *tally) basisUntil(until roster.Time) basis {
	b, span := basis{Version: totalsVersion, Swept: t.swept}, history.Span{From: t.Started(), To: until + 1}
	for z := range audit.Zones {
		b.Watched[z], b.Clear[z] = t.Blind(z).LengthOutside(span), t.doubtful[z].LengthOutside(span)
	}
	return b
}

func (t *tally) Resume(figures []byte) bool {
	var stored storedTotals
	if gob.NewDecoder(bytes.NewReader(figures)).Decode(&stored) != nil {
		return false
	}
	if stored.Until > t.noticed || stored.Basis != t.basisUntil(stored.Until) || !t.Timeline.absorb(&stored.Totals.Timeline) {
		return false
	}
	stored.Totals.Timeline = t.Timeline
	t.totals, t.until = stored.Totals, max(t.until, stored.Until)
	return true
}

func (t *tally) Take(n *history.Node) int {
	settled := *n
	if i := slices.IndexFunc(n.Sessions, func(s roster.Session) bool { return s.End == 0 || s.End > t.until }); i >= 0 {
		settled.Sessions = n.Sessions[:i]
	}
	t.add(&settled)
	return len(settled.Sessions)
}

func (t *tally) Encode() ([]byte, error) {
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(storedTotals{t.until, t.basisUntil(t.until), t.totals})
	return out.Bytes(), err
}

// surveyAll surveys the whole history, and reads only the sessions that its totals lack.
func surveyAll(h *history.History) (*survey, error) {
	stored, err := h.Totals()
	if err != nil {
		return nil, err
	}
	t := newTally(h)
	if !t.Resume(stored.Figures) {
		stored = history.Totals{}
	}
	return t.survey, h.EachNode(stored.Rest(), func(n *history.Node) bool {
		t.add(n)
		return true
	})
}
