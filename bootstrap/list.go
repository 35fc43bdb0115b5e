package bootstrap

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/listfile"
)

// readList reads a list of sources: a table, or lines that begin with addresses.
func readList(text io.Reader) ([]Source, error) {
	table := listfile.Table{
		Columns:  []string{"addr address hostport ipport host ip ipaddress hostname", "port"},
		HasEntry: hasSource,
		Titled:   true,
	}
	var sources []Source
	banned := bans{}
	err := table.Read(text, func(row listfile.Row) (err error) {
		var found []Source
		switch {
		case row.Named != nil:
			found, err = readCells(row.Named[0], row.Named[1], row.Line)
		case isService(row.Line):
			found, err = banned.readService(row.Line)
		default:
			found, err = readLine(row.Line)
		}
		sources = append(sources, found...)
		return cmp.Or(row.Misfit, err, listfile.CheckCount(len(sources)))
	})
	return slices.DeleteFunc(sources, banned.has), err
}

// hasSource tells a mistyped or misplaced address from prose.
func hasSource(line listfile.Line) bool {
	fields := line.Fields()
	return len(fields) > 0 && isHostLike(fields[0]) && !strings.HasSuffix(strings.ToLower(fields[0]), ":port") || isService(line) || slices.ContainsFunc(fields, func(field string) bool {
		return net.ParseIP(field) != nil || isNodeLike(field)
	})
}

func isHostLike(word string) bool {
	return strings.ContainsAny(strings.TrimRight(word, ".:"), ".:") || strings.EqualFold(word, "localhost")
}

// isNodeLike reports whether word is a host and a port, even if one is mistyped.
func isNodeLike(word string) bool {
	host, port, err := net.SplitHostPort(word)
	return err == nil && isHostLike(host) && port != "" && !strings.Contains(host, "/")
}

// readCells reads an address and any port that stands apart from it.
func readCells(addr, port string, line listfile.Line) ([]Source, error) {
	if _, own, _ := net.SplitHostPort(addr); port != "" && port != own {
		addr = net.JoinHostPort(strings.Trim(addr, "[]"), port)
	}
	source, err := parseSource(addr)
	source.untrusted, source.excluded = says(line, meansUntried), says(line, meansExcluded)
	return []Source{source}, err
}

// says looks for a word in every column, since the user may have moved or renamed them.
func says(line listfile.Line, means func(word string) bool) bool {
	return slices.ContainsFunc(strings.FieldsFunc(line.Text, listfile.IsSeparator), means)
}

// moreNumbers matches what follows the host in "a.test 6,346" and "a.test 1 b.test 2".
var moreNumbers = regexp.MustCompile(`^\d\d? \d{3}( |$)|^\d+ \S+\.\pL+(:| \d+$)|^\d+ \d+(\.\d+){3}[: ]\d`)

// readLine takes the sources that a line begins with. The rest is a remark.
// The line may have been picked out of a report, where a stranger's agent
// follows the address, so only its first source is on the user's word.
func readLine(line listfile.Line) ([]Source, error) {
	cells, fields := line.Cells(), line.Fields()
	switch {
	case isReportRow(cells):
		return readCells(cells[0], "", line)
	case limeWireCache.MatchString(strings.Join(cells, "\t")):
		return parseSources("uhc:" + cells[0])
	}
	if _, err := parseSource(fields[0]); err != nil && len(fields) > 1 && isHostLike(fields[0]) && listfile.IsNumber(fields[1]) {
		if moreNumbers.MatchString(strings.Join(fields[1:], " ")) {
			return nil, fmt.Errorf("%.60q may hold a port with a thousands separator, or a second node; write one host:port a line", line.Text)
		}
		return readCells(fields[0], fields[1], line)
	}
	var sources []Source
	for i, field := range fields {
		source, err := parseSource(field)
		if err != nil && (i == 0 || isNodeLike(field)) {
			return nil, err
		} else if err != nil {
			break
		}
		source.untrusted, source.excluded = i > 0 || says(line, meansUntried), i == 0 && says(line, meansExcluded)
		sources = append(sources, source)
	}
	return sources, nil
}
