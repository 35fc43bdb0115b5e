package bootstrap

import (
	"regexp"
	"strings"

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

// readService returns the service on a line, or nothing if it is a ban or is for another network.
func (b bans) readService(line listfile.Line) ([]Source, error) {
	fields := line.Fields()
	address := fields[1]
	network, host, isHost := strings.Cut(strings.ToLower(address), ":host:")
	if isHost && (network == "gnutella1" || network == "gnutella") {
		address = host
	} else if isHost || strings.HasPrefix(network, "ukhl:") { // of Gnutella2
		return nil, nil
	}
	switch strings.ToUpper(fields[0]) {
	case "1", "M", "U": // a GWebCache for Gnutella, or for several networks; a UDP cache or a node
		return parseSources(address)
	case "X":
		if source, err := parseSource(address); err == nil { // or no other line can name it either
			b[strings.ToLower(source.String())] = true
		}
	}
	return nil, nil
}
