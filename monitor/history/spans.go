package history

import (
	"iter"
	"sort"
	"time"

	"github.com/netcrawl/netcrawl/monitor/roster"
)

// Span is a stretch of time.
type Span struct{ From, To roster.Time }

// Length returns how long the span is.
func (s Span) Length() time.Duration { return s.To.Sub(s.From) }

// Middle returns the time halfway through.
func (s Span) Middle() roster.Time { return s.From + (s.To-s.From)/2 }

// Holds reports whether t is in the span, or at either end.
func (s Span) Holds(t roster.Time) bool { return s.From <= t && t <= s.To }

// Within returns the part of s that is in other. If there is none, it ends before it begins.
func (s Span) Within(other Span) Span { return Span{max(s.From, other.From), min(s.To, other.To)} }

// Spans is stretches of time, in order, that do not touch.
type Spans []Span

// add takes a span that begins no earlier than the last.
func (s *Spans) add(span Span) {
	if last := len(*s) - 1; last >= 0 && span.From <= (*s)[last].To {
		(*s)[last].To = max((*s)[last].To, span.To)
		return
	}
	*s = append(*s, span)
}

// Widened returns the spans, each longer at both ends by its own length, or by the limit at its start if that is less.
func (s Spans) Widened(limit func(roster.Time) time.Duration) (wide Spans) {
	for _, span := range s {
		by := min(span.Length(), limit(span.From))
		span = Span{span.From.Add(-by), span.To.Add(by)}
		for len(wide) > 0 && span.From <= wide[len(wide)-1].From {
			span.To = max(span.To, wide[len(wide)-1].To)
			wide = wide[:len(wide)-1]
		}
		wide.add(span)
	}
	return wide
}

// from returns the spans that end at t or later.
func (s Spans) from(t roster.Time) Spans {
	return s[sort.Search(len(s), func(i int) bool { return s[i].To >= t }):]
}

// At returns the span that t is in.
func (s Spans) At(t roster.Time) (Span, bool) {
	if rest := s.from(t); len(rest) > 0 && rest[0].From <= t {
		return rest[0], true
	}
	return Span{}, false
}

// Outside yields the parts of span that are in none of s.
func (s Spans) Outside(span Span) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for _, hole := range s.from(span.From) {
			if hole.From >= span.To {
				break
			}
			if hole.From > span.From && !yield(Span{span.From, hole.From}) {
				return
			}
			span.From = hole.To
		}
		if span.From < span.To {
			yield(span)
		}
	}
}

// LengthOutside returns how much of span is in none of s.
func (s Spans) LengthOutside(span Span) (length time.Duration) {
	for part := range s.Outside(span) {
		length += part.Length()
	}
	return length
}
