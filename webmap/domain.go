package webmap

import (
	"fmt"
	"net/netip"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// The limits of the DNS.
const (
	maxHostLength  = 253
	maxLabelLength = 63
)

// Domain returns the registered domain of a host, by the public suffix list, in
// lower-case ASCII with no trailing dot or port. An IP address (without
// brackets), localhost and a suffix such as github.io stand for themselves.
func Domain(host string) (string, error) {
	if host != "" && !strings.ContainsAny(host, `/\?#@`) {
		if u, ok := parseURL("http://" + bracket(host) + "/"); ok {
			if domain, ok := registered(u.host); ok {
				return domain, nil
			}
		}
	}
	return "", fmt.Errorf("%.100q is not a domain; write one as example.org", host)
}

// registered is Domain for a host that came from a location.
func registered(host string) (string, bool) {
	if ip, ok := literal(host); ok {
		return ip.String(), true
	}
	if !isHostName(host) || !strings.Contains(host, ".") && host != "localhost" {
		return "", false
	}
	suffix, _ := publicsuffix.PublicSuffix(host)
	domain := host[strings.LastIndexByte(host[:max(0, len(host)-len(suffix)-1)], '.')+1:]
	if strings.Contains(domain, "xn--") {
		// The parser writes some Punycode that it will not read, as for "≠".
		if u, _ := parseURL("http://" + domain); u.host != domain {
			return "", false
		}
	}
	return domain, true
}

// literal returns the IP address that a location's host is, if it is one.
func literal(host string) (netip.Addr, bool) {
	if last := host[len(host)-1]; last > '9' && !strings.Contains(host, ":") {
		return netip.Addr{}, false // spares names the cost of an error
	}
	ip, err := netip.ParseAddr(host)
	return ip.Unmap(), err == nil
}

// isHostName is stricter than the URL standard, which lets through punctuation
// that no resolver takes.
func isHostName(host string) bool {
	label := 0
	for i := range len(host) {
		switch c := host[i]; {
		case c == '.' && label > 0:
			label = 0
		case label < maxLabelLength && ('a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_'):
			label++
		default:
			return false
		}
	}
	return label > 0 && len(host) <= maxHostLength
}

// bracket returns a host as a URL spells it.
func bracket(host string) string {
	if strings.Count(host, ":") > 1 && host[0] != '[' {
		return "[" + host + "]"
	}
	return host
}

// NewJob returns the job, with no limits set, for what a user typed: a URL, or a
// bare host with an optional port and path.
func NewJob(start string) (Job, error) {
	typed := strings.TrimSpace(strings.TrimPrefix(start, "\ufeff")) // as $(cat seeds.txt) gives it
	start = text.WithoutUserinfo(start)                             // for errors
	scheme, _, whole := strings.Cut(typed, "://")
	whole = whole && !strings.ContainsAny(scheme, "/?#")
	if whole && !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
		return Job{}, fmt.Errorf("%.100q is not a web address; begin it with https:// or http://", start)
	}
	authority := typed[:strings.IndexAny(typed+"/", `/\?#`)]
	if !whole {
		typed = "https://" + bracket(authority) + typed[len(authority):]
	}
	u, ok := parseURL(typed)
	if !ok || authority == "" || !whole && strings.Contains(authority, "@") {
		return Job{}, fmt.Errorf("%.100q is neither a URL nor a domain; write it as https://example.org/ or example.org", start)
	}
	domain, ok := registered(u.host)
	if !ok {
		return Job{}, fmt.Errorf("%.100q has no domain; write its host in full, as in example.org", start)
	}
	if len(u.href) > MaxURLLength {
		return Job{}, fmt.Errorf("%.100q is longer than %d bytes; start from a shorter URL", start, MaxURLLength)
	}
	entry := u.href
	if !whole {
		entry = "//" + u.schemeless()
		if u.authority() == bracket(domain) && !strings.HasPrefix(u.path(), "//") {
			entry = u.path()
		}
	}
	return Job{Domain: domain, Start: []string{entry}}, nil
}
