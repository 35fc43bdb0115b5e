package webmap

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/netcrawl/netcrawl/frontier/guard"
)

// ErrExcluded is how a [Config.Dial] refuses an address that its policy forbids.
// It may be wrapped. A site that is refused so gets the status [Excluded].
var ErrExcluded = guard.ErrExcluded

// Config says who an Indexer is, and how it reaches the web.
type Config struct {
	// Agent is the User-Agent. Its first word is the name looked for in robots.txt.
	Agent string
	// Allows is the address policy. Nil allows every address. An IP or localhost
	// in a URL is put to it even if a proxy would carry the request.
	Allows func(netip.Addr) bool
	// Dial connects to sites, and must apply the policy to what a name resolves
	// to, refusing with [ErrExcluded]. Nil means the system's dialer, within Allows.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Proxy returns the proxy for a URL's scheme and host, or nil for none, as
	// httpproxy.FromEnvironment().ProxyFunc() does. Nil means no proxies.
	Proxy func(*url.URL) (*url.URL, error)
	// DialProxy connects to proxies, which are trusted. Nil means the system's dialer.
	DialProxy func(ctx context.Context, network, address string) (net.Conn, error)
	// Lookup is the resolver behind Dial, and is used to see whether that works.
	// Nil means the system's.
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	// TLS may be nil.
	TLS *tls.Config
	// LaxTLS also reads sites with old TLS or a certificate that cannot be
	// verified. Their summaries say so.
	LaxTLS bool
	// IPRate limits the requests a second to one IP address, by all jobs together.
	// Zero means [DefaultIPRate], and a negative number no limit. Loopback and
	// proxies have none.
	IPRate int
	// Patience is how long an outage may hold up every job before they fail with
	// it. They fail at once if no request has ever got out. Zero means never.
	Patience time.Duration
	// Notify, if set, hears of an outage that jobs are waiting out, at most once a minute.
	Notify func(*OutageError)
}

// Indexer runs jobs, any number at once. Each holds a few descriptors at most.
type Indexer struct {
	config Config
	header http.Header // of every request; never changed
	// relay carries plain HTTP to the proxy. Such connections belong to no site,
	// so they alone outlive a job.
	relay       *http.Transport
	name        string    // that robots.txt and pages know us by
	buffers     sync.Pool // of *bytes.Buffer, for small bodies
	large, open bufferSet
	addresses   addressPace
	health      [routes]routeHealth
	stalls      stalls
	clock       *runClock
	rootless    bool // there is no authority to verify a certificate by
}

// maxIdleRelays bounds the connections to a proxy that wait for a request.
const maxIdleRelays = 256

// NewIndexer returns an Indexer, which must be closed.
func NewIndexer(config Config) *Indexer {
	if config.Allows == nil {
		config.Allows = func(netip.Addr) bool { return true }
	}
	if config.Dial == nil {
		config.Dial = systemDialer(config.Allows).DialContext
	}
	if config.DialProxy == nil {
		config.DialProxy = new(net.Dialer).DialContext
	}
	if config.Lookup == nil {
		config.Lookup = net.DefaultResolver.LookupNetIP
	}
	if config.Proxy == nil {
		config.Proxy = func(*url.URL) (*url.URL, error) { return nil, nil }
	}
	roots := cmp.Or(config.TLS, new(tls.Config)).RootCAs
	if roots == nil {
		// The roots are read once. Left until descriptors are short, that could
		// fail, and every site's certificate with it.
		roots, _ = x509.SystemCertPool()
	}
	config.Agent = cmp.Or(config.Agent, "netcrawl")
	x := &Indexer{
		config:    config,
		header:    http.Header{"User-Agent": {config.Agent}, "Accept": {"text/html,*/*;q=0.5"}, "Accept-Encoding": {"gzip"}},
		name:      config.Agent[:strings.IndexAny(config.Agent+" ", " /")],
		large:     newBufferSet(largeBodies),
		open:      newBufferSet(openBodies),
		addresses: addressPace{interval: time.Second / time.Duration(cmp.Or(config.IPRate, DefaultIPRate)), next: map[netip.Addr]time.Time{}},
		buffers:   sync.Pool{New: func() any { return new(bytes.Buffer) }},
		clock:     newRunClock(),
		rootless:  roots == nil || roots.Equal(x509.NewCertPool()),
	}
	x.relay = x.transport(true, verified, maxIdleRelays)
	return x
}

// Index is an [IndexFunc]. Limits left at zero are 100 pages and five minutes.
func (x *Indexer) Index(ctx context.Context, job Job) (Summary, error) {
	w := newWalk(x, job)
	defer w.client.close()
	x.stalls.add(1, 0)
	defer x.stalls.add(-1, 0)
	if err := cmp.Or(w.run(ctx), ctx.Err()); err != nil {
		return Summary{}, err
	}
	return w.summary(), nil
}

// Close ends the Indexer's goroutine and its connections to the proxy. Call it once the jobs have returned.
func (x *Indexer) Close() {
	x.clock.close()
	x.relay.CloseIdleConnections()
}

func systemDialer(allows func(netip.Addr) bool) *net.Dialer {
	return &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || !allows(to.Addr().Unmap()) {
			return ErrExcluded
		}
		return nil
	}}
}
