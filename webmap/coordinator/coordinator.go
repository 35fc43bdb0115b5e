package coordinator

import (
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/store"
)

const (
	maxStarts = 8 // that links may give a domain
	// maxUnsaved is the rows at which leases stop until a batch has been taken.
	// It keeps a slow disk from stretching what a crash can lose.
	maxUnsaved = 10_000
	// suspicious is how many domains must fail to connect, while none has
	// answered, for the fault to be taken as ours.
	suspicious = 3
)

// coordinator is the [webmap.Source] of a run.
type coordinator struct {
	config Config

	mu       sync.Mutex
	domains  map[string]*domain
	schedule schedule
	novelty  novelty
	batch    store.Batch
	unsaved  int
	proven   bool             // a site has answered in this run
	held     []webmap.Summary // of the domains that could not be connected to before that
	changed  chan struct{}    // closed by wake; nil while nobody waits
}

func newCoordinator(config Config, stored []store.Domain, recent []store.Scan) *coordinator {
	c := &coordinator{config: config, domains: make(map[string]*domain, len(stored)), schedule: schedule{maxDomains: config.MaxDomains}}
	for _, scan := range recent {
		c.novelty.add(scan)
	}
	indexed := map[string]bool{}
	for _, d := range stored {
		c.know(&domain{name: d.Name, start: d.Start, scanned: d.Scanned})
		indexed[d.Name] = d.Status == webmap.Indexed
	}
	now, offered := time.Now(), map[string]bool{}
	start := func(seed webmap.Job, retry bool) {
		d, changed := c.enter(seed.Domain, seed.Start, math.MaxInt, now)
		if (changed || retry) && !offered[d.name] {
			offered[d.name] = true
			c.schedule.offer(d)
		}
	}
	for _, seed := range config.Seeds {
		start(seed, !indexed[seed.Domain])
	}
	for _, seed := range config.Listed {
		start(seed, false)
	}
	for _, s := range stored {
		switch d := c.domains[s.Name]; {
		case offered[s.Name]:
		case s.Status == store.Queued, s.Status == webmap.Excluded && config.RetryExcluded:
			c.schedule.offer(d)
		case config.Rescan != nil && (config.Repeat || now.Sub(d.scanned) >= *config.Rescan):
			c.schedule.aging.push(d)
		}
	}
	if config.Rescan != nil {
		c.schedule.age = *config.Rescan
		slices.SortStableFunc(c.schedule.aging, func(a, b *domain) int { return a.scanned.Compare(b.scanned) })
	}
	return c
}

func (c *coordinator) know(d *domain) {
	c.domains[d.name] = d
	c.config.Progress.Known.Add(1)
	if d.scanned.IsZero() {
		c.config.Progress.Queued.Add(1)
	}
}

// enter makes a domain known, and adds to its starts until it has limit.
func (c *coordinator) enter(name string, start []string, limit int, now time.Time) (d *domain, changed bool) {
	d = c.domains[name]
	if d == nil {
		d = &domain{name: name}
		c.know(d)
	}
	for _, u := range start {
		if len(d.start) < limit && !slices.Contains(d.start, u) {
			d.start = append(d.start, u)
			changed = true
		}
	}
	if changed {
		c.batch.Entries = append(c.batch.Entries, store.Entry{Domain: name, Start: d.start, Time: now})
		c.unsaved++
	}
	return d, changed
}

// Lease implements [webmap.Source].
func (c *coordinator) Lease(ctx context.Context) (webmap.Job, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ctx.Err() == nil {
		if c.schedule.ending() != store.Unfinished {
			return webmap.Job{}, io.EOF
		}
		if c.unsaved < maxUnsaved {
			if d := c.schedule.take(time.Now()); d != nil {
				c.config.Progress.Active.Add(1)
				job := c.config.Limits
				job.Domain, job.Start = d.name, slices.Clone(d.start)
				return job, nil
			}
		}
		c.wait(ctx)
	}
	return webmap.Job{}, ctx.Err()
}

// wait needs no timer for a domain that comes of age, since each drain wakes it.
func (c *coordinator) wait(ctx context.Context) {
	if c.changed == nil {
		c.changed = make(chan struct{})
	}
	changed := c.changed
	c.mu.Unlock()
	defer c.mu.Lock()
	select {
	case <-changed:
	case <-ctx.Done():
	}
}

func (c *coordinator) wake() {
	if c.changed != nil {
		close(c.changed)
		c.changed = nil
	}
}

// Complete implements [webmap.Source].
func (c *coordinator) Complete(claimed webmap.Summary) {
	summary, err := claimed.Clean()
	if err != nil {
		c.config.Log.Warn().Msg("refused a worker's " + text.Terminal(err.Error()))
		c.Return(webmap.Job{Domain: claimed.Domain})
		return
	}
	c.config.Log.Debug().Str("domain", summary.Domain).Str("status", string(summary.Status)).Int("pages", summary.Pages).Msg("scanned")
	c.endLease(summary.Domain, func(d *domain) {
		if summary.Status == webmap.ConnectError && !c.proven {
			c.held = append(c.held, summary)
			return
		}
		if summary.Status != webmap.DNSError && summary.Status != webmap.Excluded {
			c.proven = true
		}
		c.record(d, summary)
	})
}

// settle deals with the held failures once it can. A worker tells a dead site
// from a dead network by sites that it has read, and at first it has none.
func (c *coordinator) settle() {
	few := len(c.held) < suspicious
	if !c.proven && (!few || c.schedule.busy()) {
		return
	}
	for _, summary := range c.held {
		if d := c.domains[summary.Domain]; few {
			c.record(d, summary)
		} else {
			c.schedule.ready.push(d)
		}
	}
	c.held = nil
}

// cutOff returns an error if many domains were tried, and none answered.
func (c *coordinator) cutOff() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.held) < suspicious {
		return nil
	}
	return fmt.Errorf("no site answered, so %d are left for the next run (%s); check this machine's network and firewall, and the starts",
		len(c.held), text.Terminal(c.held[0].Detail))
}

// Return implements [webmap.Source].
func (c *coordinator) Return(job webmap.Job) {
	c.endLease(job.Domain, func(d *domain) {
		if !c.schedule.retry(d) {
			c.record(d, webmap.Summary{Domain: d.name, Status: store.Abandoned, Detail: fmt.Sprintf("no result in %d tries", d.returns)})
		}
	})
}

// endLease calls then under the lock, if the domain was leased.
func (c *coordinator) endLease(name string, then func(*domain)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if d := c.domains[name]; d != nil && d.leased {
		c.schedule.release(d)
		c.config.Progress.Active.Add(-1)
		then(d)
		c.settle()
		c.wake()
	}
}

func (c *coordinator) record(d *domain, summary webmap.Summary) {
	now, progress := time.Now(), c.config.Progress
	var scan store.Scan
	for _, link := range summary.Links {
		if c.domains[link.Domain] != nil {
			scan.Known++
			c.enter(link.Domain, link.URLs, maxStarts, now)
			continue
		}
		scan.New++
		found, _ := c.enter(link.Domain, append(link.URLs, root(link)), maxStarts, now)
		c.schedule.offer(found)
	}
	if d.scanned.IsZero() {
		progress.Queued.Add(-1)
	}
	if summary.Status == webmap.Indexed {
		progress.Read.Add(1)
	} else {
		progress.Failed.Add(1)
	}
	progress.Pages.Add(int64(summary.Pages))
	c.novelty.add(scan)
	scan.Stage = c.novelty.stage(d.rescan, int(progress.Queued.Load()))
	c.batch.Results = append(c.batch.Results, store.Result{Summary: summary, Scan: scan, Time: now})
	c.unsaved += 1 + len(summary.Links)
	d.scanned = now
	d.returns = 0
	if c.config.Repeat {
		c.schedule.aging.push(d)
	}
}

// root returns a linked domain's root, by the scheme and port that are known to be in use.
func root(link webmap.Link) string {
	if len(link.URLs) == 0 {
		return "/"
	}
	u, err := whatwg.Parse(link.URLs[0])
	if err != nil {
		return "/"
	}
	return u.Scheme() + "://" + strings.TrimSuffix(net.JoinHostPort(link.Domain, u.Port()), ":") + "/"
}

// drain takes what has not been saved, with how the run stands.
func (c *coordinator) drain() store.Batch {
	c.mu.Lock()
	defer c.mu.Unlock()
	batch := c.batch
	batch.Ending = c.schedule.ending()
	c.batch, c.unsaved = store.Batch{}, 0
	c.wake()
	return batch
}
