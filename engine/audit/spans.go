package audit

import (
	"slices"
	"time"
)

// Span is a stretch of time.
type Span struct{ From, To time.Time }

// blur is how far trouble may reach beyond its evidence.
const blur = time.Second

func (s Span) touches(other Span) bool {
	return !s.From.After(other.To.Add(blur)) && !other.From.After(s.To.Add(blur))
}

// spans is a set of times, as spans in order that do not touch.
type spans []Span

// add joins s with those that it touches.
func (all *spans) add(s Span) {
	end := len(*all)
	for end > 0 && (*all)[end-1].From.After(s.To.Add(blur)) {
		end--
	}
	start := end
	for start > 0 && (*all)[start-1].touches(s) {
		start--
		s = Span{earlier(s.From, (*all)[start].From), later(s.To, (*all)[start].To)}
	}
	*all = slices.Replace(*all, start, end, s)
}

// since returns the spans that end after t.
func (all spans) since(t time.Time) spans {
	first := len(all)
	for first > 0 && all[first-1].To.After(t) {
		first--
	}
	return all[first:]
}

func (all spans) touch(s Span) bool {
	return slices.ContainsFunc(all.since(s.From.Add(-blur)), s.touches)
}

// after returns how much of the set lies after t.
func (all spans) after(t time.Time) (total time.Duration) {
	for _, s := range all.since(t) {
		total += s.To.Sub(later(s.From, t))
	}
	return total
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
