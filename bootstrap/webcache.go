package bootstrap

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/internal/listfile"
)

// Our limits on a cache's answer. Real ones give 20 to 50 hosts.
const (
	maxCacheReply = 256 << 10
	maxCacheHosts = 1000
	maxRedirects  = 10
)

// askWebCache asks in version 2 of the GWebCache protocol, then in version 1.
func (f Finder) askWebCache(ctx context.Context, cache *url.URL, network string) (hosts []netip.AddrPort, err error) {
	client := &http.Client{Transport: &http.Transport{
		DialContext:            f.Network.Dialer(f.Policy), // also on each redirect
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: maxCacheReply,
	}}
	defer client.CloseIdleConnections() // which also ends a dial that outlived its request
	verbs := []string{"get"}
	if network == gnutella.Name { // a cache of version 1 would give Gnutella's hosts, whatever it was asked for
		verbs = append(verbs, "hostfile")
	}
	var reasons []string
	for _, verb := range verbs {
		question := url.Values{verb: {"1"}, "net": {network}, "client": {"NCRW"}, "version": {"1.0"}}
		client.CheckRedirect = func(next *http.Request, past []*http.Request) error {
			if len(past) >= maxRedirects {
				return fmt.Errorf("stopped after %d redirects", maxRedirects)
			}
			if !next.URL.Query().Has(verb) { // the redirect dropped it
				addQuestion(next.URL, question)
			}
			return nil
		}
		u := *cache
		addQuestion(&u, question)
		hosts, err = f.fetchHosts(ctx, client, u.String())
		if len(hosts) > 0 {
			return hosts, nil
		}
		if refusal, ok := errors.AsType[refusalError](err); ok {
			reasons = append(reasons, refusal.Error())
		}
		if transport, ok := errors.AsType[*url.Error](err); ok {
			err = transport.Err
			break
		}
	}
	if len(reasons) > 0 { // either may be the true one, since a cache also refuses a version that it does not speak
		return nil, fmt.Errorf("the cache answered %s", strings.Join(slices.Compact(reasons), ", and then "))
	}
	return nil, err
}

func addQuestion(u *url.URL, question url.Values) {
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+question.Encode(), "&")
}

// refusalError is a cache's own reason for giving no hosts.
type refusalError string

// Error returns the reason cut short and quoted, since a stranger wrote it.
func (e refusalError) Error() string { return fmt.Sprintf("%.200q", string(e)) }

func (f Finder) fetchHosts(ctx context.Context, client *http.Client, url string) ([]netip.AddrPort, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", f.Agent)
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	hosts, err := parseCacheReply(resp.Body)
	if _, refused := errors.AsType[refusalError](err); !refused && resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the cache answered with HTTP status %d; check the URL, or try another", resp.StatusCode)
	}
	return hosts, err
}

// isRefusal knows version 1's "ERROR" line, and version 2's warning among its information lines.
func isRefusal(line string) bool {
	line = strings.ToUpper(line)
	return strings.HasPrefix(line, "ERROR") || strings.HasPrefix(line, "I|") && strings.Contains(line, "|WARNING")
}

// parseCacheReply reads version 1's "ip:port", version 2's "H|ip:port|age", and gtk-gnutella's "ip:port,vendor".
// A reply with no host may give a [refusalError].
func parseCacheReply(r io.Reader) ([]netip.AddrPort, error) {
	reply, err := io.ReadAll(io.LimitReader(r, maxCacheReply))
	if err != nil {
		return nil, err
	}
	if len(reply) == maxCacheReply { // half a line could pass for an address with another port
		reply = reply[:bytes.LastIndexAny(reply, "\r\n")+1]
	}
	lines, err := listfile.Read(bytes.NewReader(reply))
	if err != nil {
		return nil, err
	}
	var hosts []netip.AddrPort
	var refusal error
	for _, line := range lines {
		text := strings.TrimSpace(line.Text)
		if refusal == nil && isRefusal(text) {
			refusal = refusalError(text)
		}
		if fields := strings.Split(text, "|"); len(fields) > 1 && strings.EqualFold(fields[0], "H") {
			text = fields[1]
		}
		if end := strings.IndexAny(text, ", \t"); end >= 0 {
			text = text[:end]
		}
		if addr, err := netip.ParseAddrPort(text); err == nil && addr.Port() != 0 && addr.Addr().Zone() == "" && len(hosts) < maxCacheHosts {
			hosts = append(hosts, netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port()))
		}
	}
	if len(hosts) == 0 {
		return nil, refusal
	}
	return hosts, nil
}
