package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/node"
)

const (
	// A node that comes back waits this much longer each time, up to the longest.
	offerPause        = 50 * time.Millisecond
	longestOfferPause = 2 * time.Second
	// maxOffers, about ten minutes' worth, ends the wait for a worker that never takes a declined node.
	maxOffers = 300
)

// offer is a node that is out with the workers. It may pass through several: one
// that is cut off returns it, and one that may not or cannot dial it declines it.
type offer struct {
	engine.Job
	vouched bool // it last went out with witnesses

	times int       // that it has come back
	due   time.Time // when to offer it again; zero unless it has come back

	declinedBy []string
	declined   *node.Result // what stands if every worker declines
}

// decline notes a worker's reason. A failure tells more than an exclusion.
func (o *offer) decline(r *node.Result) {
	if !slices.Contains(o.declinedBy, r.Worker) {
		o.declinedBy = append(o.declinedBy, r.Worker)
	}
	if o.declined == nil || r.Outcome > o.declined.Outcome {
		o.declined = r.Clone()
	}
}

// failed reports whether a worker declined after dialling in vain.
func (o *offer) failed() bool {
	return o.declined != nil && o.declined.Outcome.Status() != node.StatusUntried
}

func (o *offer) declinedByAll(workers []string) bool {
	return len(workers) > 0 && !slices.ContainsFunc(workers, func(w string) bool { return !slices.Contains(o.declinedBy, w) })
}

// untried returns the result that lets a later run take the node up.
func (o *offer) untried(worker string) *node.Result {
	r := *o.Untried()
	r.Worker = cmp.Or(worker, r.Worker)
	return &r
}

// takeBack has a node that the worker did not finish wait for its next offer.
func (co *coordinator) takeBack(now time.Time, o *offer, worker string) {
	co.trouble.of(worker).refusedAt = now
	if o.due.IsZero() {
		o.due = now.Add(min(time.Duration(o.times)*offerPause, longestOfferPause))
		o.times++
		co.returned = append(co.returned, o)
	}
}

// review finishes the returned nodes that no worker will take, and returns those
// to offer again. While it is not known who is at work, it only waits.
func (co *coordinator) review(now time.Time, workers []string) (again []*offer) {
	if len(workers) == 0 {
		return nil
	}
	waiting := co.returned[:0]
	for _, o := range co.returned {
		if o.failed() && !o.vouched && co.witnesses.cover(o.Addr) { // its failure can now be checked
			o.declined = nil
			o.declinedBy = nil
		}
		switch {
		case co.out[o.Addr] != o: // a worker that had it twice has finished it
		case o.declinedByAll(workers):
			co.finish(now, o, o.declined, caveats{})
		case o.times > maxOffers && o.failed():
			co.finish(now, o, o.untried(o.declined.Worker), caveats{})
		case o.times > maxOffers && o.declined != nil:
			co.finish(now, o, o.declined, caveats{})
		case now.Before(o.due):
			waiting = append(waiting, o)
		default:
			o.due = time.Time{}
			again = append(again, o)
		}
	}
	clear(co.returned[len(waiting):])
	co.returned = waiting
	return again
}
