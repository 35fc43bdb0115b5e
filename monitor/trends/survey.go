package trends

import (
	"iter"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

// survey sums up a window of a history, one node at a time.
type survey struct {
	*history.History
	totals

	window history.Span
	// doubtful is the times at which the end of a session would not be seen in its place:
	// the gaps, and the time to notice on each side.
	doubtful [audit.Zones]history.Spans
	noticed  roster.Time // the last time in the window by which every end has been noticed
	swept    roster.Time // when the first crawl ended; until then, the population only seems to grow
}

func newSurvey(h *history.History, w Window) *survey {
	s := &survey{History: h, window: w.in(h), swept: h.Started()}
	s.noticed = min(h.Seen().Add(-s.noticing(h.Seen())), s.window.To)
	for z := range audit.Zones {
		s.doubtful[z] = h.Blind(z).Widened(s.noticing)
	}
	for _, round := range h.Rounds {
		if round.Result != roster.Unfinished && round.Result != roster.Refused && round.Answered > 0 {
			s.swept = round.Ended
			break
		}
	}
	s.Timeline = newTimeline(history.Span{From: min(max(s.swept, w.From), s.window.To-1), To: s.window.To}, w, h.Runs[0].Settings.Every)
	return s
}

// noticing returns how long the end of a session might go unnoticed at a time: until the next check, and through its waits.
func (s *survey) noticing(t roster.Time) time.Duration { return 2 * s.RunAt(t).Settings.Probe }

// shows reports whether a span reaches into the window.
func (s *survey) shows(span history.Span) bool {
	return span.To >= s.window.From && span.From <= s.window.To
}

// life is a session, with the estimates of its start and end.
type life struct {
	roster.Session
	history.Span
	zone  audit.Zone
	dated bool // its start is known, and so is its age
}

// lives yields the node's sessions that reach into the window.
func (s *survey) lives(n *history.Node) iter.Seq[life] {
	return func(yield func(life) bool) {
		zone, previousEnd := audit.ZoneOf(n.Addr), s.Started()
		if n.Before.Start != 0 {
			previousEnd = s.endOf(n.Before)
		}
		for _, session := range n.Sessions {
			l := life{Session: session, Span: history.Span{From: session.Start, To: s.endOf(session)}, zone: zone}
			start, dated := s.startOf(session, previousEnd, s.Blind(zone))
			if dated || session.StartAfter != 0 {
				l.From, l.dated = start, dated
			}
			if s.shows(l.Span) && !yield(l) {
				return
			}
			previousEnd = l.To
		}
	}
}

// add takes in a node's sessions. The node itself counts with the first that it has in the window.
func (s *survey) add(n *history.Node) {
	counted := n.Before.Start != 0 && s.endOf(n.Before) >= s.window.From
	for l := range s.lives(n) {
		if !counted {
			s.Nodes[l.zone]++
			counted = true
		}
		s.Sessions++
		if l.End == 0 || l.To > s.window.To {
			s.Live++
		}
		s.measure(l)
		s.place(l)
		s.Timeline.addSession(l, n)
	}
}

// availability returns the share of the window, since the node was first seen, for which
// it was up. Gaps count for neither, nor does the time that it was excluded.
func (s *survey) availability(n *history.Node) float64 {
	blind := s.Blind(audit.ZoneOf(n.Addr))
	known, previous := s.window, life{Session: n.Before, Span: history.Span{To: s.window.From}}
	if n.Before.Start == 0 {
		known.From = max(known.From, n.Sessions[0].Start)
	}
	var up, excluded time.Duration
	for l := range s.lives(n) {
		up += blind.LengthOutside(l.Within(known))
		if previous.EndedBy == roster.Excluded {
			excluded += blind.LengthOutside(history.Span{From: previous.To, To: l.From})
		}
		previous = l
	}
	if previous.EndedBy == roster.Excluded {
		known.To = min(known.To, previous.End)
	}
	if watched := blind.LengthOutside(known) - excluded; watched > 0 {
		return rounded(min(up.Seconds()/watched.Seconds(), 1))
	}
	return 1
}

// mainZone returns the zone with the most nodes. A gap of another leaves the monitor watching.
func (s *survey) mainZone() audit.Zone {
	return audit.Zone(slices.Index(s.Nodes[:], slices.Max(s.Nodes[:])))
}

// secondsWatched returns for how long the zone's nodes could be watched.
func (s *survey) secondsWatched(z audit.Zone) float64 {
	return s.Blind(z).LengthOutside(s.window).Seconds()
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
	if session.LiveSince != 0 && second.To < s.Started() { // it is older than the history
		return between.Middle(), false
	}
	unwatched := between.Length() - blind.LengthOutside(between)
	return between.Middle(), session.StartAfter != 0 && unwatched <= s.RunAt(session.Start).Settings.Probe
}

// endOf estimates when a session ended. One that lasts reaches the end of the history.
func (s *survey) endOf(session roster.Session) roster.Time {
	if session.End == 0 {
		return s.Seen()
	}
	return history.Span{From: session.EndAfter, To: session.End}.Middle()
}

// stretch is the ages between which a session was watched without a break.
type stretch struct {
	entry, exit time.Duration
	ended       bool // or else it is censored
}

// stretches yields none if the session's age is unknown. It counts from when it was found, since it would not
// have been had it ended before. The last moments are left out for all, since not every end in them has been noticed.
func (s *survey) stretches(l life) iter.Seq[stretch] {
	return func(yield func(stretch) bool) {
		if !l.dated {
			return
		}
		doubtful := s.doubtful[l.zone]
		for part := range doubtful.Outside(history.Span{From: max(l.Start, s.window.From), To: min(l.To, s.noticed)}) {
			if !yield(stretch{part.From.Sub(l.From), part.To.Sub(l.From), part.To == l.To && l.endedOutside(doubtful)}) {
				return
			}
		}
	}
}

// measure adds a session to the life table.
func (s *survey) measure(l life) {
	if l.dated {
		s.Measured++
	}
	for part := range s.stretches(l) {
		s.Lengths.add(part)
	}
}

// place counts the session's arrival and departure, if they were in view.
func (s *survey) place(l life) {
	if _, inGap := s.Blind(l.zone).At(l.From); l.dated && !inGap && l.From > max(s.swept, s.window.From) {
		s.Arrivals++
		s.Timeline.stepAt(l.From).Arrivals++
	}
	if l.endedOutside(s.Blind(l.zone)) && l.To > s.window.From && l.To <= s.window.To {
		s.Departures++
		if l.To > s.Timeline.span.From {
			s.Timeline.stepAt(l.To).Departures++
		}
	}
}

func (l life) endedOutside(hidden history.Spans) bool {
	_, inGap := hidden.At(l.To)
	return l.End != 0 && l.EndedBy != roster.Excluded && !inGap
}

// floor returns the age that a session must outlast to be sure of a crawl: the usual time from one to the next.
// Most of the shorter ones pass unseen, and how many there are cannot be told from the rest.
func (s *survey) floor() floor {
	var spacings []time.Duration
	for i := 1; i < len(s.Rounds); i++ {
		if s.window.Holds(s.Rounds[i].Started) {
			spacings = append(spacings, s.Rounds[i].Started.Sub(s.Rounds[i-1].Started))
		}
	}
	if len(spacings) == 0 {
		return floorNear(s.RunAt(s.window.To).Settings.Every)
	}
	slices.Sort(spacings)
	return floorNear(spacings[(len(spacings)-1)/2])
}
