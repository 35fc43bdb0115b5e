package webmap

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"
)

// controlName is reserved, and names no host. A "no such host" for it tells a
// domain whose name servers are dead from a dead resolver.
const controlName = "netcrawl.example."

const (
	checkProxy    = "check the proxy, and HTTP_PROXY and HTTPS_PROXY"
	checkPassword = "give its user and password in HTTP_PROXY and HTTPS_PROXY, as in http://user:password@host:port"
	checkNetwork  = "check this machine's network, firewall and DNS settings"
	checkSender   = "check its firewall and routes, and any --source"
	checkRoots    = "install them (the package ca-certificates), or name a file of them in SSL_CERT_FILE"
	checkLimits   = "raise the limit (ulimit -n, for files), or read fewer domains at once"
)

// proxyError is the status code with which a proxy turned a request down.
type proxyError int

func (a proxyError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the proxy answered %d %s", int(a), http.StatusText(int(a))))
}

// outage tells whose fault a failed attempt was. It returns the fault if that is
// on our side, and nil if it is the site's or there was none. The attempt's route
// counts as working if it has carried an answer to a request begun after since.
func (c *client) outage(ctx context.Context, a attempt, since time.Time) *OutageError {
	if outage := a.plainOutage(); outage != nil {
		return outage
	}
	if _, unverified := errors.AsType[*tls.CertificateVerificationError](a.err); unverified && c.indexer.rootless && !c.indexer.config.LaxTLS {
		return &OutageError{errors.New("this machine has no CA certificates"), checkRoots}
	}
	if !a.doubtful() {
		return nil
	}
	switch c.indexer.health[a.route].check(ctx, c, a, since) {
	case open:
		return nil
	case blocked:
		if outage := a.likelyOutage(); outage != nil {
			return outage
		}
		return a.stoppage()
	case untried:
		if a.route != direct && a.hungUp() {
			return &OutageError{fmt.Errorf("the proxy gives no answer: %w", a.err), checkProxy}
		}
	case unknown:
		// No job has ended yet. Those under way will show whether this site alone has stopped.
		if a.rejected() && c.peers[a.url.origin()].ip.IsValid() && !c.indexer.stalls.alone() {
			return a.stoppage()
		}
	}
	if _, unresolved := errors.AsType[*net.DNSError](a.err); unresolved && !c.indexer.resolves(ctx) {
		return &OutageError{fmt.Errorf("the resolver gives no answers: %w", a.err), checkNetwork}
	}
	return a.likelyOutage()
}

func (x *Indexer) resolves(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, err := x.config.Lookup(ctx, "ip", controlName)
	dns, _ := errors.AsType[*net.DNSError](err)
	return err == nil || dns != nil && dns.IsNotFound
}

// plainOutage returns a fault that no site can have caused.
func (a attempt) plainOutage() *OutageError {
	if a.err == nil {
		return nil
	}
	op, _ := errors.AsType[*net.OpError](a.err)
	switch {
	case isShortage(a.err):
		return &OutageError{fmt.Errorf("this machine has run short: %w", a.err), checkLimits}
	case op != nil && op.Op == "proxyconnect":
		return &OutageError{fmt.Errorf("the proxy cannot be reached: %w", op.Err), checkProxy}
	case op != nil && op.Op == "socks connect" && strings.Contains(op.Err.Error(), "authentication"): // net/http gives only text
		return &OutageError{fmt.Errorf("the proxy refuses us: %w", op.Err), checkPassword}
	case a.route == tunnelled && errors.Is(a.err, proxyError(http.StatusProxyAuthRequired)):
		return &OutageError{a.err, checkPassword}
	}
	return nil
}

// likelyOutage returns a fault that is ours, unless other sites can be reached:
// a site can send a 407 through a proxy, and its router can deny a route.
func (a attempt) likelyOutage() *OutageError {
	switch {
	case errors.Is(a.err, proxyError(http.StatusProxyAuthRequired)):
		return &OutageError{a.err, checkPassword}
	case errors.Is(a.err, syscall.ENETDOWN), errors.Is(a.err, syscall.ENETUNREACH) && !dialledIPv6(a.err):
		return &OutageError{fmt.Errorf("this machine is cut off: %w", a.err), checkNetwork}
	case errors.Is(a.err, syscall.EINVAL), errors.Is(a.err, syscall.EPERM):
		return &OutageError{fmt.Errorf("this machine will not send there: %w", a.err), checkSender}
	}
	return nil
}

// stoppage is the outage that shows only in that nothing answers.
func (a attempt) stoppage() *OutageError {
	remedy := checkProxy
	if a.route == direct {
		remedy = checkNetwork
	}
	return &OutageError{fmt.Errorf("sites that answered before have stopped: %s", a.cause()), remedy}
}

// doubtful reports whether a failed in a way that a dead site and an outage share.
func (a attempt) doubtful() bool {
	if a.err == nil {
		return a.route == relayed && a.reply.code == http.StatusServiceUnavailable // as Squid says 502
	}
	if dns, ok := errors.AsType[*net.DNSError](a.err); ok {
		return !dns.IsNotFound
	}
	if answer, ok := errors.AsType[proxyError](a.err); ok {
		return answer == http.StatusProxyAuthRequired || answer >= http.StatusBadGateway
	}
	return a.timedOut() || a.route != direct && a.hungUp() || a.likelyOutage() != nil || a.rejected() ||
		a.route == tunnelled && a.reached == ConnectError && !errors.Is(a.err, ErrExcluded)
}

// rejected reports whether a was turned back, which our own firewall does in the same words as a site's.
func (a attempt) rejected() bool {
	return errors.Is(a.err, syscall.ECONNREFUSED) || errors.Is(a.err, syscall.EHOSTUNREACH) || errors.Is(a.err, syscall.EACCES)
}

func (a attempt) timedOut() bool {
	err, ok := errors.AsType[net.Error](a.err)
	return ok && err.Timeout()
}

// hungUp reports whether a proxy took the connection and then broke it off.
func (a attempt) hungUp() bool {
	_, answered := errors.AsType[proxyError](a.err)
	op, _ := errors.AsType[*net.OpError](a.err)
	return a.err != nil && !answered && !a.timedOut() && a.reply.code == 0 && !errors.Is(a.err, ErrExcluded) &&
		(a.route == relayed || a.reached == ConnectError && (op == nil || op.Op != "socks connect"))
}

// cause is no *failure, so that nothing takes the outage around it for the site's.
func (a attempt) cause() string {
	return classify(a.url, cmp.Or[error](a.err, proxyError(a.reply.code)), a.reached).detail
}
