package webmap

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"sync/atomic"
	"time"
)

// client makes one job's requests, one at a time, at the job's pace and within
// its budgets. It follows no redirect.
type client struct {
	indexer      *Indexer
	domain       string
	pools        [routes][trusts]*pool // made at first use
	peers        map[string]peer       // by origin
	cookies      cookies
	canary       *canary       // nil until the site answers, and once it is overloaded
	small, large *bytes.Buffer // for a body; large is borrowed, and mostly nil
	lax          string        // why TLS had to be lax, if it had

	deadline          time.Time // by the indexer's clock
	delay, crawlDelay time.Duration
	last              time.Time     // when the site last answered
	requests, bytes   int           // left to spend
	served            bool          // the job has something to show
	queued            time.Duration // behind other jobs
	backOffs          int
	backedOff         time.Duration
}

// peer is what has been learnt of the server behind an origin.
type peer struct {
	ip    netip.Addr // invalid behind a proxy
	trust trust
}

// reply is a response. Its body is as it was sent, and is read by client.open.
type reply struct {
	code   int
	status string
	header http.Header
	body   []byte
	broken error // why the body broke off
}

func (r reply) ok() bool { return r.code/100 == 2 }

func (r reply) absent() bool { return r.code == http.StatusNotFound || r.code == http.StatusGone }

func (r reply) overloaded() bool {
	return r.code == http.StatusTooManyRequests || r.code == http.StatusServiceUnavailable
}

func (r reply) setsCookies() bool { return len(r.header["Set-Cookie"]) > 0 }

// redirect returns where the reply to a request for u points, if anywhere.
func (r reply) redirect(u location) (location, bool) {
	switch r.code {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		if to := r.header.Get("Location"); to != "" && len(to) <= maxHrefLength {
			return u.resolve(to)
		}
	}
	return location{}, false
}

// want says which bodies to read, and how far.
type want struct {
	bytes    int
	onlyHTML bool
	refusal  Status // if the site asks for more of a pause than the job can give
}

// attempt is one try at a URL.
type attempt struct {
	url     location
	route   route
	began   time.Time
	reached Status // what a failure would count as
	reused  bool   // its connection was open already
	delayed bool   // by us: it waited for its address's turn, or the process did not run
	reply   reply
	err     error
}

// get requests u, and again after any Retry-After. Its error is a *failure, a
// *limit, an *OutageError or ctx's.
func (c *client) get(ctx context.Context, u location, w want) (reply, error) {
	for {
		r, err := c.request(ctx, u, w)
		wait, asked := r.retryAfter()
		if !asked {
			return r, err
		}
		if !c.backOff(ctx, wait) {
			return reply{}, siteLimit(w.refusal, "%.150s answered %.50s, with a Retry-After of %v", u.href, r.status, wait)
		}
	}
}

func (c *client) request(ctx context.Context, u location, w want) (r reply, err error) {
	if err := c.awaitTurn(ctx, u); err != nil {
		return reply{}, err
	}
	a := c.exchange(ctx, u, w)
	if a.delayed && (a.err != nil || a.reply.broken != nil) {
		a = c.exchange(ctx, u, w)
	}
	if ctx.Err() == nil && c.outage(ctx, a, a.began) != nil {
		a, err = c.waitOut(ctx, a, w)
	} else if a.rejected() { // the route is open now, but may not have been then
		if a = c.exchange(ctx, u, w); !a.rejected() && c.outage(ctx, a, a.began) != nil {
			a, err = c.waitOut(ctx, a, w)
		}
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return reply{}, err
	}
	c.indexer.stalls.moved()
	if a.err != nil {
		return c.fail(ctx, a, w)
	}
	if !a.doubtful() && (!a.reused || a.route == relayed) { // an old connection needs no resolver
		c.indexer.health[a.route].answered(a.began)
		if c.canary == nil {
			c.canary = &canary{domain: c.domain, robots: u.at("/robots.txt"), route: a.route}
		}
	}
	if a.reply.overloaded() {
		c.canary = nil
	}
	return a.reply, nil
}

// fail returns an attempt's failure, unless laxer TLS is allowed and gets past it.
func (c *client) fail(ctx context.Context, a attempt, w want) (reply, error) {
	f := classify(a.url, a.err, a.reached)
	if f.status != TLSError {
		return reply{}, f
	}
	if !c.indexer.config.LaxTLS {
		f.detail = fmt.Sprintf("%.170s; --lax-tls accepts old TLS and any certificate", f.detail)
		return reply{}, f
	}
	p := c.peers[a.url.origin()]
	if p.trust != verified || a.timedOut() {
		return reply{}, f
	}
	p.trust = trustAfter(a.err)
	c.peers[a.url.origin()] = p
	r, err := c.request(ctx, a.url, w)
	if err == nil {
		c.lax = cmp.Or(c.lax, f.detail)
	}
	return r, err
}

// exchange makes one attempt at u.
func (c *client) exchange(ctx context.Context, u location, w want) attempt {
	c.release()
	p, stopped := c.peers[u.origin()], c.indexer.clock.stopped()
	a := attempt{url: u, began: time.Now(), reached: ConnectError}
	var target *url.URL
	if a.route, target, a.err = c.indexer.route(u); a.err != nil {
		return a
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	clock := c.startClock(cancel)
	defer clock.timer.Stop()

	// Only the dialer knows the address, so the first request to it waits with its connection open.
	steps := progress{onConn: func(conn net.Conn) {
		if ip := remoteIP(conn); a.route == direct && ip != p.ip {
			p.ip = ip
			c.peers[u.origin()] = p
			clock.pause(func() { a.delayed = c.awaitAddress(ctx, ip) > time.Second })
		}
	}}
	request := http.Request{Method: http.MethodGet, URL: target, Header: c.indexer.header}
	c.cookies.addTo(&request, u)
	response, err := c.transport(a.route, p.trust).RoundTrip(request.WithContext(steps.trace(ctx)))
	a.reached, a.reused, a.err = steps.reached(), steps.reused.Load(), err
	if err == nil {
		defer response.Body.Close()
		switch code := response.StatusCode; {
		case a.route == relayed && (code == http.StatusBadGateway || code == http.StatusGatewayTimeout || code == http.StatusProxyAuthRequired):
			a.reached, a.err = ConnectError, proxyError(code)
		default:
			c.cookies.keep(u, response)
			a.reply, a.err = c.read(ctx, response, w, clock)
		}
	}
	if a.err != nil {
		a.err = cmp.Or(context.Cause(ctx), a.err)
	}
	if c.indexer.clock.stopped() > stopped {
		a.delayed = true
	}
	if a.reached == HTTPError {
		c.last = time.Now()
	}
	return a
}

func remoteIP(conn net.Conn) netip.Addr {
	remote, _ := conn.RemoteAddr().(*net.TCPAddr)
	return remote.AddrPort().Addr().Unmap()
}

func (c *client) read(ctx context.Context, response *http.Response, w want, clock *requestClock) (reply, error) {
	r := reply{code: response.StatusCode, status: response.Status, header: response.Header}
	if w.bytes > 0 && r.ok() && (!w.onlyHTML || isPage(r.header)) {
		r.body, r.broken = c.receive(ctx, response.Body, w.bytes, clock)
		if r.broken != nil {
			r.broken = cmp.Or(context.Cause(ctx), r.broken)
		}
		if len(r.body) == 0 {
			return r, r.broken
		}
	} else if 0 < response.ContentLength && response.ContentLength <= maxDrainBytes {
		_, _ = io.CopyN(io.Discard, response.Body, maxDrainBytes)
	}
	return r, nil
}

func (c *client) close() {
	c.closeConnections()
	c.release()
	c.indexer.buffers.Put(c.small)
	if site := c.canary; site != nil && c.crawlDelay <= c.delay { // or a probe would have long to wait
		site.last, site.delay = c.last, c.delay
		c.indexer.health[site.route].addCanary(site)
	}
}

// progress follows a request's steps, which run on the transport's goroutines.
type progress struct {
	handshaking, connected, reused atomic.Bool
	onConn                         func(net.Conn) // runs on the request's own goroutine, before it is sent
}

func (p *progress) trace(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn:           func(string) { p.connected.Store(false) }, // again, if an idle connection was dead
		TLSHandshakeStart: func() { p.handshaking.Store(true) },
		TLSHandshakeDone:  func(_ tls.ConnectionState, err error) { p.handshaking.Store(err != nil) },
		GotConn: func(c httptrace.GotConnInfo) {
			p.connected.Store(true)
			p.reused.Store(c.Reused)
			p.onConn(c.Conn)
		},
	})
}

func (p *progress) reached() Status {
	switch {
	case p.connected.Load():
		return HTTPError
	case p.handshaking.Load():
		return TLSError
	}
	return ConnectError
}
