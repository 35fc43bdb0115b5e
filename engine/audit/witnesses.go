package audit

import (
	"net/netip"
	"slices"
	"time"
)

const (
	// MaxWitnesses is how many nodes of a zone are kept, and perVoice how many of one voice.
	MaxWitnesses = 64
	perVoice     = 4
	// renewEvery spares a fast crawl the search of a full list at every answer.
	renewEvery = 10 * time.Millisecond

	// gtk-gnutella and LimeWire take a connect with nothing sent every 2 s, without
	// a ban. A witness gets no more on average, and up to connectBurst in a row.
	connectRest  = 2 * time.Second
	connectBurst = 3
	// greetingRest keeps within gtk-gnutella's two handshakes a minute.
	greetingRest = 65 * time.Second
)

// Witnesses is some nodes of one zone that lately answered, with few of any one voice.
type Witnesses struct {
	list    []witness // the newest last
	renewed time.Time
	turn    int
}

type witness struct {
	addr, voice     netip.AddrPort
	took            time.Duration // to answer
	misses          int           // controls since it last passed one
	failed          bool          // its last control, as far as we were told
	rested, greeted time.Time     // from when it may be connected to, and greeted
}

// Add takes a node that answered. It displaces the oldest of its voice, or else of all.
// But one that was slow may be too slow for a control, and so displaces no quick one.
func (w *Witnesses) Add(addr, voice netip.AddrPort, took time.Duration, now time.Time) {
	if len(w.list) >= perVoice && now.Sub(w.renewed) < renewEvery {
		return
	}
	oldest, alike := 0, 0
	for i, known := range slices.Backward(w.list) {
		if known.addr == addr {
			w.list[i].misses, w.list[i].took = 0, took
			return
		}
		if known.voice == voice {
			oldest = i
			alike++
		}
	}
	if alike < perVoice {
		oldest = 0
	}
	if alike == perVoice || len(w.list) == MaxWitnesses {
		if took > longestHurry && w.list[oldest].isQuick() {
			return
		}
		w.list = slices.Delete(w.list, oldest, oldest+1)
		w.renewed = now
	}
	w.list = append(w.list, witness{addr: addr, voice: voice, took: took})
}

// Len returns their number.
func (w *Witnesses) Len() int { return len(w.list) }

// Next returns each in turn. There must be one.
func (w *Witnesses) Next() netip.AddrPort {
	w.turn = (w.turn + 1) % len(w.list)
	return w.list[w.turn].addr
}

func (w witness) isQuick() bool { return w.took <= longestHurry && w.misses == 0 }

func (w witness) mayConnect(now time.Time) bool {
	return w.rested.Sub(now) <= (connectBurst-1)*connectRest
}

// bestIsResting reports whether some passed their last control, and none of those may have another yet.
func (w *Witnesses) bestIsResting(now time.Time) (resting bool) {
	for _, known := range w.list {
		if known.misses == 0 && known.mayConnect(now) {
			return false
		}
		resting = resting || known.misses == 0
	}
	return resting
}

// take returns one that has had its rest, and is the least likely to have left; or nil.
func (w *Witnesses) take(now time.Time, toGreet bool) (best *witness) {
	for i := range w.list {
		next := &w.list[(w.turn+i)%len(w.list)]
		rested := next.mayConnect(now)
		if toGreet {
			rested = !next.greeted.After(now)
		}
		if rested && (best == nil || next.misses < best.misses) {
			best = next
		}
	}
	switch {
	case best == nil:
		return nil
	case toGreet:
		best.greeted = now.Add(greetingRest)
	default:
		best.rested = later(best.rested, now).Add(connectRest)
	}
	best.misses++
	w.turn++
	return best
}

// ended notes how a control with addr ended, and reports whether the one before had failed.
func (w *Witnesses) ended(addr netip.AddrPort, passed bool) (hadFailed bool) {
	i := slices.IndexFunc(w.list, func(known witness) bool { return known.addr == addr })
	if i < 0 {
		return false
	}
	known := &w.list[i]
	hadFailed, known.failed = known.failed, !passed
	if passed {
		known.misses = 0
	}
	return hadFailed
}
