// Package loopback tells whether a host, as someone wrote it, can only be this machine.
package loopback

import (
	"net/netip"
	"strings"
)

// Is asks no resolver, whose answer could change. The host has no port or brackets.
func Is(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}
