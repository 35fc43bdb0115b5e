package webmap

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
)

// failure is why a URL could not be read.
type failure struct {
	status Status
	detail string
	// lasting means that there is no page for us there, and not that one was missed.
	lasting bool
}

func (f *failure) Error() string { return f.detail }

// unreached reports whether no request got to a server.
func (f *failure) unreached() bool {
	return f.status == DNSError || f.status == ConnectError || f.status == TLSError
}

// outranks reports whether f came nearer to a page than g, and so says more
// about the site.
func (f *failure) outranks(g *failure) bool {
	order := []Status{DNSError, Excluded, ConnectError, TLSError, HTTPError, RobotsDenied}
	return g == nil || slices.Index(order, f.status) > slices.Index(order, g.status)
}

// limit ends a job: a budget has run out, or the site has asked to be left alone.
type limit struct {
	status Status // "" for a budget, which says less of a site than any failure
	detail string
}

func budgetLimit(detail string) *limit { return &limit{detail: detail} }

func siteLimit(status Status, format string, args ...any) *limit {
	return &limit{status, fmt.Sprintf(format, args...)}
}

func (l *limit) Error() string { return l.detail }

// classify names the failure of a request. Reached is the status of the step
// that it had got to.
func classify(u location, err error, reached Status) *failure {
	detail := err.Error()
	if errors.Is(err, context.DeadlineExceeded) {
		detail = "timed out"
	}
	f := &failure{status: reached, detail: u.origin() + ": " + detail}
	dns, unresolved := errors.AsType[*net.DNSError](err)
	switch {
	case errors.Is(err, ErrExcluded):
		f.status, f.lasting = Excluded, true
	case unresolved:
		f.status, f.lasting = DNSError, dns.IsNotFound
	}
	return f
}

// refusal is the failure of a URL that answered with neither a page nor a redirect.
func refusal(u location, r reply) *failure {
	lasting := r.absent() || r.code == http.StatusUnauthorized
	return &failure{HTTPError, u.href + " answered " + r.status, lasting}
}

// isShortage reports whether err is this host's passing lack of descriptors,
// memory or ports.
func isShortage(err error) bool {
	dns, _ := errors.AsType[*net.DNSError](err)
	for _, errno := range []syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM} {
		// The resolver keeps only the text of its socket's error.
		if errors.Is(err, errno) || dns != nil && strings.HasSuffix(dns.Err, errno.Error()) {
			return true
		}
	}
	return errors.Is(err, syscall.EADDRNOTAVAIL) && !dialledIPv6(err)
}

// dialledIPv6 reports whether err is of an address that a sound host may lack the means to reach.
func dialledIPv6(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	if !ok {
		return false
	}
	to, ok := op.Addr.(*net.TCPAddr)
	return ok && to.IP.To4() == nil
}
