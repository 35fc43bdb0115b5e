package blocklist

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"go4.org/netipx"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/listfile"
)

// item is one range: a kind of network, or else addresses.
type item struct {
	kind      frontier.Kind
	addresses netipx.IPRange
	single    bool // it was written as one address, with no length or end
}

func (it item) isKind() bool { return !it.addresses.IsValid() }

func notARange(text string) error {
	return fmt.Errorf("%.60q is not a range; write a CIDR such as 10.0.0.0/8, or loopback, private or public", text)
}

const (
	anAddress = `(\[?(?:\d+\.[\d.]+|[\da-f]*:[\da-f]*:[\da-f:.]*(?:%\w+)?)\]?)`
	aGap      = `[\s\pZ]*`
	aDash     = `(?:[\p{Pd}−]+|\bto\b)` // with what a word processor makes of a hyphen
)

// itemPattern finds a first address with any length or last address, or else a word.
var itemPattern = regexp.MustCompile(`(?i)^(?:` + anAddress + `(?:` + aGap + `/` + aGap + `([\d.]+)|` + aGap + aDash + aGap + anAddress + `)?|[a-z]*)`)

// parseItem reads text that is one range and nothing else.
func parseItem(text string) (item, error) {
	it, rest, err := cutItem(text)
	if rest != "" {
		return item{}, notARange(text)
	}
	return it, err
}

// cutItem reads the range that text begins with. The rest is empty, or begins
// with a separator or a comment.
func cutItem(text string) (it item, rest string, err error) {
	match := itemPattern.FindStringSubmatch(text)
	whole, length, end := match[0], match[2], match[3]
	rest = text[len(whole):]
	first, isAddr := parseAddr(match[1])
	var word frontier.Range
	if !isAddr {
		word, err = frontier.ParseRange(whole)
	}
	switch {
	case err != nil, trimSeparators(rest) == rest && !listfile.IsComment(rest):
		return item{}, "", notARange(text)
	case !isAddr:
		it = item{kind: word.Kind}
	case length != "":
		it, err = networkOf(first, length)
	case end != "":
		last, _ := parseAddr(end)
		it, err = between(first, last)
	default:
		it = item{single: true, addresses: netipx.IPRangeFrom(first.Unmap(), first.Unmap())}
	}
	if err != nil {
		return item{}, "", fmt.Errorf("%.60q %w", whole, err)
	}
	return it, rest, nil
}

// networkOf takes a length, or an IPv4 netmask. An error lacks its subject.
func networkOf(ip netip.Addr, length string) (item, error) {
	if mask, isAddr := parseAddr(length); isAddr && ip.Is4() {
		if ones, size := net.IPMask(mask.AsSlice()).Size(); size > 0 {
			length = strconv.Itoa(ones)
		}
	}
	prefix, err := netip.ParsePrefix(ip.String() + "/" + length)
	if err != nil {
		return item{}, fmt.Errorf("has no length from 0 to %d, nor a netmask without gaps; write a CIDR such as 10.0.0.0/8", ip.BitLen())
	}
	all := netipx.RangeOfPrefix(prefix.Masked())
	if all.From().Is4In6() {
		return between(all.From(), all.To())
	}
	return item{addresses: all}, nil
}

func between(first, last netip.Addr) (item, error) {
	addresses := netipx.IPRangeFrom(first.Unmap(), last.Unmap())
	if !addresses.IsValid() {
		return item{}, errors.New("has no last address at or after its first; write a range such as 10.0.0.1-10.0.0.9, or one address a line")
	}
	return item{addresses: addresses}, nil
}

var paddedAddress = regexp.MustCompile(`^0{0,2}(\d+)\.0{0,2}(\d+)\.0{0,2}(\d+)\.0{0,2}(\d+)$`)

// parseAddr also reads an address in brackets, and eMule's 010.000.000.001.
// Any other leading zero is refused, since to some programs it means octal.
func parseAddr(word string) (netip.Addr, bool) {
	if len(word) == len("000.000.000.000") {
		word = paddedAddress.ReplaceAllString(word, "$1.$2.$3.$4")
	}
	ip, err := netip.ParseAddr(strings.Trim(word, "[]"))
	return ip.WithZone(""), err == nil
}

func trimSeparators(text string) string { return strings.TrimLeftFunc(text, listfile.IsSeparator) }
