package sim

import (
	"math"
	"time"
)

const (
	minChurn = 10 * time.Millisecond
	maxChurn = 365 * 24 * time.Hour

	// maxNodesPerSecond bounds the nodes for each second of the median
	// session, so that the server keeps up with their comings and goings.
	maxNodesPerSecond = 100_000
)

// A spell is a session or an absence. Its times count from the network's first instant.
type spell struct {
	start, end time.Duration
	up         bool
	rng        rng // of the spells to come
}

// firstSpell returns the spell that node i is in at the first instant.
//
// An instant falls in a long spell more often than in a short one, in
// proportion to its length, and anywhere within it. Drawn so, the network is
// at once as it would be after running for ever.
func (w *world) firstSpell(i id) spell {
	if w.churn == 0 {
		return spell{end: math.MaxInt64, up: true}
	}
	s := spell{rng: w.seed.rng(traitSpells, uint64(i))}
	s.up = s.rng.below(2) == 0
	length := w.lengths(s.up).drawWeighted(&s.rng)
	s.start = -time.Duration(s.rng.float() * float64(length))
	s.end = s.start + length
	if i == bootstrap {
		s.up, s.end = true, math.MaxInt64
	}
	return s
}

func (w *world) nextSpell(s spell) spell {
	length := w.lengths(!s.up).draw(&s.rng)
	return spell{start: s.end, end: s.end + length, up: !s.up, rng: s.rng}
}

func (w *world) lengths(up bool) *spellLengths {
	if up {
		return w.sessions
	}
	return w.absences
}

// roster is who is up at one instant.
type roster struct {
	spells []spell // by node
	linked []id    // the last answer of [roster.present]
}

// at returns a copy of the world as it is at that time after the first instant.
func (w *world) at(elapsed time.Duration) *world {
	if w.churn == 0 {
		return w
	}
	then := *w
	then.roster = &roster{spells: make([]spell, w.graph.Len())}
	for i := range then.roster.spells {
		then.roster.spells[i] = w.firstSpell(id(i))
	}
	then.advance(elapsed, func(id) {})
	return &then
}

// advance moves the roster on, and tells of each node that is in another spell.
func (w *world) advance(elapsed time.Duration, changed func(id)) {
	for i := range w.roster.spells {
		s := &w.roster.spells[i]
		if s.end > elapsed {
			continue
		}
		for s.end <= elapsed {
			*s = w.nextSpell(*s)
		}
		changed(id(i))
	}
}

func (w *world) up(i id) bool { return w.roster == nil || w.roster.spells[i].up }

// present returns those of nodes that are up. The slice is valid until the next call.
func (r *roster) present(nodes []id) []id {
	r.linked = r.linked[:0]
	for _, i := range nodes {
		if r.spells[i].up {
			r.linked = append(r.linked, i)
		}
	}
	return r.linked
}
