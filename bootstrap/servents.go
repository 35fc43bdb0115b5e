package bootstrap

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/internal/listfile"
)

// limeWireCache matches a UDP host cache's cells in LimeWire's gnutella.net, with
// tabs between: the address, the uptime, three of times, the language, and a count
// of failures that only a cache has.
var limeWireCache = regexp.MustCompile(`^[^\t]*(\t(\d[^\t]*)?){4}\t[^\d\t][^\t]*\t\d`)

// service matches a line of Shareaza's DefaultServices.dat: a character for the
// type of a service, and then its address.
var service = regexp.MustCompile(`(?i)^([12MCDHK] \S+://|[UX] \S*:)`)

func isService(line listfile.Line) bool { return service.MatchString(strings.Join(line.Fields(), " ")) }

// bans holds the services that X lines ban, before or after another line lists them.
type bans map[string]bool

func (b bans) has(source Source) bool { return len(b) > 0 && b[strings.ToLower(source.String())] }

// readService returns the service on a line, or nothing if it is a ban or of a kind that we cannot ask.
func (b bans) readService(line listfile.Line) ([]Source, error) {
	fields := line.Fields()
	kind, address, network := strings.ToUpper(fields[0]), fields[1], ""
	switch prefix, host, isHost := strings.Cut(strings.ToLower(address), ":host:"); {
	case isHost:
		address, network = host, strings.TrimSuffix(prefix, "1") // Shareaza says gnutella1
	case strings.HasPrefix(prefix, "ukhl:"): // a UDP cache of Gnutella2
		return nil, nil
	case kind == "1":
		network = gnutella.Name
	}
	source, err := parseSource(address)
	source.network = cmp.Or(source.network, network)
	switch kind {
	case "1", "2", "M", "U": // 2 means a GWebCache of Gnutella2, but most of those serve Gnutella too
		return []Source{source}, err
	case "X":
		if err == nil { // or no other line can name it either
			b[strings.ToLower(source.String())] = true
		}
	}
	return nil, nil
}
