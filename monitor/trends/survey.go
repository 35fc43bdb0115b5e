package trends

import (
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// survey sums up a history, one node at a time, in memory that does not grow with them.
type survey struct {
	*history.History
	probe time.Duration
	// doubtful is the times at which the end of a session would not be seen in its place:
	// the gaps, and the time to notice on each side.
	doubtful [audit.Zones]history.Spans

	lengths  lifeTable
	timeline *timeline
	swept    roster.Time // when the first crawl ended

	nodes, live          int
	nodesIn              [audit.Zones]int
	sessions, measured   int
	arrivals, departures int
}

func newSurvey(h *history.History) *survey {
	s := &survey{History: h, probe: h.Last().Settings.Probe}
	for z := range audit.Zones {
		s.doubtful[z] = h.Blind(z).Widened(s.noticing())
	}
	// Until the first crawl is over, the population only seems to grow.
	span := history.Span{From: min(h.Started(), h.Seen()-1), To: h.Seen()}
	for _, round := range h.Rounds {
		if round.Result != roster.Unfinished && round.Answered > 0 {
			span.From = min(round.Ended, span.To-1)
			break
		}
	}
	s.timeline, s.swept = newTimeline(span, h.Last().Settings.Every), span.From
	return s
}

// noticing returns how long the end of a session may go unnoticed: until the next check, and through its waits.
func (s *survey) noticing() time.Duration { return 2 * s.probe }

// add takes in a node, and returns the share of the time since it was first
// seen for which it was up. Gaps count for neither, nor does the time that it was excluded.
func (s *survey) add(n *history.Node) (availability float64) {
	zone := audit.ZoneOf(n.Addr)
	blind := s.Blind(zone)
	known := history.Span{From: n.Sessions[0].Start, To: s.Seen()}
	var up, excluded time.Duration
	previousEnd := s.Started()
	for i, session := range n.Sessions {
		span := history.Span{From: session.Start, To: s.endOf(session)}
		start, dated := s.startOf(session, previousEnd, blind)
		if dated || session.StartAfter != 0 {
			span.From = start
		}
		if dated {
			s.measure(session, span, s.doubtful[zone])
		}
		s.place(session, span, dated, zone)
		s.timeline.addSession(span, n.Agents, blind)
		up += blind.LengthOutside(history.Span{From: max(span.From, known.From), To: span.To})
		if i > 0 && n.Sessions[i-1].EndedBy == roster.Excluded {
			excluded += blind.LengthOutside(history.Span{From: previousEnd, To: span.From})
		}
		previousEnd = span.To
	}
	s.nodes++
	s.nodesIn[zone]++
	s.sessions += len(n.Sessions)
	switch last := n.Sessions[len(n.Sessions)-1]; last.EndedBy {
	case "":
		s.live++
	case roster.Excluded:
		known.To = last.End
	}
	if watched := blind.LengthOutside(known) - excluded; watched > 0 {
		return rounded(min(up.Seconds()/watched.Seconds(), 1))
	}
	return 1
}

// mainZone returns the zone with the most nodes. A gap of another leaves the monitor watching.
func (s *survey) mainZone() audit.Zone {
	return audit.Zone(slices.Index(s.nodesIn[:], slices.Max(s.nodesIn[:])))
}

// secondsWatched returns for how long the zone's nodes could be watched.
func (s *survey) secondsWatched(z audit.Zone) float64 {
	return s.Blind(z).LengthOutside(history.Span{From: s.Started(), To: s.Seen()}).Seconds()
}

// startOf estimates when a session began. That is unknown if it may have been
// before we looked, or in a gap, unless the servent tells.
func (s *survey) startOf(session roster.Session, previousEnd roster.Time, blind history.Spans) (_ roster.Time, known bool) {
	between := history.Span{From: max(session.StartAfter, previousEnd), To: session.Start}
	told := roster.TimeOf(session.LiveSince.Time())
	second := history.Span{From: max(told, previousEnd), To: min(told.Add(time.Second), session.Start)}
	if second.From <= second.To {
		if between.From <= second.To {
			second.From = max(second.From, between.From)
		}
		return second.Middle(), told >= s.Started()
	}
	unwatched := between.Length() - blind.LengthOutside(between)
	return between.Middle(), session.StartAfter != 0 && unwatched <= s.probe
}

// endOf estimates when a session ended. One that lasts reaches the end of the history.
func (s *survey) endOf(session roster.Session) roster.Time {
	if session.End == 0 {
		return s.Seen()
	}
	return history.Span{From: session.EndAfter, To: session.End}.Middle()
}

// measure adds to the life table a session whose start is known. It counts from when it was
// found, since it would not have been had it ended before. The last moments are left
// out for all, since not every end in them has been noticed.
func (s *survey) measure(session roster.Session, span history.Span, doubtful history.Spans) {
	s.measured++
	noticed := s.Seen().Add(-s.noticing())
	for part := range doubtful.Outside(history.Span{From: session.Start, To: min(span.To, noticed)}) {
		s.lengths.watched(part.From.Sub(span.From), part.To.Sub(span.From))
	}
	if span.To <= noticed && endedInView(session, span, doubtful) {
		s.lengths.end(span.Length())
	}
}

// place counts the session's arrival and departure, if they were in view.
func (s *survey) place(session roster.Session, span history.Span, dated bool, zone audit.Zone) {
	if _, inGap := s.Blind(zone).At(span.From); dated && !inGap && span.From > s.swept {
		s.arrivals++
		s.timeline.note(s.timeline.arrivals, span.From)
	}
	if endedInView(session, span, s.Blind(zone)) {
		s.departures++
		s.timeline.note(s.timeline.departures, span.To)
	}
}

func endedInView(session roster.Session, span history.Span, hidden history.Spans) bool {
	_, inGap := hidden.At(span.To)
	return session.End != 0 && session.EndedBy != roster.Excluded && !inGap
}
