package cluster

import (
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/internal/workqueue"
	"github.com/netcrawl/netcrawl/node"
)

const (
	// A worker fetches nothing for this long after each node that it sends back in
	// vain, up to the longest, so that the others get those nodes.
	restPerNode = 5 * time.Millisecond
	longestRest = time.Second
	// trialEvery is how often a worker in an outage takes a batch after all, in
	// case it is only its witnesses that have gone. It has trialLasts to start on it.
	trialEvery = 10 * time.Second
	trialLasts = time.Second
)

// room returns how many more batches to fetch.
func (v *visitor) room() int {
	now := time.Now()
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.cutOff {
		if now.Before(v.nextTrial) {
			return 0
		}
		v.nextTrial = now.Add(trialEvery)
		v.trialEnds = now.Add(trialLasts)
		return 1
	}
	queued := len(v.queue)
	ahead := min(v.worker.ahead()+batchSize, maxAhead)
	if queued > ahead/2 || now.Before(v.restUntil) {
		return 0
	}
	return min((ahead-queued+batchSize-1)/batchSize, v.Capacity()/batchSize-v.session.Held())
}

// rest puts off the next fetch.
func (v *visitor) rest(more time.Duration) {
	left := max(time.Until(v.restUntil), 0)
	v.restUntil = time.Now().Add(min(left+more, longestRest))
}

func (v *visitor) accept(l *workqueue.Lease) error {
	var job nodeJob
	if err := l.Decode(&job); err != nil {
		return err
	}
	nodes, witnesses, err := job.read(v.worker.Name)
	if err != nil {
		return err
	}
	policy := v.policy
	witnesses = slices.DeleteFunc(witnesses, func(addr netip.AddrPort) bool { return !policy.Allows(addr.Addr()) })
	b := &batch{l, len(nodes)}
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.witnesses) < maxAhead {
		v.witnesses = append(v.witnesses, witnesses...)
	}
	for _, a := range nodes {
		v.owners[a.Addr] = append(v.owners[a.Addr], b)
		switch {
		case len(v.owners[a.Addr]) > 1:
		case a.repeat:
			v.giveBack(a.Untried())
		case !policy.Allows(a.Addr.Addr()):
			v.finish(&node.Result{Addr: a.Addr, Outcome: node.Excluded}, caveats{})
		default:
			v.queue = append(v.queue, a)
		}
	}
	return nil
}

// giveBack leaves a node to the other workers.
func (v *visitor) giveBack(r *node.Result) {
	v.finish(r, caveats{Returned: true})
	v.rest(restPerNode)
}

// followPath stops the intake during an outage, and gives back the nodes that wait.
// That cannot be left to the reactor, whose sockets may all be stuck.
func (v *visitor) followPath(now time.Time) {
	cutOff := false
	for z := range audit.Zones {
		down, alone := v.paced.Down(z)
		cutOff = cutOff || down && !alone
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if cutOff && !v.cutOff {
		v.nextTrial = now.Add(trialEvery)
	}
	v.cutOff = cutOff
	if cutOff && now.After(v.trialEnds) {
		for _, a := range v.queue {
			v.giveBack(a.Untried())
		}
		v.queue = nil
	}
}
