package text

import (
	"net/netip"
	"regexp"
	"strings"
)

// MaskAddresses hides any address that a node put in its agent. A version, as in "Shareaza 2.7.10.2", is
// told from one by having a name and no other number before it, and no port.
func MaskAddresses(agent string) string {
	const mask = "[address]"
	agent = regexp.MustCompile(`\[?[\da-fA-F]*(:[\da-fA-F]*){2,}(\.\d+)*(\]:\d+|\])?`).ReplaceAllStringFunc(agent, func(match string) string {
		ip, _, _ := strings.Cut(strings.TrimLeft(match, "["), "]")
		if _, err := netip.ParseAddr(ip); err != nil && strings.Count(ip, ":") < 7 { // such as a time of day
			return match
		}
		return mask
	})
	version := regexp.MustCompile(`^\pL[^\d(]*[ /v]\d+(\.\d+){3}([^\d:.]|$)`).FindString(agent)
	return version + regexp.MustCompile(`\d+(\.\d+){3}(:\d+)?`).ReplaceAllString(agent[len(version):], mask)
}
