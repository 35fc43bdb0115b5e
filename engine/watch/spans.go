package watch

import (
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// spans is a set of times, as spans in order that do not touch.
type spans []span

type span struct{ from, to time.Time }

// add takes a span that ends no earlier than the others.
func (s *spans) add(from, to time.Time) {
	for len(*s) > 0 {
		last := (*s)[len(*s)-1]
		if last.to.Before(from) {
			break
		}
		if last.from.Before(from) {
			from = last.from
		}
		to = later(to, last.to)
		*s = (*s)[:len(*s)-1]
	}
	*s = append(*s, span{from, to})
}

func (s spans) touch(from, to time.Time) bool {
	for _, span := range slices.Backward(s) {
		if !span.from.After(to) {
			return !span.to.Before(from)
		}
	}
	return false
}

// within returns how much of the set lies between from and now.
func (s spans) within(from, now time.Time) (total time.Duration) {
	for _, span := range slices.Backward(s) {
		if span.to.Before(from) {
			break
		}
		total += span.to.Sub(later(span.from, from))
	}
	return min(total, now.Sub(from))
}

// extent returns how far the set reaches from its first time since from, to its last.
func (s spans) extent(from time.Time) time.Duration {
	first := slices.IndexFunc(s, func(span span) bool { return span.to.After(from) })
	if first < 0 {
		return 0
	}
	return s[len(s)-1].to.Sub(later(s[first].from, from))
}

// outageLog is the outages as the user is told of them. Zones that are down together make one.
type outageLog struct {
	entries []node.Outage
	down    int       // zones
	open    int       // the index of the outage that they are in
	since   time.Time // its start
	changed bool
}

func (l *outageLog) add(start time.Time, length time.Duration, cause node.Cause) {
	l.entries = append(l.entries, node.Outage{Start: start.UTC().Truncate(time.Millisecond), Seconds: seconds(length), Cause: cause})
	l.changed = true
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

func (l *outageLog) stalled(now time.Time, length time.Duration) {
	l.add(now.Add(-length), length, node.Stalled)
}

func (l *outageLog) cutOff(since time.Time) {
	if l.down == 0 {
		l.open, l.since = len(l.entries), since
		l.add(since, 0, node.CutOff)
	}
	l.down++
}

func (l *outageLog) restored(now time.Time) {
	l.extend(now)
	l.down--
}

func (l *outageLog) extend(now time.Time) {
	if l.down > 0 {
		l.entries[l.open].Seconds = seconds(now.Sub(l.since))
		l.changed = true
	}
}

func (l *outageLog) list(now time.Time) []node.Outage {
	l.extend(now)
	return slices.Clone(l.entries)
}
