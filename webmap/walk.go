package webmap

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
)

// walk is one job under way: a breadth-first visit of a domain's pages.
type walk struct {
	job    Job
	client client

	queue    queue
	tried    map[string]bool // by URL; false while it is only queued
	read     map[string]bool // by URL less its scheme, as http and https serve one page
	guessed  map[string]bool // starts whose scheme is only a guess
	origins  map[string]origin
	twins    twins
	reloaded bool // a page has been read again, as it asked
	refusals int  // requests for a page that have failed since one was served

	pages int
	links tally
	notes notes
}

func newWalk(x *Indexer, job Job) *walk {
	job.MaxPages = cmp.Or(min(max(job.MaxPages, 0), MaxCount), defaultPages)
	return &walk{
		job: job,
		client: client{
			indexer:  x,
			domain:   job.Domain,
			peers:    map[string]peer{},
			small:    x.buffers.Get().(*bytes.Buffer),
			deadline: x.clock.now().Add(cmp.Or(milliseconds(job.TimeMS), defaultTime)),
			delay:    milliseconds(job.DelayMS),
			requests: job.MaxPages*requestsPerPage + spareRequests,
			bytes:    maxJobBytes,
		},
		queue: queue{gavePage: map[string]bool{}},
		tried: map[string]bool{}, read: map[string]bool{}, guessed: map[string]bool{}, origins: map[string]origin{},
		twins: twins{domain: job.Domain, seen: map[string]twin{}},
		notes: notes{domain: job.Domain, missed: map[string]miss{}, reached: map[string]bool{}},
	}
}

func milliseconds(n int) time.Duration {
	return time.Duration(min(max(int64(n), 0), maxTime.Milliseconds())) * time.Millisecond
}

// run returns an *OutageError or nil: the site's own faults go in the summary.
func (w *walk) run(ctx context.Context) error {
	w.enter()
	for !w.queue.empty() && ctx.Err() == nil {
		next, before := w.queue.pop(), w.pages
		last, err := w.visit(ctx, next)
		w.queue.visited(next, w.pages > before)
		if outage, ok := errors.AsType[*OutageError](err); ok {
			return outage
		}
		if l, ok := errors.AsType[*limit](err); ok {
			w.notes.ended(l)
			return nil
		}
		if f, ok := errors.AsType[*failure](err); ok {
			w.fail(next, last, f)
		}
	}
	if len(w.notes.misses()) > 0 && w.client.left() <= 0 {
		w.notes.cut(timeLimit)
	}
	return nil
}

// enter queues those of the job's starts that lie in its domain.
func (w *walk) enter() {
	root, ok := parseURL("https://" + bracket(w.job.Domain) + "/")
	if !ok {
		return
	}
	starts := w.job.Start
	if len(starts) == 0 {
		starts = []string{"/"}
	}
	for _, start := range starts {
		if u, ok := root.resolve(start); ok {
			if domain, ok := registered(u.host); ok && domain == w.job.Domain {
				if _, whole := parseURL(start); !whole {
					w.guessed[u.href] = true
				}
				w.enqueue(u)
			}
		}
	}
}

func (w *walk) enqueue(u location) {
	if _, known := w.tried[u.href]; known {
		return
	}
	if len(u.href) > MaxURLLength {
		w.notes.cut("URL length limit")
		return
	}
	if len(w.tried) >= w.job.MaxPages+spareURLs {
		w.notes.cut("queue limit")
		return
	}
	u.href = strings.Clone(u.href) // lets go of its fragment
	u.host = strings.Clone(u.host)
	w.tried[u.href] = false
	w.queue.push(u)
}

// fail notes that a visit to first failed at last, and queues the next way to
// the same page: http after a guess at https, and www after the bare domain.
func (w *walk) fail(first, last location, f *failure) {
	w.notes.failed(last, f)
	guessed := w.guessed[first.href]
	if guessed && first.secure() && (f.status == ConnectError || f.status == TLSError || f.status == HTTPError) {
		w.guess("http://" + first.schemeless())
		return
	}
	www, ok := w.twins.withWWW(last)
	switch {
	case !ok || !f.unreached():
	case guessed:
		w.guess("https://" + www.schemeless())
	default:
		w.enqueue(www)
	}
}

func (w *walk) guess(raw string) {
	if u, ok := parseURL(raw); ok {
		w.guessed[u.href] = true
		w.enqueue(u)
	}
}

// visit reads the page that u leads to, and returns the last URL on the way. Its
// errors are those of client.get.
func (w *walk) visit(ctx context.Context, u location) (location, error) {
	var chain []string
	cookied := false // a URL may answer differently now
	for !w.read[u.schemeless()] && !w.twins.covers(u) {
		switch looped := slices.Contains(chain, u.href); {
		case looped && !cookied, len(chain) > maxRedirects, len(u.href) > MaxURLLength:
			return u, &failure{HTTPError, "redirects lead nowhere, by way of " + u.href, true}
		case w.tried[u.href] && !cookied: // and what came of it has been noted
			return u, nil
		}
		w.tried[u.href] = true
		chain = append(chain, u.href)
		r, err := w.fetch(ctx, u)
		if err != nil {
			return u, err
		}
		to, ok := r.redirect(u)
		if !ok || twinKey(to, w.job.Domain) != twinKey(u, w.job.Domain) {
			w.notes.answered(u)
		}
		if r.ok() {
			return u, w.take(ctx, u, r)
		}
		if !ok {
			return u, refusal(u, r)
		}
		domain, ok := registered(to.host)
		if !ok {
			return u, &failure{HTTPError, u.href + " redirects to " + to.host + ", which is no domain", true}
		}
		if domain != w.job.Domain {
			if w.finish(u, page{links: []location{to}}) {
				w.count(domain, to)
			}
			return u, nil
		}
		u, cookied = to, cookied || r.setsCookies()
	}
	return u, nil
}

func (w *walk) fetch(ctx context.Context, u location) (reply, error) {
	if w.pages == w.job.MaxPages {
		return reply{}, budgetLimit("page limit")
	}
	if w.client.left() <= 0 { // a forbidden URL costs no request, but matching it takes time
		return reply{}, budgetLimit(timeLimit)
	}
	if err := w.permit(ctx, u); err != nil {
		return reply{}, err
	}
	if w.refusals == maxRefusals {
		return reply{}, siteLimit(HTTPError, "gave up after %d requests in a row failed", maxRefusals)
	}
	r, err := w.client.get(ctx, u, want{bytes: maxPageBytes + 1, onlyHTML: true, refusal: HTTPError})
	switch {
	case r.code == http.StatusTooManyRequests:
		return reply{}, siteLimit(HTTPError, "%.150s answered %.50s", u.href, r.status)
	case r.ok():
		w.refusals = 0
	case err != nil, r.code >= http.StatusBadRequest && !r.absent():
		w.refusals++
	}
	return r, err
}

// finish marks u as read, and reports whether what it gave is new.
func (w *walk) finish(u location, p page) bool {
	w.client.served, w.read[u.schemeless()] = true, true
	return w.twins.add(u, p)
}

// take reads a page, if r is one. Its error is a *failure or ctx's.
func (w *walk) take(ctx context.Context, u location, r reply) (err error) {
	if !isPage(r.header) {
		w.finish(u, page{})
		w.notes.barren(u, "is "+mediaType(r.header)+", which is not HTML")
		return nil
	}
	cancelled := w.client.open(ctx, r, maxPageBytes+1, func(body []byte, broken error) {
		switch {
		case max(len(body), len(r.body)) > maxPageBytes:
			w.notes.cut("page size limit")
		case broken != nil && len(body) == 0:
			err = &failure{status: HTTPError, detail: unreadable(u, broken)}
			return
		case broken != nil:
			w.notes.failed(u, &failure{status: HTTPError, detail: unreadable(u, broken)})
		}
		p := readPage(u, r.header, body, w.client.indexer.name)
		if w.finish(u, p) {
			w.notes.page(u, p, body)
			w.follow(u, p)
		}
		w.reload(u, p, r)
	})
	return cmp.Or(cancelled, err)
}

// follow counts a page's links to other domains, and queues the rest. What it
// embeds from elsewhere is a video or an advertisement, unless it has nothing else.
func (w *walk) follow(u location, p page) {
	w.pages++
	for i, targets := range [][]location{p.links, p.embeds} {
		counts := i == 0 || len(p.links) == 0
		for _, to := range targets {
			if to.host == u.host {
				w.enqueue(to)
			} else if domain, ok := registered(to.host); domain == w.job.Domain {
				w.enqueue(to)
			} else if ok && counts {
				w.count(domain, to)
			}
		}
	}
}

// reload lets a page refresh to itself, once a job, if by https or with a new cookie.
func (w *walk) reload(u location, p page, r reply) {
	to := p.refresh
	if w.reloaded || to.href == "" || to.schemeless() != u.schemeless() || to.href == u.href && !r.setsCookies() {
		return
	}
	w.reloaded = true
	delete(w.read, to.schemeless())
	delete(w.tried, to.href)
	w.enqueue(to)
}

func (w *walk) count(domain string, to location) {
	if link := w.links.add(domain, 1); link != nil {
		link.keep(to)
	} else {
		w.notes.cut("link limit")
	}
}

func (w *walk) summary() Summary {
	if !w.client.served {
		f := cmp.Or(w.notes.worst, &failure{status: HTTPError, detail: "the job has no start within its domain"})
		return Summary{Domain: w.job.Domain, Status: f.status, Detail: clip(f.detail)}
	}
	links := w.links.sorted()
	return Summary{Domain: w.job.Domain, Status: Indexed, Detail: w.notes.detail(&w.client, len(links) > 0), Pages: w.pages, Links: links}
}
