// Package bootstrap turns what the user typed into a crawl's first nodes: an
// address, a list of them, an earlier crawl, a GWebCache, a UDP host cache, or
// the built-in list of public caches.
package bootstrap

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/gnutella"
)

// Source is one place to start from.
type Source struct {
	kind kind
	host string // a name or an IP
	port uint16
	url  *url.URL // of a web cache

	network string // the one that it is asked for; while it is being read, "" if it serves any

	typed     bool             // it is an argument of its own, and not from a list
	untrusted bool             // a stranger may have written it, so it must not widen the policy
	excluded  bool             // an earlier crawl's policy kept it out, and the file does not say by which rule
	denied    []frontier.Range // by the crawl that it came from; only the first node of a file has them
	crawled   string           // the network of the crawl that it came from; likewise only the first node has it
	deniedCut bool             // the file says that its crawl denied more than that

	// What a [Finder] last learnt.
	seeds    [][]netip.AddrPort
	resolved bool
	failed   bool
}

type kind uint8

const (
	plainNode kind = iota
	webCache
	udpCache
	publicList
)

// String returns the source as it would be typed.
func (s Source) String() string {
	switch s.kind {
	case webCache:
		shown := *s.url
		shown.User = nil // even a user alone may be a token
		return shown.String()
	case udpCache:
		return "uhc:" + s.hostPort()
	case publicList:
		return publicWord
	}
	return s.hostPort()
}

func (s Source) hostPort() string { return net.JoinHostPort(s.host, strconv.Itoa(int(s.port))) }

// Parse reads one bootstrap argument of a crawl of the named network, such as "gnutella".
// It leaves out what a list has for other networks. It opens files, but no socket.
func Parse(arg, network string, stdin io.Reader) ([]Source, error) {
	if strings.EqualFold(strings.TrimSpace(arg), publicWord) {
		if len(publicCaches(network)) == 0 {
			return nil, fmt.Errorf("no public cache of %s is built in; name a node as host:port", network)
		}
		return []Source{{kind: publicList, network: network}}, nil
	}
	sources, err := parseArgument(arg, stdin)
	if err != nil {
		return nil, err
	}
	first := sources[0]
	sources = slices.DeleteFunc(sources, func(s Source) bool { return s.network != "" && s.network != network })
	if len(sources) == 0 {
		return nil, fmt.Errorf("bootstrap %q serves only %s; for %s, name a node, a GWebCache, or public", arg, first.network, network)
	}
	for i := range sources {
		sources[i].network = network
	}
	return sources, nil
}

// parseArgument returns at least one source, or an error.
func parseArgument(arg string, stdin io.Reader) ([]Source, error) {
	if path, ok := strings.CutPrefix(arg, "@"); ok {
		return readFile(path)
	}
	if arg == "-" {
		return read(stdin, "standard input")
	}
	source, err := parseSource(strings.TrimSpace(arg))
	if err == nil {
		source.typed = true
		return []Source{source}, nil
	}
	if info, statErr := os.Stat(arg); statErr == nil && !info.IsDir() {
		return nil, fmt.Errorf("bootstrap %q is a file; to read a list from it, write @%s", arg, arg)
	}
	return nil, err
}

// parseSources is parseSource for the readers of lines, which return lists.
func parseSources(arg string) ([]Source, error) {
	source, err := parseSource(arg)
	if err != nil {
		return nil, err
	}
	return []Source{source}, nil
}

func parseSource(arg string) (Source, error) {
	scheme, rest, _ := strings.Cut(arg, ":")
	scheme = strings.ToLower(scheme)
	switch {
	case (scheme == "http" || scheme == "https") && strings.HasPrefix(rest, "//"):
		u, err := url.Parse(arg)
		if err != nil || u.Hostname() == "" {
			return Source{}, fmt.Errorf("bootstrap %q is not a whole URL; write it as http://example.org/gwc.php", arg)
		}
		return Source{kind: webCache, host: u.Hostname(), url: u}, nil
	case scheme == "uhc":
		source, err := parseNode(strings.TrimPrefix(rest, "//"), "uhc:")
		source.kind, source.network = udpCache, gnutella.Name
		return source, err
	case strings.HasPrefix(rest, "//"):
		return Source{}, fmt.Errorf("bootstrap %q has an unknown scheme; write host:port, uhc:host:port, or the http URL of a GWebCache", arg)
	}
	return parseNode(arg, "")
}

// parseNode reads host:port. Errors show the right form behind prefix.
func parseNode(arg, prefix string) (Source, error) {
	fail := func(problem, host string) (Source, error) {
		return Source{}, fmt.Errorf("bootstrap %q %s; write it as %s%s", prefix+arg, problem, prefix, net.JoinHostPort(host, "6346"))
	}
	host, portText, err := net.SplitHostPort(arg)
	if err != nil {
		host = strings.Trim(arg, "[]")
		if checkHost(host) == nil {
			return fail("has no port", host)
		}
		return fail("is not a host and a port", "example.org")
	}
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	if err := checkHost(host); err != nil {
		return fail(err.Error(), "example.org")
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return fail("has no port from 1 to 65535", host)
	}
	return Source{host: host, port: uint16(port)}, nil
}

func checkHost(host string) error {
	ip, err := netip.ParseAddr(host)
	switch {
	case err == nil && ip.Zone() != "":
		return errors.New("has a zone, which Gnutella cannot carry")
	case err == nil:
		return nil
	case strings.Trim(host, "0123456789.") == "", strings.ContainsFunc(host, notInName):
		return errors.New("has no valid IP address or host name")
	}
	return nil
}

func notInName(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune(".-_", r)
}
