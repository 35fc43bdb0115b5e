package engine

import (
	"net/netip"
	"slices"
)

// Cap is a queue's limit on the visits under way to one IP. A failure gives up its
// place while it is audited, so that it does not keep that IP's other nodes waiting.
type Cap interface {
	// Pause gives up the place of a job that is out.
	Pause(addr netip.AddrPort)
	// Unpause takes it again, and reports false if there is none just now.
	Unpause(addr netip.AddrPort) bool
}

// noCap is that of a queue whose jobs keep their places.
type noCap struct{}

func (noCap) Pause(netip.AddrPort)        {}
func (noCap) Unpause(netip.AddrPort) bool { return true }

// holdAgain holds a job that the audit gave back, once it has a place.
func (p *Pacer) holdAgain(job Job) {
	if p.Cap.Unpause(job.Addr) {
		p.hold(job)
		return
	}
	p.capped = append(p.capped, job)
	p.held++
}

// uncap gives free places to the jobs that wait for one, before the queue can give them to new nodes.
func (p *Pacer) uncap() {
	p.capped = slices.DeleteFunc(p.capped, func(job Job) bool {
		placed := p.Cap.Unpause(job.Addr)
		if placed {
			p.held--
			p.hold(job)
		}
		return placed
	})
}
