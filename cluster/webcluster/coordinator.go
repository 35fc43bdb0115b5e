// Package webcluster spreads a web map over workers on NATS. It says what a map's
// jobs and results are; workqueue carries them.
package webcluster

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/workqueue"
	"github.com/netcrawl/netcrawl/webmap"
)

const (
	// kind is part of the protocol.
	kind workqueue.Kind = "web"
	// spareDomains are out beyond what the workers can hold.
	spareDomains = 32
	// lookEvery is how often the coordinator acts when no result comes.
	lookEvery = 500 * time.Millisecond
)

// plan holds a map's address policy. A site leads to further addresses, so
// only the worker can apply it, and does within its own.
type plan struct {
	Allow []frontier.Range `json:"allow"`
	Deny  []frontier.Range `json:"deny"`
	Manners
}

// Manners is how a map asks for its sites to be read.
type Manners struct {
	Contact string `json:"contact,omitempty"` // for a worker that has none
	LaxTLS  bool   `json:"lax_tls,omitempty"`
}

// Coordinate hands a web map's jobs to workers until it is over or ctx ends, and then
// deletes the stream.
func Coordinate(ctx context.Context, conn *workqueue.Conn, name string, replicas int, policy *frontier.Policy, manners Manners, source webmap.Source) error {
	setUp := context.WithoutCancel(ctx)
	rules := policy.Rules()
	stream, err := conn.OpenStream(setUp, name, replicas, kind, plan{rules.Allow, rules.Deny, manners})
	if err != nil {
		return err
	}
	defer stream.Close()
	if err := stream.Start(setUp); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	var leaseErr error // why leased was closed
	leased := make(chan webmap.Job)
	go func() {
		defer close(leased)
		for {
			job, err := source.Lease(ctx)
			if err != nil {
				leaseErr = err
				return
			}
			leased <- job
		}
	}()
	out := map[string]webmap.Job{}
	defer func() {
		stop()
		for job := range leased {
			source.Return(job)
		}
		for _, job := range out {
			source.Return(job)
		}
	}()

	excluders := map[string]bool{}
	for tick := time.Tick(lookEvery); ; {
		next := leased
		if len(out) >= stream.Window(spareDomains) {
			next = nil
		}
		select {
		case job, more := <-next:
			if !more && (errors.Is(leaseErr, io.EOF) || ctx.Err() != nil) {
				return nil
			} else if !more {
				return leaseErr
			}
			out[job.Domain] = job
			stream.Post(job)
		case d := <-stream.Results():
			var summary webmap.Summary
			if err := json.Unmarshal(d.Data, &summary); err != nil {
				stream.Reject(d, err)
				continue
			}
			if _, awaited := out[summary.Domain]; awaited {
				if summary.Status == webmap.Excluded && !excluders[d.Worker] && !forbids(policy, summary.Domain) {
					excluders[d.Worker] = true
					conn.Log().Warn().Msgf("worker %q excludes %q, by the map's policy or its own; by default a worker dials only public addresses", d.Worker, summary.Domain)
				}
				delete(out, summary.Domain)
				source.Complete(summary)
			}
			d.Ack()
		case <-tick: // the window may have grown
			if err := stream.Check(ctx, len(out)); err != nil {
				return err
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// forbids reports whether the domain is an IP that the policy does not allow.
func forbids(policy *frontier.Policy, domain string) bool {
	ip, err := netip.ParseAddr(domain)
	return err == nil && !policy.Allows(ip)
}
