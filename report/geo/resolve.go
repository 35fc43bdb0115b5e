package geo

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

// Many addresses have no name server that answers, so each gets little time, and many wait at once.
const (
	lookupsAtOnce = 64
	lookupTimeout = 3 * time.Second
)

// Resolve looks each distinct IP up in reverse DNS, until ctx ends. It returns
// the names found, and how many IPs it did not get to. It reorders ips.
func Resolve(ctx context.Context, lookUp func(context.Context, string) ([]string, error), ips []netip.Addr) (names map[netip.Addr]string, left int) {
	slices.SortFunc(ips, netip.Addr.Compare)
	ips = slices.Compact(ips)
	names = map[netip.Addr]string{}
	left = len(ips)
	var (
		mu      sync.Mutex
		lookups sync.WaitGroup
	)
	turns := make(chan struct{}, lookupsAtOnce)
	for _, ip := range ips {
		turns <- struct{}{}
		if ctx.Err() != nil {
			break
		}
		lookups.Go(func() {
			defer func() { <-turns }()
			short, cancel := context.WithTimeout(ctx, lookupTimeout)
			defer cancel()
			found, _ := lookUp(short, ip.String()) // most addresses have no name
			mu.Lock()
			defer mu.Unlock()
			if len(found) > 0 {
				names[ip] = strings.TrimSuffix(slices.Min(found), ".")
			}
			if len(found) > 0 || ctx.Err() == nil {
				left--
			}
		})
	}
	lookups.Wait()
	return names, left
}
