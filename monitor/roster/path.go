package roster

import (
	"net/netip"

	"github.com/netcrawl/netcrawl/engine/audit"
)

// path is what is known of the way to one zone. Its evidence is any packet from
// a node. When that is wanted and none comes, it connects to witnesses: nodes
// that lately answered. If those are silent too, the trouble is ours.
type path struct {
	zone audit.Zone
	live int

	reached   bool // a node of the zone has answered
	sweptFrom Time // the start of the last whole crawl that could have found its nodes; or none

	witnesses [64]*member // a ring
	added     uint
	turn      uint // the last to be asked
	askedAt   Time

	lastLife Time      // of the latest packet
	wanted   Time      // since when one has been awaited; or none
	suspects []*member // in order of failure
	gap      Gap       // the present outage, if it has a start
	backAt   Time      // when the last one ended
}

func (r *Roster) pathOf(addr netip.AddrPort) *path { return &r.paths[audit.ZoneOf(addr)] }
func (r *Roster) pathTo(m *member) *path           { return r.pathOf(m.addr) }

// mainPath returns the path to the most live nodes.
func (r *Roster) mainPath() *path {
	most := &r.paths[0]
	for z := range r.paths {
		if r.paths[z].live > most.live {
			most = &r.paths[z]
		}
	}
	return most
}

func (p *path) down() bool { return p.gap.Start != 0 }

func (p *path) addWitness(m *member) {
	p.witnesses[p.added%64] = m
	p.added++
}

func (p *path) want(now Time) {
	if p.wanted == 0 {
		p.wanted = now
	}
}

// woke starts any wait afresh, since the process could hear nothing until now.
func (p *path) woke(now Time) {
	if p.wanted != 0 {
		p.wanted = now
	}
}

// heard notes a packet from the zone, in answer to one that was sent then.
func (r *Roster) heard(p *path, sent Time) {
	if p.down() {
		p.gap.End = r.now
		r.config.Record(p.gap)
		p.gap, p.backAt = Gap{}, r.now
	}
	p.lastLife, p.wanted = r.now, 0
	for ; len(p.suspects) > 0; p.suspects = p.suspects[1:] {
		m := p.suspects[0]
		if m.stage != suspect {
			continue
		}
		if m.failed >= sent { // an answer that was already on its way proves nothing
			p.want(r.now)
			return
		}
		r.judge(m)
	}
}

// tend looks into a silence.
func (r *Roster) tend(p *path) {
	if p.wanted == 0 {
		return
	}
	silence := r.now.Sub(p.wanted)
	pause := min(max(r.timing.pongWait/4, silence/16), r.config.Probe)
	if silence >= r.timing.pongWait && r.now.Sub(p.askedAt) >= pause {
		r.askWitness(p)
	}
	if silence >= r.timing.deafAfter && !p.down() {
		r.cutOff(p)
	}
}

// askWitness connects to the next witness that has had its rest.
func (r *Roster) askWitness(p *path) {
	n := min(p.added, 64)
	for range n {
		p.turn = (p.turn + 1) % n
		m := p.witnesses[p.turn]
		if m.stage != resting || r.now.Sub(m.dialled) < r.timing.connectRest {
			continue
		}
		if r.config.Network.Connect(Dial{Addr: m.addr, At: r.now, Timeout: r.timing.connectWait, Witness: true}) {
			m.dialled, p.askedAt = r.now, r.now
		}
		return
	}
}

// cutOff begins a gap, from the last packet on. No failure since then stands.
func (r *Roster) cutOff(p *path) {
	p.gap = Gap{Start: max(p.lastLife, r.wokeAt), Cause: CutOff, Zone: p.zone.String()}
	r.config.Record(p.gap)
	for _, m := range p.suspects {
		if m.stage == suspect {
			r.rest(m)
		}
	}
	p.suspects = nil
}
