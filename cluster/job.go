package cluster

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/node"
)

// nodeJob is a batch of nodes to visit. Its keys are part of the protocol.
type nodeJob struct {
	Addrs      []netip.AddrPort                   `json:"addrs"`
	Witnesses  packed                             `json:"witnesses,omitempty"` // nodes that lately answered, to check the path with
	Resume     map[netip.AddrPort]node.Checkpoint `json:"resume,omitempty"`    // where to take visits up
	NoBrowse   []netip.AddrPort                   `json:"no_browse,omitempty"` // those whose files are not to be asked for
	Patient    []netip.AddrPort                   `json:"patient,omitempty"`   // those that may not be set aside
	DeclinedBy map[netip.AddrPort][]string        `json:"declined_by,omitempty"`
}

// witnessesPerJob is few, since a worker gathers them from all its jobs.
const witnessesPerJob = 3

// witnesses is nodes that lately answered any worker. One that no node has
// answered needs them to tell whether its path works.
type witnesses struct {
	zones [audit.Zones]audit.Witnesses
	voice func(netip.AddrPort) netip.AddrPort
}

// add takes r's node, if it answered. One that did so by UDP may not accept TCP, and one
// that was waited for patiently may be slow to, so they displace no other.
func (w *witnesses) add(now time.Time, r *node.Result, patient bool) {
	zone := &w.zones[audit.ZoneOf(r.Addr)]
	if r.Outcome.Answered() && (r.Transport != node.UDP && !patient || zone.Len() < audit.MaxWitnesses) {
		zone.Add(r.Addr, w.voice(r.Addr), 0, now)
	}
}

// cover reports whether addr's zone has a witness.
func (w *witnesses) cover(addr netip.AddrPort) bool { return w.zones[audit.ZoneOf(addr)].Len() > 0 }

// pick returns a few of the zone's witnesses, in turn.
func (w *witnesses) pick(z audit.Zone) (addrs []netip.AddrPort) {
	for range min(w.zones[z].Len(), witnessesPerJob) {
		addrs = append(addrs, w.zones[z].Next())
	}
	return addrs
}

// newJob notes in each offer whether it goes with witnesses.
func newJob(offers []*offer, known *witnesses) nodeJob {
	job := nodeJob{Resume: map[netip.AddrPort]node.Checkpoint{}, DeclinedBy: map[netip.AddrPort][]string{}}
	var zones [audit.Zones]bool
	for _, o := range offers {
		job.Addrs = append(job.Addrs, o.Addr)
		o.vouched = known.cover(o.Addr)
		if z := audit.ZoneOf(o.Addr); !zones[z] {
			zones[z] = true
			job.Witnesses = append(job.Witnesses, pack(known.pick(z))...)
		}
		if o.Known != nil {
			job.Resume[o.Addr] = o.Known.Checkpoint
		}
		if o.NoBrowse {
			job.NoBrowse = append(job.NoBrowse, o.Addr)
		}
		if o.Turn != engine.FirstTurn {
			job.Patient = append(job.Patient, o.Addr)
		}
		if len(o.declinedBy) > 0 {
			job.DeclinedBy[o.Addr] = o.declinedBy
		}
	}
	return job
}

// assignment is one node of a job, as a worker sees it.
type assignment struct {
	engine.Job
	repeat bool // this worker has declined it before
}

// read checks the job, and returns what it asks of the named worker.
func (job *nodeJob) read(worker string) (nodes []assignment, witnesses []netip.AddrPort, err error) {
	if n := len(job.Addrs); n == 0 || n > maxAhead {
		return nil, nil, fmt.Errorf("it has %d addresses", n)
	}
	witnesses, err = job.Witnesses.appendTo(nil)
	for _, addr := range job.Addrs {
		a := assignment{Job: engine.Job{Addr: addr}, repeat: slices.Contains(job.DeclinedBy[addr], worker)}
		a.NoBrowse = slices.Contains(job.NoBrowse, addr)
		a.Turn = engine.FirstTurn
		if slices.Contains(job.Patient, addr) {
			a.Turn = engine.SecondTurn
		}
		if from := job.Resume[addr]; from != "" {
			a.Known = &node.Result{Addr: addr, Outcome: node.Interrupted, Checkpoint: from}
			witnesses = append(witnesses, addr)
		}
		nodes = append(nodes, a)
	}
	return nodes, witnesses, err
}
